package gnn

import (
	"math/rand/v2"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// A replica is one seed's share of a batch. All its randomness comes from its own streams.
type replica struct {
	seed    int
	streams map[string]*rand.Rand
	changes map[*changeList][]graphs.Entry
	// attack holds the latest changes that an adversary or a sampler made.
	attack Changes
}

func (r *replica) stream(name string) *rand.Rand {
	if r.streams[name] == nil {
		r.streams[name] = random.Stream(r.seed, name)
	}
	return r.streams[name]
}

// A program is a tape, compiled for a number of replicas, that can be run step after step.
type program struct {
	backend *Backend
	tape    *tape
	planned map[*term][]int32
	// differentiated, if set, holds the planned rows that reach the objective, and not only validation.
	differentiated map[*term][]int32
	replicas       int
	// outputs builds what a step returns.
	outputs func(b *builder) []*graph.Node

	batch   []*replica
	weights map[*param]*tensors.Tensor
	// frozen, if set, are constant weights that all replicas share, so that what depends only on them is computed once.
	frozen Weights
	// settled terms have been computed already.
	settled map[*term]*tensors.Tensor
	lists   []*entryFeed
	built   *builder
}

func newProgram(backend *Backend, t *tape, replicas int, requests []request, outputs func(b *builder) []*graph.Node) *program {
	return &program{backend: backend, tape: t, planned: t.plan(requests), replicas: replicas, outputs: outputs}
}

// start begins a batch of seeds, repeating the last if there are too few, and takes each one's weights.
func (p *program) start(seeds []int, weightsOf func(replica int, of *param) Tensor) {
	p.batch, p.weights = nil, map[*param]*tensors.Tensor{}
	for r := range p.replicas {
		seed := seeds[min(r, len(seeds)-1)]
		p.batch = append(p.batch, &replica{seed: seed, streams: map[string]*rand.Rand{}, changes: map[*changeList][]graphs.Entry{}})
	}
	for _, param := range p.tape.params {
		values := make([]float32, param.shape(p.replicas).Size())
		for r := range p.replicas {
			putReplica(values, weightsOf(min(r, len(seeds)-1), param).Values, r, p.replicas, param.term.width)
		}
		p.weights[param] = tensors.FromFlatDataAndDimensions(values, param.shape(p.replicas).Dimensions...)
	}
}

func (p *program) drawChanges() {
	for _, list := range p.tape.changes {
		for _, r := range p.batch {
			r.changes[list] = list.draw(r)
		}
	}
}

func (p *program) newBuilder(g *graph.Graph) *builder {
	return &builder{program: p, graph: g, nodes: map[*term]*graph.Node{}}
}

// step draws the step's randomness and runs the computation, compiling it when needed.
func (p *program) step() []*tensors.Tensor {
	p.drawChanges()
	for _, feed := range p.lists {
		if feed.load(p.batch) {
			p.close()
		}
	}
	if p.built == nil {
		b := p.newBuilder(graph.NewGraph(p.backend.engine, "gnn"))
		must(b.graph.Compile(p.outputs(b)...))
		p.built = b
	}
	inputs := make([]any, len(p.built.feeds))
	for i, feed := range p.built.feeds {
		inputs[i] = feed()
	}
	return p.built.graph.Run(inputs...)
}

// close frees the compiled computation.
func (p *program) close() {
	if p.built != nil {
		p.built.graph.Finalize()
		p.built = nil
	}
}
