// Package options reads the options of a method from its struct's tags, so that its defaults, limits,
// help text and command-line form are each written once:
//
//	Dropout *float64 `option:"dropout" default:"0.5" in:"[0,1)" tune:"0.2|0.5" help:"share of units dropped"`
//
// A field left at its zero value takes the default; a pointer field is for options where zero is a
// real choice. "in" is an interval, or words joined by "|". "tune" lists the values worth trying.
// An embedded struct's defaults are replaced by a tag such as defaults:"epochs=300,rate=0.05".
// A field named Base holds a wrapped method, whose options count as the wrapper's too.
// An option of an interface type holds another method.
package options

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// An Option describes one tagged field.
type Option struct {
	Name    string   `json:"name"`
	Default string   `json:"default"`
	Allowed string   `json:"allowed,omitempty"`
	Tune    []string `json:"tune,omitempty"`
	Help    string   `json:"help"`
	index   []int
	kind    reflect.Type
}

// Of lists a method's own options.
func Of(method any) []Option {
	value := reflect.Indirect(reflect.ValueOf(method))
	if value.Kind() != reflect.Struct {
		return nil
	}
	var list []Option
	for _, field := range reflect.VisibleFields(value.Type()) {
		name, tagged := field.Tag.Lookup("option")
		if _, err := value.FieldByIndexErr(field.Index); !tagged || !field.IsExported() || err != nil {
			continue
		}
		option := Option{Name: name, Default: field.Tag.Get("default"), Allowed: field.Tag.Get("in"), Help: field.Tag.Get("help"), index: field.Index, kind: field.Type}
		for setting := range strings.SplitSeq(value.Type().Field(field.Index[0]).Tag.Get("defaults"), ",") {
			if override, found := strings.CutPrefix(setting, name+"="); found {
				option.Default = override
			}
		}
		if tune := field.Tag.Get("tune"); tune != "" {
			option.Tune = strings.Split(tune, "|")
		}
		if option.Default == "" && field.Type.Kind() == reflect.Bool {
			option.Default = "false"
		}
		list = append(list, option)
	}
	return list
}

// Find looks for an option in a method, then in what it wraps.
func Find(method any, name string) (Option, error) {
	var known []string
	for part := method; part != nil; part = Base(part) {
		for _, option := range Of(part) {
			if option.Name == name {
				return option, nil
			}
			known = append(known, option.Name)
		}
	}
	if len(known) == 0 {
		return Option{}, fmt.Errorf("%s takes no options, so not %q", Name(method), name)
	}
	return Option{}, fmt.Errorf("%s has no option %q; it has %s", Name(method), name, strings.Join(known, ", "))
}

// Resolve returns a copy of the method with its own defaults filled in, or the first option out of range.
func Resolve[T any](method T) (T, error) {
	list := Of(method)
	if len(list) == 0 {
		return method, nil
	}
	return edit(method, func(value reflect.Value) error {
		for _, option := range list {
			field := value.FieldByIndex(option.index)
			if field.Kind() == reflect.Interface {
				if err := Check(field.Interface()); err != nil {
					return err
				}
				continue
			}
			text := option.Default
			if !field.IsZero() {
				text = format(field)
			}
			if text == "" {
				continue
			}
			if err := option.assign(field, text); err != nil {
				return fmt.Errorf("%s: %w", Name(method), err)
			}
		}
		return nil
	})
}

// Check returns the first option out of range in a method or in what it wraps.
func Check(method any) error {
	for part := method; part != nil; part = Base(part) {
		if _, err := Resolve(part); err != nil {
			return err
		}
	}
	return nil
}

// Holds reports whether Find gives an option of that name whose field has the type V.
func Holds[V any](method any, name string) bool {
	option, err := Find(method, name)
	return err == nil && option.kind == reflect.TypeFor[V]()
}

// Set returns a copy of the method with one option, its own or a wrapped method's, read from text.
func Set[T any](method T, name, text string) (T, error) {
	return set(method, name, func(option Option, field reflect.Value) error { return option.assign(field, text) })
}

// SetMethod is Set for an option that Holds another method.
func SetMethod[T any](method T, name string, to any) (T, error) {
	return set(method, name, func(_ Option, field reflect.Value) error {
		field.Set(reflect.ValueOf(to))
		return nil
	})
}

func set[T any](method T, name string, assign func(Option, reflect.Value) error) (T, error) {
	option, err := Find(method, name)
	if err != nil {
		return method, err
	}
	if !slices.ContainsFunc(Of(method), func(own Option) bool { return own.Name == name }) {
		base, err := set(Base(method), name, assign)
		if err != nil {
			return method, err
		}
		return WithBase(method, base), nil
	}
	return edit(method, func(value reflect.Value) error {
		if err := assign(option, value.FieldByIndex(option.index)); err != nil {
			return fmt.Errorf("%s: %w", Name(method), err)
		}
		return nil
	})
}

// Base returns the method that this one wraps, or nil.
func Base(method any) any {
	value := reflect.Indirect(reflect.ValueOf(method))
	if value.Kind() != reflect.Struct {
		return nil
	}
	if field := value.FieldByName("Base"); field.Kind() == reflect.Interface {
		return field.Interface()
	}
	return nil
}

// WithBase returns a copy of a wrapper around another method.
func WithBase[T any](wrapper T, base any) T {
	wrapped, _ := edit(wrapper, func(value reflect.Value) error {
		value.FieldByName("Base").Set(reflect.ValueOf(base))
		return nil
	})
	return wrapped
}

// edit changes a copy of a struct, or of the struct behind a pointer.
func edit[T any](method T, change func(reflect.Value) error) (T, error) {
	original := reflect.ValueOf(method)
	clone := reflect.New(reflect.Indirect(original).Type())
	clone.Elem().Set(reflect.Indirect(original))
	if err := change(clone.Elem()); err != nil {
		return method, err
	}
	if original.Kind() != reflect.Pointer {
		clone = clone.Elem()
	}
	return clone.Interface().(T), nil
}

func (o Option) assign(field reflect.Value, text string) error {
	if field.Kind() == reflect.Interface { // SetMethod sets these. Text can only confirm one.
		if field.IsNil() || format(field) != text {
			return fmt.Errorf("option %s cannot be set to %q from text", o.Name, text)
		}
		return nil
	}
	zeroMeansDefault := field.Kind() != reflect.Pointer
	if !zeroMeansDefault {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	var want string
	whole, wholeErr := strconv.ParseInt(text, 10, 64)
	switch number, err := strconv.ParseFloat(text, 64); {
	case field.Kind() == reflect.String:
		field.SetString(text)
		if o.Allowed != "" && !slices.Contains(strings.Split(o.Allowed, "|"), text) {
			want = "one of " + strings.ReplaceAll(o.Allowed, "|", ", ")
		}
	case field.Kind() == reflect.Bool:
		on, err := strconv.ParseBool(text)
		field.SetBool(on)
		if err != nil {
			want = "true or false"
		}
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		want = "a number"
	case !within(number, o.Allowed):
		want = "in " + o.Allowed
	case field.CanFloat():
		field.SetFloat(number)
	case field.CanInt() && wholeErr == nil:
		field.SetInt(whole)
	case !field.CanInt() || number != math.Trunc(number) || math.Abs(number) > 1<<53:
		want = "a whole number"
	default:
		field.SetInt(int64(number))
	}
	if want != "" {
		return fmt.Errorf("option %s must be %s, not %q", o.Name, want, text)
	}
	if zeroMeansDefault && field.IsZero() && o.Default != "" && o.Default != format(field) {
		return fmt.Errorf("option %s cannot be %s, since a zero field means its default, %s", o.Name, text, o.Default)
	}
	return nil
}

// within reports whether a number lies in an interval such as "[0,1)" or "(0,inf)". No interval allows all.
func within(number float64, interval string) bool {
	if interval == "" {
		return true
	}
	lowText, highText, _ := strings.Cut(interval[1:len(interval)-1], ",")
	low, _ := strconv.ParseFloat(lowText, 64)
	high, _ := strconv.ParseFloat(highText, 64)
	return (number > low || number == low && interval[0] == '[') &&
		(number < high || number == high && strings.HasSuffix(interval, "]"))
}

func format(field reflect.Value) string {
	if field.Kind() == reflect.Interface {
		return nest(Describe(field.Interface()))
	}
	if field = reflect.Indirect(field); field.CanFloat() {
		return strconv.FormatFloat(field.Float(), 'f', -1, field.Type().Bits())
	}
	return fmt.Sprint(field.Interface())
}
