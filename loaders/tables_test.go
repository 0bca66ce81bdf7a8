package loaders_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

const (
	nodes = "id,label,split,a,b\n007,cat,train,0.5,1\n7,dög,val,0,-2\n#go,cat,test,1.25,0\n\"x,y\",,,0,0\n"
	edges = "source,target\n007,7\n#go,7\n\"x,y\",007\n"
	pets  = "007=cat 7=dög #go=cat x,y 007~7 007~x,y 7~#go [0.5 1 0 -2 1.25 0 0 0] [0] [1] [2]"
)

var tables = files{"nodes.csv": nodes, "edges.csv": edges}

func swap(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }

func TestTablesAreReadAsPeopleSaveThem(t *testing.T) {
	for name, change := range map[string]func(string) string{
		"clean":          func(s string) string { return s },
		"decimal commas": func(s string) string { return swap(s, "x,y", "x,y", ",", ";", ".", ",") },
		"tabs":           func(s string) string { return swap(s, `"x,y"`, "x,y", ",", "\t") },
		"Windows":        func(s string) string { return "\ufeff" + swap(s, "\n", "\r\n") },
		"old Mac":        func(s string) string { return swap(s, "\n", "\r") },
		"UTF-16": func(s string) string {
			return kit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		"blank rows": func(s string) string { return swap(s, "\n", "\n\n,,,,\n") },
		"titles":     func(s string) string { return "sep=,\nLinks from A to B, by \"node\n\n" + s },
		"comments":   func(s string) string { return swap(s, "\n", "\n# a note, \"quoted\n") },
		"padding":    func(s string) string { return swap(s, "x,y", "x,y", ",", ", ", "\n", ",,\n") },
		"letter case": func(s string) string {
			return swap(s, "id", "Node ID", "label", "Class", "train", "TRAIN", "source", "From", "target", "To")
		},
		"NumPy's header": func(s string) string { return "# " + s },
		"concatenated":   func(s string) string { return s + strings.Split(s, "\n")[0] },
		"pandas' index":  func(s string) string { return "," + swap(strings.TrimSpace(s), "\n", "\n5,") },
	} {
		if got := summary(files{"nodes.csv": change(nodes), "edges.csv": change(edges)}.load(t, "")); got != pets {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestOptionsNameTheColumns(t *testing.T) {
	renamed := files{
		"Nodes.TSV.gz": gzipped("name\tpart\ta\tmail\tkind\tpet\tb\nA\ttest\t1,250\ta@b\tNA\tAnn\t1\nB\ttrain\t2\tc@d\tx\tBo\t0\n"),
		"edges.csv":    "w,b,a\n1,A,B\n", "flips.csv": "", "._edges.csv": "", "old/edges.csv": "",
	}
	for _, features := range []string{"ignore=mail+pet", "features=a+b"} {
		data, err := renamed.load(t, ":id=name,label=Kind,split=part,source=a,target=b,weight=w,decimal=comma,unlabelled=NA,"+features)
		if got := summary(data, err); got != "A B=x A~B [1.25 1 2 0] [1] [] []" || !strings.Contains(strings.Join(data.Notes, ";"), "left 1 nodes without a label out") {
			t.Errorf("%s: %s", features, got)
		}
	}
	masks := files{"nodes.csv": ",label,train_mask,test_mask,f\n1,-1,True,False,True\n2,1,0,1,0\n", "edges.csv": "1.0 2.0"}
	if got := summary(masks.load(t, ":unlabelled=empty")); got != "1=-1 2=1 1~2 [1 0] [0] [] [1]" {
		t.Error(got)
	}
	for options, want := range map[string]string{
		":label=topic": `no column "topic" among id, label`, ":id=user": "no header has the column user", ":source=a": "no header has the columns a, target",
		":fold=1": "fold has no use", ":colour=red": `no option "colour"`, ":features=label": "cannot be a feature", ":decimal=comma": `line 2: column a: "0.5"`,
	} {
		_, err := tables.load(t, options)
		kit.WantError(t, err, want)
	}
}

func TestBadTablesNameTheFileLineAndCause(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"nodes.csv", swap(nodes, "-2", "NaN"), `line 3: column b: "NaN" is not a finite number`},
		{"nodes.csv", swap(nodes, "-2", "1e39"), `line 3: column b: "1e39" is not a finite number`},
		{"nodes.csv", swap(nodes, "-2", ""), "line 3: column b: the value is missing"},
		{"nodes.csv", swap(nodes, ",-2", ""), "line 3: it has 4 fields, and the header 5"},
		{"nodes.csv", swap(nodes, "1.25", "1,25"), "line 4: it has 6 fields"},
		{"nodes.csv", swap(nodes, "1.25", `"1,25"`), `line 4: column a: "1,25" does not have the file's decimal mark`},
		{"nodes.csv", swap(nodes, "0.5", `"1,250"`), `line 2: "1,250" does not have the file's decimal mark`},
		{"nodes.csv", "id;a\n7;1.250\n", "line 2: in \"1.250\" the mark may be decimal"},
		{"nodes.csv", swap(nodes, "#go", "7"), `line 4: the id "7" is listed twice`},
		{"nodes.csv", swap(nodes, "#go", ""), "line 4: a node's id is empty"},
		{"nodes.csv", swap(nodes, "dög", "Cat"), `line 3: the label "Cat" looks like "cat"`},
		{"nodes.csv", nodes + "z,do\u0308g,,0,0", `line 6: the label "do\u0308g" looks like "d\u00f6g"`},
		{"nodes.csv", swap(nodes, "dög", "#REF!"), `line 3: the label "#REF!" may be`},
		{"nodes.csv", swap(nodes, "0.5", "Ann"), `line 2: column a: "Ann" is not a finite number; if the column is not a feature, give the option label=a or ignore=a`},
		{"nodes.csv", swap(nodes, "dög", "NA"), `line 3: the label "NA" may be a class or mean none`},
		{"nodes.csv", swap(nodes, "ö", "\xf6"), "line 3 is not UTF-8"},
		{"nodes.csv", swap(nodes, "val", "train+test"), `line 3: the split is "train+test"`},
		{"nodes.csv", swap(nodes, ",b", ",Label"), "line 1: the column Label is named twice"},
		{"nodes.csv", nodes + "Total,,,1.75,-1\n", "line 6: \"Total\" looks like a row of sums"},
		{"nodes.csv", "id,train_mask,val_mask\n7,1,1\n", "line 2: the splits overlap"},
		{"nodes.csv", "7,cat\n", "line 1: no header has the column id"},
		{"nodes.csv", "id,label\n", "it has 0 nodes"},
		{"edges.csv", edges + "07,#go\n", `line 5: no node has the id "07", but one has`},
		{"edges.csv", edges + "7,#GO\n", `line 5: no node has the id "#GO"`},
		{"edges.csv", edges + "7,\n", "line 5: a node's id is empty"},
		{"edges.csv", edges + "7,\"007\n7,7\n", `line 5: extraneous or missing "`},
		{"edges.csv", "source,target,weight\n7,007,-1\n", "line 2: the edge has the negative weight -1"},
		{"edges.csv", "source,target,weight\n7,007,nan\n", `line 2: the weight: "nan" is not`},
		{"edges.csv", "citing,cited\n7,007\n", `line 1: "citing,cited" may be an edge, a title or a header`},
		{"edges.csv", "0,1\n1,2\n7,007\n", `2 of the 3 edges name nodes that are not listed, such as "0"`},
	} {
		_, err := tables.with(c.file, c.content).load(t, "")
		kit.WantError(t, err, c.file+": "+c.want)
	}
}

func TestLoadingSaysWhatItDidToTheEdges(t *testing.T) {
	data := kit.Must(tables.with("edges.csv", "source,target,weight,year\n7,007,1,1\n007,7,1,1\n7,007,1,2\n7,#go,2.5,1\n7,7,1,1\n007,#go,0,1\n7,ghost,1,1\n").load(t, ""))
	const want = `ignored the edges' columns year; dropped 1 edges to nodes that are not listed, such as "ghost"; dropped 1 edges of weight 0; ` +
		"merged 1 repeated edges; made 1 one-way edges undirected; set the weight of 1 weighted edges to 1; dropped 1 self-loops"
	if got := strings.Join(data.Notes, "; "); got != want || data.Graph.NumEdges() != 2 {
		t.Errorf("got %d edges and: %s", data.Graph.NumEdges(), got)
	}
}

var edgeLists = []string{
	"# SNAP\n# FromNodeId\tToNodeId\n10\t2\n2\ta\n", "% KONECT\n2  a 1 999\n 10 2 1 999", "a,2\n10,2\n", "10;2;0,5\n2;a;1\n", "10 2 0,5\n2 a 1\n",
	"10 2 {}\n2 a {'weight': np.float64(0.5), 'k': 1}\n10 a {'weight': 0}\n", "source target\n10 2\na 2\n", "# edges from A to B\n10 2\na 2\n",
	"# id,source,target\n1,10,2\n2,a,2\n", "node_1,node_2\n10,2\n2,a\n",
}

func TestEdgeLists(t *testing.T) {
	for _, text := range edgeLists {
		if got := summary(files{"list.txt": text}.load(t, "list.txt")); got != "2 10 a 2~10 2~a" {
			t.Errorf("%q: %s", text, got)
		}
	}
	if got := summary(files{"floats": "10.0 2.0\n"}.load(t, "floats")); got != "2.0 10.0 2.0~10.0" {
		t.Error(got)
	}
	if got := summary(files{"words": "go,on\ngo,to\nfrom,to\n"}.load(t, "words")); got != "from go on to from~to go~on go~to" {
		t.Errorf("a record was taken for the header: %s", got)
	}
	for text, want := range map[string]string{
		"1 2\n3\n": "line 2: it has 1 fields, and line 1 has 2", "My graph\n1 2\n": "line 1: \"My graph\" may be", "1 2 x\n": "line 1: the weight",
		"0,1,0,0,1\n1,0,1,0,0\n": "line 1: it has 5 fields", "1 2\n2.0 3\n": `it has both the ids "2" and "2.0"`, "1,2\nTotal,2\n": "line 2: it looks like a row of sums",
		"1,2\nNaN,3\n": `line 2: among ids that are numbers, "NaN"`, "": "it holds neither edges nor a header", "\x80\x02]q": "line 1 is not UTF-8", matrix: "line 1: it is a Matrix Market file",
	} {
		_, err := files{"list.txt": text}.load(t, "list.txt")
		kit.WantError(t, err, "list.txt: "+want)
	}
}
