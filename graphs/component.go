package graphs

import "slices"

// LargestComponent returns the nodes of the largest connected component in ascending order.
// Of several that large, it takes the one with the lowest node.
func (g *Graph) LargestComponent() []int {
	var largest []int
	seen := make([]bool, g.NumNodes())
	for root := range seen {
		if seen[root] {
			continue
		}
		seen[root] = true
		component := []int{root}
		for next := 0; next < len(component); next++ {
			for _, j := range g.Neighbours(component[next]) {
				if !seen[j] {
					seen[j] = true
					component = append(component, int(j))
				}
			}
		}
		if len(component) > len(largest) {
			largest = component
		}
	}
	slices.Sort(largest)
	return largest
}

// Subgraph returns the graph induced by distinct nodes, renumbered in the order given.
func (g *Graph) Subgraph(nodes []int) *Graph {
	position := slices.Repeat([]int32{-1}, g.NumNodes())
	for i, node := range nodes {
		position[node] = int32(i)
	}
	var entries []Entry
	for i, node := range nodes {
		for _, j := range g.Neighbours(node) {
			if position[j] >= 0 {
				entries = append(entries, Entry{int32(i), position[j], 1})
			}
		}
	}
	return &Graph{adjacency: assemble(len(nodes), len(nodes), entries), features: g.features.selectRows(nodes), kind: g.kind}
}

// Neighbourhood returns the nodes and their neighbours, in ascending order.
func (g *Graph) Neighbourhood(nodes []int) []int {
	reached := slices.Clone(nodes)
	for _, node := range nodes {
		for _, j := range g.Neighbours(node) {
			reached = append(reached, int(j))
		}
	}
	slices.Sort(reached)
	return slices.Compact(reached)
}
