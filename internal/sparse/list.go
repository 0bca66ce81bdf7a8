package sparse

import "slices"

// A List is a sparse matrix whose entries change between the runs of one computation, and so must fit
// fixed shapes. The longest rows go into padded tiles, which need no scatter. What does not fit there
// spills into a padded list of entries. Either way a row is summed in the order of its entries, so the
// shapes do not affect the result.
type List struct {
	rows, cols int
	tiled      bool
	entries    entries
	transposed *List

	// tiles and capacity, the length of the padded spill, are the shapes.
	tiles    []tile
	capacity int
	// unit tiles hold only ones, and so need no multiplication.
	unit bool
	// planned is the spill when the shapes were chosen. Since then, peak is the largest spill, and
	// wasted the work that better shapes would have spared.
	planned, peak, wasted int

	// order lists the rows, longest first.
	order, lengths []int32
	cursors        []cursor
	// sources and values fill the tiles' slots, and position[r] is r's place among the tiles' rows.
	sources, position []int32
	values            []float32
	spill             entries

	inputs listInputs
}

type entries struct {
	row, col []int32
	value    []float32
}

func (e *entries) reset() { e.row, e.col, e.value = e.row[:0], e.col[:0], e.value[:0] }

func (e *entries) add(row, col int32, value float32) {
	e.row, e.col, e.value = append(e.row, row), append(e.col, col), append(e.value, value)
}

// A tile has [length, rows] slots. Each row's first slot holds the value that its sum starts from.
type tile struct{ length, rows int }

// A cursor steps through one row's slots.
type cursor struct{ next, step, end int32 }

const (
	// tileSlots keeps what one gather writes in the core's own cache.
	tileSlots = 4096
	// spillCost and compileCost are the time of a spilt entry and of a compilation, counted in slots.
	spillCost, compileCost = 3, 1 << 20
)

// NewList returns an empty list. Without tiles, every entry spills and the shapes only grow.
func NewList(rows, cols int, tiled bool) *List { return &List{rows: rows, cols: cols, tiled: tiled} }

// Set takes the entries as parallel lists, in which a position may repeat. It reports whether the
// shapes no longer suit them: then call Plan, and build the computation again.
func (l *List) Set(row, col []int32, value []float32) (stale bool) {
	l.entries = entries{row, col, value}
	l.sortRows()
	l.arrange()
	l.peak = max(l.peak, len(l.spill.row))
	if l.tiled {
		l.wasted = max(0, l.wasted+len(l.sources)+spillCost*l.capacity-2*(len(row)+l.rows))
	}
	stale = len(l.spill.row) >= l.capacity || l.wasted > compileCost || l.unit && !allOnes(value)
	return l.transposed != nil && l.transposed.Set(col, row, value) || stale
}

// Plan fits the shapes to the entries, with more room to spill the more the earlier shapes needed.
func (l *List) Plan() {
	count, room := len(l.entries.row), 0
	if l.capacity > 0 {
		room = 2 * (l.peak - l.planned)
	}
	if l.tiles, l.unit = nil, false; l.tiled && count > l.rows {
		l.cutTiles()
		l.unit = allOnes(l.entries.value)
		room = max(min(room, count/3), count/32)
	} else {
		room = max(min(room, count), count/4)
	}
	l.arrange()
	l.planned, l.peak, l.wasted = len(l.spill.row), len(l.spill.row), 0
	if needed := l.planned + room + 64; l.tiled || needed > l.capacity {
		l.capacity = needed
	}
	if l.transposed != nil {
		l.transposed.Plan()
	}
}

func (l *List) transpose() *List {
	if l.transposed == nil {
		l.transposed = NewList(l.cols, l.rows, l.tiled)
		l.transposed.Set(l.entries.col, l.entries.row, l.entries.value)
		l.transposed.Plan()
	}
	return l.transposed
}

// sortRows is a counting sort by length.
func (l *List) sortRows() {
	if !l.tiled {
		return
	}
	l.lengths, l.order = zeroed(l.lengths, l.rows), zeroed(l.order, l.rows)
	for _, r := range l.entries.row {
		l.lengths[r]++
	}
	longer := make([]int32, slices.Max(l.lengths)+2)
	for _, length := range l.lengths {
		longer[length]++
	}
	for length, sum := len(longer)-1, int32(0); length >= 0; length-- {
		longer[length], sum = sum, sum+longer[length]
	}
	for r, length := range l.lengths {
		l.order[longer[length]] = int32(r)
		longer[length]++
	}
}

// cutTiles gives each run of rows of about one length a tile.
func (l *List) cutTiles() {
	for rest := l.order; len(rest) > 0 && l.lengths[rest[0]] > 0; {
		length := l.lengths[rest[0]]
		t := tile{int(length) + 1, 1}
		for t.rows < len(rest) && 4*l.lengths[rest[t.rows]] > 3*length && t.rows*t.length < tileSlots {
			t.rows++
		}
		l.tiles, rest = append(l.tiles, t), rest[t.rows:]
	}
}

// arrange deals the rows to the tiles in order, and the entries to their rows' slots.
// Sources count through a row of zeros and the rows of x and y; positions through the rows of y and then of the tiles.
func (l *List) arrange() {
	if l.tiles == nil {
		l.sources, l.spill = nil, l.entries
		return
	}
	slots := 0
	for _, t := range l.tiles {
		slots += t.length * t.rows
	}
	if l.sources == nil {
		l.spill = entries{} // It may share the caller's lists.
	}
	sources, values, cursors := zeroed(l.sources, slots), zeroed(l.values, slots), zeroed(l.cursors, l.rows)
	l.sources, l.values, l.cursors, l.position = sources, values, cursors, zeroed(l.position, l.rows)
	first, place := 0, 0
	for _, t := range l.tiles {
		end := first + t.length*t.rows
		for i, r := range l.order[place : place+t.rows] {
			sources[first+i], values[first+i] = int32(1+l.cols)+r, 1
			cursors[r] = cursor{int32(first + t.rows + i), int32(t.rows), int32(end)}
			l.position[r] = int32(l.rows + place + i)
		}
		first, place = end, place+t.rows
	}
	for _, r := range l.order[place:] {
		l.position[r] = r
	}
	l.spill.reset()
	col, value := l.entries.col, l.entries.value
	for e, r := range l.entries.row {
		if c := &cursors[r]; c.next < c.end {
			sources[c.next], values[c.next] = 1+col[e], value[e]
			c.next += c.step
		} else {
			l.spill.add(r, col[e], value[e])
		}
	}
}

// zeroed returns n zeros, in the given memory if that is enough.
func zeroed[T any](memory []T, n int) []T {
	memory = slices.Grow(memory[:0], n)[:n]
	clear(memory)
	return memory
}
