package robust

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
)

// Lipschitz adds γL to the loss, as in YaningJia/LIpschitz_method, which AARS's paper calls RCNLip.
// With mᵢₖ = 1 where hidden unit k of node i is on, L is
//
//	masked:    maxᵢ Âᵢᵢ²·√(Σₖ mᵢₖ‖W₁[:,k]‖²)·‖W₂‖_F
//	unmasked:  the same with m = 1
//	gradient:  max over training nodes of √(Σ_c ‖∂t_c/∂Xᵢ‖²), where t_c sums class c's log-probability over all nodes.
//
// The first two see only Â's diagonal, so they do not bound what neighbours can do.
type Lipschitz struct {
	Base    gnn.Model
	Gamma   *float64 `option:"gamma" default:"0.001" in:"[0,inf)" tune:"0.0001|0.001|0.01|0.1" help:"weight of the penalty"`
	Penalty string   `option:"penalty" default:"masked" in:"masked|unmasked|gradient" help:"the estimate of the Lipschitz constant"`
}

// Forward implements gnn.Model.
func (m Lipschitz) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	var hidden []gnn.Value
	earlier := len(p.Layers())
	if m.Penalty == "gradient" {
		p.ProjectFirst()
	}
	logits := orGCN(m.Base).Forward(p.WithHook(func(h gnn.Value) gnn.Value {
		hidden = append(hidden, h)
		return h
	}), x, a)
	if !p.Training() {
		return logits
	}
	var layers []gnn.Layer
	for _, layer := range p.Layers()[earlier:] { // A second view repeats the layers.
		if !slices.ContainsFunc(layers, func(known gnn.Layer) bool { return known.Weights == layer.Weights }) {
			layers = append(layers, layer)
		}
	}
	if len(layers) < 2 || len(hidden) == 0 || layers[0].Input != x {
		refuse("the penalty needs a base whose layers are Pass.Conv or Pass.Linear, starting from the features")
	}
	w1 := layers[0].Weights
	if m.Penalty == "gradient" {
		p.Penalise(gradientPenalty(p, logits, x.MatMul(w1), w1), *m.Gamma)
		return logits
	}

	active := hidden[0].Detached().Map(graph.PositiveIndicator)
	if m.Penalty == "unmasked" {
		active = active.Scale(0).Shift(1)
	}
	loop := a.WithLoops(1).Degrees().Map(graph.Reciprocal)
	bound := active.MatMul(w1.Transposed().Map(squaredLength)).Map(root).Mul(loop).Mul(loop).ColumnMaxima()
	for _, layer := range layers[1:] {
		bound = bound.Mul(layer.Weights.Map(squaredLength).Transposed().Map(sumOfRow).Map(root))
	}
	p.Penalise(bound, *m.Gamma)
	return logits
}

// gradientPenalty uses ∂t/∂X = G·W₁ᵀ, with G the gradient for X·W₁, so that nothing is as wide as the features.
func gradientPenalty(p *gnn.Pass, logits, projected, w1 gnn.Value) gnn.Value {
	gram, isTraining := w1.Transposed().MatMul(w1), make([]float64, logits.Rows())
	for _, node := range p.TrainingNodes() {
		isTraining[node] = 1
	}
	sum := p.Column(logits.Rows(), func(int) float64 { return 0 })
	for class := range p.Classes() {
		g := logits.Map(func(z *graph.Node) *graph.Node { return columns(graph.LogSoftmax(z, -1), class, class+1) }).Gradient(projected)
		sum = sum.Add(g.MatMul(gram).Mul(g).Map(sumOfRow))
	}
	return sum.Mul(p.Column(logits.Rows(), func(node int) float64 { return isTraining[node] })).ColumnMaxima().Map(root)
}
