package gnn

import (
	"github.com/gomlx/gomlx/core/graph"
)

// An entryFeed holds the changes that fall in some rows of an operator, for all replicas, as flat indices.
// It outlives a compilation, because a list that outgrows its capacity forces another.
type entryFeed struct {
	operator Operator
	// placeOf maps the operator's rows to those that are computed.
	placeOf  []int32
	capacity int

	places, targets, sources []int32
	values                   []float32
}

// load takes this step's changes, and reports whether the capacity had to grow.
func (f *entryFeed) load(batch []*replica) (grew bool) {
	f.places, f.targets, f.sources, f.values = f.places[:0], f.targets[:0], f.sources[:0], f.values[:0]
	replicas := int32(len(batch))
	for r, replica := range batch {
		for _, e := range replica.changes[f.operator.changes] {
			if e = f.operator.oriented(e); f.placeOf[e.Row] >= 0 {
				f.places = append(f.places, f.placeOf[e.Row]*replicas+int32(r))
				f.targets = append(f.targets, e.Row*replicas+int32(r))
				f.sources = append(f.sources, e.Col*replicas+int32(r))
				f.values = append(f.values, e.Value)
			}
		}
	}
	if len(f.values) < f.capacity {
		return false
	}
	f.capacity = max(2*f.capacity, len(f.values)*5/4+64)
	return true
}

// An entryList is an entryFeed inside the computation, padded with zero values.
type entryList struct{ places, targets, sources, values *graph.Node }

func (b *builder) entryList(a Operator, rows []int32) entryList {
	// Terms are built in the same order at every compilation.
	if b.listsBuilt == len(b.lists) {
		feed := &entryFeed{operator: a, placeOf: placesOf(rows, a.rows())}
		feed.load(b.batch)
		b.lists = append(b.lists, feed)
	}
	feed := b.lists[b.listsBuilt]
	b.listsBuilt++
	list := entryList{
		places:  padded(b, &feed.places, feed.capacity),
		sources: padded(b, &feed.sources, feed.capacity),
		values:  padded(b, &feed.values, feed.capacity),
	}
	if a.factors != nil {
		list.targets = padded(b, &feed.targets, feed.capacity)
	}
	return list
}

func padded[T int32 | float32](b *builder, list *[]T, capacity int) *graph.Node {
	return hostInput(b, func(dst []T) { clear(dst[copy(dst, *list):]) }, capacity, 1)
}
