package audit_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/audit"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
)

var gcn = gnn.GCN{Epochs: 40}

func small(models ...gnn.Model) audit.Audit {
	return audit.Audit{
		Data: loaders.From(kit.Small("binary", 0)), Models: models, Budgets: graphs.Percent(10, 5),
		Losses: []string{"masked-ce"}, Round: 2, Seeds: 1, Backend: "go", NoCache: true,
	}
}

func accuracy(run *gnn.Trained, data *graphs.Dataset) float64 {
	return kit.Must(kit.Go().Predict(data.Graph, run))[0].Score(data.Labelled(data.Split.Test)).Accuracy
}

func train(t *testing.T, model gnn.Model, data *graphs.Dataset) *gnn.Trained {
	return kit.Must(kit.Go().Train(t.Context(), model, data.Task(), 0))[0]
}

func TestRAUCByHand(t *testing.T) {
	budgets := []float64{0, 5, 15}
	kit.Close(t, "RAUC", []float64{
		audit.RAUC(budgets, []float64{1, 1, 1}, 0.6),
		audit.RAUC(budgets, []float64{0.9, 0.7, 0.7}, 0.6), // (5·0.2 + 10·0.1)/(15·0.4)
		audit.RAUC(budgets, []float64{0.9, 0.7, 0.3}, 0.6), // It meets the floor at 7.5: (5·0.2 + 2.5·0.05)/6.
		audit.RAUC(budgets, []float64{0.6, 0.5, 0.1}, 0.6),
		audit.RAUC(budgets, []float64{1, 1, 1}, 1),
	}, []float64{1, 2.0 / 6, 1.125 / 6, 0, 0}, 1e-12)
}

// SVD has a relaxation, which must not be what is scored.
func TestFiguresAreThoseOfAttackingAndScoringByHand(t *testing.T) {
	data, model := kit.Small("binary", 0), robust.SVD{Base: gcn, Rank: 6}
	victim := train(t, model, data)
	setting := attacks.Setting{Budget: graphs.Percent(5)[0], Evasion: true, Victim: victim, Backend: kit.Go()}
	attacked := kit.Must(data.Perturbed(kit.Must(attacks.Run(t.Context(), attacks.Scout{TrueLabels: true, Round: 2}, data, setting))))

	for threat, want := range map[audit.Threat]float64{audit.Evasion: accuracy(victim, attacked), audit.Poisoning: accuracy(train(t, model, attacked), attacked)} {
		study := small(model)
		if study.Threat = threat; threat == audit.Poisoning {
			study.Budgets = graphs.Percent(5)
		}
		report := kit.Must(study.Run(t.Context()))
		result := report.Results[0]
		adaptive := result.Attacks[slices.IndexFunc(result.Attacks, func(c audit.AttackCurve) bool { return c.Kind == audit.Adaptive })]
		clean := accuracy(victim, data)
		kit.Close(t, string(threat), []float64{adaptive.Accuracy[1].Mean, result.Worst[0].Mean, result.CleanCost, report.Floor},
			[]float64{want, clean, accuracy(train(t, gnn.GCN{}, data), data) - clean, accuracy(train(t, gnn.MLP{}, data), data)}, 1e-12)

		lowest, worst := clean, []float64{}
		for b := range report.Budgets {
			for _, attack := range result.Attacks {
				lowest = min(lowest, attack.Accuracy[b].Mean)
			}
			byDegree := 0.0
			for _, group := range result.ByDegree {
				byDegree += group.Accuracy[b].Mean * float64(group.Nodes) / float64(len(data.Split.Test))
			}
			kit.Close(t, "the worst case, and its parts by degree", []float64{result.Worst[b].Mean, byDegree}, []float64{lowest, lowest}, 1e-12)
			worst = append(worst, lowest)
		}
		if want := audit.RAUC([]float64{0, 5, 10}[:len(worst)], worst, report.Floor); result.RAUC != want || result.TransferRAUC < want {
			t.Errorf("RAUC is %v, transferred %v; want %v", result.RAUC, result.TransferRAUC, want)
		}
	}
}

// masking is a GCN whose gradients are zero. Its relaxation, if it has one, is the GCN.
type (
	masking   struct{}
	relaxable struct{ masking }
)

func (masking) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	logits := gcn.Forward(p, x, a)
	if p.Training() {
		return logits
	}
	return logits.Detached()
}

func (relaxable) Relaxed() gnn.Model { return gcn }

// constant reads the edges on the host, so it has no edge gradient at all.
type constant struct{}

func (constant) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	return gcn.Forward(p, x, p.Operator(a.Matrix()))
}

func TestMaskedGradientsAreFlaggedAndARelaxationMendsThem(t *testing.T) {
	results := kit.Must(small(gcn, masking{}, robust.Noisy{Base: relaxable{}, Beta: new(0.0)}, constant{}, gnn.MLP{}).Run(t.Context())).Results
	for i, want := range []bool{false, true, false, true, false} {
		if results[i].Masked != want || want != (len(results[i].Warnings) > 0) {
			t.Errorf("%s: masked is %v, with warnings %q", results[i].Model, results[i].Masked, results[i].Warnings)
		}
	}
	if !reflect.DeepEqual(results[2].Worst, results[0].Worst) || results[3].AdaptiveRAUC != nil || len(results[4].Fragile) != 0 {
		t.Error("the relaxation went unused, a constant had a gradient, or an MLP was moved")
	}
}

// listed makes the flips that it is given, and counts its runs.
type listed struct{ Flips []graphs.Edge }

func (a listed) Perturb(_ context.Context, t attacks.Target) (graphs.Perturbation, error) {
	runs.Add(1)
	return graphs.Perturbation{Flips: a.Flips[:min(len(a.Flips), t.Flips())]}, nil
}

var runs atomic.Int64

func TestAnAuditIsStored(t *testing.T) {
	t.Setenv("GAUNTLET_CACHE", t.TempDir())
	study := small(gcn)
	study.NoCache, study.Seeds, study.Attacks = false, 2, []attacks.Attack{listed{kit.AllPairs(10)}}
	first := kit.Must(study.Run(t.Context()))
	before := runs.Load()
	if again := kit.Must(study.Run(t.Context())); !reflect.DeepEqual(first, again) || runs.Load() != before || before == 0 {
		t.Errorf("the second run differs, or attacked %d times", runs.Load()-before)
	}
	study.Models = []gnn.Model{gnn.GCN{Epochs: 5}}
	if other := kit.Must(study.Run(t.Context())); reflect.DeepEqual(first.Results[0].Attacks, other.Results[0].Attacks) {
		t.Error("another model got the first one's results")
	}
}

func TestAnInductiveModelTrainsWithoutTheTestNodes(t *testing.T) {
	data, study := kit.Small("binary", 0), small(gnn.GCN{Epochs: 40, Dropout: new(0.0)})
	study.Threat = audit.Inductive
	kept := slices.Concat(data.Split.Train, data.Split.Validation)
	task := data.Task()
	task.Graph, task.Train.Nodes, task.Validation.Nodes = data.Graph.Subgraph(kept), nil, nil
	for i := range kept {
		if i < len(data.Split.Train) {
			task.Train.Nodes = append(task.Train.Nodes, i)
		} else {
			task.Validation.Nodes = append(task.Validation.Nodes, i)
		}
	}
	want := accuracy(kit.Must(kit.Go().Train(t.Context(), study.Models[0], task, 0))[0], data)
	if got := kit.Must(study.Run(t.Context())).Results[0].Worst[0].Mean; got != want || got == accuracy(train(t, study.Models[0], data), data) {
		t.Errorf("clean accuracy is %v, and training on the subgraph gives %v", got, want)
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for want, change := range map[string]func(a *audit.Audit){
		"needs Data":            func(a *audit.Audit) { a.Models = nil },
		"unknown threat":        func(a *audit.Audit) { a.Threat = "evade" },
		"such as 0.65":          func(a *audit.Audit) { a.Floor = new(65.0) },
		"mix shares and counts": func(a *audit.Audit) { a.Budgets = append(a.Budgets, graphs.Count(3)...) },
		"nothing to audit":      func(a *audit.Audit) { a.Budgets = graphs.Percent(0, 0.01) },
		"option loss":           func(a *audit.Audit) { a.Losses = []string{"hinge"} },
		"within a budget":       func(a *audit.Audit) { a.Attacks = []attacks.Attack{attacks.FeatureNoise{}} },
		"changes features":      func(a *audit.Audit) { a.Attacks = []attacks.Attack{attacks.FeatureFlip{}} },
		"without features": func(a *audit.Audit) {
			a.Data, a.Models = loaders.From(kit.Small("none", 0)), []gnn.Model{robust.Jaccard{}}
		},
	} {
		study := small(gcn)
		change(&study)
		_, err := study.Run(t.Context())
		kit.WantError(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := small(gcn).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
