package fingerprint

import (
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/robust"
)

type holder struct {
	value  any
	hidden int
}

func TestEveryFieldCounts(t *testing.T) {
	methods := func() []any {
		return []any{
			gnn.GCN{}, gnn.MLP{}, gnn.GCN{Hidden: 17}, gnn.GCN{Layers: 17}, gnn.GCN{Dropout: new(0.0)}, gnn.GCN{Dropout: new(1e-17)},
			robust.Noisy{Base: gnn.GCN{}}, robust.Noisy{Base: gnn.GIN{}}, holder{}, holder{hidden: 1}, holder{value: "1"}, holder{value: 1},
			holder{value: []string{"a", "b"}}, holder{value: []string{"ab"}}, holder{value: gnn.FanIn}, holder{value: gnn.Glorot},
			holder{value: map[int]int{1: 2, 3: 4, 5: 6}}, holder{value: map[int]int{1: 4, 3: 2, 5: 6}}, holder{value: graphs.Diagonal(2, 1)},
		}
	}
	seen := map[string]any{"": "nothing"}
	for i, method := range methods() {
		hash := Of(method)
		if other, found := seen[hash]; found || hash != Of(methods()[i]) {
			t.Errorf("%#v: unstable, or the same as %#v", method, other)
		}
		seen[hash] = method
	}
}

func TestWhatCannotBeSeenIsNeverKeyed(t *testing.T) {
	captured, cycle := 1, &holder{}
	cycle.value = cycle
	for _, value := range []any{func() int { return captured }, gnn.GCN{}.Forward, make(chan int), cycle, map[int]any{1: func() {}}} {
		if hash := Of(holder{value: value}); hash != "" {
			t.Errorf("%T has a key", value)
		}
	}
}

func TestPackagesDependOnWhatTheyImport(t *testing.T) {
	reached := map[string]bool{}
	follow("robust", reached)
	if !reached["gnn"] || !reached["internal/sparse"] || reached["viz"] || reached["attacks"] {
		t.Errorf("robust reaches %v", reached)
	}
	if code := Package(gauntlet.Module + "/robust"); code == executable() || code == Package(gauntlet.Module+"/gnn") {
		t.Error("robust is not keyed by its own source")
	}
}

const notebook = `package main

import (
	"flag"
	"fmt"
	"math"
	"os"
)

const (
	narrow = 8 << iota
	wide
)

var scale, unused = 2.0, 1
var table = []int{1, 2}

type Mine struct{ inner Inner }
type Inner struct{}

func (Mine) Forward() float64 { return helper(wide) * scale }
func (*Inner) Step() int      { return 10 + table[0] }
func helper(x float64) float64 { return math.Sqrt(x) }
func setScale(to float64)      { scale = to }
func unrelated()               { fmt.Println(os.Args) }

func main() {
	flag.Parse()
	run(Mine{}, "first cell")
}
`

func TestACellsKeyFollowsOnlyTheCodeThatItReaches(t *testing.T) {
	key := func(source string) string {
		code, imports, ok := parseCell([]byte(source)).reach([]string{"Mine"})
		if !ok {
			return ""
		}
		return code + strings.Join(imports, " ")
	}
	for _, c := range []struct{ old, now, want string }{
		{"first cell", "second cell", "same"},
		{"fmt.Println(os.Args)", "fmt.Println(os.Args, 1)", "same"},
		{"func helper", "// A comment.\n\nfunc other() {}\nfunc   helper", "same"},
		{"run(", "fmt.Println(scale); run(", "same"},
		{"run(", "table[0] = 1; run(", "changed"},
		{"run(", "clear(table); run(", "changed"},
		{"run(", "fmt.Sscan(\"3\", &scale); run(", "changed"},
		{"helper(wide) *", "helper(wide) +", "changed"},
		{"math.Sqrt(x)", "math.Cbrt(x)", "changed"},
		{"return 10", "return 11", "changed"},
		{"\twide\n", "\tmiddle\n\twide\n", "changed"},
		{"= 2.0, 1", "= 3.0, 1", "changed"},
		{`"math"`, `math "example.org/fastmath"`, "changed"},
		{"run(", "scale = 5; run(", "changed"},
		{"run(", "setScale(5); run(", "changed"},
		{"func main", "func init() { setScale(5) }\nfunc main", "changed"},
		{"func main", "var _ = func() int { scale++; return 0 }()\nfunc main", "changed"},
		{"math.Sqrt(x)", `math.Sqrt(x) + float64(len(os.Getenv("X")))`, "none"},
	} {
		got := "changed"
		switch key(strings.Replace(notebook, c.old, c.now, 1)) {
		case key(notebook):
			got = "same"
		case "":
			got = "none"
		}
		if got != c.want {
			t.Errorf("%q → %q: the key is %s, want %s", c.old, c.now, got, c.want)
		}
	}
	if key(strings.Replace(notebook, "run(", "setScale(5); run(", 1)) == key(strings.Replace(notebook, "run(", "setScale(6); run(", 1)) {
		t.Error("the argument that sets a variable does not count")
	}
}
