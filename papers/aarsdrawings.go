package papers

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/robust"
	"github.com/gauntlet/gauntlet/viz"
)

// A scene is AARS at work on a poisoned graph.
type scene struct {
	clean *graphs.Graph
	data  *graphs.Dataset
	model robust.AARS
	// pruned is the adjacency after pruning, and kept after top-K too. Row i holds what node i listens to.
	pruned, kept *graphs.Matrix
}

func (r run) scene() scene {
	data := r.load(loaders.Cora)[0]
	attack := experiment.Threat{Attack: r.attack(metattack), Budget: r.budget(10), Backend: r.Backend, NoCache: r.NoCache}
	s := scene{clean: data.Graph, data: must(data.Perturbed(must(attack.Run(r.ctx, data.Dataset)))), model: gnn.WithDefaults(r.model(aars).(robust.AARS))}
	filtered := func(k int) (adjacency *graphs.Matrix) {
		filter := robust.AARS{Base: witness{&adjacency}, K: k, NoView: true}
		must(r.backend.Train(r.ctx, filter, s.data.Task(), 0))
		return adjacency
	}
	s.pruned, s.kept = filtered(s.clean.NumNodes()), filtered(s.model.K)
	return s
}

// A witness records the adjacency that a defence hands to its base model.
type witness struct{ seen **graphs.Matrix }

func (w witness) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	*w.seen = a.Matrix()
	return gnn.GCN{Epochs: 1}.Forward(p, x, a)
}

// victim is the training node with the smallest surroundings among those with three real neighbours and three added ones.
func (s scene) victim() int {
	g := s.data.Graph
	cost := func(node int) int {
		lacking := max(0, 3-s.clean.Degree(node)) + max(0, 3+s.clean.Degree(node)-g.Degree(node))
		return lacking*g.NumNodes() + len(g.Neighbourhood(g.Neighbourhood([]int{node})))
	}
	return slices.MinFunc(s.data.Split.Train, func(a, b int) int { return cmp.Compare(cost(a), cost(b)) })
}

// hub is the node with the fewest neighbours among those that top-K takes five from, or else the one with the most.
func (s scene) hub() (hub int) {
	cost := func(node int) int {
		cols, _ := s.pruned.Row(node)
		return max(0, s.model.K+5-len(cols))*s.clean.NumNodes() + s.data.Graph.Degree(node)
	}
	for node := range s.clean.NumNodes() {
		if cost(node) < cost(hub) {
			hub = node
		}
	}
	return hub
}

// links draws the entries in some rows of an adjacency.
func (s scene) links(adjacency *graphs.Matrix, rows []int) (links []viz.Link) {
	for _, i := range rows {
		cols, _ := adjacency.Row(i)
		for _, j := range cols {
			switch pair := graphs.Pair(i, int(j)); {
			case !s.data.Graph.Has(pair):
				links = append(links, viz.Link{Pair: pair, Kind: viz.Random, Name: "Added by the view"})
			case !s.clean.Has(pair):
				links = append(links, viz.Link{Pair: pair, Kind: viz.Added, Name: "Added by Metattack"})
			default:
				links = append(links, viz.Link{Pair: pair, Kind: viz.Plain, Name: "Real edge"})
			}
		}
	}
	return links
}

// views sketches the observed graph and one epoch's random view around a node. Many views add no edge
// there, so it takes the first that adds two.
func (s scene) views(centre int) (observed, view viz.Sketch) {
	g, near := s.data.Graph, s.data.Graph.Neighbourhood([]int{centre})
	var changes graphs.Perturbation
	for seed, added := 0, 0; added < 2 && seed < 100; seed++ {
		changes, added = s.model.View(g, s.data.Split.Train, seed), 0
		for _, flip := range changes.Flips {
			if slices.Contains(near, int(flip.U)) || slices.Contains(near, int(flip.V)) {
				added++
			}
		}
	}
	observed = viz.Sketch{Title: "Observed graph G", Links: s.links(g.Adjacency(), near)}
	view = viz.Sketch{Title: "Random view G′", Links: s.links(must(g.Apply(changes)).Adjacency(), near), MarkName: "A feature changed"}
	for _, change := range changes.Features {
		view.Marked = append(view.Marked, int(change.Row))
	}
	return observed, view
}

func (s scene) title(what string, node int) string {
	return fmt.Sprintf("%s, around node %s of %s", what, s.data.NodeIDs[node], s.data.Title())
}

func aarsFigure1(r run, report *Report) {
	s := r.scene()
	centre := s.victim()
	observed, view := s.views(centre)
	filtered := viz.Sketch{Title: "3. Each is filtered (G shown)", Links: s.links(s.kept, s.data.Graph.Neighbourhood([]int{centre}))}
	observed.Title, view.Title = "1. The observed graph G", "2. A random view G′, new at each epoch"

	objective, validation := viz.Line{Label: "Loss on G + λ·loss on G′"}, viz.Line{Label: "Validation loss"}
	for epoch, line := range r.trained(s.data, r.model(aars))[0].History {
		objective.Points = append(objective.Points, viz.Point{X: float64(epoch + 1), Mean: line.Loss})
		validation.Points = append(validation.Points, viz.Point{X: float64(epoch + 1), Mean: line.ValidationLoss})
	}
	training := viz.Plot("", viz.Panel{Title: "4. One GCN learns from both", X: "Epoch", Y: "Cross-entropy", Lines: []viz.Line{objective, validation}})
	report.Figures = []viz.Figure{viz.Sketches(s.title("AARS", centre), s.data, centre, observed, view, filtered).With(training)}
}

func aarsFigure2(r run, report *Report) {
	s := r.scene()
	centre := s.victim()
	observed, view := s.views(centre)
	report.Figures = []viz.Figure{viz.Sketches(s.title("The two views", centre), s.data, centre, observed, view)}
}

func aarsFigure3(r run, report *Report) {
	s := r.scene()
	figure := s.selection("An attacked node", s.victim()).With(s.selection("A hub", s.hub()))
	figure.Columns = 3
	report.Figures = []viz.Figure{figure}

	table := viz.Table{Title: fmt.Sprintf("what the filter keeps of %s, poisoned by Metattack at %s", s.data.Title(), r.budget(10)), Labels: 1,
		Header: []string{"Step", "Real edges", "Added edges"}, Notes: []string{"Each edge counts once for each of its ends, since top-K may keep it for only one."}}
	var all [2]float64
	for step, adjacency := range []*graphs.Matrix{s.data.Graph.Adjacency(), s.pruned, s.kept} {
		var counts [2]float64
		for e := range adjacency.All() {
			counts[1-int(s.clean.Adjacency().At(int(e.Row), int(e.Col)))]++
		}
		if step == 0 {
			all = counts
		}
		share := func(kind int) string {
			return fmt.Sprintf("%.0f (%.1f%%)", counts[kind], 100*counts[kind]/max(1, all[kind]))
		}
		table.Rows = append(table.Rows, viz.Cells([]string{"Observed", "After pruning", "After top-K"}[step], share(0), share(1)))
	}
	report.add(table)
}

// selection draws a node's edges through the filter's two steps, wider the higher their score.
func (s scene) selection(who string, node int) viz.Figure {
	x := s.data.Graph.Features()
	highest := 1e-9
	for _, j := range s.data.Graph.Neighbours(node) {
		highest = max(highest, x.Dot(node, int(j)))
	}
	sketch := func(step string, adjacency *graphs.Matrix) viz.Sketch {
		links := s.links(adjacency, []int{node})
		for i, link := range links {
			links[i].Width = 0.6 + 3.4*max(0, x.Dot(int(link.Pair.U), int(link.Pair.V)))/highest
		}
		return viz.Sketch{Title: fmt.Sprintf("%s: %d edges", step, len(links)), Links: links}
	}
	return viz.Sketches("AARS's edge filter; wider edges score higher", s.data, node,
		sketch(who, s.data.Graph.Adjacency()), sketch("After pruning", s.pruned), sketch(fmt.Sprint("After top-", s.model.K), s.kept))
}
