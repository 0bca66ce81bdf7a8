package robust

import (
	"fmt"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// GCNK is GCN-k, as in ChangminWu/RobustGCN. With Z = ReLU(HW + b) and the kernel K = (XXᵀ)∘(A+I), a layer is
//
//	½·ÂZ + ½·D_K^-½·K·D_K^-½·Z,
//
// and a linear readout follows. A negative kernel entry sends ReLU(Kᵢⱼ·(HW + b)ⱼ).
type GCNK struct {
	Kernel    string `option:"kernel" default:"cosine" in:"cosine|dot" help:"compare features at unit length, or as they are"`
	gnn.Shape `defaults:"layers=1,hidden=128"`
	gnn.Training
}

// Forward implements gnn.Model.
func (m GCNK) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	p.Optimise(m.Training)
	features := p.Nodes().Features()
	kernel := map[string]gnn.PairFunc{"cosine": features.Cosine, "dot": features.Dot}[m.Kernel]
	a = a.WithLoops(1)
	positive := a.Weighted(func(i, j int) float64 { return max(0, kernel(i, j)) })
	negative := a.Weighted(func(i, j int) float64 { return max(0, -kernel(i, j)) })
	scale := positive.Degrees().Sub(negative.Degrees()).InverseRoot()
	for layer := 1; layer <= m.Layers; layer++ {
		z := p.Hidden(p.Linear(fmt.Sprint("layer", layer), x, m.Hidden, gnn.Glorot))
		sum := a.Normalised().Mul(z.ReLU()).Add(positive.Scaled(scale, scale).Mul(z.ReLU()))
		if p.Nodes().FeatureKind() == graphs.RealFeatures {
			sum = sum.Add(negative.Scaled(scale, scale).Mul(z.Scale(-1).ReLU()))
		}
		x = p.Dropout(sum.Scale(0.5), *m.Dropout)
	}
	return p.Linear("out", x, p.Classes(), gnn.Glorot)
}
