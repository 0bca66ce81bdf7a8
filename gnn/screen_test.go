package gnn_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
)

// The first model is screened, over several blocks and a partial one. The second is too wide for that.
func TestAboveMissesNoSteepPairAndRepeatsNone(t *testing.T) {
	const nodes = 900
	data, pairs := kit.Must(loaders.Synthetic{Nodes: nodes}.Load(t.Context())), kit.AllPairs(nodes)
	for _, model := range []gnn.Model{gnn.GCN{Epochs: 10}, gnn.GCN{Epochs: 10, Hidden: 32}} {
		run := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
		kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
			probe := kit.Must(b.NewProbe(run, data.Graph, data.Split.Train, gnn.CrossEntropy(data.Task().Train.Labels)))
			defer probe.Close()
			_, gradient, _ := probe.Gradient(nil)
			all := kit.Must(gradient.At(pairs))
			sorted := slices.Sorted(slices.Values(all))
			for _, count := range []int{3, 2000, len(all)} {
				threshold, slack := sorted[len(all)-count], 1e-5*sorted[len(all)-1]
				var mutex sync.Mutex
				var got, want []float32
				visits := make([]int, len(all))
				kit.Must(0, gradient.Above(t.Context(), func() float32 { return threshold }, func(pairs []graphs.Edge, slopes []float32) {
					mutex.Lock()
					defer mutex.Unlock()
					for i, pair := range pairs {
						visits[pair.Index()]++
						got, want = append(got, slopes[i]), append(want, all[pair.Index()])
					}
				}))
				kit.Close(t, "slopes", got, want, 1e-5)
				for k, slope := range all {
					if visits[k] > 1 || visits[k] == 0 && slope > threshold+slack {
						t.Fatalf("%v has slope %v against %v, and came %d times", pairs[k], slope, threshold, visits[k])
					}
				}
			}
		})
	}
}
