package robust

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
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

// Forward implements gnn.Model.
func (m SoftMedian) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	neighbours := a.WithLoops(1).Neighbours(m.K, diffusion{m.Teleport, m.K})
	layer := func(name string, x gnn.Value, width int) gnn.Value {
		bound, _ := gnn.Glorot(x.Width(), width)
		z := x.MatMul(p.Weights(name+".weight", x.Width(), width, bound))
		return neighbours.Aggregate(fmt.Sprint("soft median ", m.Temperature), z, m.aggregation).Add(p.Weights(name+".bias", 1, width, 0))
	}
	for l := 1; l < m.Layers; l++ {
		x = p.Dropout(p.Hidden(layer(fmt.Sprint("layer", l), x, m.Hidden)).ReLU(), *m.Dropout)
	}
	return layer("out", x, p.Classes())
}

// aggregation is a gnn.Aggregation. The rows of P need no rescaling, which cancels.
func (m SoftMedian) aggregation(z *graph.Node) func(sources, weights *graph.Node) *graph.Node {
	median, scale := weightedMedian(z), m.Temperature*math.Sqrt(float64(z.Shape().Dim(1)))
	return func(sources, weights *graph.Node) *graph.Node {
		centre := median(sources, weights)
		// Only the offsets are kept for the reverse pass.
		offsets := graph.Sub(graph.Gather(z, sources), graph.InsertAxes(centre, 0))
		distances := root(graph.ReduceSum(graph.Mul(offsets, offsets), 2))
		// Folding P into the softmax gives the same ratio, and leaves out the padding.
		logits := graph.Sub(graph.Log(graph.MaxScalar(weights, 1e-30)), graph.DivScalar(distances, scale))
		return graph.Add(centre, graph.ReduceSum(graph.Mul(offsets, graph.InsertAxes(graph.Softmax(logits, 0), -1)), 0))
	}
}

// weightedMedian is the gnn.Aggregation that gives, for each node and channel, the smallest value whose
// cumulative weight reaches half. The gradient goes to the chosen element.
//
// Each channel is sorted once, over all nodes. The median's rank in that order is then found bit by bit,
// in arithmetic alone, which is several times faster than sorting every neighbourhood.
func weightedMedian(z *graph.Node) func(sources, weights *graph.Node) *graph.Node {
	g, n, width := z.Graph(), z.Shape().Dim(0), z.Shape().Dim(1)
	// place gives the flat index of each entry's channel in the row that it names.
	place := func(rows *graph.Node) *graph.Node {
		rows = graph.ConvertDType(rows, dtypes.Int32)
		return graph.InsertAxes(graph.Add(graph.MulScalar(rows, width), graph.IotaLike(rows, 1)), -1)
	}
	_, order := graph.BottomK(graph.StopGradient(z), n, 0)
	zeros := graph.Zeros(g, shapes.Make(z.DType(), n*width))
	ranks := graph.StopGradient(graph.Reshape(graph.ScatterSum(zeros, place(order), graph.Iota(g, z.Shape(), 0), false, true), n, width))

	return func(sources, weights *graph.Node) *graph.Node {
		shares := graph.InsertAxes(graph.Div(weights, graph.ReduceAndKeep(weights, graph.ReduceSum, 0)), -1)
		theirs, rank := graph.Gather(ranks, sources), graph.Zeros(g, shapes.Make(z.DType(), weights.Shape().Dim(1), width))
		for bit := bits.Len(uint(n-1)) - 1; bit >= 0; bit-- {
			trial := graph.AddScalar(rank, 1<<bit)
			// Ranks are whole and shares at most 1, so this clamp is the share of each neighbour below the trial.
			below := graph.Min(graph.MaxScalar(graph.Sub(graph.InsertAxes(trial, 0), theirs), 0), shares)
			rank = graph.Where(graph.LessThan(graph.ReduceSum(below, 0), graph.Scalar(g, z.DType(), 0.5)), trial, rank)
		}
		chosen := graph.Gather(graph.Reshape(order, -1), place(graph.StopGradient(rank)))
		return graph.Gather(graph.Reshape(z, -1), graph.StopGradient(place(chosen)))
	}
}
