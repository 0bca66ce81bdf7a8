package gnn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
)

// A Model turns features x and an adjacency a into logits, a row for each node.
//
// Forward is called to describe the computation, not at each epoch, and must depend on nothing but its
// arguments and the model's fields. Stored results are keyed by those fields and by the model's code.
type Model interface {
	Forward(p *Pass, x Value, a Operator) Value
}

// A Pass gives Forward its weights, its randomness and its mode.
type Pass struct {
	*passState
	hooks []func(h Value) Value
	// propagate, if set, replaces the operator of each Conv.
	propagate func(base Operator) func(Value) Value
}

// passState is shared by a pass and the copies that carry hooks.
type passState struct {
	tape     *tape
	training bool
	// streams counts the random streams handed out, which names them.
	streams int
	losses  []loss
	layers  []Layer
	// projectFirst fixes the order of Conv's products.
	projectFirst bool
}

// A loss is one summand of the training objective.
type loss struct {
	value  Value
	weight float64
	// supervised values are logits, whose cross-entropy counts. Of the others, the sum counts.
	supervised bool
}

func newPass(t *tape, training bool) *Pass {
	return &Pass{passState: &passState{tape: t, training: training}}
}

// Training reports whether this pass trains the model, as opposed to validating or predicting.
func (p *Pass) Training() bool { return p.training }

// Classes returns the width that the logits must have.
func (p *Pass) Classes() int { return p.tape.classes }

// Graph returns the graph that the model is shown. Under poisoning, that is the attacked one.
// Prefer Nodes where that is enough: what is computed from the graph here is a constant to an attack,
// and makes a certificate build the model anew for each sample.
func (p *Pass) Graph() *graphs.Graph {
	p.tape.sawEdges, p.tape.sawFeatures = true, true
	return p.tape.graph
}

// Nodes returns the graph without its edges, for comparing nodes by their features.
func (p *Pass) Nodes() *graphs.Graph {
	p.tape.sawFeatures = true
	return p.tape.graph.WithoutEdges()
}

// ReportKept records that a pruning defence left this operator's share of the graph's edges.
func (p *Pass) ReportKept(a Operator) {
	share := float64(a.fixed.NonZeros()) / float64(max(1, p.tape.graph.Adjacency().NonZeros()))
	if p.tape.edgesKept == nil || share < *p.tape.edgesKept {
		p.tape.edgesKept = &share
	}
}

// TrainingNodes returns the nodes whose labels the model learns from. It is empty unless Training.
func (p *Pass) TrainingNodes() []int {
	if !p.training {
		return nil
	}
	return p.tape.trainingNodes
}

// Optimise sets how the model is trained. A model that never calls it gets the defaults.
func (p *Pass) Optimise(settings Training) { p.tape.training = settings }

// Supervise adds weight·(cross-entropy of these logits on the training nodes) to the objective.
func (p *Pass) Supervise(logits Value, weight float64) {
	p.losses = append(p.losses, loss{logits, weight, true})
}

// Penalise adds weight·(the sum of all of v's entries) to the objective.
func (p *Pass) Penalise(v Value, weight float64) { p.losses = append(p.losses, loss{v, weight, false}) }

// Hidden marks a hidden state, just before its activation, and returns it as the wrapping defences
// leave it. A model calls it at each hidden layer, so that defences such as noise can act there.
func (p *Pass) Hidden(h Value) Value {
	for _, hook := range slices.Backward(p.hooks) {
		h = hook(h)
	}
	return h
}

// WithHook returns a pass whose Hidden applies the hook, for a defence to hand to its base model.
func (p *Pass) WithHook(hook func(h Value) Value) *Pass {
	return &Pass{p.passState, append(slices.Clip(p.hooks), hook), p.propagate}
}

// WithPropagation returns a pass on which each Conv, in turn, multiplies by the function that propagate
// returns, in place of its own operator.
func (p *Pass) WithPropagation(propagate func(base Operator) func(Value) Value) *Pass {
	if p.propagate != nil {
		failf("%w: two defences both replace the propagation", ErrNotApplicable)
	}
	return &Pass{p.passState, p.hooks, propagate}
}

// A Layer is one call of Linear or Conv.
type Layer struct{ Input, Weights Value }

// Layers lists the pass's calls of Linear and Conv so far.
func (p *Pass) Layers() []Layer { return p.layers }

// Constant returns a matrix of your own as a Value.
func (p *Pass) Constant(m *graphs.Matrix) Value { return p.tape.operator(m).asValue() }

// Column returns a constant of one column.
func (p *Pass) Column(rows int, value func(row int) float64) Value {
	return p.tape.constant(termKey{}, rows, 1, func(row int, dst []float32) { dst[0] = float32(value(row)) })
}

// Linear returns x·W + b, with weights called name. A name used twice shares its weights.
func (p *Pass) Linear(name string, x Value, width int, init Init) Value {
	w, b := p.affine(name, x, width, init)
	return x.MatMul(w).Add(b)
}

// Conv returns a·x·W + b, with weights called name, taking the products in the cheaper order.
func (p *Pass) Conv(name string, a Operator, x Value, width int, init Init) Value {
	w, b := p.affine(name, x, width, init)
	multiply := a.Mul
	if p.propagate != nil {
		multiply = p.propagate(a)
	}
	// Dense features that the layer widens are propagated first: that is narrower, and needs no gradient.
	keepSparse := x.term.sparse != nil && (p.projectFirst || x.Width() >= width || !isDense(x.term.sparse.fixed))
	if keepSparse || float64(width) < float64(x.Width())*p.tape.share {
		return multiply(x.MatMul(w)).Add(b)
	}
	return multiply(x).MatMul(w).Add(b)
}

// ProjectFirst makes a Conv of the features always form x·W, for a defence that takes a Gradient with respect to it.
func (p *Pass) ProjectFirst() { p.projectFirst = true }

func (p *Pass) affine(name string, x Value, out int, init Init) (w, b Value) {
	weights, bias := init(x.Width(), out)
	w = p.Weights(name+".weight", x.Width(), out, weights)
	p.layers = append(p.layers, Layer{x, w})
	return w, p.Weights(name+".bias", 1, out, bias)
}

// Dropout zeroes each entry with the given probability while training, and scales up the rest.
func (p *Pass) Dropout(x Value, rate float64) Value {
	if !(rate >= 0 && rate < 1) {
		failf("a dropout rate must be in [0,1), not %v", rate)
	}
	if !p.training || rate == 0 {
		return x
	}
	// 16 random bits decide each entry.
	dropped := min(uint64(math.Round(rate*(1<<16))), 1<<16-1)
	outcomes := [2]float32{float32(1 << 16 / float64(1<<16-dropped)), 0}
	mask := func(rng *rand.Rand, dst []float32) {
		var bits uint64
		for i := range dst {
			if i%4 == 0 {
				bits = rng.Uint64()
			}
			dst[i] = outcomes[(bits&0xffff-dropped)>>63]
			bits >>= 16
		}
	}
	if x.term.sparse != nil && x.term.sparse.changes == nil && !isDense(x.term.sparse.fixed) {
		masked := *x.term.sparse
		if masked.fixed.NonZeros() == 0 {
			return x
		}
		masked.weights = masked.weightsTimes(p.Random(masked.fixed.NonZeros(), 1, mask))
		return masked.asValue()
	}
	return x.Mul(p.Random(x.Rows(), x.Width(), mask))
}

// Noise returns x plus Gaussian noise of the given standard deviation, in any mode.
func (p *Pass) Noise(x Value, deviation float64) Value {
	if deviation == 0 {
		return x
	}
	return x.Add(p.Random(x.Rows(), x.Width(), func(rng *rand.Rand, dst []float32) {
		for i := range dst {
			dst[i] = float32(deviation * rng.NormFloat64())
		}
	}))
}

// Random returns a value that is drawn anew at each step, from a stream that belongs to the seed alone.
// draw fills any number of whole rows.
func (p *Pass) Random(rows, width int, draw func(rng *rand.Rand, dst []float32)) Value {
	stream := p.nextStream()
	return Value{p.tape.record(termKey{}, term{size: rows, width: width, build: func(b *builder, rows []int32) *graph.Node {
		return b.random(stream, len(rows), width, draw)
	}})}
}

// Perturb returns a with entries added to it that are drawn anew at each step. Nothing is recompiled.
func (p *Pass) Perturb(a Operator, draw func(rng *rand.Rand) []graphs.Entry) Operator {
	stream := p.nextStream()
	return a.withChanges(func(r *replica) []graphs.Entry { return draw(r.stream(stream)) })
}

// PerturbFeatures is Perturb for the features that Forward was given.
func (p *Pass) PerturbFeatures(x Value, draw func(rng *rand.Rand) []graphs.Entry) Value {
	if x.term.sparse == nil {
		failf("PerturbFeatures takes the model's input features, not a value computed from them")
	}
	return p.Perturb(*x.term.sparse, draw).asValue()
}

func (p *Pass) nextStream() string {
	p.streams++
	return fmt.Sprint("pass ", p.training, p.streams)
}
