package gnn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"golang.org/x/sync/errgroup"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
	"github.com/gauntlet/gauntlet/internal/sparse"
	"github.com/gauntlet/gauntlet/progress"
)

// A Sampling describes random versions of a graph.
type Sampling struct {
	// Edges and Features draw what to add to each. Either may be nil. They are called concurrently.
	Edges, Features func(rng *rand.Rand) []graphs.Entry
	// Samples are numbered from First. Each has its own random stream, which depends on Seed and its number.
	Seed, First, Count int
}

func (s Sampling) draw(sample int) (c Changes, modelSeed int) {
	rng := random.Stream(s.Seed, fmt.Sprint("sample ", sample))
	if s.Edges != nil {
		c.Edges = s.Edges(rng)
	}
	if s.Features != nil {
		c.Features = s.Features(rng)
	}
	return c, rng.IntN(1 << 30)
}

// Votes counts, on all cores, how often the model gives each node each class on random versions of a graph.
// Each vote is that of the model on the changed graph alone: one that reads the graph on the host is built
// anew for every sample, which is far slower.
func (b *Backend) Votes(ctx context.Context, run *Trained, g *graphs.Graph, s Sampling) ([][]int, error) {
	votes := make([][]int, g.NumNodes())
	for node := range votes {
		votes[node] = make([]int, run.Classes)
	}
	job := progress.Start(ctx, "sampling", int64(s.Count))
	defer job.Finish()

	var mutex sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	workers := min(runtime.GOMAXPROCS(0), 1+s.Count/64)
	for w := range workers {
		group.Go(func() (err error) {
			defer catch(&err)
			own, release := b.Exclusive()
			defer release()
			classify, batch, done := own.classifier(run, g, s)
			defer done()
			for from, end := s.First+s.Count*w/workers, s.First+s.Count*(w+1)/workers; from < end && ctx.Err() == nil; from += batch {
				classes, count := classify(from), min(batch, end-from)
				mutex.Lock()
				for node, row := range votes {
					for _, class := range classes[node*batch:][:count] {
						row[class]++
					}
				}
				mutex.Unlock()
				job.Advance(int64(count))
			}
			return ctx.Err()
		})
	}
	return votes, group.Wait()
}

// classifier returns a function that gives the classes, as [nodes, batch], on the samples from a number on.
func (b *Backend) classifier(run *Trained, g *graphs.Graph, s Sampling) (classify func(from int) []int32, batch int, done func()) {
	tape := newTape(g, run.Classes, g.NumNodes())
	x, a := tape.features(), tape.adjacency()
	if s.Edges != nil {
		a = attackedEdges(a)
	}
	if s.Features != nil {
		x = attackedFeatures(x)
	}
	logits := tape.forward(run.Model, newPass(tape, false), x, a)
	if s.Edges != nil && tape.sawEdges || s.Features != nil && tape.sawFeatures {
		return func(from int) []int32 { return b.classifyAnew(run, g, s, from) }, 1, func() {}
	}

	batch = min(2, b.replicas)
	if b.padded {
		batch = b.replicas
	}
	p := newProgram(b, tape, batch, []request{{logits.term, allRows(g.NumNodes())}}, func(b *builder) []*graph.Node {
		return []*graph.Node{graph.ArgMax(sparse.WithReplicas(b.node(logits.term), b.replicas), 2)}
	})
	p.frozen = run.Weights
	p.load(run)
	return func(from int) []int32 {
		for r, replica := range p.batch {
			replica.attack, replica.seed = s.draw(from + r)
			clear(replica.streams)
		}
		return take[int32](p.step()[0])
	}, batch, p.close
}

func (b *Backend) classifyAnew(run *Trained, g *graphs.Graph, s Sampling, sample int) []int32 {
	changes, seed := s.draw(sample)
	p, reseeded := graphs.Perturbation{Features: changes.Features}, *run
	for _, e := range changes.Edges {
		if e.Row < e.Col {
			p.Flips = append(p.Flips, graphs.Edge{U: e.Row, V: e.Col})
		}
	}
	changed, err := g.Apply(p)
	must(err)
	reseeded.Seed = seed
	predictions, err := b.Predict(changed, &reseeded)
	must(err)
	classes := make([]int32, g.NumNodes())
	for node := range classes {
		classes[node] = int32(predictions[0].Class(node))
	}
	return classes
}
