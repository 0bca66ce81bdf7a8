package gnn

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/options"
)

// A Relaxable model has a hard step, which an edge gradient sees badly or not at all. Relaxed returns a
// stand-in with the same weights for an attacker to differentiate. It is never scored.
type Relaxable interface {
	Model
	Relaxed() Model
}

// Relaxed returns the trained model with each Relaxable part, along its Base fields, replaced by its stand-in.
func (t *Trained) Relaxed() *Trained {
	relaxed := *t
	relaxed.Model = relax(t.Model)
	return &relaxed
}

func relax(model Model) Model {
	if base, wraps := options.Base(model).(Model); wraps {
		model = options.WithBase(model, relax(base))
	}
	if hard, ok := model.(Relaxable); ok {
		return hard.Relaxed()
	}
	return model
}

// SignedDegrees returns a model whose every logit is the row sum that this one divides a node by, if it
// normalises an operator with a low-rank term. Unlike a graph's degrees, those can come close to zero.
// For any other model, running it fails with ErrNotApplicable.
func (t *Trained) SignedDegrees() *Trained {
	degrees := *t
	degrees.Model = signedDegrees{t.Model}
	return &degrees
}

type signedDegrees struct{ Base Model }

func (m signedDegrees) Forward(p *Pass, x Value, a Operator) Value {
	m.Base.Forward(p, x, a)
	if p.tape.signedDegrees.term == nil {
		panic(fmt.Errorf("%w: the model normalises no operator with a low-rank term", ErrNotApplicable))
	}
	return p.tape.signedDegrees.Mul(p.tape.ones(p.Classes()).Transposed())
}
