package loaders

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/npz"
)

// A Benchmark is a public graph under the field's protocol. Unless said otherwise below, that is
// its largest component, with the split of Pro-GNN (Jin et al., KDD 2020).
type Benchmark string

// The benchmarks. docs/data.md credits their authors.
const (
	Cora     Benchmark = "cora"
	CiteSeer Benchmark = "citeseer"
	CoraML   Benchmark = "cora_ml"
	PolBlogs Benchmark = "polblogs"
	PubMed   Benchmark = "pubmed"
	// Arxiv has every paper, and OGB's split by year.
	Arxiv Benchmark = "ogbn-arxiv"
	// Arxiv2013 has the papers up to 2013, which are as many as the NoisyGNN paper lists. OGB trains on
	// them all, so their split is graphs.RandomSplit with seed 0.
	Arxiv2013 Benchmark = "ogbn-arxiv-2013"
)

// Benchmarks lists them all.
func Benchmarks() []Benchmark {
	return []Benchmark{Cora, CiteSeer, CoraML, PolBlogs, PubMed, Arxiv, Arxiv2013}
}

// Name returns the name that the command line takes.
func (b Benchmark) Name() string { return string(b) }

// InProGNN reports whether Pro-GNN published a split and Metattack graphs for the benchmark.
func (b Benchmark) InProGNN() bool {
	return slices.Contains([]Benchmark{Cora, CiteSeer, CoraML, PolBlogs, PubMed}, b)
}

func (b Benchmark) graphFile() string { return fmt.Sprintf("npz/%s.npz", b) }
func (b Benchmark) splitFile() string { return fmt.Sprintf("prognn/splits/%s_prognn_splits.json", b) }

// Load implements Source. Its error wraps ErrUnavailable if the files cannot be had.
func (b Benchmark) Load(ctx context.Context) (*graphs.Dataset, error) {
	if !slices.Contains(Benchmarks(), b) {
		return nil, fmt.Errorf("unknown benchmark %q: choose from %v", b, Benchmarks())
	}
	if !b.InProGNN() {
		return loadArxiv(ctx, b)
	}
	data, err := b.loadGraph(ctx)
	if err != nil {
		return nil, err
	}
	data = largestComponent(data)

	content, err := published(b.splitFile()).read(ctx)
	if err != nil {
		return nil, err
	}
	var split struct {
		Train      []int `json:"idx_train"`
		Validation []int `json:"idx_val"`
		Test       []int `json:"idx_test"`
	}
	if err := json.Unmarshal(content, &split); err != nil {
		return nil, fmt.Errorf("%s: %w", b.splitFile(), err)
	}
	data.Split = graphs.Split{Name: "Pro-GNN", Train: split.Train, Validation: split.Validation, Test: split.Test}
	return data, data.Validate()
}

func (b Benchmark) loadGraph(ctx context.Context) (*graphs.Dataset, error) {
	if b == PubMed {
		return loadPubMed(ctx)
	}
	content, err := published(b.graphFile()).read(ctx)
	if err != nil {
		return nil, err
	}
	return readDataset(string(b), content)
}

// IsLocal reports whether the benchmark loads without a download.
func (b Benchmark) IsLocal() bool {
	if b == Arxiv || b == Arxiv2013 {
		unpacked, _, _ := unpackedArxiv()
		return unpacked != nil || arxivArchive().isLocal()
	}
	files := []remoteFile{published(b.graphFile())}
	if b == PubMed {
		files = pubMedFiles()
	}
	return !slices.ContainsFunc(append(files, published(b.splitFile())), func(f remoteFile) bool { return !f.isLocal() })
}

// MetattackPercentages are the budgets at which Pro-GNN published attacked graphs.
var MetattackPercentages = []int{5, 10, 15, 20, 25}

// Metattacked returns the edges of Pro-GNN's Metattack graph at one of MetattackPercentages.
func (b Benchmark) Metattacked(ctx context.Context, percent int) (*graphs.Graph, error) {
	return publishedGraph(ctx, fmt.Sprintf("prognn/meta/%s_meta_adj_%v.npz", b, float64(percent)/100))
}

// Nettacked returns the edges of Pro-GNN's Nettack graph with 1 to 5 flips for each of NettackTargets.
func (b Benchmark) Nettacked(ctx context.Context, flips int) (*graphs.Graph, error) {
	return publishedGraph(ctx, fmt.Sprintf("prognn/nettack/%s_nettack_adj_%d.0.npz", b, flips))
}

// NettackTargets returns the nodes that those graphs attack, one after another. PubMed's were chosen
// for another split, so only 155 of the 186 are test nodes here.
func (b Benchmark) NettackTargets(ctx context.Context) ([]int, error) {
	content, err := published(fmt.Sprintf("prognn/nettack/%s_nettacked_nodes.json", b)).read(ctx)
	if err != nil {
		return nil, err
	}
	var file struct {
		Targets []int `json:"attacked_test_nodes"`
	}
	err = json.Unmarshal(content, &file)
	return file.Targets, err
}

func publishedGraph(ctx context.Context, name string) (*graphs.Graph, error) {
	content, err := published(name).read(ctx)
	if err != nil {
		return nil, err
	}
	archive, err := npz.Open(content)
	if err != nil {
		return nil, err
	}
	adjacency, err := readCSR(archive, "")
	if err != nil {
		return nil, err
	}
	return undirected(adjacency)
}
