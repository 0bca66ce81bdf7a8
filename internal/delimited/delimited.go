// Package delimited reads tables as people and spreadsheets save them: with commas, semicolons or tabs,
// a byte order mark, blank rows, or titles above the header.
//
// Text decodes a file, Find looks for the line that its caller accepts as the header, and Table.Rows visits
// the records below it with their line numbers. Numbers settles the decimal mark from the values themselves.
package delimited

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text decodes UTF-8, or UTF-16 with a byte order mark, and makes every line end in "\n".
func Text(content []byte) (string, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return "", err
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(content), "\r\n", "\n"), "\r", "\n")
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("line %d is not UTF-8 text: save the file as UTF-8", number)
		}
	}
	return text, nil
}

// Blanks is the separator that stands for any run of spaces and tabs. Its fields have no quotes.
const Blanks = ' '

// A Body is the part of a text that holds records.
type Body struct {
	Text      string
	Separator rune
	// Above is how many lines of the file come before the text.
	Above int
}

// Each visits the records that are not blank, with trimmed fields, and puts the line into any error.
// The slice of fields is reused.
func (b Body) Each(visit func(line int, fields []string) error) error {
	next := b.records()
	for {
		line, fields, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		blank := true
		for i, field := range fields {
			fields[i] = strings.TrimSpace(field)
			blank = blank && fields[i] == ""
		}
		if err == nil && !blank {
			err = visit(b.Above+line, fields)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", b.Above+line, err)
		}
	}
}

func (b Body) records() func() (line int, fields []string, err error) {
	if b.Separator == Blanks {
		number, rest := 0, b.Text
		return func() (int, []string, error) {
			if rest == "" {
				return 0, nil, io.EOF
			}
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			number++
			return number, strings.Fields(line), nil
		}
	}
	reader := csv.NewReader(strings.NewReader(b.Text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace, reader.ReuseRecord = b.Separator, -1, b.Separator != '\t', true
	return func() (int, []string, error) {
		fields, err := reader.Read()
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return malformed.StartLine, nil, malformed.Err
		}
		if err != nil {
			return 0, nil, err
		}
		line, _ := reader.FieldPos(0)
		return line, fields, nil
	}
}

// Fields splits one line, and drops empty fields at its end. A malformed line has none.
func Fields(line string, separator rune) (fields []string) {
	_ = Body{Text: line, Separator: separator}.Each(func(_ int, all []string) error {
		fields = Trim(all)
		return nil
	})
	return fields
}

// Trim drops the empty fields that spreadsheets leave at the end of a record.
func Trim(fields []string) []string {
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

// Format writes records as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe.
func Format(records [][]string) string {
	var text strings.Builder
	writer := csv.NewWriter(&text)
	for _, record := range records {
		record = slices.Clone(record)
		for i, field := range record {
			if _, err := strconv.ParseFloat(field, 64); err != nil && strings.IndexAny(field, "=+-@\t\r") == 0 {
				record[i] = "'" + field
			}
		}
		_ = writer.Write(record) // A Builder takes every write.
	}
	writer.Flush()
	return text.String()
}
