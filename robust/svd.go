package robust

import (
	"gonum.org/v1/gonum/blas/blas32"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/spectrum"
)

// SVD (Entezari et al., WSDM 2020) replaces the adjacency by its best approximation of low rank,
// U·diag(λ)·Uᵀ, which is kept in factors.
type SVD struct {
	Base     gnn.Model
	Rank     int     `option:"rank" default:"50" in:"[1,1000]" tune:"5|10|15|50|100|200" help:"eigenvalues kept, by magnitude"`
	Binarise float64 `option:"binarise" default:"0" in:"[0,inf)" help:"if above 0, make edges of the entries at least this large, as NoisyGNN's code does at 0.2"`
}

// A truncation is λ, U·diag(λ) and U, and any edges made of their product.
type truncation struct {
	values                 []float64
	scaled, vectors, edges *graphs.Matrix
}

var truncations memo[truncation]

// Forward implements gnn.Model.
func (m SVD) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	t := m.truncated(a.Matrix())
	if a = a.Replaced(t.edges); m.Binarise == 0 {
		a = a.PlusLowRank(p.Constant(t.scaled), p.Constant(t.vectors))
	}
	return orGCN(m.Base).Forward(p, x, a)
}

func (m SVD) truncated(adjacency *graphs.Matrix) truncation {
	m = gnn.WithDefaults(m)
	return truncations.get(adjacency, []any{m.Rank, m.Binarise}, func() truncation { return m.truncate(adjacency) })
}

func (m SVD) truncate(adjacency *graphs.Matrix) truncation {
	requireSymmetric(adjacency)
	n := adjacency.Rows()
	values, vectors := spectrum.Largest(n, m.Rank, spectrum.Times(adjacency))
	rank := len(values)
	scaled, plain := make([]float32, n*rank), make([]float32, n*rank)
	for k := range plain {
		entry := vectors.At(k%rank, k/rank)
		scaled[k], plain[k] = float32(values[k%rank]*entry), float32(entry)
	}
	var edges []graphs.Entry
	row := func(values []float32, i int) blas32.Vector {
		return blas32.Vector{N: rank, Inc: 1, Data: values[i*rank : (i+1)*rank]}
	}
	for i := 0; m.Binarise > 0 && i < n; i++ {
		for j := range n {
			if float64(blas32.Dot(row(scaled, min(i, j)), row(plain, max(i, j)))) >= m.Binarise {
				edges = append(edges, graphs.Entry{Row: int32(i), Col: int32(j), Value: 1})
			}
		}
	}
	return truncation{values, must(graphs.DenseMatrix(n, rank, scaled)), must(graphs.DenseMatrix(n, rank, plain)), must(graphs.NewMatrix(n, n, edges))}
}

func requireSymmetric(m *graphs.Matrix) {
	for e := range m.All() {
		if m.At(int(e.Col), int(e.Row)) != e.Value {
			refuse("it needs a symmetric adjacency, which an outer defence's top-K has broken")
		}
	}
}
