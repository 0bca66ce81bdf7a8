package npz

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Encode packs members, keyed by their file names, into an archive. The same members give the same bytes.
func Encode(members map[string][]byte) ([]byte, error) {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := archive.Create(name)
		if err != nil {
			return nil, err
		}
		if _, err := member.Write(members[name]); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return buffer.Bytes(), err
}

// Array returns an .npy file of the values in row-major order. npyio writes only flat float32 arrays.
func Array[T bool | int32 | int64 | float32](values []T, shape ...int) []byte {
	kind := map[string]string{"bool": "|b1", "int32": "<i4", "int64": "<i8", "float32": "<f4"}[fmt.Sprintf("%T", *new(T))]
	file, _ := binary.Append(header(kind, shape), binary.LittleEndian, values) // Fails only for other types.
	return file
}

// Text returns an .npy file of one ASCII string.
func Text(text string) []byte { return append(header(fmt.Sprint("|S", len(text)), nil), text...) }

// Texts returns an .npy file of a list of any text, as UTF-32 padded to one width.
func Texts(texts []string) []byte {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	runes := make([]rune, width*len(texts))
	for i, text := range texts {
		copy(runes[i*width:], []rune(text))
	}
	file, _ := binary.Append(header(fmt.Sprint("<U", width), []int{len(texts)}), binary.LittleEndian, runes) // Fails only for other types.
	return file
}

// header follows version 1.0 of numpy.lib.format: magic, length, then a dictionary padded to 64 bytes.
func header(kind string, shape []int) []byte {
	const magic = "\x93NUMPY\x01\x00"
	var dims strings.Builder
	for _, dim := range shape {
		fmt.Fprintf(&dims, "%d,", dim)
	}
	dictionary := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", kind, dims.String())
	dictionary += strings.Repeat(" ", 63-(len(magic)+2+len(dictionary))%64) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(dictionary))), dictionary...)
}
