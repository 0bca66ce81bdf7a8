// Package experiment runs grids of data × attacks × budgets × models × seeds, tunes options on the
// validation nodes, and turns names into methods.
//
// Every finished training and attack is stored under a hash of its data, options, seeds, backend and
// code. So a grid is cheap to run again, an interrupted one resumes, and an edited model is retrained.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/loaders"
)

// A Grid describes an experiment. Only Data and Models are required.
type Grid struct {
	Data   []loaders.Source
	Models []gnn.Model
	// Labels name the models in results. Without them, a model is named by its type and options.
	Labels []string

	// Attacks are each run at every budget, or once if they take none. Without any, the graph stays clean.
	Attacks []attacks.Attack
	Budgets []graphs.Budget
	// Evasion attacks a model after it has trained on the clean graph. The default is poisoning:
	// the model trains on the attacked graph, and never sees the clean one.
	Evasion bool

	// Seeds is the number of trainings, 10 by default, with seeds from FirstSeed up.
	Seeds, FirstSeed int
	// SplitSeeds each draw a random 10/10/80 split. Without any, the data's own split is used.
	SplitSeeds []int
	// AttackSeeds each repeat the attack. The default is seed 0 alone.
	AttackSeeds []int

	// Backend is a name that gnn.OpenBackend takes.
	Backend string
	// NoCache neither reads nor writes the store. Setting GAUNTLET_NO_CACHE does the same for every grid.
	NoCache bool
	// KeepWeights fills in each Run's Trained.
	KeepWeights bool
	// KeepGoing finishes the other cells when one fails. Run then returns the results and an error too.
	KeepGoing bool
}

// Validate reports the first mistake in the description, before any work is done.
func (g Grid) Validate() error {
	switch {
	case len(g.Data) == 0 || slices.Contains(g.Data, nil):
		return errors.New("a grid needs Data")
	case len(g.Models) == 0 || slices.Contains(g.Models, nil):
		return errors.New("a grid needs Models")
	case g.Labels != nil && len(g.Labels) != len(g.Models):
		return fmt.Errorf("the grid has %d models, but %d labels", len(g.Models), len(g.Labels))
	case g.Seeds < 0 || g.Seeds > maxSeeds:
		return fmt.Errorf("the number of seeds must be between 1 and %d, not %d", maxSeeds, g.Seeds)
	case len(g.Attacks) == 0 && (len(g.AttackSeeds) > 0 || g.Evasion):
		return errors.New("an attack seed or evasion needs an attack")
	case repeats(g.SplitSeeds) || repeats(g.AttackSeeds):
		return errors.New("a seed is listed twice, which would count its runs twice")
	}
	var errs []error
	for _, model := range g.Models {
		_, err := trialsOf(model)
		errs = append(errs, err)
	}
	return cmp.Or(append(errs, CheckAttacks(g.Attacks, g.Budgets))...)
}

const maxSeeds = 10_000

func repeats(list []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(list)))) < len(list)
}

// Run computes what the store lacks, on as many cores as memory allows. When the context is cancelled it
// stops within an epoch and returns the context's error; what had finished is stored.
func (g Grid) Run(ctx context.Context) (*Results, error) { return g.results(ctx, newRunner) }

// Stored is Run without computing, so it needs no backend but "auto" to be usable here. A cell that the
// store lacks fails, and the others are returned beside the error.
func (g Grid) Stored(ctx context.Context) (*Results, error) {
	g.KeepGoing = true
	return g.results(ctx, func(g Grid) (*runner, error) { return newReader(g, "") })
}

func (g Grid) results(ctx context.Context, open func(Grid) (*runner, error)) (*Results, error) {
	cells, err := g.cells(ctx)
	if err != nil {
		return nil, err
	}
	r, err := open(g)
	if err != nil {
		return nil, err
	}
	runs := 0
	for _, c := range cells {
		runs += r.runsOf(c)
	}
	r.begin(ctx, runs)
	defer r.job.Finish()

	group, ctx := errgroup.WithContext(ctx)
	for _, c := range cells {
		group.Go(func() error { return r.fill(ctx, c) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	results := &Results{Format: resultsFormat, Version: Version(), Code: code(), Backend: r.backendName, Evasion: g.Evasion, Rows: []Row{}}
	for _, c := range cells {
		if c.row.Error == "" {
			results.Rows = append(results.Rows, c.row)
		} else {
			results.Failed = append(results.Failed, c.row)
		}
	}
	return results, results.failure()
}

// A cell is one row of the results, with what it takes to fill it.
type cell struct {
	row    Row
	splits []*graphs.Dataset
	attack attacks.Attack
	trials []trial
}

func (g Grid) cells(ctx context.Context) (cells []*cell, err error) {
	if err := g.Validate(); err != nil {
		return nil, err
	}
	datasets, titles := make([]*graphs.Dataset, len(g.Data)), make([]string, len(g.Data))
	for i, source := range g.Data {
		if datasets[i], err = source.Load(ctx); err != nil {
			return nil, err
		}
		titles[i] = datasets[i].Title()
	}
	titles = distinct(titles)
	labels, trials := g.modelLabels(), make([][]trial, len(g.Models))
	for m, model := range g.Models {
		if trials[m], err = trialsOf(model); err != nil {
			return nil, err
		}
	}
	for i, data := range datasets {
		splits, split := g.splitsOf(data)
		if len(splits[0].Split.Test) == 0 {
			return nil, fmt.Errorf("%s: %w", titles[i], cmp.Or(splits[0].Task().Validate(), errors.New("it has no test nodes to score")))
		}
		for _, threat := range g.threats() {
			for m, label := range labels {
				c := threat
				c.splits, c.trials, c.row.Data, c.row.Split, c.row.Model = splits, trials[m], titles[i], split, label
				cells = append(cells, &c)
			}
		}
	}
	return cells, nil
}

// threats returns a cell for each attack and budget, or a single clean one.
func (g Grid) threats() (threats []cell) {
	for i, label := range distinct(describeAll(g.Attacks)) {
		needs, budgets := attacks.NeedsOf(g.Attacks[i]), g.Budgets
		if needs.NoBudget {
			budgets = make([]graphs.Budget, 1)
		}
		for _, budget := range budgets {
			row := Row{Attack: label, AttackOptions: options.DescribeFully(g.Attacks[i]), Budget: budget, NoBudget: needs.NoBudget, UsesTestLabels: needs.TrueLabels, WhiteBox: needs.Victim && g.Evasion}
			threats = append(threats, cell{row: row, attack: g.Attacks[i]})
		}
	}
	if len(threats) == 0 {
		return []cell{{}}
	}
	return threats
}

func (g Grid) splitsOf(data *graphs.Dataset) (splits []*graphs.Dataset, description string) {
	if len(g.SplitSeeds) == 0 {
		return []*graphs.Dataset{data}, data.Split.String()
	}
	for _, seed := range g.SplitSeeds {
		resplit := *data
		resplit.Split = graphs.RandomSplit(data.Labels, seed)
		splits = append(splits, &resplit)
	}
	all := splits[0].Split
	if len(splits) > 1 {
		all.Name = fmt.Sprint("random 10/10/80, seeds ", g.SplitSeeds)
	}
	return splits, all.String()
}

func (g Grid) modelLabels() []string {
	if g.Labels != nil {
		return distinct(g.Labels)
	}
	return distinct(describeAll(g.Models))
}

func (g Grid) seeds() []int {
	seeds := make([]int, cmp.Or(g.Seeds, 10))
	for i := range seeds {
		seeds[i] = g.FirstSeed + i
	}
	return seeds
}

func (g Grid) attackSeeds() []int {
	if len(g.AttackSeeds) == 0 {
		return []int{0}
	}
	return g.AttackSeeds
}

func describeAll[T any](methods []T) []string {
	labels := make([]string, len(methods))
	for i, method := range methods {
		labels[i] = options.Describe(method)
	}
	return labels
}

// distinct numbers repeated labels, so that no table merges two methods.
func distinct(labels []string) []string {
	numbered, seen := slices.Clone(labels), map[string]int{}
	for i, label := range labels {
		if seen[label]++; seen[label] > 1 {
			numbered[i] = fmt.Sprintf("%s #%d", label, seen[label])
		}
	}
	return numbered
}
