// Package unpickle reads the three kinds of Python pickle that Planetoid uses, as data: a NumPy array, a
// SciPy CSR matrix and a dictionary of lists. Any other class or opcode is refused, and no call is ever made.
package unpickle

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// A class stands for a Python callable. Calling it only records the arguments.
type class string

// allowed lists the classes under each name that Python 2 and 3, NumPy and SciPy have given them.
var allowed = map[string]class{
	"numpy.core.multiarray._reconstruct":  "array",
	"numpy._core.multiarray._reconstruct": "array",
	"numpy.core.numeric._frombuffer":      "buffer",
	"numpy._core.numeric._frombuffer":     "buffer",
	"numpy.ndarray":                       "ndarray",
	"numpy.dtype":                         "dtype",
	"scipy.sparse.csr.csr_matrix":         "csr",
	"scipy.sparse._csr.csr_matrix":        "csr",
	"scipy.sparse._csr.csr_array":         "csr",
	"collections.defaultdict":             "dict",
	"__builtin__.list":                    "list",
	"_codecs.encode":                      "latin1",
}

type object struct {
	class class
	args  []any
	state any
}

func (c class) Call(args ...any) (any, error) {
	if c == "dict" {
		return types.NewDict(), nil
	}
	return &object{class: c, args: args}, nil
}

func (c class) PyNew(args ...any) (any, error) { return c.Call(args...) }

func (o *object) PySetState(state any) error {
	o.state = state
	return nil
}

// decode unpickles the content and interprets it. Interpreters assert the types that they expect, so a
// panic, theirs or gopickle's, means that the pickle is not what was wanted.
func decode[T any](content []byte, wanted string, interpret func(any) T) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the pickle does not hold %s (%v)", wanted, cause)
		}
	}()
	if err := checkOpcodes(content); err != nil {
		return value, err
	}
	reader := pickle.NewUnpickler(bytes.NewReader(content))
	reader.FindClass = func(module, name string) (any, error) {
		if c, found := allowed[module+"."+name]; found {
			return c, nil
		}
		return nil, fmt.Errorf("it asks for %q, and only arrays, CSR matrices and dictionaries are read", module+"."+name)
	}
	root, err := reader.Load()
	if err != nil {
		return value, fmt.Errorf("reading the pickle: %.200s", err.Error())
	}
	return interpret(root), nil
}

// The allowed opcodes of Python's pickletools, by the bytes in their argument or in its length.
var (
	fixedArgument   = []string{0: "()]}Nabestu\x81\x85\x86\x87\x88\x89\x93\x94R", 1: "\x80Khq", 2: "M", 4: "Jjr", 8: "G\x95"}
	countedArgument = []string{1: "UC\x8a\x8c", 4: "TBX", 8: "\x8d\x8e\x96"}
)

const (
	opStop, opGlobal, opMark, opFrame = '.', 'c', '(', 0x95
	// closesMark lists TUPLE, APPENDS and SETITEMS.
	closesMark = "teu"
	maxNesting = 32
)

// checkOpcodes walks the pickle first, since gopickle allocates whatever length an opcode declares.
func checkOpcodes(rest []byte) error {
	for nesting := 0; len(rest) > 0; {
		op := rest[0]
		rest = rest[1:]
		fixed, counted := widthOf(op, fixedArgument), widthOf(op, countedArgument)
		switch {
		case op == opStop:
			return nil
		case op == opGlobal:
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
			_, rest, _ = bytes.Cut(rest, []byte("\n"))
			continue
		case op == opMark:
			if nesting++; nesting > maxNesting {
				return fmt.Errorf("the pickle is nested more than the limit of %d deep", maxNesting)
			}
		case strings.IndexByte(closesMark, op) >= 0:
			nesting--
		case fixed < 0 && counted < 0:
			return fmt.Errorf("not a pickle of plain data in protocol 2 to 5: it has the opcode %#x", op)
		}
		var argument [8]byte
		rest = rest[copy(argument[:max(fixed, counted)], rest):]
		length := binary.LittleEndian.Uint64(argument[:])
		if (counted > 0 || op == opFrame) && length > uint64(len(rest)) {
			break
		}
		if counted > 0 {
			rest = rest[length:]
		}
	}
	return errors.New("the pickle is cut short")
}

func widthOf(op byte, table []string) int {
	for width, ops := range table {
		if strings.IndexByte(ops, op) >= 0 {
			return width
		}
	}
	return -1
}
