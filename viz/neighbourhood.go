package viz

import (
	"fmt"

	"github.com/gauntlet/gauntlet/graphs"
)

// Neighbourhood draws the two hops around a node with an attack's flips: the node in the middle, its
// neighbours before or after the attack on a ring, and up to 80 of theirs around that.
func Neighbourhood(data *graphs.Dataset, p graphs.Perturbation, node int) Figure {
	g := data.Graph
	if node < 0 || node >= g.NumNodes() {
		return Figure{err: fmt.Errorf("node %d is not in the graph of %d nodes", node, g.NumNodes())}
	}
	attacked, err := g.Apply(p)
	if err != nil {
		return Figure{err: err}
	}
	sketch := Sketch{Title: fmt.Sprintf("Two hops around node %s of %s", data.NodeIDs[node], data.Title())}
	for _, pair := range attacked.Edges() {
		if g.Has(pair) {
			sketch.Links = append(sketch.Links, Link{Pair: pair, Kind: Plain, Name: "Edge"})
		} else {
			sketch.Links = append(sketch.Links, Link{Pair: pair, Kind: Added, Name: "Added"})
		}
	}
	for _, pair := range p.Flips {
		if g.Has(pair) {
			sketch.Links = append(sketch.Links, Link{Pair: pair, Kind: Removed, Name: "Removed"})
		}
	}
	return Sketches(sketch.Title, data, node, sketch)
}
