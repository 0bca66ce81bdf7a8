package audit

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/progress"
)

// A runner trains, attacks and scores.
type runner struct {
	Audit
	data *graphs.Dataset
	// budgets ascend from zero.
	budgets []graphs.Budget
	backend string
	// transferred has the flips of each attack and seed that all models share.
	transferred sync.Map
}

// An outcome is what a model makes of one graph.
type outcome struct {
	classes  []int
	accuracy float64
}

// A trial is one attack on one model, with an outcome for each seed and budget, or the reason that it could not run.
type trial struct {
	attack   attacks.Attack
	outcomes [][]outcome
	refused  []error
}

// train fits the models, then a plain GCN and an MLP to compare them with.
func (r *runner) train(ctx context.Context) (*experiment.Results, error) {
	seen := r.data
	if r.Threat == Inductive {
		var err error
		if seen, err = withoutTestNodes(r.data); err != nil {
			return nil, err
		}
	}
	grid := r.grid(loaders.From(seen), slices.Concat(r.Models, []gnn.Model{gnn.GCN{}, gnn.MLP{}})...)
	if r.Labels != nil {
		grid.Labels = slices.Concat(r.Labels, []string{"", ""})
	}
	results, err := grid.Run(ctx)
	if err == nil {
		r.backend = results.Backend
	}
	return results, err
}

// withoutTestNodes leaves them as rows without edges or features, so that the others keep their numbers.
func withoutTestNodes(data *graphs.Dataset) (_ *graphs.Dataset, err error) {
	g, hidden := data.Graph, *data
	isTest := make([]bool, g.NumNodes())
	for _, node := range data.Split.Test {
		isTest[node] = true
	}
	var features *graphs.Matrix
	if g.FeatureKind() != graphs.NoFeatures {
		entries := slices.DeleteFunc(g.Features().Entries(), func(e graphs.Entry) bool { return isTest[e.Row] })
		if features, err = graphs.NewMatrix(g.NumNodes(), g.Features().Cols(), entries); err != nil {
			return nil, err
		}
	}
	hidden.Graph, err = graphs.New(g.NumNodes(), slices.DeleteFunc(g.Edges(), func(e graphs.Edge) bool { return isTest[e.U] || isTest[e.V] }), features)
	return &hidden, err
}

func (r *runner) victim(run experiment.Run) experiment.Victim {
	return experiment.Victim{Trained: run.Trained, Backend: r.Backend, NoCache: r.NoCache}
}

func (r *runner) score(run experiment.Run, g *graphs.Graph) (o outcome, err error) {
	if o.classes, err = r.victim(run).Classify(g); err == nil {
		o.accuracy = o.accuracyOn(r.data, r.data.Split.Test)
	}
	return o, err
}

func (o outcome) accuracyOn(data *graphs.Dataset, nodes []int) float64 {
	right := 0
	for _, node := range nodes {
		if o.classes[node] == data.Labels[node] {
			right++
		}
	}
	return float64(right) / float64(len(nodes))
}

func (r *runner) cleanAccuracy(row experiment.Row) (float64, error) {
	var accuracies []float64
	for _, run := range row.Runs {
		o, err := r.score(run, r.data.Graph)
		if err != nil {
			return 0, err
		}
		accuracies = append(accuracies, o.accuracy)
	}
	return experiment.Summarise(accuracies).Mean, nil
}

// attackAll returns each model's trials.
func (r *runner) attackAll(ctx context.Context, rows []experiment.Row) ([][]trial, error) {
	suite, trials := r.suite(r.data.Graph.NumNodes()), make([][]trial, len(rows))
	group, ctx := errgroup.WithContext(ctx)
	if group.SetLimit(runtime.GOMAXPROCS(0)); r.backend == "xla:cuda" {
		group.SetLimit(1)
	}
	job := progress.Start(ctx, "audit", int64(len(rows)*len(suite)*r.Seeds))
	defer job.Finish()
	for m, row := range rows {
		job.Advance(int64(len(suite) * (r.Seeds - len(row.Runs))))
		for k, attack := range suite {
			t := trial{attack, make([][]outcome, len(row.Runs)), make([]error, len(row.Runs))}
			trials[m] = append(trials[m], t)
			for s, run := range row.Runs {
				group.Go(func() error {
					defer job.Advance(1)
					flips, err := r.flips(ctx, k, attack, run)
					if errors.Is(err, gnn.ErrNotApplicable) {
						t.refused[s] = err
						return nil
					}
					if err == nil {
						t.outcomes[s], err = r.outcomes(ctx, r.Models[m], run, flips)
					}
					return err
				})
			}
		}
	}
	return trials, group.Wait()
}

// flips returns those of the suite's k-th attack at each budget.
func (r *runner) flips(ctx context.Context, k int, attack attacks.Attack, run experiment.Run) ([][]graphs.Edge, error) {
	threat := experiment.Threat{Attack: attack, Seed: run.Seed, Evasion: r.Threat != Poisoning, Backend: r.Backend, NoCache: r.NoCache}
	if kindOf(attack) == Adaptive {
		return r.atEachBudget(ctx, threat, func(t experiment.Threat) (graphs.Perturbation, error) { return r.victim(run).Evade(ctx, r.data, t) })
	}
	once, _ := r.transferred.LoadOrStore([2]int{k, run.Seed}, sync.OnceValues(func() ([][]graphs.Edge, error) {
		return r.atEachBudget(ctx, threat, func(t experiment.Threat) (graphs.Perturbation, error) { return t.Run(ctx, r.data) })
	}))
	return once.(func() ([][]graphs.Edge, error))()
}

func (r *runner) atEachBudget(ctx context.Context, threat experiment.Threat, run func(experiment.Threat) (graphs.Perturbation, error)) ([][]graphs.Edge, error) {
	flips := make([][]graphs.Edge, len(r.budgets))
	for b := len(flips) - 1; b > 0 && ctx.Err() == nil; b-- {
		if threat.Budget = r.budgets[b]; b+1 < len(flips) && attacks.NeedsOf(threat.Attack).Nested {
			flips[b] = flips[b+1][:min(len(flips[b+1]), threat.Budget.Of(r.data.Graph.NumEdges()))]
			continue
		}
		p, err := run(threat)
		if err != nil {
			return nil, err
		}
		if len(p.Features)+len(p.Targets) > 0 {
			return nil, fmt.Errorf("%s changes features or aims at some nodes, and an audit's attacks must flip edges against all test nodes", options.Describe(threat.Attack))
		}
		flips[b] = p.Flips
	}
	return flips, ctx.Err()
}

// outcomes scores the model itself under each set of flips, after training anew if they poison.
func (r *runner) outcomes(ctx context.Context, model gnn.Model, clean experiment.Run, flips [][]graphs.Edge) ([]outcome, error) {
	outcomes := make([]outcome, len(flips))
	for b := 0; b < len(flips) && ctx.Err() == nil; b++ {
		if b > 0 && slices.Equal(flips[b], flips[b-1]) {
			outcomes[b] = outcomes[b-1]
			continue
		}
		attacked, err := r.data.Perturbed(graphs.Perturbation{Flips: flips[b], Origin: r.data.Origin(clean.Seed)})
		run := clean
		if err == nil && b > 0 && r.Threat == Poisoning {
			run, err = r.retrain(ctx, model, attacked, clean.Seed)
		}
		if err == nil {
			outcomes[b], err = r.score(run, attacked.Graph)
		}
		if err != nil {
			return nil, err
		}
	}
	return outcomes, ctx.Err()
}

func (r *runner) retrain(ctx context.Context, model gnn.Model, poisoned *graphs.Dataset, seed int) (run experiment.Run, err error) {
	grid := r.grid(loaders.From(poisoned), model)
	grid.Seeds, grid.FirstSeed = 1, seed
	results, err := grid.Run(progress.With(ctx, nil))
	if err != nil {
		return run, err
	}
	if reason := results.Rows[0].NotApplicable; reason != "" {
		return run, errors.New(reason)
	}
	return results.Rows[0].Runs[0], nil
}

// certify adds certificates for the models that ran.
func (r *runner) certify(ctx context.Context, report *Report) (err error) {
	c := experiment.Certification{Data: loaders.From(r.data), Certifier: *r.Certify, Backend: r.Backend, NoCache: r.NoCache}
	for m, result := range report.Results {
		if result.Findings != nil {
			c.Models, c.Labels = append(c.Models, r.Models[m]), append(c.Labels, result.Model)
		}
	}
	if report.Certificates, err = c.Run(ctx); err != nil {
		return err
	}
	for i, result := range report.Audited() {
		result.Certified = report.Certificates.Radii(report.Certificates.Models[i])
	}
	return nil
}
