package loaders

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
	"github.com/gauntlet/gauntlet/internal/random"
)

// Synthetic generates a graph from a block model with heavy-tailed degrees and class-dependent
// features. The zero value is about as large and as hard as Cora, and needs no download.
type Synthetic struct {
	Nodes     int      `option:"nodes" default:"2500" in:"[20,20000000]" help:"number of nodes"`
	Edges     int      `option:"edges" in:"[1,200000000]" help:"number of edges (default: two for each node)"`
	Classes   int      `option:"classes" default:"7" in:"[2,1000]" help:"number of classes"`
	Homophily *float64 `option:"homophily" default:"0.8" in:"[0,1]" help:"share of edges within a class"`
	Kind      string   `option:"kind" default:"binary" in:"binary|real|none" help:"sparse bag-of-words, dense Gaussian or no features"`
	Features  int      `option:"features" in:"[1,1000000]" help:"number of features (default: 1400 binary, 128 real)"`
	Seed      int      `option:"seed" default:"0" help:"seed of the generator and the split"`
}

// maxGeneratedValues limits nodes × features for dense features.
const maxGeneratedValues = 500_000_000

// Load implements Source.
func (s Synthetic) Load(ctx context.Context) (*graphs.Dataset, error) {
	name := options.Describe(s)
	s, err := options.Resolve(s)
	if err != nil {
		return nil, err
	}
	s.Edges = cmp.Or(s.Edges, 2*s.Nodes)
	s.Features = cmp.Or(s.Features, map[string]int{"binary": 1400, "real": 128}[s.Kind])
	switch {
	case s.Nodes < 3*s.Classes:
		return nil, fmt.Errorf("synthetic: %d classes need at least %d nodes", s.Classes, 3*s.Classes)
	case s.Kind == "real" && s.Nodes*s.Features > maxGeneratedValues:
		return nil, fmt.Errorf("synthetic: nodes × features is over the limit of %d for real features", maxGeneratedValues)
	}

	labels := make([]int, s.Nodes)
	for i, node := range random.Stream(s.Seed, "labels").Perm(s.Nodes) {
		labels[node] = i % s.Classes
	}
	leanings := s.drawLeanings(labels)
	edges, err := s.drawEdges(ctx, labels, leanings)
	if err != nil {
		return nil, err
	}
	var features *graphs.Matrix
	switch s.Kind {
	case "binary":
		features, err = s.drawWords(labels, leanings, edges)
	case "real":
		features, err = s.drawGaussians(labels)
	}
	if err != nil {
		return nil, err
	}
	g, err := graphs.New(s.Nodes, edges, features)
	return &graphs.Dataset{
		Name: name, Generated: true, Graph: g, Labels: labels, ClassNames: numbered(s.Classes),
		NodeIDs: numbered(s.Nodes), Split: graphs.RandomSplit(labels, s.Seed),
	}, err
}

// drawLeanings gives a share 1 − homophily of the nodes another class to lean towards, and the rest their
// own. As in real graphs, edges between classes then gather at a few nodes, which are hard to classify.
func (s Synthetic) drawLeanings(labels []int) []int {
	rng, leanings := random.Stream(s.Seed, "leanings"), slices.Clone(labels)
	for node, class := range labels {
		if rng.Float64() >= *s.Homophily {
			leanings[node] = s.otherClass(rng, class)
		}
	}
	return leanings
}

func (s Synthetic) otherClass(rng *rand.Rand, class int) int {
	return (class + 1 + rng.IntN(s.Classes-1)) % s.Classes
}

// An urn draws items in proportion to their weights.
type urn struct {
	items      []int
	cumulative []float64
}

func (u *urn) add(item int, weight float64) {
	if len(u.items) > 0 {
		weight += u.cumulative[len(u.items)-1]
	}
	u.items, u.cumulative = append(u.items, item), append(u.cumulative, weight)
}

func (u *urn) draw(rng *rand.Rand) int {
	return u.items[sort.SearchFloat64s(u.cumulative, rng.Float64()*u.cumulative[len(u.items)-1])]
}

// drawEdges joins nodes in proportion to Pareto weights. Each node starts one edge before any starts a second.
func (s Synthetic) drawEdges(ctx context.Context, labels, leanings []int) ([]graphs.Edge, error) {
	const tailIndex = 1.8
	within := int(math.Round(*s.Homophily * float64(s.Edges)))
	pairsWithin := int64(s.Classes) * graphs.Pairs(s.Nodes/s.Classes)
	if int64(within) > pairsWithin/2 || int64(s.Edges-within) > (graphs.Pairs(s.Nodes)-pairsWithin)/2 {
		return nil, fmt.Errorf("synthetic: %d edges are too many for %d nodes at homophily %v: they may fill at most "+
			"half of the pairs within classes, and half of those between", s.Edges, s.Nodes, *s.Homophily)
	}
	rng := random.Stream(s.Seed, "edges")
	everyone, byClass := &urn{}, make([]urn, s.Classes)
	// starters holds the nodes that start edges within a class, and those that start edges between.
	starters, started := map[bool]*urn{true: {}, false: {}}, map[bool]int{}
	for node, class := range labels {
		weight := min(math.Pow(1-rng.Float64(), -1/tailIndex), math.Sqrt(float64(s.Nodes))*2)
		everyone.add(node, weight)
		byClass[class].add(node, weight)
		starters[leanings[node] == class].add(node, weight)
	}
	edges, taken := make([]graphs.Edge, 0, s.Edges), make(map[graphs.Edge]bool, s.Edges)
	for len(edges) < s.Edges && ctx.Err() == nil {
		isWithin := rng.IntN(s.Edges-len(edges)) < within
		if isWithin {
			within--
		}
		for attempt := 0; ; attempt++ {
			var u, class int
			switch pool := starters[isWithin]; {
			case attempt > 20 || len(pool.items) == 0:
				u = everyone.draw(rng)
				if class = labels[u]; !isWithin {
					class = s.otherClass(rng, class)
				}
			case started[isWithin] < len(pool.items):
				u = pool.items[started[isWithin]]
				class = leanings[u]
			default:
				u = pool.draw(rng)
				class = leanings[u]
			}
			if edge := graphs.Pair(u, byClass[class].draw(rng)); edge.U != edge.V && !taken[edge] {
				edges, taken[edge] = append(edges, edge), true
				started[isWithin]++
				break
			}
		}
	}
	return edges, ctx.Err()
}

// drawWords gives each node a bag of words: most from a vocabulary that all share, some from its
// class's own ranking of it, and a few in common with its neighbours, as papers that cite each other have.
func (s Synthetic) drawWords(labels, leanings []int, edges []graphs.Edge) (*graphs.Matrix, error) {
	const words, classShare, leaningShare = 15, 0.5, 0.45
	rng := random.Stream(s.Seed, "features")
	topics := make([]urn, s.Classes+1)
	for t := range topics {
		for rank, word := range rng.Perm(s.Features) {
			topics[t].add(word, 1/float64(rank+4))
		}
	}
	var entries []graphs.Entry
	for node, class := range labels {
		for range words {
			topic := s.Classes
			if rng.Float64() < classShare {
				if topic = class; rng.Float64() < leaningShare {
					topic = leanings[node]
				}
			}
			entries = append(entries, graphs.Entry{Row: int32(node), Col: int32(topics[topic].draw(rng)), Value: 1})
		}
	}
	for _, e := range edges[:min(len(edges), 2*s.Nodes)] {
		word := int32(topics[s.Classes].draw(rng))
		entries = append(entries, graphs.Entry{Row: e.U, Col: word, Value: 1}, graphs.Entry{Row: e.V, Col: word, Value: 1})
	}
	slices.SortFunc(entries, graphs.CompareEntries)
	return graphs.NewMatrix(s.Nodes, s.Features, slices.Compact(entries))
}

// drawGaussians puts unit noise around class means of length about 2.4, whatever the dimension.
func (s Synthetic) drawGaussians(labels []int) (*graphs.Matrix, error) {
	const separation = 2.4
	rng := random.Stream(s.Seed, "features")
	means := make([]float64, s.Classes*s.Features)
	for i := range means {
		means[i] = separation * rng.NormFloat64() / math.Sqrt(float64(s.Features))
	}
	values := make([]float32, s.Nodes*s.Features)
	for i := range values {
		values[i] = float32(means[labels[i/s.Features]*s.Features+i%s.Features] + rng.NormFloat64())
	}
	return graphs.DenseMatrix(s.Nodes, s.Features, values)
}
