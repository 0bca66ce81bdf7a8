package graphs

import "math"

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
	norms := m.indexed().squaredNorms
	return dot / math.Sqrt(norms[i]*norms[j])
}

// Similarity compares two nodes by their features: Jaccard for binary features, cosine for real ones.
func (g *Graph) Similarity(i, j int) float64 {
	if g.kind == RealFeatures {
		return g.features.Cosine(i, j)
	}
	return g.features.Jaccard(i, j)
}
