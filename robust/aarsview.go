package robust

import (
	"math"
	"math/rand/v2"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/random"
)

// A view draws AARS's random changes to a subgraph (Eqs. 3 to 9). It makes ⌊p·|E|⌋ of each kind, the
// shared count of Eq. 7, and never more than the bounds p·|E| and p·N·F of Eq. 9.
type view struct {
	options   AARS
	graph     *graphs.Graph
	adjacency *graphs.Matrix
	nodes     []int
	edges     []graphs.Edge
	count     int
}

// View draws one random view of the graph, as training does at each epoch.
func (m AARS) View(g *graphs.Graph, trainingNodes []int, seed int) (p graphs.Perturbation) {
	v, rng := gnn.WithDefaults(m).newView(g, g.Adjacency(), trainingNodes), random.Stream(seed, "view")
	for _, e := range v.edgeChanges(rng) {
		if e.Row < e.Col {
			p.Flips = append(p.Flips, graphs.Edge{U: e.Row, V: e.Col})
		}
	}
	if g.FeatureKind() != graphs.NoFeatures {
		p.Features = v.featureChanges(rng)
	}
	return p
}

func (m AARS) newView(g *graphs.Graph, adjacency *graphs.Matrix, trainingNodes []int) view {
	v := view{options: m, graph: g, adjacency: adjacency}
	if m.Scope == "subgraph" {
		v.nodes = g.Neighbourhood(trainingNodes)
	} else {
		for node := range g.NumNodes() {
			v.nodes = append(v.nodes, node)
		}
	}
	for _, e := range g.Subgraph(v.nodes).Edges() {
		v.edges = append(v.edges, v.inGraph(e))
	}
	v.count = v.shareOf(len(v.edges))
	return v
}

func (v view) shareOf(total int) int { return graphs.Percent(100 * *v.options.Perturb)[0].Of(total) }

func (v view) inGraph(e graphs.Edge) graphs.Edge { return graphs.Pair(v.nodes[e.U], v.nodes[e.V]) }

// edgeChanges flips uniform pairs (Eq. 4). With a share of deletions, those are drawn among the edges,
// and a uniform pair counts only if it is an addition.
func (v view) edgeChanges(rng *rand.Rand) []graphs.Entry {
	var flips []graphs.Edge
	share := v.options.Deletions
	if share != nil {
		for _, k := range random.Distinct(rng, int64(len(v.edges)), int(math.Round(*share*float64(v.count)))) {
			flips = append(flips, v.edges[k])
		}
	}
	for _, k := range random.Distinct(rng, graphs.Pairs(len(v.nodes)), v.count-len(flips)) {
		if pair := v.inGraph(graphs.NthPair(k)); share == nil || !v.graph.Has(pair) {
			flips = append(flips, pair)
		}
	}
	return v.adjacency.Flipping(flips)
}

// featureChanges flips uniform bits (Eq. 5), or adds β·N(0, 1) to uniform entries of real features (Eq. 6).
func (v view) featureChanges(rng *rand.Rand) (changes []graphs.Entry) {
	x := v.graph.Features()
	cols, entries := int64(x.Cols()), len(v.nodes)*x.Cols()
	for _, k := range random.Distinct(rng, int64(entries), min(v.count, v.shareOf(entries))) {
		change := x.Flip(int32(v.nodes[k/cols]), int32(k%cols))
		if v.graph.FeatureKind() == graphs.RealFeatures {
			change.Value = float32(*v.options.Beta * rng.NormFloat64())
		}
		changes = append(changes, change)
	}
	return changes
}
