package graphs

import (
	"math/bits"
)

// A rowIndex holds what makes comparing rows fast. It is built at the first comparison.
type rowIndex struct {
	squaredNorms []float64
	// present has words numbers for each row, with a bit for each column. It is nil if the rows are too sparse for that to pay.
	present []uint64
	words   int
	binary  bool
}

func (m *Matrix) indexed() *rowIndex {
	m.indexOnce.Do(func() {
		index := rowIndex{squaredNorms: make([]float64, m.Rows()), words: (m.width + 63) / 64, binary: kindOf(m) == BinaryFeatures}
		if index.words*m.Rows() <= 2*m.NonZeros() {
			index.present = make([]uint64, index.words*m.Rows())
		}
		for e := range m.All() {
			index.squaredNorms[e.Row] += float64(e.Value) * float64(e.Value)
			if index.present != nil {
				index.present[int(e.Row)*index.words+int(e.Col)/64] |= 1 << (e.Col % 64)
			}
		}
		m.index = index
	})
	return &m.index
}

// overlap returns how many columns rows i and j share, and their dot product. Each way sums in column order.
func (m *Matrix) overlap(i, j int) (shared int, dot float64) {
	a, x := m.Row(i)
	b, y := m.Row(j)
	switch index := m.indexed(); {
	case !index.binary && len(a) == m.width && len(b) == m.width:
		for k, v := range x {
			dot += float64(v) * float64(y[k])
		}
		return m.width, dot
	case index.present != nil:
		return index.overlap(i, j, x, y)
	}
	for p, q := 0, 0; p < len(a) && q < len(b); {
		left, right := a[p], b[q]
		if left == right {
			shared++
			dot += float64(x[p]) * float64(y[q])
		}
		// Written so that it compiles without branches, which a merge mispredicts half the time.
		p += oneIf(left <= right)
		q += oneIf(right <= left)
	}
	return shared, dot
}

// overlap finds a shared column's value, among a row's values x or y, by counting the bits before it.
func (r *rowIndex) overlap(i, j int, x, y []float32) (shared int, dot float64) {
	others := r.present[j*r.words:][:r.words]
	for w, a := range r.present[i*r.words:][:r.words] {
		b := others[w]
		if shared += bits.OnesCount64(a & b); r.binary {
			continue
		}
		for both := a & b; both != 0; both &= both - 1 {
			before := both&-both - 1
			dot += float64(x[bits.OnesCount64(a&before)]) * float64(y[bits.OnesCount64(b&before)])
		}
		x, y = x[bits.OnesCount64(a):], y[bits.OnesCount64(b):]
	}
	if r.binary {
		return shared, float64(shared)
	}
	return shared, dot
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
