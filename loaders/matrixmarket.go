package loaders

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

const matrixMarketBanner = "%%MatrixMarket"

func hasPrefixFold(text, prefix string) bool {
	return strings.EqualFold(text[:min(len(prefix), len(text))], prefix)
}

// A matrixMarket reads NIST's coordinate format: a banner, a line of sizes, and entries numbered from 1.
type matrixMarket struct {
	draft
	// width is the number of fields in an entry.
	width, declared int
}

func readMatrixMarket(p *parts) (*draft, error) {
	var m matrixMarket
	p.text(m.read, "*.mtx")
	return &m.draft, p.err
}

func (m *matrixMarket) read(text string) error {
	banner, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	words := strings.Fields(strings.ToLower(banner))
	if len(words) != 5 || strings.TrimLeft(words[0], "%") != "matrixmarket" || words[1] != "matrix" || words[2] != "coordinate" ||
		!slices.Contains([]string{"pattern", "integer", "real"}, words[3]) || !slices.Contains([]string{"general", "symmetric"}, words[4]) {
		return fmt.Errorf("line 1: %.80q is not the banner %q", banner, matrixMarketBanner+" matrix coordinate pattern|integer|real general|symmetric")
	}
	if m.undirected, m.width = words[4] == "symmetric", 3; words[3] == "pattern" {
		m.width = 2
	}
	body := delimited.Body{Text: text, Separator: delimited.Blanks}
	body.DropComments(false)
	err := body.Each(func(_ int, fields []string) error {
		if m.ids == nil {
			return m.readSizes(fields)
		}
		return m.readEntry(fields)
	})
	if err == nil && len(m.edges) != m.declared {
		return fmt.Errorf("it declares %d entries, but holds %d", m.declared, len(m.edges))
	}
	return err
}

func (m *matrixMarket) readSizes(fields []string) error {
	if len(fields) != 3 {
		return errors.New("it must give the rows, the columns and the number of entries")
	}
	rows, cols, err := wholePair(fields)
	if err == nil {
		m.declared, err = wholeNumber(fields[2])
	}
	if err = cmp.Or(err, checkSquare(rows, cols)); err == nil {
		m.ids = numbered(rows + 1)[1:]
	}
	return err
}

func (m *matrixMarket) readEntry(fields []string) error {
	if len(fields) != m.width {
		return fmt.Errorf("it has %d fields, and the banner calls for %d", len(fields), m.width)
	}
	from, to, err := wholePair(fields)
	if err != nil {
		return err
	}
	if m.link(from-1, to-1) != nil {
		return fmt.Errorf("entry (%d, %d) is outside 1 to %d", from, to, len(m.ids))
	}
	if m.width == 3 {
		m.edges[len(m.edges)-1].Value, err = readWeight(fields[2])
	}
	return err
}
