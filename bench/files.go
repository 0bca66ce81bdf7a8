package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

// A file is something to load. Its DATA is "" if it is not on this machine.
type file struct {
	name string
	data func() string
}

// large is made anew each time: if this process kept it, it would count in its children's peak memory.
func large() *graphs.Dataset { return generate(arxivSized(1, "real")) }

// files lists every registered data set, a sample of each format, and large files in those that users bring most.
func files() (all []file) {
	for _, method := range experiment.Methods() {
		if source, err := loaders.Parse(method.Name, false); method.Kind == experiment.Data && err == nil {
			all = append(all, file{method.Name, func() string {
				if b, isBenchmark := source.(loaders.Benchmark); isBenchmark && !b.IsLocal() {
					return ""
				}
				return method.Name
			}})
		}
	}
	for _, s := range [][2]string{
		{"geom-gcn", "geom-gcn/texas"}, {"gnn-benchmark", "gnn-benchmark/amazon_photo.npz"}, {"graphml", "graphml/polbooks.graphml"},
		{"heterophilous", "heterophilous/chameleon_filtered.npz"}, {"linqs", "linqs/cora.tgz"}, {"matrixmarket", "matrixmarket/karate.mtx"},
		{"snap", "snap/p2p-Gnutella08.txt"}, {"planetoid", "../planetoid/ind.cora.graph"},
	} {
		all = append(all, file{s[0], func() string { return sample(filepath.Join("formats", s[1])) }})
	}
	for _, layout := range []loaders.Layout{loaders.DeepRobust, loaders.PyG} {
		all = append(all, file{"large-" + string(layout), func() string {
			path := filepath.Join(scratch, string(layout)+".npz")
			return must(path, loaders.Export(path, large(), layout))
		}})
	}
	return append(all, file{"large-synthetic", func() string { return arxivSized(1, "real") }}, file{"large-csv", largeCSV}, file{"large-ogb", largeOGB})
}

func loading(string) {
	faces := chosenInterfaces()
	table := viz.Table{Header: append([]string{"Data"}, faces...), Labels: 1, Notes: []string{clockNote(), "Large is " + arxivSized(1, "real") + "."}}
	for _, f := range files() {
		if !isChosen(f.name) {
			continue
		}
		cells, data := []string{f.name}, f.data()
		for _, face := range faces {
			cells = append(cells, measure(row{"info", job.Job{Command: "info"}}, f.name, data, "go", face))
		}
		table.Rows = append(table.Rows, viz.Cells(cells...))
	}
	show("loaders", table)
}

func largeCSV() string {
	dir, data := filepath.Join(scratch, "csv"), large()
	writeEdges(filepath.Join(dir, "edges.csv"), "source,target\n", data.Graph)
	header := "id,label"
	for col := range data.Graph.Features().Cols() {
		header += fmt.Sprint(",x", col)
	}
	writeLines(filepath.Join(dir, "nodes.csv"), header+"\n", data.Graph.NumNodes(), func(node int) string {
		return fmt.Sprintf("%d,%d,%s", node, data.Labels[node], featuresOf(data.Graph, node))
	})
	return dir
}

func largeOGB() string {
	raw, data := filepath.Join(scratch, "ogb", "raw"), large()
	g := data.Graph
	writeEdges(filepath.Join(raw, "edge.csv"), "", g)
	writeLines(filepath.Join(raw, "num-node-list.csv"), fmt.Sprintln(g.NumNodes()), 0, nil)
	writeLines(filepath.Join(raw, "num-edge-list.csv"), fmt.Sprintln(g.NumEdges()), 0, nil)
	writeLines(filepath.Join(raw, "node-label.csv"), "", g.NumNodes(), func(node int) string { return strconv.Itoa(data.Labels[node]) })
	writeLines(filepath.Join(raw, "node-feat.csv"), "", g.NumNodes(), func(node int) string { return featuresOf(g, node) })
	return filepath.Dir(raw)
}

func featuresOf(g *graphs.Graph, node int) string {
	var line []byte
	x := g.Features()
	for col := range x.Cols() {
		line = strconv.AppendFloat(append(line, ','), float64(x.At(node, col)), 'f', 6, 32)
	}
	return string(line[1:])
}

func writeEdges(path, header string, g *graphs.Graph) {
	edges := g.Edges()
	writeLines(path, header, len(edges), func(i int) string { return fmt.Sprintf("%d,%d", edges[i].U, edges[i].V) })
}

func writeLines(path, header string, count int, line func(i int) string) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	f := must(os.Create(path))
	defer f.Close()
	w := bufio.NewWriter(f)
	must(io.WriteString(w, header))
	for i := range count {
		must(io.WriteString(w, line(i)+"\n"))
	}
	must(0, w.Flush())
}
