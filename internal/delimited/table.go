package delimited

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Table is a header and the records below it.
type Table struct {
	Header []string
	Body
	// Titles counts the lines above the header that are neither blank nor comments.
	Titles int
}

// headerWithin is how many lines that are not blank may come before the header.
const headerWithin = 50

// Find returns the table below the first line that is accepted as its header. Blanks separate its fields
// only if nothing else does.
func Find(text string, accepts func(header []string) bool) (Table, bool) {
	for _, separators := range []string{",;\t|", string(Blanks)} {
		var above []string
		for number, rest := 1, text; rest != "" && len(above) <= headerWithin; number++ {
			var line string
			if line, rest, _ = strings.Cut(rest, "\n"); strings.TrimSpace(line) == "" {
				continue
			}
			for _, separator := range separators {
				t := Table{Header: Fields(strings.TrimLeft(line, commentMarks), separator), Body: Body{rest, separator, number}}
				if accepts(t.Header) && t.standsOut(line, above) {
					t.Titles = len(slices.DeleteFunc(above, isComment))
					return t, true
				}
			}
			above = append(above, line)
		}
	}
	return Table{}, false
}

// standsOut tells a header from a sentence or a record that happens to hold the names.
func (t Table) standsOut(line string, above []string) bool {
	alike := func(other string) bool { return !isComment(other) && len(Fields(other, t.Separator)) == len(t.Header) }
	if isComment(line) || t.Separator == Blanks {
		if !alike(FirstRecord(t.Text)) {
			return false
		}
	}
	return len(t.Header) == 1 || len(above) < 2 || !alike(above[len(above)-1]) || !alike(above[len(above)-2])
}

// Key is a column's name without what people vary: letter case, blanks and punctuation.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Column returns the position of the first of the names that the header has, or −1.
func Column(header []string, names ...string) int {
	for _, name := range names {
		if exact := slices.Index(header, name); exact >= 0 && name != "" {
			return exact
		}
		key := Key(name)
		if i := slices.IndexFunc(header, func(other string) bool { return Key(other) == key }); i >= 0 && key != "" {
			return i
		}
	}
	return -1
}

// Rows visits the records, each with a field for every column. It passes over repeats of the header.
func (t Table) Rows(visit func(line int, fields []string) error) error {
	seen := map[string]bool{}
	for _, name := range t.Header {
		if seen[name] && name != "" {
			return fmt.Errorf("line %d: the column %s is named twice", t.Above, name)
		}
		seen[name] = true
	}
	return t.Each(func(line int, fields []string) error {
		if len(fields) < len(t.Header) || len(Trim(fields)) > len(t.Header) {
			return fmt.Errorf("it has %d fields, and the header %d", len(fields), len(t.Header))
		}
		if fields = fields[:len(t.Header)]; slices.Equal(fields, t.Header) {
			return nil
		}
		return visit(line, fields)
	})
}

const commentMarks = "#%"

// isComment reports whether a line starts with # or %.
func isComment(line string) bool { return strings.IndexAny(strings.TrimSpace(line), commentMarks) == 0 }

// FirstRecord returns the first line that is neither a comment nor empty, apart from separators.
func FirstRecord(text string) string {
	for line := range strings.Lines(text) {
		if strings.Trim(line, ",;| \t\n") != "" && !isComment(line) {
			return strings.TrimSuffix(line, "\n")
		}
	}
	return ""
}

// DropComments empties the comment lines, and returns how many came after the first record. If ids may
// start with a comment mark, as hashtags do, a line with separators is a comment only if a blank follows the mark.
func (b *Body) DropComments(idsMayBeMarked bool) (amongRecords int) {
	var kept strings.Builder
	kept.Grow(len(b.Text))
	started, inQuotes := false, false
	for line := range strings.Lines(b.Text) {
		trimmed := strings.TrimSpace(line)
		mayBeRecord := idsMayBeMarked && strings.ContainsRune(line, b.Separator) && !strings.HasPrefix(strings.TrimLeft(trimmed, commentMarks), " ")
		if !isComment(trimmed) || mayBeRecord || inQuotes {
			inQuotes = inQuotes != (b.Separator != Blanks && strings.Count(line, `"`)%2 == 1)
			started = started || trimmed != ""
			kept.WriteString(line)
			continue
		}
		if kept.WriteByte('\n'); started {
			amongRecords++
		}
	}
	b.Text = kept.String()
	return amongRecords
}
