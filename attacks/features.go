package attacks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// FeatureFlip flips uniform bits of binary features, as in §4.3 of the AARS paper. A share is of all
// n·d entries: on Cora, 1% is nearly as many bits as are set.
type FeatureFlip struct{}

// Name is the attack's name on the command line.
func (FeatureFlip) Name() string { return "feature-flip" }

// Perturb implements Attack.
func (FeatureFlip) Perturb(_ context.Context, t Target) (p graphs.Perturbation, err error) {
	x := t.Graph.Features()
	cols, entries := int64(x.Cols()), int64(x.Rows())*int64(x.Cols())
	if err := cmp.Or(requireBinary(t.Graph), requireMemory(80*float64(min(entries, int64(t.FeatureFlips()))), "a smaller budget needs less")); err != nil {
		return p, err
	}
	for _, k := range random.Distinct(random.Stream(t.Seed, "feature flips"), entries, t.FeatureFlips()) {
		p.Features = append(p.Features, x.Flip(int32(k/cols), int32(k%cols)))
	}
	return p, nil
}

func requireBinary(g *graphs.Graph) error {
	if g.FeatureKind() != graphs.BinaryFeatures {
		return fmt.Errorf("%w: flipping bits needs binary features, and this graph's are: %s", gnn.ErrNotApplicable, g.FeatureKind())
	}
	return nil
}

// requireDense checks that the graph has features, and that a change to every entry fits in memory.
func requireDense(g *graphs.Graph) error {
	if g.FeatureKind() == graphs.NoFeatures {
		return fmt.Errorf("%w: the graph has no features", gnn.ErrNotApplicable)
	}
	return requireMemory(64*float64(g.NumNodes())*float64(g.Features().Cols()), "feature-flip changes only as many entries as its budget")
}

func denseChange(g *graphs.Graph, change []float32) (graphs.Perturbation, error) {
	m, err := graphs.DenseMatrix(g.NumNodes(), g.Features().Cols(), change)
	if err != nil {
		return graphs.Perturbation{}, err
	}
	return graphs.Perturbation{Features: m.Entries()}, nil
}

// FeatureNoise adds σ·N(0, 1) to every feature, as in Table 2 of the NoisyGNN paper.
type FeatureNoise struct {
	Sigma   *float64 `option:"sigma" default:"0.5" in:"[0,inf)" help:"standard deviation of the noise"`
	PerNode bool     `option:"per-node" help:"divide σ by √d, so that each node's noise has a length of about σ"`
}

// Name is the attack's name on the command line.
func (FeatureNoise) Name() string { return "feature-noise" }

// Needs implements the declaration that NeedsOf reads.
func (FeatureNoise) Needs() Needs { return Needs{NoBudget: true} }

// Perturb implements Attack.
func (a FeatureNoise) Perturb(_ context.Context, t Target) (graphs.Perturbation, error) {
	if err := requireDense(t.Graph); err != nil {
		return graphs.Perturbation{}, err
	}
	sigma, width := *gnn.WithDefaults(a).Sigma, t.Graph.Features().Cols()
	if a.PerNode {
		sigma /= math.Sqrt(float64(width))
	}
	rng, noise := random.Stream(t.Seed, "feature noise"), make([]float32, t.Graph.NumNodes()*width)
	for i := range noise {
		noise[i] = float32(sigma * rng.NormFloat64())
	}
	return denseChange(t.Graph, noise)
}

// FeaturePGD moves each node's features within a ball, by normalised gradient ascent with steps of
// 2.5·radius/steps. By default it raises the test nodes' cross-entropy. NoisyGNN's paper states no
// norm, radius or steps for its own.
type FeaturePGD struct {
	Objective
	Norm   string   `option:"norm" default:"l2" in:"l2|linf" help:"the norm of each node's change"`
	Radius *float64 `option:"radius" default:"0.1" in:"[0,inf)" help:"the most that each node's features may move"`
	Steps  int      `option:"steps" default:"100" in:"[1,1000000]" help:"steps of ascent"`
}

// Name is the attack's name on the command line.
func (FeaturePGD) Name() string { return "feature-pgd" }

// Needs implements the declaration that NeedsOf reads.
func (a FeaturePGD) Needs() Needs {
	needs := a.Objective.Needs()
	needs.NoBudget = true
	return needs
}

// Perturb implements Attack.
func (a FeaturePGD) Perturb(ctx context.Context, t Target) (p graphs.Perturbation, err error) {
	a = gnn.WithDefaults(a)
	if err := requireDense(t.Graph); err != nil || *a.Radius == 0 {
		return p, err
	}
	goal, err := a.goal(ctx, t, "ce", "test")
	if err != nil {
		return p, err
	}
	backend, release := t.Backend.Exclusive()
	defer release()
	n, width := t.Graph.NumNodes(), t.Graph.Features().Cols()
	step := graph.MustNewExec(backend.Engine(), func(x, change *graph.Node) *graph.Node {
		logits := goal.model.Logits(t.Graph, graph.Add(x, change))
		return a.step(change, autodiff.Gradient(goal.loss(gatherRows(logits, goal.nodes)), change)[0])
	})
	defer step.Finalize()

	x, change := upload(backend, t.Graph.Features().Dense(), n, width), resident{upload[float32](backend, nil, n, width), backend}
	defer x.MustFinalizeAll()
	err = Iterate(ctx, t, a, a.Steps, &change, func(int) error {
		if change.on != backend { // It was saved by an earlier run.
			change = resident{upload(backend, tensors.MustCopyFlatData[float32](change.tensor), n, width), backend}
		}
		change.tensor = call(step, []*tensors.Tensor{x}, change.tensor)[0]
		return nil
	})
	if err != nil {
		return p, err
	}
	return denseChange(t.Graph, tensors.MustCopyFlatData[float32](change.tensor))
}

// A resident is state that stays on the device between steps, and leaves it only to be saved.
type resident struct {
	tensor *tensors.Tensor
	on     *gnn.Backend
}

func (r resident) GobEncode() ([]byte, error) {
	var content bytes.Buffer
	err := r.tensor.GobSerialize(gob.NewEncoder(&content))
	return content.Bytes(), err
}

func (r *resident) GobDecode(content []byte) (err error) {
	r.tensor, err = tensors.GobDeserialize(gob.NewDecoder(bytes.NewReader(content)))
	return err
}

// step moves each row along its gradient, and back into the ball.
func (a FeaturePGD) step(change, gradient *graph.Node) *graph.Node {
	radius := *a.Radius
	size := 2.5 * radius / float64(a.Steps)
	if a.Norm == "linf" {
		return graph.ClipScalar(graph.Add(change, graph.MulScalar(graph.Sign(gradient), size)), -radius, radius)
	}
	// over returns numerator / max(‖row‖, least).
	over := func(numerator float64, rows *graph.Node, least float64) *graph.Node {
		return graph.MulScalar(graph.Reciprocal(graph.MaxScalar(graph.Sqrt(graph.ReduceAndKeep(graph.Square(rows), graph.ReduceSum, 1)), least)), numerator)
	}
	moved := graph.Add(change, graph.Mul(gradient, over(size, gradient, 1e-18)))
	return graph.Mul(moved, over(radius, moved, radius))
}
