package experiment

import (
	"context"
	"errors"
	"fmt"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/fingerprint"
	"github.com/gauntlet/gauntlet/internal/store"
)

// A Task is a piece of work that one process can do on its own, and whose result goes into the store.
type Task struct {
	// ID is a hash of all that the result depends on. It is empty if some of that cannot be seen.
	ID   string
	Name string
	// Needs holds the IDs of the tasks whose results it reads.
	Needs []string
	// Tolerant says that it can run even though some of those have failed.
	Tolerant bool
	// Group, if set, is the same for tasks that share work, and so are best run one after another.
	Group string

	Stored func(ctx context.Context) bool
	Run    func(ctx context.Context) error
}

// A Plan lists work, each task once and after those that it needs.
type Plan struct {
	Backend string
	Tasks   []Task
	// NoCache says that the store is turned off.
	NoCache bool
	listed  map[string]bool
}

// Add appends the tasks that the plan lacks.
func (p *Plan) Add(tasks ...Task) {
	if p.listed == nil {
		p.listed = map[string]bool{}
	}
	for _, task := range tasks {
		if task.ID == "" || !p.listed[task.ID] {
			p.listed[task.ID], p.Tasks = true, append(p.Tasks, task)
		}
	}
}

// Plan loads the data and lists the grid's work, without doing any. auto is as in BackendName.
func (g Grid) Plan(ctx context.Context, auto string) (*Plan, error) {
	cells, err := g.cells(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := newReader(g, auto)
	if err != nil {
		return nil, err
	}
	reader.grid.Backend = reader.backendName
	plan := &Plan{Backend: reader.backendName, NoCache: reader.store.Dir == ""}
	for _, c := range cells {
		for _, data := range c.splits {
			for _, seed := range g.attackSeeds() {
				plan.Add(reader.tasksOf(c, data, seed)...)
			}
		}
	}
	return plan, nil
}

// tasksOf returns the task for one draw of a cell, after those that it needs.
func (r *runner) tasksOf(c *cell, data *graphs.Dataset, attackSeed int) (tasks []Task) {
	where := c.row.Data
	if len(r.grid.SplitSeeds) > 0 {
		where += " (" + data.Split.Name + ")"
	}
	training := r.root.With(data.Hash(), r.grid.seeds(), r.wantsWeights())
	for _, t := range c.trials {
		training = training.With(store.Key(fingerprint.Of(t.model)), t.offset)
	}
	draw := func(key store.Key, name string, c *cell) Task {
		return r.task(key, name, r.runsOfDraw(c), func(ctx context.Context, r *runner) error {
			_, err := r.draw(ctx, c, data, attackSeed)
			return err
		})
	}
	if c.attack == nil || r.grid.Evasion {
		tasks = append(tasks, draw(training, fmt.Sprintf("train %s on %s", c.row.Model, where), &cell{trials: c.trials}))
	}
	if c.attack == nil {
		return tasks
	}

	t, needs := c.threat(data, attackSeed), attacks.NeedsOf(c.attack)
	_, attack := r.keys(t)
	if where += c.row.under(); len(r.grid.attackSeeds()) > 1 || attackSeed != 0 {
		where += fmt.Sprint(", attack seed ", attackSeed)
	}
	idle := t.budget.IsZero() && !needs.NoBudget
	if !idle && !c.row.WhiteBox {
		perturb := r.task(attack.With(t.budget), "perturb "+where, 0, func(ctx context.Context, r *runner) error {
			_, err := r.shared(ctx, t)
			return err
		})
		if needs.Nested {
			perturb.Group = string(attack)
		}
		tasks = append(tasks, perturb)
	}
	verb := map[bool]string{false: "train", true: "score"}[r.grid.Evasion]
	last := draw(training.With(attack, t.budget), fmt.Sprintf("%s %s on %s", verb, c.row.Model, where), c)
	for _, needed := range tasks {
		last.Needs = append(last.Needs, needed.ID)
	}
	if idle { // Without a budget, every attack leaves the same graph.
		last.Group = string(training)
	}
	return append(tasks, last)
}

// task runs the same code to see whether work is stored as to do it: with this reader, or with a runner.
func (r *runner) task(key store.Key, name string, runs int, work func(context.Context, *runner) error) Task {
	attempt := func(ctx context.Context, r *runner) error {
		if err := work(ctx, r); !errors.Is(err, gnn.ErrNotApplicable) {
			return err
		}
		return nil
	}
	return Task{
		ID: string(key), Name: name,
		Stored: func(ctx context.Context) bool { return attempt(ctx, r) == nil },
		Run: func(ctx context.Context) error {
			runner, err := newRunner(r.grid)
			if err != nil {
				return err
			}
			if runs > 0 {
				runner.begin(ctx, runs)
				defer runner.job.Finish()
			}
			return attempt(ctx, runner)
		},
	}
}
