package graphs

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
)

// An Entry is one value of a sparse matrix.
type Entry struct {
	Row, Col int32
	Value    float32
}

// CompareEntries orders entries by row, then by column.
func CompareEntries(a, b Entry) int {
	if a.Row != b.Row {
		return cmp.Compare(a.Row, b.Row)
	}
	return cmp.Compare(a.Col, b.Col)
}

// A Matrix is an immutable sparse matrix. Its rows hold finite non-zero values in column order.
type Matrix struct {
	width  int
	starts []int
	cols   []int32
	values []float32

	indexOnce sync.Once `fingerprint:"-"`
	index     rowIndex  `fingerprint:"-"`
}

// NewMatrix builds a matrix from entries in any order. Entries at one position add up, and zeros are dropped.
func NewMatrix(rows, cols int, entries []Entry) (*Matrix, error) {
	if err := checkShape(rows, cols); err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Row < 0 || int(e.Row) >= rows || e.Col < 0 || int(e.Col) >= cols {
			return nil, fmt.Errorf("entry (%d, %d) lies outside the %d×%d matrix", e.Row, e.Col, rows, cols)
		}
		if !isFinite(e.Value) {
			return nil, notFinite(e)
		}
	}
	return assemble(rows, cols, entries), nil
}

func checkShape(rows, cols int) error {
	if rows < 0 || cols < 0 || rows > math.MaxInt32 || cols > math.MaxInt32 {
		return fmt.Errorf("a matrix cannot have %d rows and %d columns", rows, cols)
	}
	return nil
}

func isFinite(v float32) bool { return v-v == 0 }

func notFinite(e Entry) error {
	return fmt.Errorf("entry (%d, %d) is %v, not a finite number", e.Row, e.Col, e.Value)
}

// unfilled returns a matrix with room for so many entries, whose rows are to be put in order.
func unfilled(rows, cols, entries int) *Matrix {
	return &Matrix{width: cols, starts: make([]int, rows+1), cols: make([]int32, 0, entries), values: make([]float32, 0, entries)}
}

// put adds to the row being filled, unless the value is zero.
func (m *Matrix) put(col int32, value float32) {
	if value != 0 {
		m.cols, m.values = append(m.cols, col), append(m.values, value)
	}
}

// assemble is NewMatrix for entries known to be valid.
func assemble(rows, cols int, entries []Entry) *Matrix {
	if !slices.IsSortedFunc(entries, CompareEntries) {
		entries = sortedByRow(rows, entries)
	}
	m := unfilled(rows, cols, len(entries))
	for i := 0; i < len(entries); {
		sum := entries[i]
		for i++; i < len(entries) && CompareEntries(entries[i], sum) == 0; i++ {
			sum.Value += entries[i].Value
		}
		if sum.Value != 0 {
			m.cols, m.values = append(m.cols, sum.Col), append(m.values, sum.Value)
			m.starts[sum.Row+1]++
		}
	}
	for i := range rows {
		m.starts[i+1] += m.starts[i]
	}
	return m
}

// sortedByRow returns a sorted copy: a counting sort by row, then each short row by column.
func sortedByRow(rows int, entries []Entry) []Entry {
	next := make([]int, rows+1)
	for _, e := range entries {
		next[e.Row+1]++
	}
	for i := range rows {
		next[i+1] += next[i]
	}
	sorted := make([]Entry, len(entries))
	for _, e := range entries {
		sorted[next[e.Row]] = e
		next[e.Row]++
	}
	start := 0
	for _, end := range next[:rows] {
		slices.SortFunc(sorted[start:end], CompareEntries)
		start = end
	}
	return sorted
}

// DenseMatrix builds a matrix from its values in row-major order.
func DenseMatrix(rows, cols int, values []float32) (*Matrix, error) {
	if len(values) != rows*cols {
		return nil, fmt.Errorf("a %d×%d matrix needs %d values, not %d", rows, cols, rows*cols, len(values))
	}
	if err := checkShape(rows, cols); err != nil {
		return nil, err
	}
	nonZeros := 0
	for k, v := range values {
		if !isFinite(v) {
			return nil, notFinite(Entry{int32(k / cols), int32(k % cols), v})
		}
		nonZeros += oneIf(v != 0)
	}
	m := unfilled(rows, cols, nonZeros)
	for i := range rows {
		for j, v := range values[i*cols : (i+1)*cols] {
			m.put(int32(j), v)
		}
		m.starts[i+1] = len(m.cols)
	}
	return m, nil
}

// Diagonal returns the n×n matrix value·I.
func Diagonal(n int, value float32) *Matrix {
	entries := make([]Entry, n)
	for i := range entries {
		entries[i] = Entry{int32(i), int32(i), value}
	}
	return assemble(n, n, entries)
}

// Rows returns the number of rows.
func (m *Matrix) Rows() int { return len(m.starts) - 1 }

// Cols returns the number of columns.
func (m *Matrix) Cols() int { return m.width }

// NonZeros returns the number of stored entries.
func (m *Matrix) NonZeros() int { return len(m.cols) }

// Row returns the columns and values of row i. The caller must not change them.
func (m *Matrix) Row(i int) (cols []int32, values []float32) {
	from, to := m.starts[i], m.starts[i+1]
	return m.cols[from:to:to], m.values[from:to:to]
}

// RowStart returns how many entries come before row i.
func (m *Matrix) RowStart(i int) int { return m.starts[i] }

// At returns the value in row i and column j.
func (m *Matrix) At(i, j int) float32 {
	cols, values := m.Row(i)
	if k, found := slices.BinarySearch(cols, int32(j)); found {
		return values[k]
	}
	return 0
}

// All yields the non-zero entries in row-major order.
func (m *Matrix) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for i := range m.Rows() {
			for k := m.starts[i]; k < m.starts[i+1]; k++ {
				if !yield(Entry{int32(i), m.cols[k], m.values[k]}) {
					return
				}
			}
		}
	}
}

// Entries returns a copy of the non-zero entries in row-major order.
func (m *Matrix) Entries() []Entry {
	return slices.AppendSeq(make([]Entry, 0, m.NonZeros()), m.All())
}

// Plus returns the matrix with the entries added to it.
func (m *Matrix) Plus(entries []Entry) (*Matrix, error) {
	other, err := NewMatrix(m.Rows(), m.Cols(), entries)
	if err != nil {
		return nil, err
	}
	return m.plusTimes(other, 1), nil
}

// plusTimes returns m + factor·other, by merging their rows.
func (m *Matrix) plusTimes(other *Matrix, factor float32) *Matrix {
	sum := unfilled(m.Rows(), m.width, min(m.NonZeros()+other.NonZeros(), m.Rows()*m.width))
	for i := range m.Rows() {
		a, x := m.Row(i)
		b, y := other.Row(i)
		for p, q := 0, 0; p < len(a) || q < len(b); {
			switch {
			case q == len(b) || p < len(a) && a[p] < b[q]:
				sum.put(a[p], x[p])
				p++
			case p == len(a) || b[q] < a[p]:
				sum.put(b[q], factor*y[q])
				q++
			default:
				sum.put(a[p], x[p]+factor*y[q])
				p, q = p+1, q+1
			}
		}
		sum.starts[i+1] = len(sum.cols)
	}
	return sum
}

// Minus returns the entries that turn other, a matrix of the same shape, into m.
func (m *Matrix) Minus(other *Matrix) ([]Entry, error) {
	if m.Rows() != other.Rows() || m.width != other.width {
		return nil, fmt.Errorf("one matrix is %d×%d and the other %d×%d", m.Rows(), m.width, other.Rows(), other.width)
	}
	if m == other {
		return nil, nil
	}
	return m.plusTimes(other, -1).Entries(), nil
}

// Dense returns every value in row-major order.
func (m *Matrix) Dense() []float32 {
	dense := make([]float32, m.Rows()*m.width)
	for e := range m.All() {
		dense[int(e.Row)*m.width+int(e.Col)] = e.Value
	}
	return dense
}

// Equal reports whether two matrices have the same shape and values.
func (m *Matrix) Equal(other *Matrix) bool {
	return m == other || m.width == other.width && slices.Equal(m.starts, other.starts) &&
		slices.Equal(m.cols, other.cols) && slices.Equal(m.values, other.values)
}

// Hash identifies the matrix by its content.
func (m *Matrix) Hash() string { return digest([]int{m.width}, m.starts, m.cols, m.values) }

// selectRows returns the matrix made of the given rows.
func (m *Matrix) selectRows(rows []int) *Matrix {
	out := &Matrix{width: m.width, starts: make([]int, 1, len(rows)+1)}
	for _, i := range rows {
		cols, values := m.Row(i)
		out.cols, out.values = append(out.cols, cols...), append(out.values, values...)
		out.starts = append(out.starts, len(out.cols))
	}
	return out
}
