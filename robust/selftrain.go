package robust

import (
	"cmp"
	"math"
	"slices"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// SelfTrain learns from a teacher's pseudo-labels, never from the training nodes, whose edges are what
// Metattack poisons (Li et al., ICLR 2023). With N the graph of each node's nearest by features:
//
//  1. The teacher trains on w·N + A, less A's edges at training nodes.
//  2. It predicts by the mean of its logits on that graph and on A.
//  3. Of the nodes without a label, each predicted class's most confident share gets that class.
//  4. The base trains on those labels, and predicts, on w·N + A.
//
// N is what no attack on the edges can change.
type SelfTrain struct {
	Base        gnn.Model
	Teacher     gnn.Model `option:"teacher" help:"the model that makes the pseudo-labels (default: appnp:epochs=60,rate=0.03,decay=0.015)"`
	Share       float64   `option:"share" default:"0.8" in:"(0,1]" tune:"0.6|0.8|1" help:"share of each class that is pseudo-labelled"`
	Neighbours  int       `option:"neighbours" default:"8" in:"[1,1000]" tune:"4|8|16" help:"nearest nodes by features that each node is joined to"`
	Weight      float64   `option:"weight" default:"0.3" in:"[0.001,1000]" tune:"0.1|0.3|1" help:"w, the weight of those edges"`
	TeacherOnly bool      `option:"teacher-only" help:"give those edges to the teacher alone"`
}

// Forward implements gnn.Model.
func (m SelfTrain) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	if p.Nodes().FeatureKind() == graphs.NoFeatures {
		refuse("without features, only the edges that an attack poisons tie the labels to the other nodes")
	}
	anchors := nearest(p.Nodes().Features(), m.Neighbours, float32(m.Weight))
	if p.Training() {
		p.LearnFrom(teacher{or(m.Teacher, APPNP{Epochs: 60, Rate: 0.03, Decay: new(0.015)}), anchors, p.TrainingNodes()}, m.pseudoLabels)
	}
	if !m.TeacherOnly {
		a = a.Plus(anchors)
	}
	return orGCN(m.Base).Forward(p, x, a)
}

// A teacher trains without the edges at the cut nodes, and with the anchors. Poison at those nodes works
// through the weights, so a prediction can take the observed graph as a second view.
type teacher struct {
	Base    gnn.Model
	anchors *graphs.Matrix
	cut     []int
}

func (m teacher) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	kept := slices.Repeat([]float64{1}, x.Rows())
	for _, node := range m.cut {
		kept[node] = 0
	}
	logits := m.Base.Forward(p, x, a.Weighted(func(i, j int) float64 { return kept[i] * kept[j] }).Plus(m.anchors))
	if p.Training() {
		return logits
	}
	return logits.Add(m.Base.Forward(p, x, a)).Scale(0.5)
}

// pseudoLabels leaves the validation nodes out too, so that they still measure the student fairly,
// and nodes with neither features nor edges, of which the teacher knows nothing.
func (m SelfTrain) pseudoLabels(task graphs.Task, teachers gnn.Prediction) (labels graphs.Labelled) {
	n := task.Graph.NumNodes()
	skipped, confidence, byClass := make([]bool, n), make([]float64, n), make([][]int, task.Classes)
	for _, node := range slices.Concat(task.Train.Nodes, task.Validation.Nodes) {
		skipped[node] = true
	}
	for node := range n {
		features, _ := task.Graph.Features().Row(node)
		if class := teachers.Class(node); !skipped[node] && len(features)+task.Graph.Degree(node) > 0 {
			byClass[class], confidence[node] = append(byClass[class], node), teachers.Probabilities(node)[class]
		}
	}
	for class, nodes := range byClass {
		slices.SortStableFunc(nodes, func(a, b int) int { return cmp.Compare(confidence[b], confidence[a]) })
		nodes = nodes[:int(math.Ceil(m.Share*float64(len(nodes))))]
		labels.Nodes, labels.Labels = append(labels.Nodes, nodes...), append(labels.Labels, slices.Repeat([]int{class}, len(nodes))...)
	}
	if len(labels.Nodes) == 0 {
		refuse("no node outside the training and validation sets has features or edges, so there is none to pseudo-label")
	}
	return labels
}
