package loaders_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// wantBroken fails unless the benchmark gives an error that is not taken for missing data.
func wantBroken(t *testing.T, b loaders.Benchmark, parts ...string) {
	t.Helper()
	_, err := b.Load(t.Context())
	if kit.WantError(t, err, parts...); errors.Is(err, loaders.ErrUnavailable) {
		t.Errorf("a broken file counts as unavailable: %v", err)
	}
}

func wantUnavailable(t *testing.T, b loaders.Benchmark, parts ...string) {
	t.Helper()
	_, err := b.Load(t.Context())
	if kit.WantError(t, err, parts...); !errors.Is(err, loaders.ErrUnavailable) || b.IsLocal() {
		t.Errorf("%s should be unavailable: %v", b, err)
	}
}

// Every file is PubMed's own but allx, in which node i has the one feature i mod 500.
func TestPubMedFitsProGNNsSplitAndAttacks(t *testing.T) {
	upstream := t.TempDir()
	kit.Must(0, os.CopyFS(filepath.Join(upstream, "planetoid"), os.DirFS(sample(t, "pubmed-partial"))))
	kit.Must(0, os.Symlink(kit.Must(filepath.Abs(sample(t, "prognn"))), filepath.Join(upstream, "prognn")))
	loaders.ServeFrom(t, http.FileServer(http.Dir(upstream)))
	wantUnavailable(t, loaders.PubMed, "ind.pubmed.allx", "404")

	allx := filepath.Join(upstream, "planetoid", "ind.pubmed.allx")
	files{"planetoid/ind.pubmed.allx": string(kit.Must(os.ReadFile(sample(t, "planetoid/ind.cora.allx"))))}.write(upstream)
	wantBroken(t, loaders.PubMed, "1708×1433, not 18717×500")

	python(t, `
import pickle, sys, numpy as np, scipy.sparse as sp
rows = np.arange(18717)
pickle.dump(sp.csr_matrix((np.full(18717, 0.5, "f4"), (rows, rows % 500))), open(sys.argv[1], "wb"), 2)`, allx)
	data := kit.Must(loaders.PubMed.Load(t.Context()))
	perClass := make([]int, 3)
	for _, label := range data.Labels {
		perClass[label]++
	}
	if got := fmt.Sprint(sizes(data), " ", perClass, data.Notes); got != "19717 44324 500 real 3 1971 1972 15774 [4103 7739 7875] [merged 25 repeated edges dropped 3 self-loops]" {
		t.Errorf("got %s", got)
	}
	if data.Graph.Features().At(1234, 234) != 0.5 || !loaders.PubMed.IsLocal() {
		t.Error("the features were not read, or the files not kept")
	}
	for percent, want := range map[int]int{5: 2216, 25: 11076 + 5} {
		if flips := kit.Must(data.Graph.FlipsTo(kit.Must(loaders.PubMed.Metattacked(t.Context(), percent)))); len(flips) != want {
			t.Errorf("%d%%: %d flips", percent, len(flips))
		}
	}
	if flips := kit.Must(data.Graph.FlipsTo(kit.Must(loaders.PubMed.Nettacked(t.Context(), 1)))); len(flips) != 186 {
		t.Errorf("Nettack has %d flips", len(flips))
	}
}

// The labels, years and split are OGB's own. Node i cites node i+1, and has the features (i, −0.5).
func TestArxivLoadsOnlyWhole(t *testing.T) {
	const nodes = 169343
	var edges, features strings.Builder
	for node := range nodes {
		fmt.Fprintf(&edges, "%d,%d\n", node, (node+1)%nodes)
		fmt.Fprintf(&features, "%d,-0.5\n", node)
	}
	upstream := t.TempDir()
	loaders.ServeFrom(t, http.FileServer(http.Dir(upstream)))
	root := os.Getenv("GAUNTLET_DATA")
	dir := filepath.Join(root, "ogbn_arxiv")
	kit.Must(0, os.CopyFS(dir, os.DirFS(sample(t, "ogbn-arxiv-partial"))))
	files{"raw/edge.csv.gz": gzipped(edges.String())}.write(dir)
	wantUnavailable(t, loaders.Arxiv, "arxiv.zip", dir, "lacks raw/node-feat.csv")

	files{"raw/node-feat.csv.gz": gzipped(features.String())}.write(dir)
	wantBroken(t, loaders.Arxiv, dir, "has 169343 edges", "says 1166243")
	files{"raw/num-edge-list.csv.gz": gzipped("169343\n")}.write(dir)
	wantBroken(t, loaders.Arxiv2013, "not the published data set", "Features:2 ", "Features:128")

	loaders.ShrinkArxiv(t, nodes, 2)
	whole := kit.Must(loaders.Arxiv.Load(t.Context()))
	if got := fmt.Sprint(sizes(whole), " ", whole.Split.Name, " ", whole.ClassNames[1]); got != "169343 169343 2 real 40 90941 29799 48603 OGB time arxiv cs mm" {
		t.Errorf("got %s", got)
	}

	files{"ogb/arxiv.zip": "a login page"}.write(upstream)
	archive := zipped(root)
	kit.Must(0, os.RemoveAll(dir))
	wantBroken(t, loaders.Arxiv, "not a complete zip")
	files{"ogb/arxiv.zip": archive}.write(upstream)
	early := kit.Must(kit.Must(loaders.Parse("ogbn_arxiv_2013", false)).Load(t.Context()))
	if s := early.Split; len(early.NodeIDs) != 31971 || len(s.Train)+len(s.Validation)+len(s.Test) != 31971 || len(s.Test) < 25500 || !loaders.Arxiv.IsLocal() {
		t.Errorf("got %s", sizes(early))
	}
	training := slices.Sorted(slices.Values(whole.Split.Train))
	for node, id := range early.NodeIDs {
		original := kit.Must(strconv.Atoi(id))
		if _, trains := slices.BinarySearch(training, original); !trains || early.Labels[node] != whole.Labels[original] || early.Graph.Features().At(node, 0) != float32(original) {
			t.Fatalf("node %d is not paper %s", node, id)
		}
	}
}
