package attacks_test

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/progress"
	"github.com/gauntlet/gauntlet/robust"
)

// heapWatch is a listener that measures the live heap after some of an attack's steps.
type heapWatch struct {
	label string
	steps int
	bytes map[int]float64
}

func (w *heapWatch) Start(label string, total int64) progress.Job {
	if label != w.label {
		return progress.Start(context.Background(), label, total)
	}
	return w
}

func (w *heapWatch) Advance(int64) {
	w.steps++
	if _, wanted := w.bytes[w.steps]; wanted {
		runtime.GC()
		runtime.GC() // The second empties the pools of buffers.
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		w.bytes[w.steps] = float64(stats.HeapAlloc)
	}
}

func (*heapWatch) Finish() {}

// Keeping one array of 120×120 for each of the 900 flips between the readings would take 52 MB.
func TestMetattacksMemoryIsFlatOverAThousandFlips(t *testing.T) {
	watch := &heapWatch{label: "metattack", bytes: map[int]float64{100: 0, 1000: 0}}
	attack := attacks.Metattack{Steps: 2, Surrogate: gnn.GCN{Epochs: 5}}
	p := kit.Must(attacks.Run(progress.With(t.Context(), watch), attack, kit.Small("binary", 0), attacks.Setting{Budget: graphs.Count(1000)[0], Backend: kit.Go()}))
	if growth := watch.bytes[1000] - watch.bytes[100]; len(p.Flips) != 1000 || watch.steps != 1000 || growth > 3e6 {
		t.Errorf("the heap grew by %.1f MB over %d flips", growth/1e6, len(p.Flips))
	}
}

func TestSparseMethodsAllocateLessThanAByteForEachPair(t *testing.T) {
	const nodes = 40_000
	data := kit.Must(loaders.Synthetic{Nodes: nodes, Edges: nodes, Classes: 2, Kind: "real", Features: 4}.Load(t.Context()))
	check := func(method any, work func()) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; bytes > uint64(graphs.Pairs(nodes)) {
			t.Errorf("%s allocated %d MB", options.Describe(method), bytes/1e6)
		}
	}
	gcn := gnn.GCN{Hidden: 4, Epochs: 1}
	for _, model := range []gnn.Model{gcn, robust.Jaccard{Base: gcn}, robust.Guard{Base: gcn}, robust.AARS{Base: gcn}} {
		check(model, func() { kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0)) })
	}
	for _, attack := range []attacks.Attack{
		attacks.DICE{}, attacks.Random{}, attacks.PRBCD{Surrogate: gcn, Block: 1000, Steps: 1}, attacks.GRBCD{Surrogate: gcn, Block: 1000, Steps: 1},
	} {
		check(attack, func() {
			kit.Must(attacks.Run(t.Context(), attack, data, attacks.Setting{Budget: graphs.Count(10)[0], Backend: kit.Go()}))
		})
	}
}

func TestMetattackStopsOnAGradientThatIsNotFinite(t *testing.T) {
	data := kit.GoldenGraph()
	huge := data.Graph.Features().Entries()
	for i := range huge {
		huge[i].Value = 1e12
	}
	data.Graph = kit.Must(data.Graph.Apply(graphs.Perturbation{Features: huge}))
	_, err := attacks.Run(t.Context(), attacks.Metattack{Steps: 10, Surrogate: gnn.GCN{Epochs: 1}}, data, attacks.Setting{Budget: graphs.Count(1)[0], Backend: kit.Go()})
	kit.WantError(t, err, "meta-gradient is not finite", "scale the features down")
}

func TestNoAttackChangesTheStandInForMissingFeatures(t *testing.T) {
	for _, attack := range []attacks.Attack{attacks.FeatureFlip{}, attacks.FeatureNoise{}, attacks.FeaturePGD{}, attacks.Nettack{Change: "features"}} {
		_, err := attacks.Run(t.Context(), attack, kit.Small("none", 0), attacks.Setting{Budget: graphs.Count(1)[0], Backend: kit.Go()})
		if !errors.Is(err, gnn.ErrNotApplicable) {
			t.Errorf("%s: %v", options.Describe(attack), err)
		}
	}
}
