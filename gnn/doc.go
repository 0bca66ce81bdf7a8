// Package gnn defines what a model is, and trains, runs and differentiates any model.
//
// # A model is one method
//
// Forward takes the features and the adjacency, and returns the logits. This is a whole GCN:
//
//	func (m MyGCN) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
//		a = a.WithLoops(1).Normalised()
//		h := p.Hidden(p.Conv("first", a, x, 16, gnn.FanOut)).ReLU()
//		return p.Conv("second", a, p.Dropout(h, 0.5), p.Classes(), gnn.FanOut)
//	}
//
// The built-in models are written the same way, so yours is as fast as they are. A defence is a model
// that calls another model's Forward with a changed Operator, a hook on the Pass, or an extra loss.
//
// # Values are lazy
//
// A Value is a matrix with a row for each node, but Forward only describes it. The trainer then works
// back from the labelled nodes, computes just the rows that reach them, shares what training and
// validation have in common, and trains several seeds side by side. None of that is visible to the
// model: Value.Map takes any GoMLX function that treats each row on its own.
//
// # Errors
//
// As in GoMLX, a mistake inside Forward panics. Train and the methods of Trained return it as an error.
package gnn
