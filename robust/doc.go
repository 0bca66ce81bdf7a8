// Package robust holds the defences. Each is a gnn.Model that wraps another, so they compose:
//
//	robust.Noisy{Base: gnn.GIN{}, Beta: new(0.05)}
//
// Without a Base, a defence wraps the default GCN. docs/methods.md lists every departure from a paper.
package robust
