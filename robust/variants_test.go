package robust_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// Where a paper and its code, or two codes, disagree, each reading has a name that results keep.
func TestEachReadingOfAPaperHasItsOwnName(t *testing.T) {
	data := kit.Small("real", 0)
	logits := func(model gnn.Model) []float32 {
		runs := kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))
		return kit.Must(kit.Go().Predict(data.Graph, runs...))[0].Logits.Values
	}
	for _, c := range [][2]string{
		{"guard", "diagonal=cleared"}, {"guard", "soft"}, {"guard", "memory"}, {"noisy", "inference"},
		{"svd", "binarise=0.2"}, {"rgcn", "sample=always"}, {"rung", "squared"}, {"aars", "scores=sqrt-d"},
	} {
		usual := kit.Must(experiment.ParseModel(c[0] + ":epochs=2"))
		other := kit.Must(experiment.ParseModel(c[0] + ":epochs=2," + c[1]))
		if name := options.Describe(other); !strings.Contains(name, c[1]) || slices.Equal(logits(usual), logits(other)) {
			t.Errorf("%s does not name %s, or computes what %s does", name, c[1], c[0])
		}
	}
}
