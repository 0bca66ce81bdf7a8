package loaders_test

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// The counts were measured with SciPy. Each has the nodes, edges, features and classes, then any own split.
func TestPublicFilesHaveTheirKnownSizes(t *testing.T) {
	for path, want := range map[string]struct{ whole, component, note string }{
		"npz/cora.npz":                                 {"2708 5278 1433 binary 7", "2485 5069", "one-way"},
		"npz/citeseer.npz":                             {"3312 4536 3703 binary 6", "2110 3668", "dropped 124 self-loops"},
		"npz/cora_ml.npz":                              {"2995 8158 2879 real 7", "", "one-way"},
		"npz/polblogs.npz":                             {"1490 16715 1490 none 2", "1222 16714", "weight of 65"},
		"planetoid/ind.cora.x":                         {"2708 5278 1433 binary 7 140 500 1000", "2485 5069", "merged 302"},
		"planetoid/ind.citeseer.test.index":            {"3327 4552 3703 binary 6 120 500 1000", "2120 3679", "merged 236"},
		"prognn/meta/cora_meta_adj_0.05.npz":           {"2485 5322 2485 none 0 0 0 0", "", ""},
		"formats/linqs/cora.tgz":                       {"2708 5278 1433 binary 7", "", "one-way"},
		"formats/linqs/citeseer.tgz":                   {"3312 4536 3703 binary 6", "", "dropped 17 edges to nodes that are not listed"},
		"formats/geom-gcn/texas":                       {"183 279 1703 binary 5 87 59 37", "183 279", "dropped 16 self-loops"},
		"formats/geom-gcn/texas/out1_graph_edges.txt":  {"183 279 1703 binary 5 87 59 37", "", ""},
		"formats/heterophilous/chameleon_filtered.npz": {"890 8854 2325 binary 5 409 287 194", "", ""},
		"formats/gnn-benchmark/amazon_photo.npz":       {"7650 119081 745 binary 8", "7487 119043", "dropped 1 self-loops"},
		"formats/matrixmarket/karate.mtx":              {"34 78 34 none 0 0 0 0", "", ""},
		"formats/graphml/polbooks.graphml":             {"105 441 105 none 3", "105 441", "the class from the attribute value"},
		"formats/snap/p2p-Gnutella08.txt":              {"6301 20777 6301 none 0 0 0 0", "6299 20776", "made 20777 one-way"},
	} {
		file := loaders.File{Path: sample(t, path)}
		data, err := file.Load(t.Context())
		if err != nil {
			t.Error(err)
			continue
		}
		if !strings.HasPrefix(sizes(data)+" ", want.whole+" ") || !strings.Contains(strings.Join(data.Notes, ";"), want.note) {
			t.Errorf("%s: got %s and %q", path, sizes(data), data.Notes)
		}
		if file.LargestComponent = true; want.component != "" {
			if data = kit.Must(file.Load(t.Context())); !strings.HasPrefix(sizes(data), want.component+" ") || data.Validate() != nil {
				t.Errorf("%s: its largest component is %s", path, sizes(data))
			}
		}
	}
	for path, want := range map[string]string{"planetoid": "give the path of one graph", "pubmed-partial": "lacks the file ind.*.allx", "ogbn-arxiv-partial": "lacks the file raw/edge.csv", "formats": "holds no graph"} {
		_, err := loaders.File{Path: sample(t, path)}.Load(t.Context())
		kit.WantError(t, err, want)
	}
}

func TestAFoldIsTheOneThatNumPyReads(t *testing.T) {
	path := sample(t, "formats/heterophilous/chameleon_filtered.npz")
	want := python(t, `import sys, numpy as np; print(*np.load(sys.argv[1])["val_masks"][7].nonzero()[0])`, path)
	if got := kit.Must(loaders.File{Path: path, Fold: 7}.Load(t.Context())).Split; fmt.Sprint(got.Validation) != "["+want+"]" || got.Name != "its own, fold 7" {
		t.Errorf("got %v", got)
	}
	_, err := loaders.File{Path: path, Fold: 10}.Load(t.Context())
	kit.WantError(t, err, "no fold 10: the last is 9")
}

const (
	matrix  = "%%MatrixMarket matrix coordinate real symmetric\n% note\n3 3 2\n2 1 0.5\n3 3 1\n"
	graphML = `<?xml version="1.0" encoding="ISO-8859-1"?><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="n" for="node" attr.name="label" attr.type="string"/><key id="c" for="node" attr.name="club" attr.type="string"/>
<key id="a" for="node" attr.name="age" attr.type="double"><default>9</default></key><key id="w" for="edge" attr.name="weight" attr.type="int"/>
<graph edgedefault="undirected"><edge source="a&amp;b" target="c"><data key="w">2</data></edge>
<node id="a&amp;b"><data key="n">Ann</data><data key="c">x</data><data key="a">1.250</data></node>
<node id="c"><data key="n">Cy</data><data key="c">x</data></node>
<node id="d"><data key="n">Di</data></node></graph></graphml>`
)

var (
	linqs = files{"g.content": "p\t1\t0\tAI\nq\t0\t1\tDB\n", "g.cites": "q\tp\n"}
	geom  = files{"out1_node_feature_label.txt": "node_id\tfeature\tlabel\n10\t0,1\t4\n2\t1,1\t0\n", "out1_graph_edges.txt": "node_id\tnode_id\n2\t10\n"}
	ogb   = files{
		"raw/num-node-list.csv": "3\n", "raw/num-edge-list.csv": "1\n", "raw/edge.csv": "2,0\n", "raw/node-feat.csv": "1.250\n0\n-1\n", "raw/node-label.csv": "1.0\nnan\n0.0\n",
		"split/time/train.csv": "2\n", "split/time/valid.csv": "", "split/time/test.csv": "0\n",
	}
)

func TestEachFormatGivesItsValues(t *testing.T) {
	for want, f := range map[string]files{
		"1 2 3 1~2":                            {"g.mtx": matrix},
		"a&b=x c=x d a&b~c [1.25 9 9]":         {"g.graphml": graphML},
		"p=AI q=DB p~q [1 0 0 1]":              linqs,
		"2=0 10=4 2~10 [1 1 0 1]":              geom,
		"0=1 1 2=0 0~2 [1.25 0 -1] [2] [] [0]": ogb,
		pets:                                   tables,
		"1 2 1~2":                              {"any name": "1 2"},
	} {
		dir, compressed := t.TempDir(), files{}
		f.write(dir + "/inner")
		for name, content := range f {
			compressed[name+".gz"] = gzipped(content)
		}
		var tarred bytes.Buffer
		writer := tar.NewWriter(&tarred)
		kit.Must(0, cmp.Or(writer.AddFS(os.DirFS(dir)), writer.Close()))
		for _, got := range []string{summary(f.load(t, "")), summary(compressed.load(t, ""))} {
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		for name, content := range map[string]string{"g.ZIP": zipped(dir), "g.tar.gz": gzipped(tarred.String())} {
			if got := summary(files{name: content}.load(t, name)); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
			_, err := files{name: content[:len(content)-5]}.load(t, name)
			kit.WantError(t, err, name, map[bool]string{true: "not a complete zip", false: "cut short"}[name == "g.ZIP"])
		}
	}
	if got := summary(files{"g.graphml": graphML}.load(t, "g.graphml:label=label,ignore=age")); got != "a&b=Ann c=Cy d=Di a&b~c" {
		t.Error(got)
	}
}

func TestBadFormatsNameTheFileLineAndCause(t *testing.T) {
	for _, c := range []struct {
		files               files
		name, old, to, want string
	}{
		{files{"g.mtx": matrix}, "g.mtx", "3 3 1\n", "", "it declares 2 entries, but holds 1"},
		{files{"g.mtx": matrix}, "g.mtx", "2 1", "2 0", "line 4: entry (2, 0) is outside 1 to 3"},
		{files{"g.mtx": matrix}, "g.mtx", "0.5", "-1", "line 4: the edge has the negative weight"},
		{files{"g.mtx": matrix}, "g.mtx", " 0.5", "", "line 4: it has 2 fields"},
		{files{"g.mtx": matrix}, "g.mtx", "3 3 2", "3 4 2", "line 3: the adjacency matrix is 3×4"},
		{files{"g.mtx": matrix}, "g.mtx", "3 3 2", "9000000000 9000000000 2", "line 3: it has 9000000000 nodes, and the limits"},
		{files{"g.mtx": matrix}, "g.mtx", "coordinate", "array", "line 1:"},
		{files{"g.graphml": graphML}, "g.graphml", "</graphml>", "", "line 7: malformed XML"},
		{files{"g.graphml": graphML}, "g.graphml", `id="d"`, `id="c"`, `line 7: the id "c" is listed twice`},
		{files{"g.graphml": graphML}, "g.graphml", "1.250", "NaN", "line 5: column age"},
		{files{"g.graphml": graphML}, "g.graphml", ">2<", ">-2<", "line 4: the edge has the negative weight"},
		{files{"g.graphml": graphML}, "g.graphml", `key="a"`, `key="z"`, `line 5: the key "z" is not declared`},
		{files{"g.graphml": graphML}, "g.graphml", `"d">`, `"d"><graph/>`, "line 7: a second or nested graph"},
		{files{"g.graphml": graphML}, "g.graphml", "Di", strings.Repeat("<a>", 99), "line 7: it is nested more than"},
		{linqs, "g.content", "\t0\t1", "\t0", "line 2: it has 1 features, and the first node 2"},
		{geom, "out1_node_feature_label.txt", "0,1", "0,x", `line 2: feature 2: "x"`},
		{ogb, "raw/edge.csv", "2,0", "3,0", "line 1: edge (3, 0) names a node outside 0 to 2"},
		{ogb, "raw/node-feat.csv", "-1\n", "", "it has 2 rows for 3 nodes"},
		{ogb, "raw/node-label.csv", "1.0", "1.5", `line 1: "1.5" is not a whole number`},
	} {
		_, err := c.files.with(c.name, swap(c.files[c.name], c.old, c.to)).load(t, "")
		kit.WantError(t, err, c.name+": "+c.want)
	}
	_, err := ogb.with("split/time/valid.csv", "2").load(t, "")
	kit.WantError(t, err, "lists node 2 twice")
}

func TestAFileThatUnpacksPastTheLimitIsRefused(t *testing.T) {
	_, err := files{"list.gz": strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 1025)}.load(t, "list.gz")
	kit.WantError(t, err, "list.gz: it holds more than the limit")
}

func TestTheLargestComponentKeepsTheSplitsNodes(t *testing.T) {
	dir := t.TempDir()
	tables.with("edges.csv", "source,target\n#go,7\n").write(dir)
	data, err := loaders.File{Path: dir, LargestComponent: true}.Load(t.Context())
	if got := summary(data, err); got != "7=dög #go=cat 7~#go [0 -2 1.25 0] [] [0] [1]" || !slices.Contains(data.Notes, "kept the largest component, dropping 2 nodes and 0 edges") {
		t.Error(got)
	}
}
