package audit

import (
	"cmp"
	"math"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
)

// byDegree groups the test nodes by degree, leaving out empty groups.
func byDegree(data *graphs.Dataset, worst [][]outcome) (groups []DegreeGroup) {
	for _, span := range [][2]int{{0, 0}, {1, 1}, {2, 2}, {3, 4}, {5, 8}, {9, 16}, {17, math.MaxInt}} {
		var nodes []int
		highest := 0
		for _, node := range data.Split.Test {
			if degree := data.Graph.Degree(node); degree >= span[0] && degree <= span[1] {
				nodes, highest = append(nodes, node), max(highest, degree)
			}
		}
		if nodes != nil {
			groups = append(groups, DegreeGroup{span[0], highest, len(nodes), curveOf(worst, func(o outcome) float64 { return o.accuracyOn(data, nodes) })})
		}
	}
	return groups
}

const mostFragile = 10

// fragile returns the nodes that are wrong on the most attacked graphs, the earlier test node first among equals.
func fragile(data *graphs.Dataset, budgets []graphs.Budget, trials []trial) []FragileNode {
	var curves [][]outcome
	for _, t := range trials {
		curves = append(curves, t.outcomes...)
	}
	nodes := []FragileNode{}
	for _, node := range data.Split.Test {
		label, first, wrong, mistakes := data.Labels[node], len(budgets), 0, make([]int, len(data.ClassNames))
		for _, curve := range curves {
			for b, o := range curve {
				if class := o.classes[node]; class != label {
					first, wrong = min(first, b), wrong+1
					mistakes[class]++
				}
			}
		}
		if wrong > 0 && first > 0 {
			nodes = append(nodes, FragileNode{
				Node: data.NodeIDs[node], Degree: data.Graph.Degree(node), Class: data.ClassNames[label],
				Becomes: data.ClassNames[slices.Index(mistakes, slices.Max(mistakes))],
				Budget:  budgets[first], Wrong: float64(wrong) / float64(len(curves)*(len(budgets)-1)),
			})
		}
	}
	slices.SortStableFunc(nodes, func(a, b FragileNode) int { return cmp.Compare(b.Wrong, a.Wrong) })
	return nodes[:min(len(nodes), mostFragile)]
}
