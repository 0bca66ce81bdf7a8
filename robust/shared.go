package robust

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

func or(model, fallback gnn.Model) gnn.Model {
	if model == nil {
		return fallback
	}
	return model
}

func orGCN(base gnn.Model) gnn.Model { return or(base, gnn.GCN{}) }

// refuse stops Forward, and makes a grid show "n/a" with the reason.
func refuse(reason string) { panic(fmt.Errorf("%w: %s", gnn.ErrNotApplicable, reason)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// withFeatures returns the nodes, for a defence that is built on comparing their features.
func withFeatures(p *gnn.Pass) *graphs.Graph {
	nodes := p.Nodes()
	if nodes.FeatureKind() == graphs.NoFeatures {
		refuse("without features no two nodes are similar, and every edge would be pruned")
	}
	return nodes
}

// prune drops the entries whose similarity is below the threshold.
func prune(a gnn.Operator, similarity gnn.PairFunc, threshold float64) gnn.Operator {
	return a.Weighted(func(i, j int) float64 {
		if similarity(i, j) < threshold {
			return 0
		}
		return 1
	})
}

// inverseRowSums returns 1/(‖xᵢ‖₁ + 1e-6) for each node.
func inverseRowSums(p *gnn.Pass) gnn.Value {
	x := p.Nodes().Features()
	return p.Column(x.Rows(), func(node int) float64 {
		_, values := x.Row(node)
		sum := 1e-6
		for _, v := range values {
			sum += math.Abs(float64(v))
		}
		return 1 / sum
	})
}

// constantInTraining lets only attacks differentiate through a value that the reference code detaches.
func constantInTraining(p *gnn.Pass, v gnn.Value) gnn.Value {
	if p.Training() {
		return v.Detached()
	}
	return v
}

func sumOfRow(x *graph.Node) *graph.Node { return graph.ReduceAndKeep(x, graph.ReduceSum, -1) }

func squaredLength(x *graph.Node) *graph.Node { return sumOfRow(graph.Square(x)) }

// root is a square root whose gradient at zero is finite.
func root(x *graph.Node) *graph.Node { return graph.Sqrt(graph.MaxScalar(x, 1e-20)) }

func columns(x *graph.Node, from, to int) *graph.Node {
	return graph.SliceAxis(x, 1, graph.AxisRange(from, to))
}

func beside(x, y *graph.Node) *graph.Node { return graph.Concatenate([]*graph.Node{x, y}, 1) }

// A memo keeps the last few results of a costly function of a matrix. Forward runs several times for
// each batch of seeds.
type memo[T any] struct {
	mutex   sync.Mutex
	keys    []string
	results []func() T
}

func (m *memo[T]) get(of *graphs.Matrix, options any, compute func() T) T {
	const kept = 6
	key := fmt.Sprint(of.Hash(), options)
	m.mutex.Lock()
	i := slices.Index(m.keys, key)
	if i < 0 {
		from := max(0, len(m.keys)+1-kept)
		m.keys, m.results = append(m.keys[from:], key), append(m.results[from:], sync.OnceValue(compute))
		i = len(m.keys) - 1
	}
	result := m.results[i]
	m.mutex.Unlock()
	return result()
}
