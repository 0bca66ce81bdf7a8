package unpickle_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/internal/unpickle"
)

// As Python 2 writes numpy.array([[1, 2]], "i1") and defaultdict(list, {0: [1, 300]}).
const (
	array = "\x80\x02cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01K\x01K\x02\x86" +
		"cnumpy\ndtype\nU\x02i1K\x00K\x01\x87R(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89U\x02\x01\x02tb."
	lists = "\x80\x02ccollections\ndefaultdict\nc__builtin__\nlist\n\x85R(K\x00](K\x01M\x2c\x01eu."
)

func TestEveryProtocolGivesTheSameValues(t *testing.T) {
	if got := fmt.Sprint(kit.Must(unpickle.ReadArray([]byte(array))), kit.Must(unpickle.ReadLists([]byte(lists)))); got != "{1 2 [1 2]} map[0:[1 300]]" {
		t.Errorf("Python 2: got %s", got)
	}
	python := os.Getenv("GAUNTLET_TEST_PYTHON")
	if python == "" {
		kit.Missing(t, "set GAUNTLET_TEST_PYTHON to a Python that has SciPy")
	}
	t.Chdir(t.TempDir())
	if output, err := exec.Command(python, "-c", `
import collections, pickle, numpy as np, scipy.sparse as sp
a = np.array([[0, -2, 0], [300, 0, 5]])
for protocol, kind, order in (2, "<i4", "F"), (3, ">f8", "C"), (4, "<i2", "C"), (5, "<f4", "F"):
    values = a.astype(kind, order), sp.csr_matrix(a), collections.defaultdict(list, {70000: [1, 2], 1: []})
    for name, value in zip(("array", "csr", "lists"), values):
        with open(f"{name}{protocol}", "wb") as file:
            pickle.dump(value, file, protocol)`).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for protocol := 2; protocol <= 5; protocol++ {
		read := func(name string) []byte { return kit.Must(os.ReadFile(fmt.Sprint(name, protocol))) }
		got := fmt.Sprint(kit.Must(unpickle.ReadArray(read("array"))), kit.Must(unpickle.ReadCSR(read("csr"))), kit.Must(unpickle.ReadLists(read("lists"))))
		if got != "{2 3 [0 -2 0 300 0 5]} {[2 3] [0 1 3] [1 0 2] [-2 300 5]} map[1:[] 70000:[1 2]]" {
			t.Errorf("protocol %d: got %s", protocol, got)
		}
	}
}

func TestOnlyDataIsRead(t *testing.T) {
	for content, want := range map[string]string{
		"\x80\x02cdatetime\ndate\n)R.":                  `asks for "datetime.date"`,
		"\x80\x02\x82\x01.":                             "opcode 0x82",
		"\x80\x04\x8e\x00\x00\x00\x00\x00\x01\x00\x00.": "cut short",
		"\x80\x04\x95\x00\x00\x00\x00\x00\x01\x00\x00.": "cut short",
		strings.Repeat("(", 100):                        "nested",
		array[:len(array)-4]:                            "cut short",
		lists:                                           "does not hold a NumPy array",
		strings.Replace(array, "i1", "O8", 1):           "its type is O8",
		strings.Replace(array, "i1", "i2", 1):           "do not fill the shape [1 2]",
	} {
		_, err := unpickle.ReadArray([]byte(content))
		kit.WantError(t, err, want)
	}
	shared := "\x80\x02}K\x00]q\x00(" + strings.Repeat("K\x01", 100) + "es" + strings.Repeat("K\x01h\x00s", 100) + "."
	_, err := unpickle.ReadLists([]byte(shared))
	kit.WantError(t, err, "share lists")
}

func FuzzPickles(f *testing.F) {
	f.Add([]byte(array))
	f.Add([]byte(lists))
	f.Fuzz(func(t *testing.T, content []byte) {
		if a, err := unpickle.ReadArray(content); err == nil && len(a.Values) != a.Rows*a.Cols {
			t.Errorf("%d values in a %d×%d array", len(a.Values), a.Rows, a.Cols)
		}
		if lists, err := unpickle.ReadLists(content); err == nil && len(lists) > len(content) {
			t.Errorf("%d lists from %d bytes", len(lists), len(content))
		}
	})
}
