package gnn

import (
	"cmp"
	"slices"

	"github.com/gauntlet/gauntlet/graphs"
)

// Scores are fractions between 0 and 1, defined as in scikit-learn.
type Scores struct {
	Accuracy float64 `json:"accuracy"`
	// F1 is the plain mean of 2TP/(2TP+FP+FN) over the classes among the labels or the predictions.
	F1 float64 `json:"f1"`
	// WeightedF1 weights each class by its true size.
	WeightedF1 float64 `json:"weighted_f1"`
	// AUC is the mean, over the classes that have members and non-members, of the share of such pairs
	// that the class's probability orders correctly. Ties count half. With one class it is ½.
	AUC float64 `json:"auc"`
}

// Score compares the prediction with the labels of some nodes. Without nodes, all scores are 0.
func (p Prediction) Score(truth graphs.Labelled) Scores {
	probabilities := make([][]float64, len(truth.Nodes))
	for i, node := range truth.Nodes {
		probabilities[i] = p.Probabilities(node)
	}
	return Score(probabilities, truth.Labels)
}

// Score compares class probabilities, a row for each node, with the labels.
func Score(probabilities [][]float64, labels []int) (scores Scores) {
	if len(labels) == 0 {
		return scores
	}
	classes := len(probabilities[0])
	hits, predicted, actual := make([]float64, classes), make([]float64, classes), make([]float64, classes)
	for i, row := range probabilities {
		class := slices.Index(row, slices.Max(row))
		predicted[class]++
		actual[labels[i]]++
		if class == labels[i] {
			hits[class]++
		}
	}
	total, present, ranked := float64(len(labels)), 0.0, 0.0
	for class := range classes {
		if predicted[class]+actual[class] == 0 {
			continue
		}
		f1 := 2 * hits[class] / (predicted[class] + actual[class])
		present++
		scores.Accuracy += hits[class]
		scores.F1 += f1
		scores.WeightedF1 += f1 * actual[class] / total
		if actual[class] > 0 && actual[class] < total {
			ranked++
			scores.AUC += orderedPairs(probabilities, labels, class) / (actual[class] * (total - actual[class]))
		}
	}
	scores.Accuracy /= total
	scores.F1 /= present
	if ranked == 0 {
		scores.AUC = 0.5
	} else {
		scores.AUC /= ranked
	}
	return scores
}

// orderedPairs counts the (member, non-member) pairs in which the member has the higher probability.
func orderedPairs(probabilities [][]float64, labels []int, class int) (count float64) {
	var members, others []float64
	for i, row := range probabilities {
		if labels[i] == class {
			members = append(members, row[class])
		} else {
			others = append(others, row[class])
		}
	}
	slices.Sort(others)
	for _, p := range members {
		below, _ := slices.BinarySearch(others, p)
		notAbove, _ := slices.BinarySearchFunc(others, p, func(other, p float64) int { return cmp.Or(cmp.Compare(other, p), -1) })
		count += float64(below+notAbove) / 2
	}
	return count
}
