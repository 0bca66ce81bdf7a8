package sweep_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/experiment/sweep"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

const everyKey = `# Every key.
data: [cora, "synthetic:nodes=300,classes=3", mes études.npz]
lcc: Yes
split-seeds: &seeds [1, 010]
attacks:
  - dice
  - {name: pgd, options: {steps: [5, 6]}}
budgets: [0%, 2.5 %]
attack-seeds: *seeds
evasion: true
models:
  - name: gin:layers=3+noisy
    options:
      hidden: [8, 32]
      beta: [0.10, 0.5]
seeds: 3
first-seed: 7
backend: go
`

func TestEveryKeyHoweverTheFileIsSaved(t *testing.T) {
	dir := t.TempDir()
	path, data := filepath.Join(dir, "study.yaml"), filepath.Join(dir, "mes études.npz")
	kit.Must(0, os.WriteFile(data, nil, 0o644))
	kit.Must(0, os.Mkdir(filepath.Join(dir, "cora"), 0o755))
	want := experiment.Grid{
		Data:    []loaders.Source{loaders.Cora, loaders.Synthetic{Nodes: 300, Classes: 3}, loaders.File{Path: data, LargestComponent: true}},
		Attacks: []attacks.Attack{attacks.DICE{}, attacks.PGD{Steps: 5}, attacks.PGD{Steps: 6}}, Budgets: graphs.Percent(0, 2.5), Evasion: true,
		Labels: []string{
			"gin:layers=3+noisy:hidden=8,beta=0.10", "gin:layers=3+noisy:hidden=8,beta=0.5",
			"gin:layers=3+noisy:hidden=32,beta=0.10", "gin:layers=3+noisy:hidden=32,beta=0.5",
		},
		SplitSeeds: []int{1, 10}, AttackSeeds: []int{1, 10}, Seeds: 3, FirstSeed: 7, Backend: "go", KeepGoing: true,
	}
	for _, hidden := range []int{8, 32} {
		for _, beta := range []float64{0.1, 0.5} {
			want.Models = append(want.Models, robust.Noisy{Base: gnn.GIN{Layers: 3, Hidden: hidden}, Beta: &beta})
		}
	}
	for form, text := range map[string]string{
		"plain":   everyKey,
		"Windows": "\uFEFF" + strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":  kit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)),
		"marked":  "---\n" + everyKey + "---\n",
	} {
		kit.Must(0, os.WriteFile(path, []byte(text), 0o644))
		if got, err := sweep.Read(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const start = "data: synthetic\nmodels: gcn\n"
	for text, want := range map[string]string{
		"":                                  "it is empty",
		"- gcn":                             "line 1: expected lines of the form key: value",
		"data: synthetic":                   "needs the keys data and models",
		"data: [synthetic":                  "not YAML: line 1",
		"models: gcn\ndata: coora":          `line 2: "coora" is neither a file`,
		"models: gcn\ndata: synthetic:n=1":  `line 2: synthetic has no option "n"`,
		start + "seed: 3":                   `line 3: unknown key "seed"`,
		start + "models: gin":               "line 3: models is already given on line 2",
		start + "seeds: [0, 1]":             "line 3: expected a single value",
		start + "seeds:":                    "line 3: seeds has no value",
		start + "seeds: 0":                  "line 3: seeds is the number",
		start + "seeds: 2.5":                `line 3: "2.5" is not a whole number`,
		start + "seeds: 99999":              "line 3: the number of seeds",
		start + "lcc: maybe":                `line 3: "maybe" is neither true nor false`,
		start + "backend: tpu":              "line 3: unknown backend",
		start + "split-seeds: [1, 1]":       "line 3: a seed is listed twice",
		start + "evasion: true":             "line 3: an attack seed or evasion needs an attack",
		start + "attacks: dice":             "line 3: an attack needs a budget",
		start + "budgets: 5%":               "line 3: a budget needs an attack",
		start + "budgets:\n - 5%\n - 0.05":  `line 5: budget "0.05" is ambiguous`,
		start + "budgets: [2,5%]":           "line 3: the budgets mix shares and counts",
		start + "attacks:\n - dice\n -\n":   "line 5: an entry of the list is empty",
		start + "attacks:\n - pgd: steps=5": `line 4: unknown key "pgd"`,
		start + "attacks: [[dice]]":         "line 3: expected a name",
		start + "---\nseeds: 2":             "line 3: a second document",

		start + "attacks: [pgd:steps=5,rate=2]":                                      "put one with several options in quotes",
		start + "attacks:\n - options: {steps: 5}":                                   "line 4: the entry needs a name",
		start + "attacks:\n - name: pgd\n   options:\n    steps: []":                 "line 6: option steps needs at least one value",
		start + "attacks:\n - name: pgd\n   options:\n    rate: 1\n    depth: [1,2]": `line 7: attack "pgd:rate=1,depth=1": pgd has no option "depth"`,
	} {
		_, err := sweep.Parse("study.yaml", text)
		kit.WantError(t, err, "study.yaml: ", want)
	}
}
