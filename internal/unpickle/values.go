package unpickle

import (
	"encoding/binary"
	"fmt"

	"github.com/nlpodyssey/gopickle/types"
	"golang.org/x/text/encoding/charmap"
)

// An Array holds a NumPy array of one or two dimensions in row-major order. A vector has one column.
type Array struct {
	Rows, Cols int
	Values     []float64
}

// ReadArray reads a numpy.ndarray of numbers.
func ReadArray(content []byte) (Array, error) { return decode(content, "a NumPy array", asArray) }

// A CSR holds the arrays of a SciPy matrix, unchecked.
type CSR struct {
	Shape, Starts, Cols []int
	Values              []float32
}

// ReadCSR reads a scipy.sparse.csr_matrix.
func ReadCSR(content []byte) (CSR, error) {
	return decode(content, "a SciPy CSR matrix", func(root any) CSR {
		fields := map[string]any{}
		for _, entry := range *instance(root, "csr").state.(*types.Dict) {
			fields[entry.Key.(string)] = entry.Value
		}
		return CSR{
			integers(tuple(fields["_shape"])), convert[int](asArray(fields["indptr"]).Values),
			convert[int](asArray(fields["indices"]).Values), convert[float32](asArray(fields["data"]).Values),
		}
	})
}

// ReadLists reads a dictionary from integers to lists of integers.
func ReadLists(content []byte) (map[int][]int, error) {
	return decode(content, "a dictionary of lists of integers", func(root any) map[int][]int {
		lists, total := map[int][]int{}, 0
		for _, entry := range *root.(*types.Dict) {
			list := *entry.Value.(*types.List)
			if total += len(list); total > len(content) {
				panic("its keys share lists, which would outgrow the file")
			}
			lists[entry.Key.(int)] = integers(list)
		}
		return lists
	})
}

func instance(value any, c class) *object {
	o := value.(*object)
	if o.class != c {
		panic(fmt.Sprintf("found %s in place of %s", o.class, c))
	}
	return o
}

func tuple(value any) []any { return *value.(*types.Tuple) }

func integers(items []any) []int {
	numbers := make([]int, len(items))
	for i, item := range items {
		numbers[i] = item.(int)
	}
	return numbers
}

func asArray(value any) Array {
	var raw, dtype, shape any
	var fortran bool
	if o := value.(*object); o.class == "buffer" {
		raw, dtype, shape, fortran = o.args[0], o.args[1], o.args[2], o.args[3].(string) == "F"
	} else {
		state := tuple(instance(value, "array").state) // As ndarray.__setstate__ takes it, after a version.
		shape, dtype, fortran, raw = state[1], state[2], state[3].(bool), state[4]
	}
	dims, stored := append(integers(tuple(shape)), 1), numbers(instance(dtype, "dtype"), asBytes(raw))
	a := Array{dims[0], dims[1], stored}
	if a.Rows < 0 || a.Cols < 1 || len(stored)/a.Cols != a.Rows || len(stored)%a.Cols != 0 {
		panic(fmt.Sprintf("%d values do not fill the shape %v", len(stored), dims[:len(dims)-1]))
	}
	if fortran {
		a.Values = make([]float64, len(stored))
		for i := range a.Values {
			a.Values[i] = stored[i%a.Cols*a.Rows+i/a.Cols]
		}
	}
	return a
}

// asBytes takes bytes in the form that each version of Python and of the protocol gives them.
func asBytes(value any) []byte {
	switch raw := value.(type) {
	case string:
		return []byte(raw)
	case *types.ByteArray:
		return *raw
	case *object:
		encoded, err := charmap.ISO8859_1.NewEncoder().String(instance(raw, "latin1").args[0].(string))
		if err != nil {
			panic(err)
		}
		return []byte(encoded)
	}
	return value.([]byte)
}

var dtypes = map[string]func([]byte, binary.ByteOrder) []float64{
	"b1": widen[uint8], "u1": widen[uint8], "i1": widen[int8], "i2": widen[int16], "i4": widen[int32], "i8": widen[int64],
	"f4": widen[float32], "f8": widen[float64],
}

func numbers(dtype *object, raw []byte) []float64 {
	name := dtype.args[0].(string)
	if dtypes[name] == nil {
		panic("its type is " + name)
	}
	if tuple(dtype.state)[1].(string) == ">" {
		return dtypes[name](raw, binary.BigEndian)
	}
	return dtypes[name](raw, binary.LittleEndian)
}

type number interface {
	int | uint8 | int8 | int16 | int32 | int64 | float32 | float64
}

func widen[T number](raw []byte, order binary.ByteOrder) []float64 {
	values := make([]T, len(raw)/binary.Size(T(0)))
	_, _ = binary.Decode(raw, order, values) // There are enough bytes.
	return convert[float64](values)
}

func convert[T, F number](from []F) []T {
	to := make([]T, len(from))
	for i, v := range from {
		to[i] = T(v)
	}
	return to
}
