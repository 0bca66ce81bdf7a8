// Package graphs holds the values that everything else passes around: graphs, splits, budgets and
// perturbations. None of them is changed after it is made, so they are safe to share.
//
// A Dataset knows every label. A Task is the part of it that a model may learn from, and has no
// place for test labels. An attack returns a Perturbation, and applying that gives a new Graph.
package graphs

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

// An Edge is an unordered pair of nodes. Those that this package returns have U < V.
type Edge struct{ U, V int32 }

// Pair returns the edge between two nodes, the smaller first.
func Pair(i, j int) Edge { return Edge{int32(min(i, j)), int32(max(i, j))} }

// Pairs returns how many unordered pairs n nodes have.
func Pairs(n int) int64 { return int64(n) * int64(n-1) / 2 }

// NthPair numbers the unordered pairs (0,1), (0,2), (1,2), (0,3), … from 0, and returns the k-th.
func NthPair(k int64) Edge {
	v := int((1 + math.Sqrt(1+8*float64(k))) / 2)
	for Pairs(v) > k { // The square root may round up on very large graphs.
		v--
	}
	return Edge{int32(k - Pairs(v)), int32(v)}
}

// Index is the inverse of NthPair.
func (e Edge) Index() int64 { return Pairs(int(e.V)) + int64(e.U) }

// CompareEdges orders edges by U, then by V.
func CompareEdges(a, b Edge) int { return cmp.Or(cmp.Compare(a.U, b.U), cmp.Compare(a.V, b.V)) }

// FeatureKind says which feature attacks and similarities make sense on a graph.
type FeatureKind string

// The kinds of features. A graph without features gives each node a one-hot row of its own.
const (
	BinaryFeatures FeatureKind = "binary"
	RealFeatures   FeatureKind = "real"
	NoFeatures     FeatureKind = "none"
)

// A Graph is an undirected, unweighted graph without self-loops, with a feature row for each node.
type Graph struct {
	adjacency *Matrix
	features  *Matrix
	kind      FeatureKind

	hashOnce sync.Once `fingerprint:"-"`
	hash     string    `fingerprint:"-"`
}

// New builds a graph on n nodes. An edge may be listed in either direction or both, and self-loops
// are dropped. Nil features make a featureless graph.
func New(n int, edges []Edge, features *Matrix) (*Graph, error) {
	if n < 1 {
		return nil, errors.New("a graph needs at least one node")
	}
	if features != nil && (features.Rows() != n || features.Cols() == 0) {
		return nil, fmt.Errorf("the graph has %d nodes, but its features are %d×%d", n, features.Rows(), features.Cols())
	}
	entries := make([]Entry, 0, 2*len(edges))
	for _, e := range edges {
		if min(e.U, e.V) < 0 || int(max(e.U, e.V)) >= n {
			return nil, fmt.Errorf("edge (%d, %d) names a node outside 0 to %d", e.U, e.V, n-1)
		}
		if e.U != e.V {
			entries = append(entries, Entry{e.U, e.V, 1}, Entry{e.V, e.U, 1})
		}
	}
	adjacency := assemble(n, n, entries)
	for k := range adjacency.values {
		adjacency.values[k] = 1
	}
	if features == nil {
		return &Graph{adjacency: adjacency, features: Diagonal(n, 1), kind: NoFeatures}, nil
	}
	return &Graph{adjacency: adjacency, features: features, kind: kindOf(features)}, nil
}

func kindOf(features *Matrix) FeatureKind {
	if slices.ContainsFunc(features.values, func(v float32) bool { return v != 1 }) {
		return RealFeatures
	}
	return BinaryFeatures
}

// NumNodes returns the number of nodes.
func (g *Graph) NumNodes() int { return g.adjacency.Rows() }

// NumEdges counts each undirected edge once.
func (g *Graph) NumEdges() int { return g.adjacency.NonZeros() / 2 }

// Adjacency returns the symmetric 0/1 adjacency matrix.
func (g *Graph) Adjacency() *Matrix { return g.adjacency }

// Features returns the feature matrix, a row for each node.
func (g *Graph) Features() *Matrix { return g.features }

// FeatureKind says whether the features are binary, real or absent.
func (g *Graph) FeatureKind() FeatureKind { return g.kind }

// WithoutEdges returns the same nodes and features, and no edges.
func (g *Graph) WithoutEdges() *Graph {
	return &Graph{adjacency: Diagonal(g.NumNodes(), 0), features: g.features, kind: g.kind}
}

// Neighbours returns a node's neighbours in ascending order. The caller must not change them.
func (g *Graph) Neighbours(node int) []int32 {
	cols, _ := g.adjacency.Row(node)
	return cols
}

// Degree returns a node's number of neighbours.
func (g *Graph) Degree(node int) int { return len(g.Neighbours(node)) }

// Has reports whether the pair is an edge.
func (g *Graph) Has(e Edge) bool { return g.adjacency.At(int(e.U), int(e.V)) != 0 }

// Edges returns each edge once, in ascending order.
func (g *Graph) Edges() []Edge {
	edges := make([]Edge, 0, g.NumEdges())
	for e := range g.adjacency.All() {
		if e.Row < e.Col {
			edges = append(edges, Edge{e.Row, e.Col})
		}
	}
	return edges
}

// Hash identifies the graph by its content: edges and features.
func (g *Graph) Hash() string {
	g.hashOnce.Do(func() {
		a, x := g.adjacency, g.features
		g.hash = digest([]byte(g.kind), a.starts, a.cols, []int{x.width}, x.starts, x.cols, x.values)
	})
	return g.hash
}

// digest hashes slices of numbers, each with its length, the same on every platform.
func digest(lists ...any) string {
	hash := sha256.New()
	for _, list := range lists {
		if ints, ok := list.([]int); ok {
			wide := make([]int64, len(ints))
			for i, v := range ints {
				wide[i] = int64(v)
			}
			list = wide
		}
		// Both can only fail for a type without a fixed size.
		_ = binary.Write(hash, binary.LittleEndian, int64(binary.Size(list)))
		_ = binary.Write(hash, binary.LittleEndian, list)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
