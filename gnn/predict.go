package gnn

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// A Prediction holds a model's logits, a row for each node.
type Prediction struct{ Logits Tensor }

// Class returns the class with a node's largest logit, the lowest among equals, or −1 if one is NaN.
func (p Prediction) Class(node int) int {
	row := p.Logits.Row(node)
	largest, class := slices.Max(row), -1
	// Without an early exit there is no branch to mispredict, which a certificate would pay for each vote.
	for c, logit := range slices.Backward(row) {
		if logit == largest {
			class = c
		}
	}
	return class
}

// Probabilities returns the softmax of a node's logits.
func (p Prediction) Probabilities(node int) []float64 {
	row := p.Logits.Row(node)
	largest, sum, probabilities := float64(slices.Max(row)), 0.0, make([]float64, len(row))
	for c, logit := range row {
		probabilities[c] = math.Exp(float64(logit) - largest)
		sum += probabilities[c]
	}
	for c := range probabilities {
		probabilities[c] /= sum
	}
	return probabilities
}

// Predict runs trainings of one model on a graph, which need not be the one that they learnt from.
func (b *Backend) Predict(g *graphs.Graph, runs ...*Trained) (predictions []Prediction, err error) {
	if len(runs) == 0 {
		return nil, errors.New("predicting needs a trained model")
	}
	first := runs[0]
	defer func() {
		if err != nil {
			predictions, err = nil, fmt.Errorf("running %s: %w", options.Describe(first.Model), err)
		}
	}()
	defer catch(&err)
	for _, run := range runs[1:] {
		if !sameModel(run.Model, first.Model) {
			failf("one call takes trainings of one model, and %s is another", options.Describe(run.Model))
		}
	}

	b, release := b.Exclusive()
	defer release()
	tape, nodes := newTape(g, first.Classes, g.NumNodes()), allRows(g.NumNodes())
	logits := tape.forward(first.Model, newPass(tape, false), tape.features(), tape.adjacency())
	program := newProgram(b, tape, b.batchSize(tape, len(runs)), []request{{logits.term, nodes}}, func(b *builder) []*graph.Node {
		return []*graph.Node{sparse.WithReplicas(b.node(logits.term), b.replicas)}
	})
	defer program.close()
	for batch := range slices.Chunk(runs, program.replicas) {
		program.load(batch...)
		values := take[float32](program.step()[0])
		requireFinite("logits", values)
		for r := range batch {
			predictions = append(predictions, Prediction{replicaOf(values, r, program.replicas, first.Classes)})
		}
	}
	return predictions, nil
}

// Logits adds the model to a GoMLX computation of your own, as a function from [nodes, features] to
// [nodes, classes] that has derivatives of every order. Steps that choose edges by their nodes' features
// keep to g's own. Like GoMLX's functions, it panics on a mistake.
func (t *Trained) Logits(g *graphs.Graph, features *graph.Node) *graph.Node {
	n, width := g.NumNodes(), g.Features().Cols()
	features.AssertDims(n, width)
	tape := newTape(g, t.Classes, n)
	x := Value{tape.record(termKey{}, term{size: n, width: width, whole: true,
		build: func(*builder, []int32) *graph.Node { return graph.Reshape(features, n, 1, width) }})}
	logits := tape.forward(t.Model, newPass(tape, false), x, tape.adjacency())

	program := newProgram(&Backend{engine: features.Graph().Backend()}, tape, 1, []request{{logits.term, allRows(n)}}, nil)
	program.load(t)
	program.drawChanges()
	b := program.newBuilder(features.Graph())
	b.baked = true
	return graph.Reshape(b.node(logits.term), n, t.Classes)
}

// sameModel compares types and options. It cannot use ==, since a model may hold slices or functions.
func sameModel(a, b Model) bool {
	return reflect.TypeOf(a) == reflect.TypeOf(b) && options.Describe(a) == options.Describe(b)
}

// load starts a batch from trained weights.
func (p *program) load(runs ...*Trained) {
	seeds := make([]int, len(runs))
	for r, run := range runs {
		seeds[r] = run.Seed
	}
	p.start(seeds, func(r int, of *param) Tensor { return of.from(runs[r].Weights) })
}

func requireFinite(what string, values []float32) {
	if slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }) {
		failf("some %s are not finite", what)
	}
}
