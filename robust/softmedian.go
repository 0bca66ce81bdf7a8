package robust

import (
	"fmt"
	"math"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// SoftMedian (Geisler et al., NeurIPS 2021) aggregates over each node's strongest diffusion neighbours,
// P = top-k of α(I − (1−α)Â)⁻¹ with rows rescaled to one, by how near they are to their weighted median x̄:
//
//	outᵢ = Σⱼ sⱼPᵢⱼZⱼ / Σⱼ sⱼPᵢⱼ + b,  sⱼ = exp(−‖x̄ − Zⱼ‖/(T√width)),  Z = HW.
type SoftMedian struct {
	Temperature  float64 `option:"temperature" default:"0.5" in:"(0,inf)" tune:"0.2|0.5|1" help:"T: near 0 is a medoid, and large a mean"`
	Teleport     float64 `option:"teleport" default:"0.15" in:"[0.01,1]" tune:"0.1|0.15|0.25" help:"α of the diffusion"`
	K            int     `option:"k" default:"64" in:"[1,1024]" help:"diffusion neighbours kept for each node"`
	gnn.Shape    `defaults:"hidden=64"`
	gnn.Training `defaults:"decay=0.001"`
}

var diffusions memo[*graphs.Matrix]

// Forward implements gnn.Model.
func (m SoftMedian) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	adjacency := a.WithLoops(1).Matrix()
	diffusion := diffusions.get(adjacency, []any{m.Teleport, m.K}, func() *graphs.Matrix { return diffuse(adjacency, m.Teleport, m.K) })
	layer := func(name string, x gnn.Value, width int) gnn.Value {
		bound, _ := gnn.Glorot(x.Width(), width)
		z := x.MatMul(p.Weights(name+".weight", x.Width(), width, bound))
		return p.Aggregate(fmt.Sprint("soft median ", m.Temperature), diffusion, z, m.aggregate).Add(p.Weights(name+".bias", 1, width, 0))
	}
	for l := 1; l < m.Layers; l++ {
		x = p.Dropout(p.Hidden(layer(fmt.Sprint("layer", l), x, m.Hidden)).ReLU(), *m.Dropout)
	}
	return layer("out", x, p.Classes())
}

// aggregate takes z as [nodes, k, width] and the weights as [nodes, k].
func (m SoftMedian) aggregate(z, weights *graph.Node) *graph.Node {
	nodes, k, width := z.Shape().Dim(0), z.Shape().Dim(1), z.Shape().Dim(2)
	distances := root(graph.ReduceSum(graph.Square(graph.Sub(z, graph.Reshape(weightedMedian(z, weights), nodes, 1, width))), 2))
	// Folding P into the softmax gives the same ratio, and leaves out the padding.
	logits := graph.Sub(graph.Log(weights), graph.DivScalar(distances, m.Temperature*math.Sqrt(float64(width))))
	return graph.ReduceSum(graph.Mul(z, graph.Reshape(graph.Softmax(logits, 1), nodes, k, 1)), 1)
}

// weightedMedian returns, for each node and channel, the smallest value whose cumulative weight reaches
// half. The gradient goes to the chosen element.
func weightedMedian(z, weights *graph.Node) *graph.Node {
	g, nodes, k, width := z.Graph(), z.Shape().Dim(0), z.Shape().Dim(1), z.Shape().Dim(2)
	count := func(axis int, dims ...int) *graph.Node {
		return graph.Iota(g, shapes.Make(dtypes.Int32, dims...), axis)
	}
	at := func(x, flatIndices *graph.Node) *graph.Node {
		return graph.Gather(graph.Reshape(x, -1), graph.InsertAxes(flatIndices, -1))
	}

	_, order := graph.BottomK(graph.Transpose(graph.StopGradient(z), 1, 2), k, 2)
	order = graph.Add(graph.ConvertDType(order, dtypes.Int32), graph.MulScalar(count(0, nodes, 1, 1), k))
	short := graph.LessThan(graph.CumSum(at(weights, order), 2), graph.Scalar(g, z.DType(), 0.5))
	rank := graph.ConvertDType(graph.ReduceSum(graph.ConvertDType(short, z.DType()), 2), dtypes.Int32)
	channel := count(1, nodes, width)
	chosen := at(order, graph.Add(graph.MulScalar(graph.Add(graph.MulScalar(count(0, nodes, width), width), channel), k), rank))
	return at(z, graph.StopGradient(graph.Add(graph.MulScalar(chosen, width), channel)))
}
