package robust

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/sparse"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

func TestTheWeightedMedianIsThatOfSorting(t *testing.T) {
	const rows, width, k, nodes = 37, 3, 6, 50
	rng := rand.New(rand.NewPCG(1, 2))
	z, sources, weights := make([]float32, rows*width), make([]int32, k*nodes), make([]float32, k*nodes)
	for i := range z {
		z[i] = float32(rng.IntN(20) - 10) // With ties.
	}
	for i := range sources {
		sources[i], weights[i] = rng.Int32N(rows), rng.Float32()*float32(min(1, i/nodes))
	}
	var want []float32
	for i := range nodes * width {
		node, half, slots := i/width, float32(0), []int{}
		value := func(slot int) float32 { return z[int(sources[slot])*width+i%width] }
		for slot := node; slot < k*nodes; slot += nodes {
			half, slots = half+weights[slot]/2, append(slots, slot)
		}
		slices.SortFunc(slots, func(a, b int) int { return cmp.Compare(value(a), value(b)) })
		want = append(want, value(slots[slices.IndexFunc(slots, func(slot int) bool { half -= weights[slot]; return half <= 0 })]))
	}
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		g := graph.NewGraph(b.Engine(), "median")
		defer g.Finalize()
		kit.Must(0, g.Compile(weightedMedian(sparse.Constant(g, z, rows, width))(sparse.Constant(g, sources, k, nodes, 1), sparse.Constant(g, weights, k, nodes))))
		kit.Close(t, "medians", tensors.MustCopyFlatData[float32](g.Run()[0]), want, 0)
	})
}

// reweighted runs its base on a weighted adjacency, as if that were the graph.
type reweighted struct {
	Base      gnn.Model
	adjacency *graphs.Matrix
}

func (m reweighted) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	return m.Base.Forward(p, x, a.Replaced(m.adjacency))
}

// Each difference comes from a new diffusion or decomposition of the changed adjacency.
func TestGradientsFollowWhatTheHostComputes(t *testing.T) {
	data, pairs := kit.GoldenGraph(), kit.AllPairs(30)
	test, epochs := data.Labelled(data.Split.Test), gnn.Training{Epochs: 20}
	for name, model := range map[string]gnn.Model{
		"soft median": Jaccard{Base: SoftMedian{K: 30, Hidden: 4, Training: epochs}, Threshold: new(0.1)},
		"svd":         SVD{Base: gnn.GCN{Training: epochs}, Rank: 2}, // The third eigenvalue nearly ties with the fourth.
	} {
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		lossAt := func(pair graphs.Edge, amount float32) float64 {
			changed := *run
			changed.Model = reweighted{model, kit.Must(data.Graph.Adjacency().Plus([]graphs.Entry{{Row: pair.U, Col: pair.V, Value: amount}, {Row: pair.V, Col: pair.U, Value: amount}}))}
			probe := kit.Must(kit.Go().NewProbe(&changed, data.Graph, test.Nodes, gnn.CrossEntropy(test.Labels)))
			defer probe.Close()
			return kit.Must(probe.Loss(nil))
		}
		here := lossAt(pairs[0], 0)
		var sample []graphs.Edge
		var want []float64
		for k := 0; k < len(pairs); k += 23 {
			const step = 0.002
			// A median may jump within a step, and then twice the step gives another slope.
			if near, far := (lossAt(pairs[k], step)-here)/step, (lossAt(pairs[k], 2*step)-here)/(2*step); math.Abs(near-far) < 5e-4 {
				sample, want = append(sample, pairs[k]), append(want, near)
			}
		}
		if len(sample) < 12 {
			t.Errorf("%s is smooth at only %d of 19 pairs", name, len(sample))
		}
		kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
			probe := kit.Must(b.NewProbe(run.Relaxed(), data.Graph, test.Nodes, gnn.CrossEntropy(test.Labels)))
			defer probe.Close()
			loss, gradient, err := probe.Gradient(nil)
			kit.Must(0, err)
			kit.Close(t, name+": loss", []float64{loss}, []float64{here}, 1e-4)
			kit.Close(t, name+": slopes", kit.Must(gradient.At(sample)), want, 0.05)

			var scanned []float32
			kit.Must(0, gradient.Scan(t.Context(), func(block gnn.Block) {
				for _, slope := range block.Above(-1e30, 30) {
					scanned = append(scanned, slope)
				}
			}))
			kit.Close(t, name+": scan", scanned, kit.Must(gradient.At(pairs)), 1e-4)
		})
	}
}

func TestSoftMedianUnderChangesIsSoftMedianOnTheChangedGraph(t *testing.T) {
	data := kit.GoldenGraph()
	test, flips := data.Labelled(data.Split.Test), slices.Concat(data.Graph.Edges()[:5], []graphs.Edge{{U: 3, V: 29}, {U: 12, V: 25}})
	run := kit.Must(kit.Go().Train(t.Context(), SoftMedian{K: 8, Hidden: 4, Epochs: 20}, data.Task(), 0))[0]
	probe := kit.Must(kit.Go().NewProbe(run, data.Graph, test.Nodes, func(logits *graph.Node) *graph.Node { return graph.ReduceAllSum(graph.Square(logits)) }))
	defer probe.Close()
	logits, want := kit.Must(kit.Go().Predict(kit.Must(data.Graph.Apply(graphs.Perturbation{Flips: flips})), run))[0].Logits, float32(0)
	for _, node := range test.Nodes {
		for _, logit := range logits.Row(node) {
			want += logit * logit
		}
	}
	kit.Close(t, "squared logits", []float64{kit.Must(probe.Loss(data.Graph.Adjacency().Flipping(flips)))}, []float32{want}, 1e-5)
}

func TestADenseGradientIsRefusedOnALargeGraph(t *testing.T) {
	g := kit.Must(graphs.New(gnn.MaxDenseNodes+1, nil, nil))
	_, err := kit.Go().NewProbe(&gnn.Trained{Model: SoftMedian{}, Classes: 2}, g, []int{0}, gnn.CrossEntropy([]int{0}))
	kit.WantError(t, err, "not applicable", "10000 nodes", "surrogate")
}

// A scan asks the filter about pairs from all cores, and here every row has just as many edges as are kept.
func TestAScanThroughARankingAndADiffusionIsRight(t *testing.T) {
	const nodes = 600
	data := kit.Must(loaders.Synthetic{Nodes: nodes}.Load(t.Context()))
	var ring []graphs.Edge
	for node := range nodes {
		ring = append(ring, graphs.Pair(node, (node+1)%nodes))
	}
	task := data.Task()
	task.Graph = kit.Must(graphs.New(nodes, ring, data.Graph.Features()))
	model := AARS{Base: SoftMedian{K: 4, Hidden: 4, Epochs: 2}, K: 2, Threshold: new(0.0), NoView: true}
	probe := kit.Must(kit.Go().NewProbe(kit.Must(kit.Go().Train(t.Context(), model, task, 0))[0], task.Graph, task.Train.Nodes, gnn.CrossEntropy(task.Train.Labels)))
	defer probe.Close()
	_, gradient, err := probe.Gradient(nil)
	kit.Must(0, err)
	scanned := make([]float32, graphs.Pairs(nodes))
	kit.Must(0, gradient.Scan(t.Context(), func(block gnn.Block) {
		for pair, slope := range block.Above(-1e30, nodes) {
			scanned[pair.Index()] = slope
		}
	}))
	kit.Close(t, "scan", scanned, kit.Must(gradient.At(kit.AllPairs(nodes))), 0)
}
