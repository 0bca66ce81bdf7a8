package delimited

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Numbers reads the numbers of one file, which may have a decimal point or a decimal comma, but not both.
// In a value such as 1,234 the mark may also group thousands, so other values must settle it: see Doubt.
type Numbers struct {
	// Mark is '.' or ',' if it is known, and otherwise 0.
	Mark byte
	// Separator is that of the fields. Semicolons suggest a decimal comma.
	Separator rune
	doubts    map[byte]doubt
}

type doubt struct {
	line int
	text string
}

// Parse reads a finite number. True and false are 1 and 0.
func (n *Numbers) Parse(line int, text string) (float32, error) {
	if len(text) == 1 && text[0] >= '0' && text[0] <= '9' {
		return float32(text[0] - '0'), nil
	}
	value, err := strconv.ParseFloat(text, 32)
	if err != nil {
		value, err = strconv.ParseFloat(strings.Replace(strings.Replace(text, ",", ".", 1), "−", "-", 1), 32)
	}
	switch {
	case err == nil && !math.IsNaN(value) && !math.IsInf(value, 0):
		return float32(value), n.noteMark(line, text)
	case strings.EqualFold(text, "true"):
		return 1, nil
	case strings.EqualFold(text, "false"):
		return 0, nil
	case text == "":
		return 0, errors.New("the value is missing")
	}
	return 0, fmt.Errorf("%.40q is not a finite number", text)
}

func (n *Numbers) noteMark(line int, text string) error {
	at := max(strings.IndexByte(text, '.'), strings.IndexByte(text, ','))
	if at < 0 || text[at] == n.Mark {
		return nil
	}
	if n.Mark != 0 {
		return otherMark(text, n.Mark)
	}
	whole, fraction := strings.TrimLeft(text[:at], "+-−"), text[at+1:]
	if len(whole) == 0 || len(whole) > 3 || whole[0] == '0' || len(fraction) != 3 || strings.ContainsAny(fraction, "eE") {
		n.Mark = text[at]
	} else if _, seen := n.doubts[text[at]]; !seen {
		if n.doubts == nil {
			n.doubts = map[byte]doubt{}
		}
		n.doubts[text[at]] = doubt{line, text}
	}
	return nil
}

func otherMark(text string, mark byte) error {
	return fmt.Errorf("%q does not have the file's decimal mark %q: use one mark, and do not group thousands", text, mark)
}

// Doubt returns an error if the values read so far leave the meaning of one of them open.
func (n *Numbers) Doubt() error {
	for _, mark := range []byte{',', '.'} {
		switch d, seen := n.doubts[mark]; {
		case !seen || mark == n.Mark:
		case n.Mark != 0:
			return fmt.Errorf("line %d: %w", d.line, otherMark(d.text, n.Mark))
		case mark == ',' || n.Separator == ';':
			return fmt.Errorf("line %d: in %q the mark may be decimal or may group thousands: if it is decimal, give the option decimal=%s",
				d.line, d.text, map[byte]string{',': "comma", '.': "point"}[mark])
		}
	}
	return nil
}
