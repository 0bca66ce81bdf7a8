package graphs

import "math"

// overlap returns how many columns rows i and j share, and their dot product.
func (m *Matrix) overlap(i, j int) (shared int, dot float64) {
	a, x := m.Row(i)
	b, y := m.Row(j)
	if len(a) == m.width && len(b) == m.width {
		for k, v := range x {
			dot += float64(v) * float64(y[k])
		}
		return m.width, dot
	}
	for p, q := 0, 0; p < len(a) && q < len(b); {
		left, right := a[p], b[q]
		if left == right {
			shared++
			dot += float64(x[p]) * float64(y[q])
		}
		// Written so that it compiles without branches, which a merge mispredicts half the time.
		p += oneIf(left <= right)
		q += oneIf(right <= left)
	}
	return shared, dot
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Dot returns xᵢ·xⱼ for rows i and j.
func (m *Matrix) Dot(i, j int) float64 {
	_, dot := m.overlap(i, j)
	return dot
}

// Jaccard returns |shared non-zero columns| / |their union| for rows i and j, and 0 if both are empty.
func (m *Matrix) Jaccard(i, j int) float64 {
	shared, _ := m.overlap(i, j)
	if shared == 0 {
		return 0
	}
	return float64(shared) / float64(m.starts[i+1]-m.starts[i]+m.starts[j+1]-m.starts[j]-shared)
}

// Cosine returns xᵢ·xⱼ / (‖xᵢ‖‖xⱼ‖) for rows i and j, and 0 if either is empty.
func (m *Matrix) Cosine(i, j int) float64 {
	dot := m.Dot(i, j)
	if dot == 0 {
		return 0
	}
	m.normsOnce.Do(m.sumSquares)
	return dot / math.Sqrt(m.squaredNorms[i]*m.squaredNorms[j])
}

func (m *Matrix) sumSquares() {
	m.squaredNorms = make([]float64, m.Rows())
	for i := range m.squaredNorms {
		m.squaredNorms[i] = m.Dot(i, i)
	}
}

// Similarity compares two nodes by their features: Jaccard for binary features, cosine for real ones.
func (g *Graph) Similarity(i, j int) float64 {
	if g.kind == RealFeatures {
		return g.features.Cosine(i, j)
	}
	return g.features.Jaccard(i, j)
}
