package sparse

import (
	"cmp"
	"slices"
)

// A Pattern is a sparse matrix whose positions are known when the computation is built.
type Pattern struct {
	rows, cols int
	// row, col and value list the entries. A nil value means that all are 1.
	row, col []int32
	value    []float32

	// limited is the transpose without the rows that have no gradient.
	transposed, limited *Pattern
	layout              *layout
}

// NewPattern takes the entries as parallel lists. A position may repeat, and nil values are all 1.
func NewPattern(rows, cols int, row, col []int32, values []float32) *Pattern {
	if allOnes(values) {
		values = nil
	}
	return &Pattern{rows: rows, cols: cols, row: row, col: col, value: values}
}

func allOnes(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return v != 1 })
}

func (p *Pattern) isIdentity() bool {
	for e := range p.row {
		if int(p.row[e]) != e || int(p.col[e]) != e {
			return false
		}
	}
	return p.value == nil && p.rows == len(p.row) && p.cols == p.rows
}

// Selection returns the pattern whose product picks the listed rows of a matrix with total rows.
func Selection(picks []int32, total int) *Pattern {
	row := make([]int32, len(picks))
	for i := range row {
		row[i] = int32(i)
	}
	return NewPattern(len(picks), total, row, picks, nil)
}

// LimitGradient promises that only the rows for which live is true have a gradient, so that the
// reverse pass can skip the others. It is for products without weights, and one that is split ignores it.
func (p *Pattern) LimitGradient(live func(row int32) bool) {
	var kept []int32
	for e, row := range p.row {
		if live(row) {
			kept = append(kept, int32(e))
		}
	}
	p.limited = &Pattern{rows: p.cols, cols: p.rows, row: Pick(p.col, kept), col: Pick(p.row, kept), value: Pick(p.value, kept)}
}

// transpose keeps the order of the entries, so that one weight vector serves both.
func (p *Pattern) transpose() *Pattern {
	if p.transposed == nil {
		p.transposed = &Pattern{rows: p.cols, cols: p.rows, row: p.col, col: p.row, value: p.value, transposed: p}
	}
	return p.transposed
}

// pieceLength is where long rows are cut.
const pieceLength = 32

// split factors a pattern with rows of many lengths into one of short pieces of rows, and one that sums
// the pieces. Each length costs operations of its own, and the factors have few. It returns nil if
// that would not pay.
func (p *Pattern) split() (pieces, sums *Pattern) {
	l := p.byLength()
	if len(l.tiles(len(p.row))) < 2*pieceLength {
		return nil, nil
	}
	sums = &Pattern{rows: p.rows}
	var cuts [][]int32
	for r, entries := range l.entries {
		for piece := range slices.Chunk(entries, pieceLength) {
			sums.row, cuts = append(sums.row, int32(r)), append(cuts, piece)
		}
	}
	// Numbered by length, the pieces leave their tiles already in order.
	order := make([]int, len(cuts))
	for k := range order {
		order[k] = k
	}
	slices.SortFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(len(cuts[a]), len(cuts[b])), cmp.Compare(p.col[cuts[a][0]], p.col[cuts[b][0]]))
	})
	pieces = &Pattern{rows: len(cuts), cols: p.cols, row: make([]int32, len(p.row)), col: p.col, value: p.value}
	sums.cols, sums.col = len(cuts), make([]int32, len(cuts))
	for number, k := range order {
		sums.col[k] = int32(number)
		for _, e := range cuts[k] {
			pieces.row[e] = int32(number)
		}
	}
	return pieces, sums
}

// A layout groups the rows by their number of entries, so that a product needs no scatter and no padding.
type layout struct {
	// entries[r] lists the entries of row r.
	entries [][]int32
	// order lists the non-empty rows by length.
	order []int32
	// position[r] is r's place in order, or len(order) for an empty row.
	position []int32
}

func (p *Pattern) byLength() *layout {
	if p.layout != nil {
		return p.layout
	}
	l := &layout{entries: make([][]int32, p.rows), position: make([]int32, p.rows)}
	lengths := make([]int, p.rows)
	for _, r := range p.row {
		lengths[r]++
	}
	free := make([]int32, len(p.row))
	for r, length := range lengths {
		l.entries[r], free = free[:0:length], free[length:]
		if length > 0 {
			l.order = append(l.order, int32(r))
		}
	}
	for e, r := range p.row {
		l.entries[r] = append(l.entries[r], int32(e))
	}
	slices.SortFunc(l.order, func(a, b int32) int { return cmp.Or(cmp.Compare(lengths[a], lengths[b]), cmp.Compare(a, b)) })
	for r := range l.position {
		l.position[r] = int32(len(l.order))
	}
	for place, r := range l.order {
		l.position[r] = int32(place)
	}
	p.layout = l
	return l
}

// tiles cuts the rows into runs of one length that hold about limit entries each.
func (l *layout) tiles(limit int) (tiles [][]int32) {
	for rest := l.order; len(rest) > 0; {
		length, rows := len(l.entries[rest[0]]), 1
		for rows < len(rest) && len(l.entries[rest[rows]]) == length && rows*length < limit {
			rows++
		}
		tiles, rest = append(tiles, rest[:rows]), rest[rows:]
	}
	return tiles
}

// slots lists a tile's entries with every row's first entry first, then every row's second, and so on.
func (l *layout) slots(tile []int32) []int32 {
	length := len(l.entries[tile[0]])
	slots := make([]int32, length*len(tile))
	for i, r := range tile {
		for k, e := range l.entries[r] {
			slots[k*len(tile)+i] = e
		}
	}
	return slots
}

// Pick returns the values at the indices, or nil if there are no values.
func Pick[T any, I int | int32](values []T, indices []I) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}
