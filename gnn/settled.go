package gnn

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// settle computes each product of a fixed sparse matrix and a parameter, such as X·W, once and for all.
// It is for a loaded program whose weights will not change.
func settle(p *program) map[*term]*tensors.Tensor {
	var requests []request
	for _, t := range p.tape.terms {
		if p.planned[t] != nil && t.key.matrix != nil && len(t.inputs) == 1 && p.tape.isSettled(t.inputs[0]) {
			requests = append(requests, request{t, p.planned[t]})
		}
	}
	if requests == nil {
		return nil
	}
	once := newProgram(p.backend, p.tape, p.replicas, requests, func(b *builder) (products []*graph.Node) {
		for _, r := range requests {
			products = append(products, b.node(r.term))
		}
		return products
	})
	defer once.close()
	once.weights = p.weights
	settled := map[*term]*tensors.Tensor{}
	for i, value := range once.step() {
		settled[requests[i].term] = value
	}
	return settled
}

// isSettled reports whether the term is a parameter that Value.Gradient cannot be taken against.
func (t *tape) isSettled(w *term) bool {
	return slices.ContainsFunc(t.params, func(p *param) bool { return p.term == w }) &&
		!slices.ContainsFunc(t.terms, func(user *term) bool { return user.whole && slices.Contains(user.inputs, w) })
}
