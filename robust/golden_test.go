package robust

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

type forward func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value

func (f forward) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value { return f(p, x, a) }

// adjacencyOf is a model whose logits are the operator that it is given.
var adjacencyOf = forward(func(p *gnn.Pass, _ gnn.Value, a gnn.Operator) gnn.Value {
	return a.Mul(p.Constant(graphs.Diagonal(p.Classes(), 1)))
})

func wantLogits(t *testing.T, g *graphs.Graph, model gnn.Model, weights gnn.Weights, want [][]float32, tolerance float64) {
	t.Helper()
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		got := kit.Must(b.Predict(g, &gnn.Trained{Model: model, Weights: weights, Classes: len(want[0])}))[0]
		kit.Close(t, "logits", got.Logits.Values, slices.Concat(want...), tolerance)
	})
}

// firstLoss returns the objective at the given weights.
func firstLoss(t *testing.T, b *gnn.Backend, model gnn.Model, weights gnn.Weights) float64 {
	return kit.Must(b.TrainFrom(t.Context(), model, kit.GoldenGraph().Task(), 0, weights)).History[0].Loss
}

type goldenFile struct {
	Weights kit.GoldenWeights
	Logits  [][]float32
	Cases   []struct {
		K                                     int
		Lambda, Gamma, Temperature, Threshold float64
		Logits                                [][]float32
		Kept                                  [][2]int
	}
	Alpha, Gate, Masked, Unmasked, Gradient float64
	Reconstruction, GDC                     [][]float32
}

func TestJaccardMatchesDeepRobust(t *testing.T) {
	g := kit.GoldenGraph().Graph
	for _, c := range kit.Golden[goldenFile]("jaccard").Cases {
		kept := kit.Must(graphs.New(30, kit.Edges(c.Kept), nil)).Adjacency().Dense()
		wantLogits(t, g, Jaccard{Base: adjacencyOf, Threshold: &c.Threshold}, nil, slices.Collect(slices.Chunk(kept, 30)), 0)
		run := kit.Must(kit.Go().Train(t.Context(), Jaccard{Base: gnn.GCN{Epochs: 1}, Threshold: &c.Threshold}, kit.GoldenGraph().Task(), 0))[0]
		if *run.EdgesKept != float64(len(c.Kept))/44 {
			t.Errorf("it reports keeping %v", *run.EdgesKept)
		}
	}
}

func TestSVDMatchesDeepRobust(t *testing.T) {
	g, want := kit.GoldenGraph().Graph, kit.Golden[goldenFile]("svd").Reconstruction
	wantLogits(t, g, SVD{Base: adjacencyOf, Rank: 4}, nil, want, 1e-4)
	for _, row := range want {
		for j, value := range row {
			row[j] = float32(math.Floor(min(1, max(0, float64(value)/0.2))))
		}
	}
	wantLogits(t, g, SVD{Base: adjacencyOf, Rank: 4, Binarise: 0.2}, nil, want, 0)
}

func TestGuardMatchesItsCode(t *testing.T) {
	for _, c := range kit.Golden[struct {
		Cases []struct {
			Diagonal string
			Weights  struct {
				W1, W2 [][]float32
				B1, B2 float32
			}
			Row    json.RawMessage `json:"feature_row_0"`
			Logits [][]float32
		}
	}]("gcn_guard").Cases {
		g, w := kit.GoldenGraph().Graph, c.Weights
		if features := g.Features().Dense(); c.Row != nil {
			row := features[:16]
			kit.Must(0, json.Unmarshal(c.Row, &row))
			g = kit.Must(graphs.New(30, g.Edges(), kit.Must(graphs.DenseMatrix(30, 16, features))))
		}
		weights := kit.GoldenWeights{W1: w.W1, W2: w.W2, B1: slices.Repeat([]float32{w.B1}, 8), B2: slices.Repeat([]float32{w.B2}, 3)}
		wantLogits(t, g, Guard{Base: gnn.GCN{Hidden: 8}, Diagonal: c.Diagonal}, weights.Named("layer1", "out"), c.Logits, 1e-5)
	}
	gin := kit.Golden[goldenFile]("gin_guard")
	weights := gin.Weights.Named("layer1", "layer2", "out")
	weights["guard.gate"] = kit.Tensor([][]float32{{float32(gin.Gate - 0.5)}})
	wantLogits(t, kit.GoldenGraph().Graph, Guard{Base: gnn.GIN{Hidden: 8}, Soft: true, Memory: true}, weights, gin.Logits, 1e-5)
}

func TestRGCNMatchesDeepRobust(t *testing.T) {
	want := kit.Golden[struct {
		Weights        map[string][][]float32
		Mean, Variance [][]float32
		Loss           float64
	}]("rgcn")
	weights := gnn.Weights{}
	for ours, theirs := range map[string]string{"mean1": "W1_mean", "variance1": "W1_var", "mean2": "W2_mean", "variance2": "W2_var"} {
		weights[ours] = kit.Tensor(want.Weights[theirs])
	}
	model := gnn.WithDefaults(RGCN{Hidden: weights["mean1"].Cols, Dropout: new(0.0), Sample: "never", Epochs: 1})
	wantLogits(t, kit.GoldenGraph().Graph, model, weights, want.Mean, 1e-5)
	wantLogits(t, kit.GoldenGraph().Graph, forward(func(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
		_, variance := model.moments(p, x, a)
		return variance
	}), weights, want.Variance, 1e-5)
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		kit.Close(t, "loss", []float64{firstLoss(t, b, model, weights)}, []float64{want.Loss}, 1e-5)
	})
}

func TestSmoothingModelsMatchTheirCode(t *testing.T) {
	g := kit.GoldenGraph().Graph
	air, mid, rung := kit.Golden[goldenFile]("airgnn"), kit.Golden[goldenFile]("mid_gcn"), kit.Golden[goldenFile]("rung")
	for _, c := range air.Cases {
		wantLogits(t, g, AirGNN{K: c.K, Lambda: c.Lambda, Hidden: 8, Raw: true}, air.Weights.Named("layer1", "out"), c.Logits, 1e-5)
	}
	wantLogits(t, g, MidGCN{Alpha: &mid.Alpha, Hidden: 8}, mid.Weights.Named("layer1", "out"), mid.Logits, 1e-5)
	for _, c := range rung.Cases {
		wantLogits(t, g, RUNG{Gamma: c.Gamma, Hidden: 8}, rung.Weights.Named("layer1", "out"), c.Logits, 1e-4)
	}
}

func TestSoftMedianMatchesItsCode(t *testing.T) {
	g, want := kit.GoldenGraph().Graph, kit.Golden[goldenFile]("soft_median")
	looped := kit.Must(g.Adjacency().Plus(graphs.Diagonal(30, 1).Entries()))
	kept := diffusion{0.15, 8}.Apply(looped)
	rescaled, sums := kept.Dense(), rowSums(kept)
	for k := range rescaled {
		rescaled[k] /= float32(sums[k/30])
	}
	kit.Close(t, "diffusion", rescaled, slices.Concat(want.GDC...), 1e-5)
	for _, c := range want.Cases {
		wantLogits(t, g, SoftMedian{Temperature: c.Temperature, K: 8, Hidden: 8}, want.Weights.Named("layer1", "out"), c.Logits, 1e-5)
	}
}

func TestLipschitzPenaltiesMatchTheirCode(t *testing.T) {
	want := kit.Golden[goldenFile]("lipschitz")
	base, weights := gnn.GCN{Hidden: 8, Dropout: new(0.0), Epochs: 1}, want.Weights.Named("layer1", "out")
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		for penalty, value := range map[string]float64{"masked": want.Masked, "unmasked": want.Unmasked, "gradient": want.Gradient} {
			got := firstLoss(t, b, Lipschitz{Base: base, Gamma: new(1.0), Penalty: penalty}, weights) - firstLoss(t, b, base, weights)
			kit.Close(t, penalty, []float64{got}, []float64{value}, 1e-5)
		}
	})
}

func TestGCNKByHand(t *testing.T) {
	// Two joined nodes with the features 2 and −1 have Â = ½ everywhere and K = [4 −2; −2 1], whose row
	// sums are 2 and, clamped, 0. With W = 1, Z = (2, 0), so ÂZ = (1, 1) and the kernel part is (4·2/2, 0).
	g := kit.Must(graphs.New(2, []graphs.Edge{{U: 0, V: 1}}, kit.Must(graphs.DenseMatrix(2, 1, []float32{2, -1}))))
	weights := kit.GoldenWeights{W1: [][]float32{{1}}, W2: [][]float32{{1}}}.Named("layer1", "out")
	wantLogits(t, g, GCNK{Kernel: "dot", Hidden: 1}, weights, [][]float32{{2.5}, {0.5}}, 1e-6)

	// With the features (2, 0) and (−1, 2), K = [4 −2; −2 5] sums to 2 and 3. The negative entry sends
	// node 0 the message ReLU(−2·−1) = 2, over √6.
	g = kit.Must(graphs.New(2, g.Edges(), kit.Must(graphs.DenseMatrix(2, 2, []float32{2, 0, -1, 2}))))
	weights["layer1.weight"] = kit.Tensor([][]float32{{1}, {0}})
	wantLogits(t, g, GCNK{Kernel: "dot", Hidden: 1}, weights, [][]float32{{2.5 + float32(1/math.Sqrt(6))}, {0.5}}, 1e-6)
}

func TestCertificatesMatchSparseSmoothing(t *testing.T) {
	golden := kit.Golden[struct {
		Lower []float64 `json:"p_lower"`
		Radii [][2]int
		Cases []struct {
			Add       float64 `json:"p_add"`
			Delete    float64 `json:"p_delete"`
			Rho       [][]float64
			Additions []int `json:"max_additions"`
			Deletions []int `json:"max_deletions"`
		}
		Bounds []struct {
			K, N         int
			Alpha, Lower float64
		} `json:"clopper_pearson"`
	}]("smoothing")
	for _, want := range golden.Cases {
		c := Certificate{Add: want.Add, Delete: want.Delete, Lower: golden.Lower}
		for node, p := range golden.Lower {
			for i, radius := range golden.Radii {
				if got := c.regions(radius[0], radius[1]).worstCase(p); math.Abs(got-want.Rho[i][node]) > 1e-7 {
					t.Errorf("noise (%v, %v), radius %v, p %v: ρ is %v, want %v", c.Add, c.Delete, radius, p, got, want.Rho[i][node])
				}
			}
			if a, d := want.Additions[node], want.Deletions[node]; !c.Holds(node, a, 0) || c.Holds(node, a+1, 0) || !c.Holds(node, 0, d) || c.Holds(node, 0, d+1) {
				t.Errorf("noise (%v, %v), p %v: the largest radii are not %d and %d", c.Add, c.Delete, p, a, d)
			}
		}
	}
	for _, want := range golden.Bounds {
		if got := clopperPearson(want.K, want.N, want.Alpha); math.Abs(got-want.Lower) > 1e-7 {
			t.Errorf("%+v: got %v", want, got)
		}
	}
}
