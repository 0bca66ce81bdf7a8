package attacks

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// An Objective says what a gradient attack maximises: a loss of one model on some nodes.
type Objective struct {
	Loss       string    `option:"loss" in:"ce|masked-ce|scaled-ce|cw|margin|tanh-margin|probability-margin" help:"the loss to raise (default: the attack's own)"`
	Nodes      string    `option:"nodes" in:"train|test|all" help:"the nodes to attack (default: the attack's own)"`
	TrueLabels bool      `option:"true-labels" help:"read the test nodes' labels, in place of the model's clean predictions"`
	Surrogate  gnn.Model `option:"surrogate" help:"attack this model and transfer the result (default: the victim under evasion, else a GCN)"`
}

// Needs implements the declaration that NeedsOf reads.
func (o Objective) Needs() Needs { return Needs{TrueLabels: o.TrueLabels, Victim: o.Surrogate == nil} }

// model returns the victim, or else a surrogate trained on the clean graph.
func (t Target) model(ctx context.Context, surrogate gnn.Model) (*gnn.Trained, error) {
	if t.Victim != nil {
		return t.Victim, nil
	}
	if surrogate == nil {
		surrogate = gnn.GCN{}
	}
	return t.train(ctx, surrogate, t.Task)
}

// surrogateSeed keeps a surrogate from being the very model that a grid trains with the same seed.
const surrogateSeed = 1 << 30

func (t Target) train(ctx context.Context, model gnn.Model, task graphs.Task) (*gnn.Trained, error) {
	runs, err := t.Backend.Train(ctx, model, task, t.Seed+surrogateSeed)
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// selfLabels returns the training nodes' labels, and for every other node the model's clean prediction.
func (t Target) selfLabels(model *gnn.Trained) ([]int, error) {
	predictions, err := t.Backend.Predict(t.Graph, model)
	if err != nil {
		return nil, err
	}
	labels := make([]int, t.Graph.NumNodes())
	for node := range labels {
		labels[node] = predictions[0].Class(node)
	}
	for i, node := range t.Train.Nodes {
		labels[node] = t.Train.Labels[i]
	}
	return labels, nil
}

// A goal is an Objective made concrete.
type goal struct {
	model *gnn.Trained
	nodes []int
	loss  gnn.Loss
}

// goal takes the attack's own defaults for the loss and the nodes.
func (o Objective) goal(ctx context.Context, t Target, loss, nodes string) (g goal, err error) {
	g.nodes = map[string][]int{"train": t.Train.Nodes, "test": t.Test, "all": slices.Concat(t.Train.Nodes, t.Test)}[cmp.Or(o.Nodes, nodes)]
	if len(g.nodes) == 0 {
		return g, errors.New("there are no test nodes to attack")
	}
	if g.model, err = t.model(ctx, o.Surrogate); err != nil {
		return g, err
	}
	labels := t.Labels
	if labels == nil {
		if labels, err = t.selfLabels(g.model); err != nil {
			return g, err
		}
	}
	g.loss = lossNamed(cmp.Or(o.Loss, loss), sparse.Pick(labels, g.nodes))
	return g, nil
}

// lossNamed returns a mean over nodes that grows as they are misclassified. With m = max_{c≠y} z_c − z_y,
// margin is m, cw is min(m, 0), tanh-margin is tanh m, probability-margin is m on the softmax, and
// masked-ce is the cross-entropy of the nodes that are still right. scaled-ce is masked-ce on logits scaled
// to a mean |m| of 5: where logits are small, the others spread the attack over nodes that it cannot turn.
func lossNamed(name string, labels []int) gnn.Loss {
	if name == "ce" {
		return gnn.CrossEntropy(labels)
	}
	return func(logits *graph.Node) *graph.Node {
		isLabel := oneHot(logits.Graph(), labels, logits.Shape().Dim(1))
		margin := func(scores *graph.Node) *graph.Node {
			return graph.Sub(graph.ReduceMax(graph.Sub(scores, graph.MulScalar(isLabel, 1e30)), 1), graph.ReduceSum(graph.Mul(scores, isLabel), 1))
		}
		switch name {
		case "cw":
			return graph.ReduceAllMean(graph.MinScalar(margin(logits), 0))
		case "tanh-margin":
			return graph.ReduceAllMean(graph.Tanh(margin(logits)))
		case "probability-margin":
			return graph.ReduceAllMean(margin(graph.Exp(graph.LogSoftmax(logits, 1))))
		case "scaled-ce":
			spread := graph.StopGradient(graph.MaxScalar(graph.ReduceAllMean(graph.Abs(margin(logits))), 1e-12))
			logits = graph.Div(graph.MulScalar(logits, 5), spread)
			fallthrough
		case "masked-ce":
			right := graph.StopGradient(graph.NonPositiveIndicator(margin(logits)))
			losses := graph.Neg(graph.ReduceSum(graph.Mul(graph.LogSoftmax(logits, 1), isLabel), 1))
			return graph.Div(graph.ReduceAllSum(graph.Mul(losses, right)), graph.MaxScalar(graph.ReduceAllSum(right), 1))
		}
		return graph.ReduceAllMean(margin(logits))
	}
}

func oneHot(g *graph.Graph, labels []int, classes int) *graph.Node {
	values := make([]float32, len(labels)*classes)
	for i, label := range labels {
		values[i*classes+label] = 1
	}
	return sparse.Constant(g, values, len(labels), classes)
}
