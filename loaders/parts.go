package loaders

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/internal/bundle"
	"github.com/gauntlet/gauntlet/internal/delimited"
)

// parts reads the files of a format one after another. After an error, which names its file, it does nothing.
type parts struct {
	files bundle.Bundle
	err   error
}

func (p *parts) has(patterns ...string) bool { return len(p.files.Find(patterns...)) > 0 }

// read passes on the content of the one file that matches.
func (p *parts) read(use func(content []byte) error, patterns ...string) {
	switch found := p.files.Find(patterns...); {
	case p.err != nil:
	case len(found) == 0:
		p.err = fmt.Errorf("it lacks the file %s", patterns[0])
	case len(found) > 1:
		p.err = fmt.Errorf("it holds both %s and %s: give the path of one graph", found[0], found[1])
	default:
		content, err := p.files.Read(found[0])
		if err == nil {
			err = use(content)
		}
		if err != nil {
			p.err = fileError{found[0], err}
		}
	}
}

// A fileError says which of a graph's files is at fault.
type fileError struct {
	name  string
	cause error
}

func (e fileError) Error() string { return e.name + ": " + e.cause.Error() }
func (e fileError) Unwrap() error { return e.cause }

func (p *parts) text(use func(text string) error, patterns ...string) {
	p.read(func(content []byte) error {
		text, err := delimited.Text(content)
		if err != nil {
			return err
		}
		return use(text)
	}, patterns...)
}

// records visits the lines of a CSV file without a header, each of which must have that many fields.
func (p *parts) records(pattern string, width int, visit func(fields []string) error) {
	p.text(func(text string) error {
		return delimited.Body{Text: text, Separator: ','}.Each(func(_ int, fields []string) error {
			if len(fields) != width {
				return fmt.Errorf("it has %d fields, not %d", len(fields), width)
			}
			return visit(fields)
		})
	}, pattern)
}

// integers reads a file with one whole number on each line.
func (p *parts) integers(pattern string) (values []int) {
	p.records(pattern, 1, func(fields []string) error {
		value, err := wholeNumber(fields[0])
		values = append(values, value)
		return err
	})
	return values
}

// check records an error unless the condition holds.
func (p *parts) check(holds bool, format string, args ...any) {
	if !holds {
		p.err = cmp.Or(p.err, fmt.Errorf(format, args...))
	}
}

// wholeNumber reads an integer, also as NumPy and pandas write one from an array of floats.
func wholeNumber(text string) (int, error) {
	if value, err := strconv.Atoi(text); err == nil {
		return value, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !asFloat.MatchString(strings.TrimPrefix(text, "-")) || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return 0, fmt.Errorf("%.40q is not a whole number", text)
	}
	return int(value), nil
}

// wholePair reads the two ends of an edge.
func wholePair(fields []string) (from, to int, err error) {
	from, fromErr := wholeNumber(fields[0])
	to, toErr := wholeNumber(fields[1])
	return from, to, errors.Join(fromErr, toErr)
}
