package attacks_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/progress"
	"github.com/gauntlet/gauntlet/robust"
)

var quick = attacks.Objective{Surrogate: gnn.GCN{Epochs: 20}}

// Every registered attack passes the same suite. List one here only to try other options than its defaults.
var all = withRegistered([]attacks.Attack{
	attacks.Random{}, attacks.Random{Kind: "remove"}, attacks.Random{Kind: "flip"},
	attacks.Metattack{Steps: 5, Surrogate: quick.Surrogate},
	attacks.Metattack{Steps: 5, Surrogate: quick.Surrogate, Lambda: 0.5, Approximate: true, DegreeTest: true},
	attacks.PGD{Objective: quick, Steps: 8},
	attacks.PGD{Steps: 8, Loss: "tanh-margin", Nodes: "all", Surrogate: robust.AARS{Base: robust.Noisy{Base: gnn.GIN{Epochs: 20}, Inference: true}, K: 3}},
	attacks.MinMax{Objective: quick, Steps: 8},
	attacks.PRBCD{Objective: quick, Steps: 8}, attacks.GRBCD{Objective: quick, Steps: 8},
	attacks.Scout{Objective: quick, Block: 200, Round: 8}, attacks.Pole{Steps: 2, Surrogate: robust.SVD{Base: quick.Surrogate, Rank: 4}},
	attacks.Scout{Block: 200, Round: 8, Surrogate: robust.AARS{Base: robust.Noisy{Base: quick.Surrogate, Inference: true}, K: 3}},
	attacks.Mole{Surrogate: selfTrained, Block: 200, Round: 8, Retrain: 100},
	attacks.Nettack{}, attacks.Nettack{Change: "both", Influencers: 2, Nodes: []int{14, 28}},
	attacks.FGA{Surrogate: quick.Surrogate, Nodes: []int{14, 28}},
	attacks.FeatureFlip{}, attacks.FeatureNoise{}, attacks.FeaturePGD{Objective: quick, Steps: 8},
	attacks.Combined{attacks.DICE{}, attacks.FeatureFlip{}},
})

func withRegistered(list []attacks.Attack) []attacks.Attack {
	for _, method := range experiment.Methods() {
		listed := slices.ContainsFunc(list, func(a attacks.Attack) bool { return options.Name(a) == method.Name })
		if method.Kind == experiment.Attack && method.Name != "published" && !listed { // That one needs real data, and has its own test.
			list = append(list, kit.Must(experiment.ParseAttack(method.Name)))
		}
	}
	return list
}

// anyDataset has the golden graph's split, with edges that may leave nodes isolated and features that may be empty.
func anyDataset(t *rapid.T) *graphs.Dataset {
	data, rng := kit.GoldenGraph(), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "graph"), 0))
	edges := slices.DeleteFunc(kit.AllPairs(30), func(e graphs.Edge) bool { return data.Graph.Has(e) == (rng.IntN(40) == 0) || e.U == 0 })
	features := slices.DeleteFunc(data.Graph.Features().Entries(), func(e graphs.Entry) bool { return e.Row%11 == 0 })
	data.Graph = kit.Must(graphs.New(30, edges, kit.Must(graphs.NewMatrix(30, 16, features))))
	return data
}

func differences(a, b []float32) (count int) {
	for i := range a {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}

func TestEveryAttackKeepsTheRules(t *testing.T) {
	kit.Checks(t, 12)
	for _, attack := range all {
		t.Run(options.Describe(attack), func(t *testing.T) {
			rapid.Check(t, func(t *rapid.T) {
				data, budget := anyDataset(t), rapid.SampledFrom([]int{3, 0, 1, 11, 1000}).Draw(t, "budget")
				setting := attacks.Setting{Budget: graphs.Count(budget)[0], Seed: rapid.IntRange(0, 99).Draw(t, "seed"), Evasion: rapid.Bool().Draw(t, "evasion"), Backend: kit.Go()}
				snapshot := func() string {
					return fmt.Sprint(data.Graph.Adjacency().Entries(), data.Graph.Features().Entries(), data.Labels, data.Split)
				}
				before := snapshot()
				p := kit.Must(attacks.Run(context.Background(), attack, data, setting))
				if snapshot() != before {
					t.Fatal("the input changed")
				}

				attacked := kit.Must(data.Perturbed(p)).Graph
				a := attacked.Adjacency().Dense()
				for k, value := range a {
					if i, j := k/30, k%30; value != a[j*30+i] || value != 0 && (value != 1 || i == j) {
						t.Fatalf("entry (%d, %d) is %v", i, j, value)
					}
				}
				flips, changes := differences(a, data.Graph.Adjacency().Dense())/2, differences(attacked.Features().Dense(), data.Graph.Features().Dense())
				needs := attacks.NeedsOf(attack)
				if !needs.NoBudget && (max(flips, changes) > budget*max(1, len(p.Targets)) || attacked.FeatureKind() != graphs.BinaryFeatures) {
					t.Fatalf("%d flips and %d changes leave %s features", flips, changes, attacked.FeatureKind())
				}
				if _, mayFindNothing := attack.(attacks.Pole); budget > 1 && flips+changes == 0 && !mayFindNothing {
					t.Fatal("it did nothing")
				}

				if !needs.TrueLabels {
					for _, node := range data.Split.Test {
						data.Labels[node] = rapid.IntRange(0, 2).Draw(t, "label")
					}
				}
				if !reflect.DeepEqual(kit.Must(attacks.Run(context.Background(), attack, data, setting)), p) {
					t.Fatal("it does not repeat, or depends on labels that it may not see")
				}
			})
		})
	}
}

func TestEveryAttackRunsOnEveryBackend(t *testing.T) {
	data := kit.GoldenGraph()
	kit.EachBackend(t, func(t *testing.T, b *gnn.Backend) {
		for _, attack := range all {
			if p, err := attacks.Run(t.Context(), attack, data, attacks.Setting{Budget: graphs.Count(2)[0], Backend: b}); err != nil || len(p.Flips)+len(p.Features) == 0 {
				t.Errorf("%s: %v", options.Describe(attack), err)
			}
		}
	})
}

// A session is a memory, and a listener that cancels the attack after some of its steps.
type session struct {
	held         map[string]reflect.Value
	label        string
	steps, limit int
	cancel       func()
}

func (s *session) Load(name string, into any) bool {
	held, found := s.held[name]
	if found {
		reflect.ValueOf(into).Elem().Set(held)
	}
	return found
}

func (s *session) Save(name string, state any) error {
	s.held[name] = reflect.ValueOf(state)
	return nil
}
func (s *session) Forget(name string) { delete(s.held, name) }
func (s *session) Finish()            {}

func (s *session) Start(label string, total int64) progress.Job {
	if label != s.label {
		return progress.Start(context.Background(), label, total)
	}
	return s
}

func (s *session) Advance(int64) {
	if s.steps++; s.steps == s.limit {
		s.cancel()
	}
}

func (s *session) run(attack attacks.Attack, budget, limit int) (graphs.Perturbation, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s.label, s.steps, s.limit, s.cancel = options.Name(attack), 0, limit, cancel
	return attacks.Run(progress.With(ctx, s), attack, kit.GoldenGraph(), attacks.Setting{Budget: graphs.Count(budget)[0], Backend: kit.Go(), Memory: s})
}

func newSession() *session { return &session{held: map[string]reflect.Value{}} }

func TestAnInterruptedAttackResumesWithTheSameFlips(t *testing.T) {
	resumed, betweenTrainings := 0, attacks.Mole{Surrogate: selfTrained, Block: 200, Round: 1, Retrain: 3}
	for _, attack := range append(all, betweenTrainings) {
		whole, s := newSession(), newSession()
		want := kit.Must(whole.run(attack, 9, -1))
		if whole.steps == 0 {
			continue // It is done in one go.
		}
		if _, err := s.run(attack, 9, whole.steps/2); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: %v", options.Describe(attack), err)
		}
		if got := kit.Must(s.run(attack, 9, -1)); !reflect.DeepEqual(got, want) || s.steps != whole.steps-whole.steps/2 {
			t.Errorf("%s: resuming took %d of %d steps, or gave other flips", options.Describe(attack), s.steps, whole.steps)
		}
		resumed++
	}
	if resumed < 14 {
		t.Errorf("%d attacks report their steps", resumed)
	}
}

func TestOneRunOfMetattackServesOtherBudgets(t *testing.T) {
	attack, s := attacks.Metattack{Steps: 5}, newSession()
	want := kit.Must(newSession().run(attack, 9, -1)).Flips
	for _, c := range []struct{ budget, steps int }{{6, 6}, {4, 0}, {9, 3}} {
		if got := kit.Must(s.run(attack, c.budget, -1)).Flips; !slices.Equal(got, want[:c.budget]) || s.steps != c.steps {
			t.Errorf("budget %d took %d steps and gave %v", c.budget, s.steps, got)
		}
	}
}

func TestAttacksDoMoreHarmThanChance(t *testing.T) {
	grid := experiment.Grid{
		Data: []loaders.Source{loaders.Synthetic{Nodes: 400, Classes: 4}}, Models: []gnn.Model{gnn.GCN{Epochs: 60}},
		Budgets: graphs.Percent(25), Seeds: 1, Backend: "go", NoCache: true,
	}
	for evasion, list := range map[bool][]attacks.Attack{
		false: {attacks.Random{}, attacks.Metattack{}, attacks.Metattack{Approximate: true}},
		true: {attacks.Random{}, attacks.PGD{Steps: 40}, attacks.PGD{Steps: 40, Loss: "cw"}, attacks.PRBCD{Steps: 30},
			attacks.GRBCD{}, attacks.Scout{Round: 2}, attacks.FeaturePGD{Radius: new(0.5), Steps: 10}},
	} {
		grid.Evasion, grid.Attacks = evasion, list
		rows := kit.Must(grid.Run(t.Context())).Rows
		for _, row := range rows[1:] {
			if row.Accuracy.Mean > rows[0].Accuracy.Mean-0.03 {
				t.Errorf("%s, evasion %v: %.3f, and random flips leave %.3f", row.Attack, evasion, row.Accuracy.Mean, rows[0].Accuracy.Mean)
			}
		}
	}
	grid.Attacks, grid.Budgets = []attacks.Attack{attacks.Nettack{}, attacks.FGA{}}, graphs.Percent(0, 100)
	for _, grid.Evasion = range []bool{false, true} {
		for i, row := range kit.Must(grid.Run(t.Context())).Rows {
			if score := row.Accuracy.Mean; row.Runs[0].Targets != 40 || i%2 == 0 && score < 0.75 || i%2 == 1 && score > 0.35 {
				t.Errorf("%s at %s: %.2f on %d targets", row.Attack, row.Budget, score, row.Runs[0].Targets)
			}
		}
	}
}

func TestFeatureAttacksHaveTheirSize(t *testing.T) {
	data := kit.Small("real", 0)
	norms := func(attack attacks.Attack) (largestRow, largestEntry, deviation float64) {
		rows := make([]float64, 120)
		for _, e := range kit.Must(attacks.Run(t.Context(), attack, data, attacks.Setting{})).Features {
			square := float64(e.Value) * float64(e.Value)
			rows[e.Row], largestEntry, deviation = rows[e.Row]+square, max(largestEntry, square), deviation+square/(120*200)
		}
		return math.Sqrt(slices.Max(rows)), math.Sqrt(largestEntry), math.Sqrt(deviation)
	}
	row, _, _ := norms(attacks.FeaturePGD{Objective: quick, Radius: new(0.3), Steps: 10})
	_, entry, _ := norms(attacks.FeaturePGD{Objective: quick, Radius: new(0.3), Steps: 10, Norm: "linf"})
	kit.Close(t, "radii", []float64{row, entry}, []float64{0.3, 0.3}, 1e-5)
	_, _, plain := norms(attacks.FeatureNoise{})
	_, _, perNode := norms(attacks.FeatureNoise{PerNode: true})
	kit.Close(t, "deviations", []float64{plain, perNode * math.Sqrt(200)}, []float64{0.5, 0.5}, 0.02)
	if p := kit.Must(attacks.Run(t.Context(), attacks.FeatureFlip{}, kit.Small("binary", 0), attacks.Setting{Budget: graphs.Percent(5)[0]})); len(p.Features) != 1200 {
		t.Errorf("5%% of 120×200 entries is not %d", len(p.Features))
	}
	for kind, attack := range map[string]attacks.Attack{"real": attacks.FeatureFlip{}, "none": attacks.FeatureNoise{}} {
		if _, err := attacks.Run(t.Context(), attack, kit.Small(kind, 0), attacks.Setting{}); !errors.Is(err, gnn.ErrNotApplicable) {
			t.Errorf("%s features: %v", kind, err)
		}
	}
}

// attackFunc makes an attack of a function.
type attackFunc func(t attacks.Target) graphs.Perturbation

func (f attackFunc) Perturb(_ context.Context, t attacks.Target) (graphs.Perturbation, error) {
	return f(t), nil
}

func TestAUsersAttackIsHeldToTheRules(t *testing.T) {
	setting := attacks.Setting{Budget: graphs.Count(1)[0], Evasion: true, Victim: &gnn.Trained{}}
	for want, p := range map[string]graphs.Perturbation{
		"over its budget":      {Flips: kit.AllPairs(3)},
		"changed 2 features":   {Features: []graphs.Entry{{Value: 1}, {Col: 1, Value: 1}}},
		"self-loop":            {Flips: []graphs.Edge{{U: 1, V: 1}}},
		"not used in training": {Targets: kit.GoldenGraph().Split.Train},
	} {
		_, err := attacks.Run(t.Context(), attackFunc(func(target attacks.Target) graphs.Perturbation {
			if target.Labels != nil || target.Victim != nil {
				t.Error("it was given what it did not ask for")
			}
			return p
		}), kit.GoldenGraph(), setting)
		kit.WantError(t, err, want)
	}
	_, err := attacks.Run(t.Context(), attacks.Combined{attacks.DICE{}, attacks.Random{}}, kit.GoldenGraph(), setting)
	kit.WantError(t, err, "double the budget")
}

func TestAnAttackThatCannotFitSaysSoAtOnce(t *testing.T) {
	data := kit.Must(loaders.Synthetic{Nodes: 40_000, Kind: "none"}.Load(t.Context()))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(2e9))
	for _, attack := range []attacks.Attack{attacks.Metattack{}, attacks.PGD{}} {
		_, err := attacks.Run(t.Context(), attack, data, attacks.Setting{Budget: graphs.Percent(5)[0]})
		kit.WantError(t, err, "limit here is 2.0 GB", "prbcd")
	}
}
