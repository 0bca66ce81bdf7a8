package options

import "strings"

// nest writes a method as the value of an option, where "," would end the option and "+" the outer method.
func nest(text string) string {
	if strings.ContainsAny(text, "+;") {
		return "(" + text + ")"
	}
	return strings.ReplaceAll(text, ",", ";")
}

// Unnest returns the method in an option's value, which is either in brackets or has ";" for each ",".
func Unnest(value string) string {
	if strings.HasPrefix(value, "(") && strings.HasSuffix(value, ")") {
		return value[1 : len(value)-1]
	}
	return strings.ReplaceAll(value, ";", ",")
}

// splitOutside cuts the text at each position where at is true, except within a value in brackets.
func splitOutside(text string, at func(rest string) bool) (pieces []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "=(") {
			i += bracketed(text[i+1:])
		} else if at(text[i:]) {
			pieces, start = append(pieces, text[start:i]), i+1
		}
	}
	return append(pieces, text[start:])
}

// bracketed returns the length of the bracket that opens the text, or 0 if it is never closed.
func bracketed(text string) int {
	depth := 0
	for i, r := range text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return 0
}
