package papers

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gauntlet/gauntlet/viz"
)

// A Report is a reproduced item. viz.Show displays it.
type Report struct {
	Item
	Backend string `json:"backend"`
	Quick   bool   `json:"quick"`
	// Cells holds the figures behind the tables and plots of accuracy.
	Cells []Cell `json:"cells,omitempty"`
	// Verdicts holds those of an item on claims.
	Verdicts []Verdict    `json:"verdicts,omitempty"`
	Tables   []viz.Table  `json:"tables"`
	Figures  []viz.Figure `json:"-"`
}

func (report *Report) add(table viz.Table) {
	if table.Title = report.Name + ": " + table.Title; report.Quick {
		table.Notes = append(table.Notes, "This is a quick run. It tries the code, and its figures mean nothing.")
	}
	report.Tables = append(report.Tables, table)
}

// Parts lists the figures, then the tables.
func (report *Report) Parts() (parts []any) {
	for _, figure := range report.Figures {
		parts = append(parts, figure)
	}
	for _, table := range report.Tables {
		parts = append(parts, table)
	}
	return parts
}

// Save writes each table as Markdown, CSV and LaTeX, and each figure as PNG, SVG and PDF, to dir/PAPER/ITEM.
// Several of a kind are lettered, and a quick run's files are named as such.
func (report *Report) Save(dir string) error {
	base := filepath.Join(dir, filepath.FromSlash(report.Name))
	if report.Quick {
		base += "-quick"
	}
	if err := os.MkdirAll(filepath.Dir(base), 0o755); err != nil {
		return err
	}
	return errors.Join(saveAll(base, report.Tables, "md csv tex"), saveAll(base, report.Figures, "png svg pdf"))
}

func saveAll[T interface{ Save(path string) error }](base string, parts []T, endings string) error {
	for i, part := range parts {
		name := base
		if len(parts) > 1 {
			name = fmt.Sprintf("%s-%c", base, 'a'+i)
		}
		for ending := range strings.FieldsSeq(endings) {
			if err := part.Save(name + "." + ending); err != nil {
				return err
			}
		}
	}
	return nil
}
