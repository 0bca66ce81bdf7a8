package loaders_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/internal/npz"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// manyNodes matches sizes that are allowed, but too slow to fuzz.
var manyNodes = regexp.MustCompile(`\d{5}|\d[eE]\+`)

// fuzzFiles replaces one of the files at a time. Whatever loads must be a valid data set with distinct ids.
func fuzzFiles(f *testing.F, seed files, pack func(files) files) {
	names := slices.Sorted(maps.Keys(seed))
	for i, name := range names {
		f.Add(uint8(i), seed[name])
	}
	f.Fuzz(func(t *testing.T, which uint8, content string) {
		if manyNodes.MatchString(content) {
			t.Skip()
		}
		data, err := loaders.ReadFiles(pack(seed.with(names[int(which)%len(names)], content)))
		if err != nil {
			return
		}
		if err := data.Validate(); err != nil || len(slices.Compact(slices.Sorted(slices.Values(data.NodeIDs)))) != data.Graph.NumNodes() {
			t.Errorf("got the ids %q: %v", data.NodeIDs, err)
		}
	})
}

func asIs(f files) files { return f }

func FuzzTables(f *testing.F)       { fuzzFiles(f, tables, asIs) }
func FuzzMatrixMarket(f *testing.F) { fuzzFiles(f, files{"g.mtx": matrix}, asIs) }
func FuzzGraphML(f *testing.F)      { fuzzFiles(f, files{"g.graphml": graphML}, asIs) }
func FuzzLINQS(f *testing.F)        { fuzzFiles(f, linqs, asIs) }
func FuzzGeomGCN(f *testing.F)      { fuzzFiles(f, geom, asIs) }
func FuzzOGB(f *testing.F)          { fuzzFiles(f, ogb, asIs) }

func FuzzEdgeList(f *testing.F) {
	for _, text := range edgeLists {
		f.Add(uint8(0), text)
	}
	fuzzFiles(f, files{"list.txt": edges}, asIs)
}

// The arrays are fuzzed one by one, since a checksum guards the archive.
func FuzzArrays(f *testing.F) {
	fuzzFiles(f, files{
		"edge_index.npy": string(npz.Array([]int64{0, 1, 1, 2}, 2, 2)), "x.npy": string(npz.Array([]float32{1, 0, 2}, 3, 1)),
		"y.npy": string(npz.Array([]int32{0, 1, -1}, 3)), "train_mask.npy": string(npz.Array([]bool{true, false, false}, 3)),
		"idx_test.npy": string(npz.Array([]int32{1}, 1)), "node_names.npy": string(npz.Texts([]string{"a", "é", "cc"})),
	}, func(arrays files) files {
		members := map[string][]byte{}
		for name, content := range arrays {
			members[name] = []byte(content)
		}
		return files{"g.npz": string(kit.Must(npz.Encode(members)))}
	})
}
