package gnn

import (
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
)

func (p *Probe) prepareDescent(backend *Backend, logits Value, rows []int32, rate float64, loss func(b *builder) *graph.Node) {
	tape := logits.term.tape
	p.adam = adam{rate: rate}
	p.adam.reset(tape.params, 1)
	p.descent = newProgram(backend, tape, 1, append(tape.paramRequests(), request{logits.term, rows}), func(b *builder) []*graph.Node {
		weights := b.paramNodes()
		updated, moments := p.adam.update(b, weights, autodiff.Gradient(loss(b), weights...))
		return slices.Concat(updated, moments)
	})
}

// Descend takes one step of Adam against the loss on the changed graph, in training mode and without decay.
func (p *Probe) Descend(changes []graphs.Entry) (err error) {
	defer catch(&err)
	if p.descent == nil {
		failf("only a probe from NewLearningProbe can descend")
	}
	p.changes = changes
	outputs, params := p.descent.step(), p.descent.tape.params
	for i, param := range params {
		p.descent.weights[param].MustFinalizeAll()
		p.descent.weights[param] = outputs[i]
	}
	p.adam.advance(outputs[len(params):])
	return nil
}

// Learnt is what Descend has changed, in a form that can be stored.
type Learnt struct {
	Steps int
	// Values holds each parameter, then Adam's moments.
	Values [][]float32
}

func (p *Probe) learntTensors() []*tensors.Tensor {
	var all []*tensors.Tensor
	for _, param := range p.forward.tape.params {
		all = append(all, p.forward.weights[param])
	}
	return append(all, p.adam.moments...)
}

// Learnt returns a copy of the probe's state.
func (p *Probe) Learnt() Learnt {
	state := Learnt{Steps: p.adam.steps}
	for _, tensor := range p.learntTensors() {
		state.Values = append(state.Values, tensors.MustCopyFlatData[float32](tensor))
	}
	return state
}

// Recall returns the probe to a state that one like it had.
func (p *Probe) Recall(state Learnt) (err error) {
	defer catch(&err)
	if state.Steps == p.adam.steps { // Steps are repeatable, so it is there already.
		return nil
	}
	p.adam.steps = state.Steps
	for i, tensor := range p.learntTensors() {
		must(tensors.AssignFlatData(tensor, state.Values[i]))
	}
	return nil
}
