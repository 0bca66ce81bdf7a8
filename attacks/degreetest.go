package attacks

import (
	"math"

	"github.com/gauntlet/gauntlet/graphs"
)

// A tail sums up the degrees of at least 2: their number q, and S = Σ ln(degree).
type tail struct{ count, logSum float64 }

func tailOf(g *graphs.Graph) (t tail) {
	for node := range g.NumNodes() {
		t = t.with(g.Degree(node), 1)
	}
	return t
}

func (t tail) with(degree int, times float64) tail {
	if degree < 2 {
		return t
	}
	return tail{t.count + times, t.logSum + times*math.Log(float64(degree))}
}

// logLikelihood is that of the best power law: ℓ = q·ln α + qα·ln 2 − (α+1)S, with α = 1 + q/(S − q·ln 1.5).
func (t tail) logLikelihood() float64 {
	if t.count == 0 {
		return 0
	}
	alpha := 1 + t.count/(t.logSum-t.count*math.Log(1.5))
	return t.count*math.Log(alpha) + t.count*alpha*math.Ln2 - (alpha+1)*t.logSum
}

// admissible returns the rule for the next flip of a graph. A deletion may not isolate a node. With
// degreeTest, the degrees must also stay indistinguishable from the clean graph's (Zügner et al., KDD 2018):
//
//	2(ℓ_clean + ℓ_flipped − ℓ_pooled) < 0.004.
func admissible(clean, current *graphs.Graph, degreeTest, singletons bool) func(graphs.Edge) bool {
	var before, now tail
	if degreeTest {
		before, now = tailOf(clean), tailOf(current)
	}
	return func(pair graphs.Edge) bool {
		change, u, v := int(current.Adjacency().Flip(pair.U, pair.V).Value), current.Degree(int(pair.U)), current.Degree(int(pair.V))
		if !singletons && min(u, v)+change == 0 {
			return false
		}
		if !degreeTest {
			return true
		}
		after := now.with(u, -1).with(v, -1).with(u+change, 1).with(v+change, 1)
		pooled := tail{before.count + after.count, before.logSum + after.logSum}
		return 2*(before.logLikelihood()+after.logLikelihood()-pooled.logLikelihood()) < 0.004
	}
}
