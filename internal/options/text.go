package options

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// Name returns a method's Name(), or else its type's name in lower case.
func Name(method any) string {
	if named, ok := method.(interface{ Name() string }); ok {
		return named.Name()
	}
	kind := reflect.TypeOf(method)
	if kind.Kind() == reflect.Pointer {
		kind = kind.Elem()
	}
	return strings.ToLower(kind.Name())
}

// Describe writes a method as users type it, with the options that differ from their defaults:
// "gin:hidden=32+noisy:beta=0.05".
func Describe(method any) string { return describe(method, false) }

// DescribeFully writes every option, so that the text keeps its meaning if a default changes.
// A list of methods is written as its parts, joined by "+".
func DescribeFully(method any) string {
	list := reflect.ValueOf(method)
	if list.Kind() != reflect.Slice || list.Type().Elem().Kind() != reflect.Interface {
		return describe(method, true)
	}
	parts := make([]string, list.Len())
	for i := range parts {
		parts[i] = DescribeFully(list.Index(i).Interface())
	}
	return strings.Join(parts, "+")
}

func describe(method any, all bool) string {
	var settings []string
	for _, option := range Of(method) {
		text := option.Default
		if field := reflect.Indirect(reflect.ValueOf(method)).FieldByIndex(option.index); !field.IsZero() {
			text = format(field)
		}
		switch {
		case text == "true" && option.Default == "false":
			settings = append(settings, option.Name)
		case text != "" && (all || text != option.Default):
			settings = append(settings, option.Name+"="+text)
		}
	}
	text := Name(method)
	if len(settings) > 0 {
		text += ":" + strings.Join(settings, ",")
	}
	if base := Base(method); base != nil {
		return describe(base, all) + "+" + text
	}
	return text
}

// A Setting is one option as typed.
type Setting struct{ Name, Value string }

// Split reads "name:a=1,b=2". An option without a value is true.
func Split(text string) (name string, settings []Setting, err error) {
	name, list, _ := strings.Cut(text, ":")
	seen := map[string]bool{}
	for _, item := range splitOutside(list, func(rest string) bool { return rest[0] == ',' }) {
		if strings.TrimSpace(item) == "" {
			continue
		}
		key, value, hasValue := strings.Cut(item, "=")
		if !hasValue {
			value = "true"
		}
		key = strings.ToLower(strings.TrimSpace(key))
		if seen[key] {
			return "", nil, fmt.Errorf("option %s is given twice in %q", key, text)
		}
		seen[key] = true
		settings = append(settings, Setting{key, strings.TrimSpace(value)})
	}
	return strings.ToLower(strings.TrimSpace(name)), settings, nil
}

var joint = regexp.MustCompile(`^\+(\s*[^0-9\s]|\s*$)`)

// Parts cuts a composition at each "+" that is neither inside a number such as 1e+3 nor in a value in brackets.
func Parts(text string) []string { return splitOutside(text, joint.MatchString) }

// Matches reports whether a method has the names and option values that a description gives,
// from the outermost part inwards. Options that the description leaves out may be anything.
func Matches(method any, description string) bool {
	for _, part := range slices.Backward(Parts(description)) {
		name, settings, err := Split(part)
		if err != nil || method == nil || name != strings.ToLower(Name(method)) {
			return false
		}
		if changed, err := Apply(method, settings); err != nil || Describe(changed) != Describe(method) {
			return false
		}
		method = Base(method)
	}
	return true
}

// Apply returns a copy of the method with all the settings made.
func Apply[T any](method T, settings []Setting) (T, error) {
	for _, setting := range settings {
		var err error
		if method, err = Set(method, setting.Name, setting.Value); err != nil {
			return method, err
		}
	}
	return method, nil
}
