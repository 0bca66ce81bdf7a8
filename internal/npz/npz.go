// Package npz reads and writes NumPy archives as plain numbers and text. Pickled members are never opened.
//
// An .npz file is a zip of .npy members, each a text header with a type and a shape, then the raw values.
// Reading converts any numeric type to the one asked for, and checks the shape against the bytes that are there.
package npz

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

// MaxMemberBytes limits one array's size once decompressed.
const MaxMemberBytes = 4 << 30

// An Archive is an open .npz file.
type Archive struct{ members map[string]*zip.File }

// Open reads an archive's directory.
func Open(data []byte) (*Archive, error) {
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("not a complete .npz archive: %w", err)
	}
	a := &Archive{map[string]*zip.File{}}
	for _, member := range reader.File {
		a.members[strings.TrimSuffix(member.Name, ".npy")] = member
	}
	return a, nil
}

// Has reports whether the archive holds the array.
func (a *Archive) Has(name string) bool { return a.members[name] != nil }

// Bytes returns a member as it is stored.
func (a *Archive) Bytes(name string) ([]byte, error) {
	member := a.members[name]
	if member == nil {
		return nil, errors.New("missing from the archive")
	}
	if member.UncompressedSize64 > MaxMemberBytes {
		return nil, fmt.Errorf("its %d bytes are over the limit of %d", member.UncompressedSize64, MaxMemberBytes)
	}
	stream, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream) // Reading to the end checks the checksum.
}

// read checks an array's header against its size, then lets decode read the values.
func (a *Archive) read(name string, decode func(*npy.Reader) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // npyio indexes into a malformed header without checking.
			err = fmt.Errorf("malformed header (%v)", cause)
		}
		if err != nil {
			err = fmt.Errorf("array %q: %w", name, err)
		}
	}()
	data, err := a.Bytes(name)
	if err != nil {
		return err
	}
	// From version 2 the header's length has four bytes, and npyio allocates whatever they say.
	if len(data) >= 12 && data[6] > 1 && int64(binary.LittleEndian.Uint32(data[8:])) > int64(len(data)) {
		return errors.New("its header is cut short")
	}
	body := bytes.NewReader(data)
	reader, err := npy.NewReader(body)
	if err != nil {
		return err
	}
	descr := reader.Header.Descr
	if strings.Contains(descr.Type, "O") {
		return ErrPickled
	}
	size, err := itemBytes(descr.Type)
	if err != nil {
		return err
	}
	for _, dim := range descr.Shape {
		size *= float64(dim)
	}
	if slices.ContainsFunc(descr.Shape, func(dim int) bool { return dim < 0 }) || size > float64(body.Len()) {
		return fmt.Errorf("it declares the shape %v, but holds only %d bytes", descr.Shape, body.Len())
	}
	return decode(reader)
}

var plainType = regexp.MustCompile(`^'[<>|=]?([biufSU])(\d+)'$`)

// itemBytes returns the size of one value of a type such as '<f4'. A character of the type U takes four bytes.
func itemBytes(descr string) (float64, error) {
	match := plainType.FindStringSubmatch(descr)
	if match == nil {
		return 0, fmt.Errorf("its type %.40s is not one of numbers or text", descr)
	}
	size, err := strconv.ParseFloat(match[2], 64)
	if match[1] == "U" {
		size *= 4
	}
	return max(size, 1), err
}

// ErrPickled is the cause of the error for an array of Python objects.
var ErrPickled = errors.New("it holds pickled Python objects, not numbers or text")

// Numbers reads an array of any numeric type in row-major order, with its shape.
// An integer result refuses values that it cannot hold exactly.
func Numbers[T int | float32](a *Archive, name string) (values []T, shape []int, err error) {
	err = a.read(name, func(reader *npy.Reader) error {
		var array npy.Array
		if err := reader.Read(&array); err != nil {
			return err
		}
		shape = array.Shape()
		if values, err = convertAny[T](array.Data()); err == nil && array.Fortran() && len(shape) == 2 {
			values = transposed(values, shape[0], shape[1])
		}
		return err
	})
	return values, shape, err
}

// Strings reads an array of text.
func (a *Archive) Strings(name string) (values []string, err error) {
	err = a.read(name, func(reader *npy.Reader) error {
		var array npy.Array
		if err := reader.Read(&array); err != nil {
			return err
		}
		switch data := array.Data().(type) {
		case []string:
			values = data
		case string:
			values = []string{data}
		default:
			return fmt.Errorf("it holds %T, not text", data)
		}
		return nil
	})
	return values, err
}

func convertAny[T int | float32](data any) ([]T, error) {
	switch from := data.(type) {
	case []bool:
		to := make([]T, len(from))
		for i, set := range from {
			if set {
				to[i] = 1
			}
		}
		return to, nil
	case []int8:
		return convert[T](from)
	case []int16:
		return convert[T](from)
	case []int32:
		return convert[T](from)
	case []int64:
		return convert[T](from)
	case []uint8:
		return convert[T](from)
	case []uint16:
		return convert[T](from)
	case []uint32:
		return convert[T](from)
	case []uint64:
		return convert[T](from)
	case []float32:
		return convert[T](from)
	case []float64:
		return convert[T](from)
	}
	return nil, fmt.Errorf("it holds %T, not a list of numbers", data)
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func convert[T int | float32, F number](from []F) ([]T, error) {
	to := make([]T, len(from))
	_, whole := any(to).([]int)
	for i, v := range from {
		if to[i] = T(v); whole && float64(to[i]) != float64(v) {
			return nil, fmt.Errorf("value %d is %v, not a whole number", i, v)
		}
	}
	return to, nil
}

func transposed[T any](columnMajor []T, rows, cols int) []T {
	rowMajor := make([]T, len(columnMajor))
	for i, v := range columnMajor {
		rowMajor[i%rows*cols+i/rows] = v
	}
	return rowMajor
}
