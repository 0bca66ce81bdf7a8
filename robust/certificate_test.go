package robust_test

import (
	"math"
	"math/bits"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

// A world is every graph on five nodes, or every 5×2 matrix of features: ten bits either way.
type world struct {
	clean  uint
	graphs func(state uint) *graphs.Graph
}

func tinyWorld(on string) world {
	build := func(edgeBits, featureBits uint) *graphs.Graph {
		features := make([]float32, 10)
		for k := range features {
			features[k] = float32(featureBits >> k & 1)
		}
		edges := slices.DeleteFunc(kit.AllPairs(5), func(e graphs.Edge) bool { return edgeBits>>e.Index()&1 == 0 })
		return kit.Must(graphs.New(5, edges, kit.Must(graphs.DenseMatrix(5, 2, features))))
	}
	const edges, features = 0b1000100111, 0b1010110101
	if on == "features" {
		return world{features, func(state uint) *graphs.Graph { return build(edges, state) }}
	}
	return world{edges, func(state uint) *graphs.Graph { return build(state, features) }}
}

// The models take each path of the sampler: compiled once, and built anew for a model that reads the graph on the host.
func TestNoFlipsWithinACertifiedRadiusChangeTheExactVote(t *testing.T) {
	for _, c := range []struct {
		on    string
		model gnn.Model
	}{{"edges", gcn}, {"edges", robust.AARS{Base: gin, K: 2}}, {"edges", robust.Guard{Base: gcn}}, {"features", gcn}, {"features", robust.Jaccard{Base: gcn}}} {
		const add, remove, samples = 0.15, 0.5, 1500
		w := tinyWorld(c.on)
		task := graphs.Task{Graph: w.graphs(w.clean), Classes: 2, Train: graphs.Labelled{Nodes: []int{0, 1, 3, 4}, Labels: []int{0, 0, 1, 1}}}
		run := kit.Must(kit.Go().Train(t.Context(), c.model, task, 0))[0]
		var predictions []gnn.Prediction
		for state := range uint(1024) {
			predictions = append(predictions, kit.Must(kit.Go().Predict(w.graphs(state), run))[0])
		}
		exactVote := func(from uint, node, class int) (chance float64) {
			for state, p := range predictions {
				if to := uint(state); p.Class(node) == class {
					chance += math.Pow(add, float64(bits.OnesCount(to&^from))) * math.Pow(1-add, float64(10-bits.OnesCount(to|from))) *
						math.Pow(remove, float64(bits.OnesCount(from&^to))) * math.Pow(1-remove, float64(bits.OnesCount(from&to)))
				}
			}
			return chance
		}

		certifier := robust.Certifier{On: c.on, Add: new(add), Delete: new(remove), Samples: samples, Alpha: 1e-4}
		cert, checked := kit.Must(certifier.Certify(t.Context(), kit.Go(), run, task.Graph)), 0
		for node, class := range cert.Classes {
			exact := exactVote(w.clean, node, class)
			if cert.Lower[node] > exact || cert.Lower[node] < exact-0.1 {
				t.Errorf("%+v, node %d: the bound is %v, and the exact chance %v", c, node, cert.Lower[node], exact)
			}
			cert.Lower[node] = exact // The largest radii that any number of samples could give.
			for attacked := range uint(1024) {
				if attacked != w.clean && cert.Holds(node, bits.OnesCount(attacked&^w.clean), bits.OnesCount(w.clean&^attacked)) {
					if checked++; exactVote(attacked, node, class) <= 0.5 {
						t.Fatalf("%+v: %010b changes node %d", c, attacked, node)
					}
				}
			}
		}
		if checked == 0 {
			t.Errorf("%+v: nothing was certified", c)
		}
	}
}

func TestVotesAgreeAcrossBackends(t *testing.T) {
	data, certifier := kit.Small("binary", 0), robust.Certifier{Samples: 50, PreSamples: 9}
	run := train(t, robust.Smoothed{Base: gcn}, "binary")
	want := kit.Must(certifier.Certify(t.Context(), kit.Go(), run, data.Graph))
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		kit.Close(t, "bounds", kit.Must(certifier.Certify(t.Context(), b, run, data.Graph)).Lower, want.Lower, 0.03)
	})
}

func TestTheoremsByHand(t *testing.T) {
	// One edge, X = 3I and each weight matrix 2I: the only flip has ε = 1, ‖A‖ = 1 and ‖X‖ = 3.
	g := kit.Must(graphs.New(2, []graphs.Edge{{U: 0, V: 1}}, graphs.Diagonal(2, 3)))
	double := [][]float32{{2, 0}, {0, 2}}
	weights := kit.GoldenWeights{W1: double, W2: double, W3: double}
	asGCN := &gnn.Trained{Model: robust.Noisy{Base: gnn.GCN{Hidden: 2}}, Weights: weights.Named("layer1", "out"), Classes: 2}
	asGIN := &gnn.Trained{Model: gnn.GIN{Hidden: 2}, Weights: weights.Named("layer1", "layer2", "out"), Classes: 2}
	diagnose := func(theorem robust.Theorem, run *gnn.Trained) robust.Diagnostic {
		theorem.Beta, theorem.Samples = 0.5, 3
		return kit.Must(theorem.Diagnose(t.Context(), kit.Go(), run, g))
	}
	// Without the edge the GCN's logits go from all 6 to 12·I, so each of the four moves by 6.
	d := diagnose(robust.Theorem{Flips: 1}, asGCN)
	kit.Close(t, "GCN", []float64{d.Epsilon * 100, d.Bound, d.Risk}, []float64{100, 2 * 12 * 12 / 0.25, 4 * 36 / 0.5}, 1e-6)
	kit.Close(t, "GIN", []float64{diagnose(robust.Theorem{Flips: 1}, asGIN).Bound}, []float64{72 * 72 / 0.5}, 1e-6)
	for run, gain := range map[*gnn.Trained]float64{asGCN: 4, asGIN: 8} {
		d = diagnose(robust.Theorem{Sigma: 0.1}, run)
		kit.Close(t, "features", []float64{d.Bound}, []float64{gain * d.Epsilon * gain * d.Epsilon / 0.5}, 1e-6)
	}
	_, err := robust.Theorem{Beta: 1, Flips: 1, Samples: 2}.Diagnose(t.Context(), kit.Go(), &gnn.Trained{Model: gnn.MLP{}}, g)
	kit.WantError(t, err, "GCN or GIN")
}
