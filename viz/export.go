package viz

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2/maybe"
)

// Save writes the table in the format that the file's name ends in: .md, .csv or .tex.
func (t Table) Save(path string) error {
	format := map[string]func() string{".md": t.Markdown, ".csv": t.CSV, ".tex": t.LaTeX}[strings.ToLower(filepath.Ext(path))]
	if format == nil {
		return fmt.Errorf("saving %s: a table's file must end in .md, .csv or .tex", path)
	}
	return maybe.WriteFile(path, []byte(format()), 0o644)
}

// markup matches what Markdown could read as more than text, within a line or at its start.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&$#]|^[-+]")

func markdownText(text string) string { return markup.ReplaceAllString(printable(text), `\$0`) }

// Markdown returns the table in GitHub's dialect, with all text escaped.
func (t Table) Markdown() string {
	rows := t.withHeader()
	if t.Header == nil {
		rows = append([][]Cell{make([]Cell, t.columns())}, rows...)
	}
	var text strings.Builder
	if t.Title != "" {
		fmt.Fprintf(&text, "**%s**\n\n", markdownText(t.Title))
	}
	for i, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", joinCells(row, " | ", markdownText, "**%s**", "%s<br>%s"))
		if i == 0 {
			fmt.Fprintf(&text, "|%s\n", t.alignment(":--|", "--:|"))
		}
	}
	for _, note := range t.Notes {
		fmt.Fprintf(&text, "\n%s\n", markdownText(note))
	}
	return text.String()
}

// latexText escapes TeX's special characters, and spells the symbols of our own tables for pdfLaTeX.
// Brackets are braced, since after \\ they would start its argument.
var latexText = strings.NewReplacer(
	`\`, `\textbackslash{}`, "{", `\{`, "}", `\}`, "$", `\$`, "&", `\&`, "#", `\#`, "%", `\%`, "_", `\_`, "[", "{[}", "]", "{]}", "*", "{*}",
	"~", `\textasciitilde{}`, "^", `\textasciicircum{}`, "<", `\textless{}`, ">", `\textgreater{}`, "|", `\textbar{}`,
	"±", `$\pm$`, "×", `$\times$`, "−", "$-$", "≈", `$\approx$`, "▲", `$\uparrow$`, "▼", `$\downarrow$`, "√", `$\surd$`, "′", "$'$",
	"α", `$\alpha$`, "β", `$\beta$`, "γ", `$\gamma$`, "ε", `$\varepsilon$`, "λ", `$\lambda$`, "ξ", `$\xi$`,
)

// LaTeX returns a table environment that needs no package, with all text escaped.
func (t Table) LaTeX() string {
	escape := func(text string) string { return latexText.Replace(printable(text)) }
	var text strings.Builder
	fmt.Fprintf(&text, "\\begin{table}\n\\centering\\scriptsize\n\\caption{%s}\n\\begin{tabular}{%s}\n\\hline\n", escape(t.Title), t.alignment("l", "r"))
	for i, row := range t.withHeader() {
		fmt.Fprintf(&text, "%s \\\\\n", joinCells(row, " & ", escape, `\textbf{%s}`, `\begin{tabular}[t]{@{}r@{}}%s\\ \tiny %s\end{tabular}`))
		if i == 0 && t.Header != nil {
			text.WriteString("\\hline\n")
		}
	}
	text.WriteString("\\hline\n\\end{tabular}\n")
	for _, note := range t.Notes {
		fmt.Fprintf(&text, "\\par{\\raggedright %s\\par}\n", escape(note))
	}
	return text.String() + "\\end{table}\n"
}

func joinCells(row []Cell, separator string, escape func(string) string, bold, stacked string) string {
	texts := make([]string, len(row))
	for col, cell := range row {
		if texts[col] = escape(cell.Text); cell.Best {
			texts[col] = fmt.Sprintf(bold, texts[col])
		}
		if cell.Below != "" {
			texts[col] = fmt.Sprintf(stacked, texts[col], escape(cell.Below))
		}
	}
	return strings.Join(texts, separator)
}

func (t Table) columns() (count int) {
	for _, row := range t.withHeader() {
		count = max(count, len(row))
	}
	return count
}

func (t Table) alignment(left, right string) string {
	labels := min(t.Labels, t.columns())
	return strings.Repeat(left, labels) + strings.Repeat(right, t.columns()-labels)
}
