package gnn

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/internal/sparse"
)

// An entryFeed holds the changes that fall in some rows of an operator, for all replicas, as flat indices.
// It outlives a compilation, because a list that no longer fits its shapes forces another.
type entryFeed struct {
	*sparse.List
	operator Operator
	rows     []int32
	// placeOf maps the operator's rows to those that are computed.
	placeOf []int32

	places, sources []int32
	values          []float32
}

// load takes this step's changes, and reports whether they need other shapes.
func (f *entryFeed) load(batch []*replica) (stale bool) {
	most := 0
	for _, replica := range batch {
		most += len(replica.changes[f.operator.changes])
	}
	places, sources, values := slices.Grow(f.places[:0], most)[:most], slices.Grow(f.sources[:0], most)[:most], slices.Grow(f.values[:0], most)[:most]
	replicas, transposed, placeOf, count := int32(len(batch)), f.operator.transposed, f.placeOf, 0
	for r, replica := range batch {
		for _, e := range replica.changes[f.operator.changes] {
			if transposed {
				e.Row, e.Col = e.Col, e.Row
			}
			if place := placeOf[e.Row]; place >= 0 {
				places[count], sources[count], values[count] = place*replicas+int32(r), e.Col*replicas+int32(r), e.Value
				count++
			}
		}
	}
	f.places, f.sources, f.values = places[:count], sources[:count], values[:count]
	return f.Set(f.places, f.sources, f.values)
}

// entryList returns the operator's changes in the rows, fitted to this step. Products share equal lists.
func (b *builder) entryList(a Operator, rows []int32) *sparse.List {
	i := slices.IndexFunc(b.lists, func(f *entryFeed) bool {
		known := f.operator
		return known.changes == a.changes && known.transposed == a.transposed && len(known.factors) == len(a.factors) && slices.Equal(f.rows, rows)
	})
	if i < 0 {
		list := sparse.NewList(len(rows)*b.replicas, a.cols()*b.replicas, a.factors == nil && sparse.Tiles(b.graph))
		i, b.lists = len(b.lists), append(b.lists, &entryFeed{List: list, operator: a, rows: rows, placeOf: placesOf(rows, a.rows())})
		b.lists[i].load(b.batch)
	}
	if !slices.Contains(b.fitted, b.lists[i]) {
		b.lists[i].Plan()
		b.fitted = append(b.fitted, b.lists[i])
	}
	return b.lists[i].List
}

// flatRows returns the flat indices of the rows, for each replica.
func (b *builder) flatRows(rows []int32) *graph.Node {
	var flat []int32
	for _, row := range rows {
		for r := range int32(b.replicas) {
			flat = append(flat, row*int32(b.replicas)+r)
		}
	}
	return sparse.Indices(b.graph, flat)
}

// Ints implements sparse.Host.
func (b *builder) Ints(list *[]int32, size int) *graph.Node { return padded(b, list, size) }

// Floats implements sparse.Host.
func (b *builder) Floats(list *[]float32, size int) *graph.Node { return padded(b, list, size) }

func padded[T int32 | float32](b *builder, list *[]T, size int) *graph.Node {
	return hostInput(b, func(dst []T) { clear(dst[copy(dst, *list):]) }, size, 1)
}
