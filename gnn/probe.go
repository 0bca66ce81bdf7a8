package gnn

import (
	"errors"
	"fmt"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
)

// A Loss turns the [nodes, classes] logits of some nodes into a scalar.
type Loss func(logits *graph.Node) *graph.Node

// CrossEntropy returns the mean cross-entropy against the labels.
func CrossEntropy(labels []int) Loss {
	return func(logits *graph.Node) *graph.Node {
		return graph.ReduceAllMean(crossEntropy(graph.InsertAxes(logits, 1), labels))
	}
}

// A Probe runs a trained model on changed versions of one graph, without compiling again, and gives
// the gradient of a loss for every pair of nodes. A change may be fractional: adding 0.3 to an entry
// of the adjacency makes 30% of an edge. A Probe is not safe for concurrent use.
type Probe struct {
	changes          []graphs.Entry
	forward, reverse *program
	groups           []*useGroup
	dense            []*denseUse
	random           bool
	// descent and adam are set if the probe also trains the model.
	descent *program
	adam    adam
	scan    *scanner
	release func()
}

// NewProbe prepares to evaluate the loss on the logits of the nodes. Close it when done.
func (b *Backend) NewProbe(run *Trained, g *graphs.Graph, nodes []int, loss Loss) (*Probe, error) {
	return b.NewLearningProbe(run, g, nodes, loss, 0)
}

// NewLearningProbe is NewProbe for a game in which the model fights back through Descend.
// It trains a copy of the weights. At rate 0 it is NewProbe.
func (b *Backend) NewLearningProbe(run *Trained, g *graphs.Graph, nodes []int, loss Loss, learningRate float64) (p *Probe, err error) {
	defer catch(&err)
	if len(nodes) == 0 {
		return nil, errors.New("a loss needs at least one node")
	}
	for _, node := range nodes {
		if node < 0 || node >= g.NumNodes() {
			return nil, fmt.Errorf("node %d is not in the graph of %d nodes", node, g.NumNodes())
		}
	}
	p = &Probe{scan: &scanner{backend: b}}
	b, p.release = b.Exclusive()
	tape, rows := newTape(g, run.Classes, g.NumNodes()), int32s(nodes)
	a := tape.adjacency().withChanges(func(*replica) []graphs.Entry { return p.changes })
	pass := newPass(tape, false)
	logits := tape.forward(run.Model, pass, tape.features(), a)
	p.random = pass.streams > 0
	buildLoss := func(b *builder, logits Value) *graph.Node {
		return loss(graph.Reshape(b.rows(logits.term, rows), len(rows), run.Classes))
	}
	if learningRate > 0 {
		tape.trainingNodes = nodes
		noisy := tape.forward(run.Model, newPass(tape, true), tape.features(), a)
		p.prepareDescent(b, noisy, rows, learningRate, func(b *builder) *graph.Node { return buildLoss(b, noisy) })
	}

	p.forward = newProgram(b, tape, 1, []request{{logits.term, rows}}, func(b *builder) []*graph.Node {
		return []*graph.Node{buildLoss(b, logits)}
	})
	p.reverse = newProgram(b, tape, 1, []request{{logits.term, rows}}, func(b *builder) []*graph.Node {
		value := buildLoss(b, logits)
		outputs := []*graph.Node{value}
		for _, group := range p.groups {
			outputs = append(outputs, group.build(b, value)...)
		}
		for _, use := range p.dense {
			outputs = append(outputs, autodiff.Gradient(value, b.node(use.weights.term))[0])
		}
		return outputs
	})
	if p.groups, p.dense = groupUses(p.reverse), denseUses(p.reverse); len(p.groups)+len(p.dense) == 0 && tape.sawEdges {
		failf("%w: the model turns the edges into a constant, so it has no edge gradient; attack a surrogate", ErrNotApplicable)
	}
	if p.load(run); p.descent == nil {
		p.forward.settled = settle(p.forward)
		p.reverse.settled = p.forward.settled
	}
	return p, nil
}

func (p *Probe) programs() []*program {
	if p.descent == nil {
		return []*program{p.forward, p.reverse}
	}
	return []*program{p.forward, p.reverse, p.descent}
}

// load gives all the programs one shared set of weights.
func (p *Probe) load(run *Trained) {
	for _, program := range p.programs() {
		program.load(run)
		program.weights = p.forward.weights
	}
}

// Local reports whether the model froze something that it computed from the graph's edges, such as a
// decomposition or a ranking. Such a probe is true only near that graph: make another after many flips.
func (p *Probe) Local() bool { return p.forward.tape.sawEdges || p.forward.tape.ranked }

// Random reports whether the model draws noise at inference.
func (p *Probe) Random() bool { return p.random }

// Reseed restarts the model's randomness, so that a step's result need not depend on the steps before it.
func (p *Probe) Reseed(seed int) {
	for _, program := range p.programs() {
		program.batch[0].seed = seed
		clear(program.batch[0].streams)
	}
}

// Close frees the probe's computations.
func (p *Probe) Close() {
	for _, program := range p.programs() {
		program.close()
	}
	for _, group := range p.groups {
		group.close()
	}
	for _, value := range p.forward.settled {
		value.MustFinalizeAll()
	}
	p.forward.settled = nil
	p.scan.close()
	p.release()
}

// Loss returns the loss with the changes added to the adjacency. List both directions of a pair.
func (p *Probe) Loss(changes []graphs.Entry) (loss float64, err error) {
	defer catch(&err)
	p.changes = changes
	value := take[float32](p.forward.step()[0])
	requireFinite("losses", value)
	return float64(value[0]), nil
}

// Gradient is Loss with its gradient, which stays valid until the next call.
func (p *Probe) Gradient(changes []graphs.Entry) (loss float64, gradient *EdgeGradient, err error) {
	defer catch(&err)
	p.changes = changes
	outputs := p.reverse.step()
	value := take[float32](outputs[0])
	requireFinite("losses", value)
	outputs = outputs[1:]
	for _, group := range p.groups {
		outputs = group.hold(outputs)
	}
	for i, use := range p.dense {
		use.pullBack(p.reverse.batch[0], take[float32](outputs[i]))
	}
	return float64(value[0]), &EdgeGradient{p}, nil
}

// A useGroup joins the products with the adjacency that share a mask and have no factors; one with
// factors is a group of its own. A product y = (A ∘ M ∘ F)·x is linear in A, so it adds
//
//	∂L/∂Aᵢⱼ = Mᵢⱼ·Fᵢⱼ·(∂L/∂yᵢ · xⱼ)
//
// for any pair, edge or not, and the group's sum is M ∘ F ∘ (left·rightᵀ). Degrees are such a
// product too, with x = 1, so the gradient runs through the normalisation.
type useGroup struct {
	uses    []*product
	mask    *mask
	factors []factor
	pairs   pairProducts
}

func groupUses(p *program) (groups []*useGroup) {
	byMask := map[*mask]*useGroup{}
	for _, use := range p.tape.uses {
		if p.planned[use.output] == nil {
			continue
		}
		a := use.operator
		group := byMask[a.mask]
		if group == nil || a.factors != nil {
			group = &useGroup{mask: a.mask, factors: a.factors}
			groups = append(groups, group)
		}
		if a.factors == nil {
			byMask[a.mask] = group
		}
		group.uses = append(group.uses, use)
	}
	return groups
}

// build returns left and right, then the two sides of each factor, all with a row for each node.
func (g *useGroup) build(b *builder, loss *graph.Node) []*graph.Node {
	var outputs, lefts, rights []*graph.Node
	for _, use := range g.uses {
		outputs = append(outputs, b.node(use.output))
	}
	for i, adjoint := range autodiff.Gradient(loss, outputs...) {
		use := g.uses[i]
		left := sparse.Spread(b.flat(adjoint), b.planned[use.output], use.output.size)
		right := b.flat(b.node(use.input))
		if use.operator.transposed {
			left, right = right, left
		}
		lefts, rights = append(lefts, left), append(rights, right)
	}
	sides := []*graph.Node{graph.Concatenate(lefts, 1), graph.Concatenate(rights, 1)}
	for _, f := range g.factors {
		sides = append(sides, b.flat(b.node(f.targets.term)), b.flat(b.node(f.sources.term)))
	}
	return sides
}
