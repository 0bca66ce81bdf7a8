package gnn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"golang.org/x/sync/errgroup"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
	"github.com/gauntlet/gauntlet/internal/sparse"
	"github.com/gauntlet/gauntlet/progress"
)

// A Draw appends random entries to a list. It is called concurrently.
type Draw func(rng *rand.Rand, entries []graphs.Entry) []graphs.Entry

// A Sampling describes random versions of a graph.
type Sampling struct {
	// Edges draws all of a sample's edges, in both directions: noise leaves too few of the graph's for a
	// list of changes to be shorter. Features draws what to add to the features. Either may be nil.
	Edges, Features Draw
	// Samples are numbered from First. Each has its own random stream, which depends on Seed and its number.
	Seed, First, Count int
}

// draw overwrites c with a sample.
func (s Sampling) draw(sample int, c *Changes) (modelSeed int) {
	rng := random.Stream(s.Seed, fmt.Sprint("sample ", sample))
	if s.Edges != nil {
		c.Edges = s.Edges(rng, c.Edges[:0])
	}
	if s.Features != nil {
		c.Features = s.Features(rng, c.Features[:0])
	}
	return rng.IntN(1 << 30)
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
			counts := make([]int, len(votes)*run.Classes)
			for from, end := s.First+s.Count*w/workers, s.First+s.Count*(w+1)/workers; from < end && ctx.Err() == nil; from += batch {
				prediction, count := classify(from), min(batch, end-from)
				for node := range votes {
					for r := range count {
						class := prediction.Class(node*batch + r)
						if class < 0 {
							failf("a logit of node %d is not a number in sample %d", node, from+r)
						}
						counts[node*run.Classes+class]++
					}
				}
				job.Advance(int64(count))
			}
			mutex.Lock()
			defer mutex.Unlock()
			for i, count := range counts {
				votes[i/run.Classes][i%run.Classes] += count
			}
			return ctx.Err()
		})
	}
	return votes, group.Wait()
}

// classifier returns a function that predicts on a batch of samples from a number on. The prediction
// has a row for each node and sample, and lasts until the next call.
func (b *Backend) classifier(run *Trained, g *graphs.Graph, s Sampling) (classify func(from int) Prediction, batch int, done func()) {
	tape := newTape(g, run.Classes, g.NumNodes())
	x, a := tape.features(), tape.adjacency()
	tape.forward(run.Model, newPass(tape, false), x, a)
	if s.Edges != nil && tape.sawEdges || s.Features != nil && tape.sawFeatures {
		return func(from int) Prediction { return b.classifyAnew(run, g, s, from) }, 1, func() {}
	}

	tape = newTape(g, run.Classes, g.NumNodes())
	x, a, batch = tape.features(), tape.adjacency(), min(2, b.replicas)
	if s.Edges != nil {
		a, batch = attackedEdges(a.withEntries(nil)), 1
	}
	if s.Features != nil {
		x = attackedFeatures(x)
	}
	if b.padded {
		batch = b.replicas
	}
	logits := tape.forward(run.Model, newPass(tape, false), x, a)
	p := newProgram(b, tape, batch, []request{{logits.term, allRows(g.NumNodes())}}, func(b *builder) []*graph.Node {
		return []*graph.Node{sparse.WithReplicas(b.node(logits.term), b.replicas)}
	})
	p.frozen = run.Weights
	p.load(run)
	values := make([]float32, g.NumNodes()*batch*run.Classes)
	return func(from int) Prediction {
		for r, replica := range p.batch {
			replica.seed = s.draw(from+r, &replica.attack)
			clear(replica.streams)
		}
		output := p.step()[0]
		defer output.MustFinalizeAll()
		tensors.MustConstFlatData(output, func(logits []float32) { copy(values, logits) })
		return Prediction{Tensor{g.NumNodes() * batch, run.Classes, values}}
	}, batch, p.close
}

func (b *Backend) classifyAnew(run *Trained, g *graphs.Graph, s Sampling, sample int) Prediction {
	var drawn Changes
	reseeded := *run
	reseeded.Seed = s.draw(sample, &drawn)
	p := graphs.Perturbation{Features: drawn.Features}
	for _, e := range drawn.Edges {
		if e.Row < e.Col {
			p.Flips = append(p.Flips, graphs.Edge{U: e.Row, V: e.Col})
		}
	}
	if s.Edges != nil {
		g = g.WithoutEdges()
	}
	changed, err := g.Apply(p)
	must(err)
	predictions, err := b.Predict(changed, &reseeded)
	must(err)
	return predictions[0]
}
