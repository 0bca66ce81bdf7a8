package viz

import (
	"html/template"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

// A Table is text in rows and columns, with a title above and notes below.
type Table struct {
	Title  string   `json:"title"`
	Header []string `json:"header"`
	Rows   [][]Cell `json:"rows"`
	// Labels is how many leading columns are aligned left. The rest hold numbers.
	Labels int      `json:"-"`
	Notes  []string `json:"notes"`
}

// A Cell is one entry. The best of a row is bold, or in plain text starred.
type Cell struct {
	Text string `json:"text"`
	Best bool   `json:"best,omitempty"`
	// Below is a second line in smaller type, such as a figure to compare with.
	Below string `json:"below,omitempty"`
}

// Cells makes a row of plain text.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// String lays the table out for a terminal.
func (t Table) String() string {
	rows, widths := unstacked(t.withHeader()), map[int]int{}
	for _, row := range rows {
		for col, cell := range row {
			widths[col] = max(widths[col], utf8.RuneCountInString(printable(cell.Text)))
		}
	}
	var lines []string
	if t.Title != "" {
		lines = append(lines, printable(t.Title), "")
	}
	for _, row := range rows {
		var line strings.Builder
		for col, cell := range row {
			text := printable(cell.Text)
			switch padding := strings.Repeat(" ", widths[col]-utf8.RuneCountInString(text)); {
			case col < t.Labels:
				line.WriteString(text + padding + "  ")
			case cell.Best:
				line.WriteString(padding + text + "*  ")
			default:
				line.WriteString(padding + text + "   ")
			}
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	if t.Notes != nil {
		lines = append(lines, "")
	}
	for _, note := range t.Notes {
		lines = append(lines, printable(note))
	}
	return strings.Join(lines, "\n")
}

// unstacked gives the cells' second lines a row of their own.
func unstacked(rows [][]Cell) (lines [][]Cell) {
	for _, row := range rows {
		below := make([]Cell, len(row))
		for col, cell := range row {
			below[col].Text = cell.Below
		}
		if lines = append(lines, row); slices.ContainsFunc(below, func(c Cell) bool { return c.Text != "" }) {
			lines = append(lines, below)
		}
	}
	return lines
}

// CSV returns the header and rows. Text that a spreadsheet would run as a formula gets a leading apostrophe.
func (t Table) CSV() string {
	var records [][]string
	for _, row := range unstacked(t.withHeader()) {
		record := make([]string, len(row))
		for col, cell := range row {
			record[col] = cell.Text
		}
		records = append(records, record)
	}
	return delimited.Format(records)
}

func (t Table) withHeader() [][]Cell {
	if t.Header == nil {
		return t.Rows
	}
	return append([][]Cell{Cells(t.Header...)}, t.Rows...)
}

// printable quotes text that would move a terminal's cursor.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// The classes tell Jupyter's MathJax that a $ in a label is text.
var tableHTML = template.Must(template.New("table").Parse(`<div class="tex2jax_ignore mathjax_ignore">
<table style="margin-left:0">
<caption style="text-align:left;font-weight:bold;white-space:nowrap">{{.Title}}</caption>
{{with .Header}}<thead><tr>{{range $col, $text := .}}<th style="text-align:{{if lt $col $.Labels}}left{{else}}right{{end}}">{{$text}}</th>{{end}}</tr></thead>
{{end}}<tbody>
{{range .Rows}}<tr>{{range $col, $cell := .}}<td style="text-align:{{if lt $col $.Labels}}left{{else}}right;white-space:nowrap{{end}}">
{{- if .Best}}<b>{{.Text}}</b>{{else}}{{.Text}}{{end}}{{with .Below}}<br><small style="opacity:0.75">{{.}}</small>{{end}}</td>{{end}}</tr>
{{end}}</tbody>
</table>
{{range .Notes}}<div style="font-size:85%;opacity:0.75">{{.}}</div>
{{end}}</div>`))

// HTML returns the table as a fragment of a page, with all text escaped.
func (t Table) HTML() string {
	var page strings.Builder
	_ = tableHTML.Execute(&page, t) // The template is fixed, and a Builder takes every write.
	return page.String()
}
