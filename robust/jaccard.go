package robust

import "github.com/gauntlet/gauntlet/gnn"

// Jaccard (Wu et al., IJCAI 2019) deletes the edges between dissimilar nodes. It compares binary
// features by Jaccard's index, and real ones by their cosine.
type Jaccard struct {
	Base      gnn.Model
	Threshold *float64 `option:"threshold" default:"0.01" in:"[0,1]" tune:"0.01|0.02|0.03|0.04|0.05" help:"prune edges less similar than this"`
}

// Forward implements gnn.Model.
func (m Jaccard) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	a = prune(a, withFeatures(p).Similarity, *gnn.WithDefaults(m).Threshold)
	p.ReportKept(a)
	return orGCN(m.Base).Forward(p, x, a)
}
