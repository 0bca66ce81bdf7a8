package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/home"
	"github.com/gauntlet/gauntlet/internal/unpickle"
	"github.com/gauntlet/gauntlet/loaders"
)

// surveyed are graphs that nothing was tuned to, smallest first.
var surveyed = []string{"chameleon", "polblogs", "photo", "pubmed-graph", "dense", "hub"}

// inputs give DATA as the command line takes it, or "" if the data folder lacks it.
var inputs = map[string]func() string{
	"chameleon":    func() string { return sample("formats/heterophilous/chameleon_filtered.npz") },
	"photo":        func() string { return sample("formats/gnn-benchmark/amazon_photo.npz") },
	"dense":        func() string { return "synthetic:nodes=10000,edges=70000,classes=10,kind=real,features=256" },
	"pubmed-graph": pubMedGraph,
	"hub":          hub,
}

func chooseData(value string) []string {
	var others []string
	for _, b := range loaders.Benchmarks() {
		if !slices.Contains(surveyed, string(b)) {
			others = append(others, string(b))
		}
	}
	return slices.Clone(choose("data", value, surveyed, others...))
}

// dataFolder is where the child processes find the benchmarks: GAUNTLET_DATA, or else the store's downloads.
func dataFolder() string {
	if folder := os.Getenv("GAUNTLET_DATA"); folder != "" {
		return must(filepath.Abs(folder))
	}
	return must(home.Store("data"))
}

func sample(path string) string {
	path = filepath.Join(dataFolder(), path)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

var located = map[string]string{}

// locate returns an input as DATA, making or downloading it first if need be. It is "" if that cannot be done.
func locate(name string) string {
	if _, found := located[name]; found {
		return located[name]
	}
	if input := inputs[name]; input != nil {
		located[name] = input()
	} else if _, err := loaders.Benchmark(name).Load(context.Background()); !errors.Is(err, loaders.ErrUnavailable) {
		located[name] = must(name, err)
	}
	return located[name]
}

// pubMedGraph has PubMed's edges, with generated features and labels.
func pubMedGraph() string {
	file := sample("pubmed-partial/ind.pubmed.graph")
	if file == "" {
		return ""
	}
	neighbours := must(unpickle.ReadLists(must(os.ReadFile(file))))
	var edges []graphs.Edge
	for _, node := range slices.Sorted(maps.Keys(neighbours)) {
		for _, other := range neighbours[node] {
			edges = append(edges, graphs.Pair(node, other))
		}
	}
	return rewired("pubmed-graph", generate(fmt.Sprintf("synthetic:nodes=%d,classes=3,features=500", len(neighbours))), edges)
}

// hub is a generated graph of 10,000 nodes, one of which is joined to all the others.
func hub() string {
	data := generate("synthetic:nodes=10000")
	edges := data.Graph.Edges()
	for node := range data.Graph.NumNodes() {
		edges = append(edges, graphs.Pair(0, node))
	}
	return rewired("hub", data, edges)
}

func generate(text string) *graphs.Dataset {
	return must(must(loaders.Parse(text, false)).Load(context.Background()))
}

func rewired(name string, data *graphs.Dataset, edges []graphs.Edge) string {
	data.Graph = must(graphs.New(data.Graph.NumNodes(), edges, data.Graph.Features()))
	path := filepath.Join(scratch, name+".npz")
	return must(path, loaders.Export(path, data, loaders.DeepRobust))
}

// arxivSized describes a generated graph with ogbn-arxiv's features and classes, and a fraction of its nodes and edges.
func arxivSized(divisor int, kind string) string {
	if *short {
		divisor *= 10
	}
	return fmt.Sprintf("synthetic:nodes=%d,edges=%d,classes=40,kind=%s,features=128", 169_343/divisor, 1_170_000/divisor, kind)
}
