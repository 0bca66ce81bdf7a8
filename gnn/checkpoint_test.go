package gnn_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/npz"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// The sample holds the golden GCN. Every later version must open it.
func TestCheckpointOfFormat1Opens(t *testing.T) {
	run := kit.Must(kit.Must(gnn.LoadCheckpoint(kit.Testdata("formats", "checkpoint-1"))).Restore(gnn.GCN{Hidden: 8}))
	got := kit.Must(kit.Go().Predict(kit.GoldenGraph().Graph, run))[0]
	kit.Close(t, "logits", got.Logits.Values, slices.Concat(kit.Golden[goldenModel]("gcn").Logits...), 1e-5)
}

func TestCheckpointErrors(t *testing.T) {
	sample := kit.Testdata("formats", "checkpoint-1")
	checkpoint := kit.Must(gnn.LoadCheckpoint(sample))
	for _, other := range []gnn.Model{gnn.GCN{}, gnn.MLP{Hidden: 8}, gnn.GCN{Hidden: 8, Layers: 3}} {
		_, err := checkpoint.Restore(other)
		kit.WantError(t, err, "holds gcn:layers=2,hidden=8")
	}
	_, err := kit.Go().Predict(kit.Small("binary", 0).Graph, kit.Must(checkpoint.Restore(gnn.GCN{Hidden: 8})))
	kit.WantError(t, err, "200×8", "16×8")

	whole := kit.Must(os.ReadFile(filepath.Join(sample, "model.npz")))
	for want, content := range map[string][]byte{
		"not a complete .npz": whole[:len(whole)/2],
		"format 99":           kit.Must(npz.Encode(map[string][]byte{"checkpoint.json": []byte(`{"format": 99}`)})),
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "model.npz"), content, 0o644); err != nil {
			t.Fatal(err)
		}
		_, err := gnn.LoadCheckpoint(dir)
		kit.WantError(t, err, dir, want)
	}
}
