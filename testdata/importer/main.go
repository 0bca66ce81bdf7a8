// A program of another module, with a model of its own.
package main

import (
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

type Mine struct{}

func (Mine) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	return p.Conv("out", a.WithLoops(1), x, p.Classes(), gnn.Glorot)
}

func main() {
	study := experiment.Grid{Data: []loaders.Source{loaders.Synthetic{Nodes: 200}}, Models: []gnn.Model{Mine{}, gnn.GCN{}}, Seeds: 2}
	viz.Show(study.Run(viz.Context()))
}
