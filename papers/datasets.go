package papers

import (
	"fmt"
	"strconv"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/viz"
)

var sizeNames = []string{"Features", "Nodes", "Edges", "Classes"}

func noisyTable4(r run, report *Report) {
	report.add(r.sizes(r.load(loaders.Cora, loaders.CiteSeer, loaders.PubMed, loaders.PolBlogs, loaders.Arxiv2013),
		"Under ours stands the published count. The paper lists the whole of Cora and CiteSeer, but its code uses their largest components, as we do.",
		"Its edges of PubMed and PolBlogs include self-loops or repeats, and the whole of Cora has 5278 edges, not 5208."))
}

func aarsTable2(r run, report *Report) {
	report.add(r.sizes(r.aarsData(), "Our copy of the paper lacks this table. These are the data sets that its text names."))
}

// sizes counts what the experiments ran on.
func (r run) sizes(all []dataset, notes ...string) viz.Table {
	table := viz.Table{Title: "the data sets", Header: append(append([]string{"Data"}, sizeNames...), "Train / validation / test"), Labels: 1, Notes: notes}
	for _, data := range all {
		row := viz.Cells(data.title, "not run", "not run", "not run", "not run", "")
		if row[0].Below = unavailable; data.Dataset != nil {
			g, split := data.Graph, data.Split
			row = viz.Cells(data.title, strconv.Itoa(g.Features().Cols()), strconv.Itoa(g.NumNodes()), strconv.Itoa(g.NumEdges()), strconv.Itoa(len(data.ClassNames)),
				fmt.Sprintf("%d / %d / %d", len(split.Train), len(split.Validation), len(split.Test)))
			if g.FeatureKind() == graphs.NoFeatures {
				row[1].Text = "none"
			}
		}
		for i, name := range sizeNames {
			if count := r.published(data, name, "", ""); count != nil {
				row[1+i].Below = fmt.Sprint(count.Mean)
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
