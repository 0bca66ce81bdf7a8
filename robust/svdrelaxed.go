package robust

import (
	"math"

	"github.com/gauntlet/gauntlet/gnn"
)

// Relaxed implements gnn.Relaxable. To SVD itself an attack's flips are added to frozen factors, although
// most flips hardly survive the truncation.
func (m SVD) Relaxed() gnn.Model { return relaxedSVD(m) }

// relaxedSVD follows the truncation to first order in a change C of the adjacency. With Q = I − UUᵀ,
//
//	A_k + UUᵀCUUᵀ + EUᵀ + UEᵀ,  where E = QCU + QAEΛ⁻¹ is how the eigenvectors turn.
//
// Binarising has no derivative, so there a flip counts by (‖Uᵢ‖ + ‖Uⱼ‖)/2, as in Mujkanovic et al.
type relaxedSVD SVD

// turningSteps cuts the iteration for E short, which damps eigenvalues that nearly tie for the last place.
const turningSteps = 6

func (m relaxedSVD) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	adjacency := a.Matrix()
	t := SVD(m).truncated(adjacency)
	if m.Binarise > 0 {
		length := func(i int) float64 { return math.Sqrt(t.vectors.Dot(i, i)) }
		return orGCN(m.Base).Forward(p, x, a.Weighted(func(i, j int) float64 { return (length(i) + length(j)) / 2 }).Replaced(t.edges))
	}
	u, scaled := p.Constant(t.vectors), p.Constant(t.scaled)
	inverse := p.Column(u.Width(), func(k int) float64 {
		if math.Abs(t.values[k]) < 1e-6 {
			return 0
		}
		return 1 / t.values[k]
	}).Transposed()
	inside := func(v gnn.Value) gnn.Value { return u.MatMul(u.Transposed().MatMul(v)) }

	change := a.Mul(u).Sub(scaled)
	outside := change.Sub(inside(change))
	turn := outside
	for range turningSteps { // A commutes with Q, but rounding would let the large eigenvalues back in.
		turn = p.Operator(adjacency).Mul(turn).Mul(inverse)
		turn = turn.Sub(inside(turn)).Add(outside)
	}
	left, right := scaled.Add(inside(change)).Add(turn).Combine(u, beside), u.Combine(turn, beside)
	return orGCN(m.Base).Forward(p, x, p.Operator(t.edges).PlusLowRank(left, right))
}
