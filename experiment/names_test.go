package experiment_test

import (
	"reflect"
	"testing"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/robust"
)

func TestModelsParse(t *testing.T) {
	for text, want := range map[string]gnn.Model{
		"GCN":                                gnn.GCN{},
		"gin:hidden=1e+2 + noisy:beta=0":     robust.Noisy{Base: gnn.GIN{Hidden: 100}, Beta: new(0.0)},
		"aars:no-view,dropout=0, k=5":        robust.AARS{Base: gnn.GCN{Dropout: new(0.0)}, NoView: true, K: 5},
		"mlp:rate=0.1|1+noisy:beta=tune":     experiment.Tuned{Model: robust.Noisy{Base: gnn.MLP{}}, Options: []string{"rate=0.1|1", "beta"}},
		"gin+aars:beta=0+noisy:beta=0.25":    robust.Noisy{Base: robust.AARS{Base: gnn.GIN{}, Beta: new(0.0)}, Beta: new(0.25)},
		"gcn+noisy:inference=false,layers=3": robust.Noisy{Base: gnn.GCN{Layers: 3}},
	} {
		got := kit.Must(experiment.ParseModel(text))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
		if _, tuned := got.(experiment.Tuned); !tuned && options.Describe(kit.Must(experiment.ParseModel(options.DescribeFully(got)))) != options.Describe(got) {
			t.Errorf("%q does not survive being written out", text)
		}
	}
}

func TestBadModelsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"gat": "choose from gcn, gin", "gcn+": `unknown name ""`, "noisy+gcn": "must come first", "gcn:beta=1": `no option "beta"`,
		"gcn:hidden=0": "must be in [1,", "gcn:hidden=1.5": "whole number", "gcn:rate=nan": "a number", "noisy:beta=0,1": `no option "1"`,
		"gcn:hidden=8,hidden=9": "twice", "gcn:layers=tune": "declares no values", "noisy:beta=1|-1": "must be in",
		"aars:beta=tune+noisy": "only on the last part", "aars:no-view=maybe": "true or false",
	} {
		_, err := experiment.ParseModel(text)
		kit.WantError(t, err, want)
	}
}
