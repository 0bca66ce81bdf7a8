package gnn_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// forward makes a model of a function.
type forward func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value

func (f forward) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	p.Optimise(gnn.Training{Epochs: 5})
	return f(p, x, a)
}

// smoothOver is a two-layer model without kinks, whose second layer uses the operator that second makes.
func smoothOver(second func(p *gnn.Pass, a gnn.Operator, h gnn.Value) gnn.Operator) forward {
	return func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
		h := p.Conv("first", a.WithLoops(1).Normalised(), x, 4, gnn.FanOut).Map(graph.Tanh)
		return p.Conv("second", second(p, a, h), h, p.Classes(), gnn.FanOut)
	}
}

// lopsided differs between (i, j) and (j, i), so that a mix-up of the two shows.
func lopsided(target, source *graph.Node) *graph.Node {
	return graph.Sigmoid(graph.ReduceSum(graph.Add(graph.Mul(target, source), source), -1))
}

var smoothModels = map[string]forward{
	"normalised": smoothOver(func(_ *gnn.Pass, a gnn.Operator, _ gnn.Value) gnn.Operator { return a.WithLoops(1).Normalised() }),
	"masked": smoothOver(func(_ *gnn.Pass, a gnn.Operator, _ gnn.Value) gnn.Operator {
		return a.Weighted(func(i, j int) float64 { return float64((i+2*j)%3) / 2 }).WithLoops(2).Normalised()
	}),
	"reweighted": smoothOver(func(_ *gnn.Pass, a gnn.Operator, h gnn.Value) gnn.Operator {
		return a.WithLoops(1).Reweighted(h, h.Scale(2), lopsided).Normalised()
	}),
	"transposed": smoothOver(func(_ *gnn.Pass, a gnn.Operator, h gnn.Value) gnn.Operator {
		return a.WithLoops(1).Reweighted(h, h, lopsided).Transposed().Reweighted(h.Scale(-1), h, lopsided)
	}),
	"low rank": smoothOver(func(_ *gnn.Pass, a gnn.Operator, h gnn.Value) gnn.Operator { return a.PlusLowRank(h.Scale(0.1), h) }),
}

func eachSmoothModel(t *testing.T, test func(t *testing.T, b *gnn.Backend, data *graphs.Dataset, run *gnn.Trained)) {
	data := kit.GoldenGraph()
	for name, model := range smoothModels {
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		t.Run(name, func(t *testing.T) { kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) { test(t, b, data, run) }) })
	}
}

func TestEdgeGradientsAgreeWithFiniteDifferences(t *testing.T) {
	eachSmoothModel(t, func(t *testing.T, b *gnn.Backend, data *graphs.Dataset, run *gnn.Trained) {
		train := data.Task().Train
		probe := kit.Must(b.NewProbe(run, data.Graph, train.Nodes, gnn.CrossEntropy(train.Labels)))
		defer probe.Close()
		both := func(pair graphs.Edge, amount float32) []graphs.Entry {
			return []graphs.Entry{{Row: pair.U, Col: pair.V, Value: amount}, {Row: pair.V, Col: pair.U, Value: amount}}
		}
		at := slices.Concat(both(data.Graph.Edges()[3], -0.4), both(graphs.Pair(train.Nodes[0], 29), 0.3))
		pairs := kit.AllPairs(data.Graph.NumNodes())
		var want []float64
		for _, pair := range pairs {
			const step = 0.02
			above, below := kit.Must(probe.Loss(slices.Concat(at, both(pair, step)))), kit.Must(probe.Loss(slices.Concat(at, both(pair, -step))))
			want = append(want, (above-below)/(2*step))
		}
		_, gradient, err := probe.Gradient(at)
		if err != nil {
			t.Fatal(err)
		}
		kit.Close(t, "edge gradient", kit.Must(gradient.At(pairs)), want, 2e-3)
	})
}

func TestFeatureGradientsAndSecondDerivativesAgreeWithFiniteDifferences(t *testing.T) {
	eachSmoothModel(t, func(t *testing.T, b *gnn.Backend, data *graphs.Dataset, run *gnn.Trained) {
		exec := graph.MustNewExec(b.Engine(), func(x, direction *graph.Node) []*graph.Node {
			loss := gnn.CrossEntropy(data.Labels)(run.Logits(data.Graph, x))
			gradient := autodiff.Gradient(loss, x)[0]
			slope := graph.ReduceAllSum(graph.Mul(gradient, direction))
			return []*graph.Node{loss, slope, gradient, autodiff.Gradient(slope, x)[0]}
		})
		rng, features := rand.New(rand.NewPCG(1, 2)), data.Graph.Features().Dense()
		for range 3 {
			direction := make([]float32, len(features))
			for i := range direction {
				direction[i] = float32(rng.NormFloat64())
			}
			at := func(step float32) (outputs [][]float32) {
				x := slices.Clone(features)
				for i := range x {
					x[i] += step * direction[i]
				}
				for _, output := range exec.MustCall(tensors.FromFlatDataAndDimensions(x, 30, 16), tensors.FromFlatDataAndDimensions(direction, 30, 16)) {
					outputs = append(outputs, tensors.MustCopyFlatData[float32](output))
				}
				return outputs
			}
			const step = 0.01
			here, above, below := at(0), at(step), at(-step)
			difference := func(output int) (slopes []float32) {
				for i := range above[output] {
					slopes = append(slopes, (above[output][i]-below[output][i])/(2*step))
				}
				return slopes
			}
			kit.Close(t, "directional derivative", here[1], difference(0), 1e-2)
			kit.Close(t, "Hessian times direction", here[3], difference(2), 3e-3)
		}
	})
}

// The Go backend's sparse product has hand-written gradients, and XLA's is differentiated by GoMLX.
func TestTrainingAgreesAcrossBackends(t *testing.T) {
	eachSmoothModel(t, func(t *testing.T, b *gnn.Backend, data *graphs.Dataset, want *gnn.Trained) {
		got := kit.Must(b.Train(t.Context(), want.Model, data.Task(), 7, 0))[1]
		for name, weights := range want.Weights {
			kit.Close(t, name, got.Weights[name].Values, weights.Values, 1e-4)
		}
	})
}

func TestScanningAgreesWithAskingForPairs(t *testing.T) {
	eachSmoothModel(t, func(t *testing.T, b *gnn.Backend, data *graphs.Dataset, run *gnn.Trained) {
		probe := kit.Must(b.NewProbe(run, data.Graph, data.Split.Train, gnn.CrossEntropy(data.Task().Train.Labels)))
		defer probe.Close()
		_, gradient, _ := probe.Gradient(nil)
		got := make([]float32, graphs.Pairs(30))
		kit.Must(0, gradient.Scan(t.Context(), func(block gnn.Block) {
			for pair, value := range block.Above(-1e9, 30) {
				got[pair.Index()] = value
			}
		}))
		kit.Close(t, "gradient", got, kit.Must(gradient.At(kit.AllPairs(30))), 1e-5)
	})
}

func TestDescendingIsTrainingOnTheChangedGraph(t *testing.T) {
	data, model := kit.GoldenGraph(), gnn.GCN{Dropout: new(0.0), Decay: new(0.0), Epochs: 5}
	start, flips := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0], kit.AllPairs(5)
	changed := data.Task()
	changed.Graph = kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: flips}))
	want := kit.Must(kit.Go().TrainFrom(t.Context(), model, changed, 0, start.Weights)).History
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		probe := kit.Must(b.NewLearningProbe(start, data.Graph, changed.Train.Nodes, gnn.CrossEntropy(changed.Train.Labels), 0.01))
		defer probe.Close()
		for _, epoch := range want {
			kit.Close(t, "loss", []float64{kit.Must(probe.Loss(data.Graph.Adjacency().Flipping(flips)))}, []float64{epoch.Loss}, 1e-5)
			kit.Must(0, probe.Descend(data.Graph.Adjacency().Flipping(flips)))
		}
	})
}
