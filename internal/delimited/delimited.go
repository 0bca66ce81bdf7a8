// Package delimited reads tables as people and spreadsheets save them: with commas, semicolons or tabs,
// a byte order mark, blank rows, or titles above the header.
package delimited

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Row maps the header's names, in lower case, to trimmed fields.
type Row struct {
	Line   int
	Fields map[string]string
}

// headerWithin is how far down the header may be.
const headerWithin = 50

// Read returns the rows below the first line that names all the required columns.
func Read(content []byte, required ...string) ([]Row, error) {
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(content))
	if err != nil {
		return nil, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for skipped := 0; skipped < headerWithin && text != ""; skipped++ {
		line, rest, _ := strings.Cut(text, "\n")
		for _, separator := range ",;\t|" {
			header, err := newReader(strings.ToLower(line), separator).Read()
			if header = trimmed(header); err == nil && !slices.ContainsFunc(required, func(name string) bool { return !slices.Contains(header, name) }) {
				return rowsOf(newReader(rest, separator), header, skipped+1)
			}
		}
		text = rest
	}
	return nil, fmt.Errorf("no header names the columns %s", strings.Join(required, " and "))
}

func newReader(text string, separator rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	return reader
}

func trimmed(fields []string) []string {
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	for len(fields) > 0 && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}

func rowsOf(reader *csv.Reader, header []string, headerLine int) (rows []Row, err error) {
	for i, name := range header {
		if name != "" && slices.Index(header, name) < i {
			return nil, fmt.Errorf("line %d: the column %s is named twice", headerLine, name)
		}
	}
	for {
		fields, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w", headerLine+malformed.Line, malformed.Err)
		}
		line, _ := reader.FieldPos(0)
		row := Row{headerLine + line, map[string]string{}}
		if fields = trimmed(fields); len(fields) > len(header) {
			return nil, fmt.Errorf("line %d has %d fields, and the header %d", row.Line, len(fields), len(header))
		}
		for i, field := range fields {
			row.Fields[header[i]] = field
		}
		if len(fields) > 0 {
			rows = append(rows, row)
		}
	}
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
