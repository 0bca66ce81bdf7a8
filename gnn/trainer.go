package gnn

import (
	"context"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
	"github.com/gauntlet/gauntlet/progress"
)

// A trainer compiles one step that validates the current weights and updates them. The two share
// every term that comes before the first random one.
type trainer struct {
	*program
	model    Model
	task     graphs.Task
	settings Training
	adam     adam
	losses   []loss
	// validation holds the logits in evaluation mode.
	validation Value
	// targets holds, for a model with a teacher, minus the weight of each node and class in the loss.
	targets *tensors.Tensor
}

func newTrainer(backend *Backend, model Model, task graphs.Task, seeds int) *trainer {
	tape := newTape(task.Graph, task.Classes, len(task.Train.Nodes)+len(task.Validation.Nodes))
	tape.trainingNodes = task.Train.Nodes
	t := &trainer{model: model, task: task}

	pass := newPass(tape, true)
	pass.Supervise(tape.forward(model, pass, tape.features(), tape.adjacency()), 1)
	t.losses = pass.losses
	t.validation = tape.forward(model, newPass(tape, false), tape.features(), tape.adjacency())
	if len(tape.params) == 0 {
		failf("the model has no weights to train")
	}
	t.settings = WithDefaults(tape.training)
	t.adam = adam{rate: t.settings.Rate, decay: *t.settings.Decay}

	var requests []request
	for _, l := range t.losses {
		requests = append(requests, request{l.value.term, t.rowsOf(l)})
	}
	differentiated := tape.plan(requests)
	requests = append(requests, tape.paramRequests()...)
	if t.validates() {
		requests = append(requests, request{t.validation.term, int32s(task.Validation.Nodes)})
	}
	t.program = newProgram(backend, tape, backend.batchSize(tape, seeds), requests, t.buildStep)
	t.differentiated = differentiated
	return t
}

func (t *trainer) validates() bool { return len(t.task.Validation.Nodes) > 0 }

func (t *trainer) rowsOf(l loss) []int32 {
	if l.supervised && l.value.term.tape.teaching == nil {
		return int32s(t.task.Train.Nodes)
	}
	return allRows(l.value.Rows())
}

// buildStep returns the new weights, Adam's moments, the objective's summands, and the validation
// nodes' losses and predictions. The host adds those up, in an order that no batch size changes.
func (t *trainer) buildStep(b *builder) []*graph.Node {
	var summands []*graph.Node
	for _, l := range t.losses {
		rows := sparse.WithReplicas(b.rows(l.value.term, t.rowsOf(l)), b.replicas)
		switch {
		case !l.supervised:
			summands = append(summands, graph.MulScalar(graph.ReduceSum(rows, 2), l.weight))
		case t.tape.teaching != nil:
			summands = append(summands, graph.MulScalar(t.taughtLoss(b, rows), l.weight))
		default:
			summands = append(summands, graph.MulScalar(crossEntropy(rows, t.task.Train.Labels), l.weight/float64(len(t.task.Train.Nodes))))
		}
	}
	objective := graph.Concatenate(summands, 0)
	weights := b.paramNodes()
	updated, moments := t.adam.update(b, weights, autodiff.Gradient(graph.ReduceAllSum(objective), weights...))
	outputs := slices.Concat(updated, moments, []*graph.Node{objective})
	if t.validates() {
		logits := sparse.WithReplicas(b.rows(t.validation.term, int32s(t.task.Validation.Nodes)), b.replicas)
		outputs = append(outputs, crossEntropy(logits, t.task.Validation.Labels), graph.ArgMax(logits, 2))
	}
	return outputs
}

// crossEntropy returns −log softmax(logits)[label] as [nodes, replicas].
func crossEntropy(logits *graph.Node, labels []int) *graph.Node {
	replicas, classes := logits.Shape().Dim(1), logits.Shape().Dim(2)
	minusOneHot := make([]float32, logits.Shape().Size())
	for i, label := range labels {
		for r := range replicas {
			minusOneHot[(i*replicas+r)*classes+label] = -1
		}
	}
	picks := sparse.Constant(logits.Graph(), minusOneHot, len(labels), replicas, classes)
	return graph.ReduceSum(graph.Mul(graph.LogSoftmax(logits, 2), picks), 2)
}

// fit trains one batch. Step e sees the weights after e updates, so it validates epoch e and takes
// the step of epoch e+1; the last step only validates.
func (t *trainer) fit(ctx context.Context, seeds []int, initial func(seed int, p *param) Tensor, job progress.Job) []*Trained {
	params := t.tape.params
	t.start(seeds, func(r int, p *param) Tensor { return initial(seeds[r], p) })
	t.adam.reset(params, t.replicas)
	runs := make([]*Trained, len(seeds))
	for r, seed := range seeds {
		runs[r] = &Trained{Model: t.model, Classes: t.task.Classes, Seed: seed, EdgesKept: t.tape.edgesKept}
	}
	if t.tape.teaching != nil {
		t.teach(ctx, runs, seeds)
	}
	kept := newSelection(t.settings.Select, t.validates(), len(seeds))

	for epoch := 0; epoch <= t.settings.Epochs; epoch++ {
		must(ctx.Err())
		t.consultAdversary(ctx, epoch, len(seeds))
		outputs := t.step()
		updated, moments, measured := outputs[:len(params)], outputs[len(params):3*len(params)], outputs[3*len(params):]
		t.adam.advance(moments)
		for r, scores := range t.read(measured)[:len(seeds)] {
			if sum := scores.Loss + scores.ValidationLoss; math.IsNaN(sum) || math.IsInf(sum, 0) {
				failf("the loss is not finite after %d epochs with seed %d: lower the rate, or check the model for a division by zero", epoch, seeds[r])
			}
			if epoch > 0 {
				line := &runs[r].History[epoch-1]
				line.ValidationLoss, line.ValidationAccuracy = scores.ValidationLoss, scores.ValidationAccuracy
				if kept.offer(r, scores) {
					runs[r].Selected = epoch
				}
			}
			if epoch < t.settings.Epochs {
				runs[r].History = append(runs[r].History, Epoch{Loss: scores.Loss})
			}
		}
		kept.retire(t.weights, epoch, runs)
		t.weights = map[*param]*tensors.Tensor{}
		for i, p := range params {
			t.weights[p] = updated[i]
		}
		job.Advance(int64(min(epoch, 1) * len(seeds)))
	}
	for r, run := range runs {
		run.Weights = replicaWeights(kept.snapshots[run.Selected], r, t.replicas)
	}
	return runs
}

// read sums a step's measurements for each replica.
func (t *trainer) read(measured []*tensors.Tensor) []Epoch {
	scores := make([]Epoch, t.replicas)
	for i, summand := range take[float32](measured[0]) {
		scores[i%t.replicas].Loss += float64(summand)
	}
	if !t.validates() {
		return scores
	}
	labels, predictions := t.task.Validation.Labels, take[int32](measured[2])
	for i, loss := range take[float32](measured[1]) {
		scores[i%t.replicas].ValidationLoss += float64(loss)
		if int(predictions[i]) == labels[i/t.replicas] {
			scores[i%t.replicas].ValidationAccuracy++
		}
	}
	for r := range scores {
		scores[r].ValidationLoss /= float64(len(labels))
		scores[r].ValidationAccuracy /= float64(len(labels))
	}
	return scores
}
