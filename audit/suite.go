package audit

import (
	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/gnn"
)

// A Kind says what an attack knows of the model.
type Kind string

// An adaptive attack is made against the trained model itself, and a transferred one against another.
const (
	Random      Kind = "random"
	Transferred Kind = "transferred"
	Adaptive    Kind = "adaptive"
)

func kindOf(attack attacks.Attack) Kind {
	if _, random := attack.(attacks.Random); random {
		return Random
	}
	if attacks.NeedsOf(attack).Victim {
		return Adaptive
	}
	return Transferred
}

// maxMetattackNodes keeps Metattack, whose every flip costs more on a larger graph, to graphs where it takes minutes at most.
const maxMetattackNodes = 5000

// suite lists the attacks for a graph of so many nodes.
func (a Audit) suite(nodes int) []attacks.Attack {
	suite := []attacks.Attack{attacks.Random{}}
	for _, surrogate := range []gnn.Model{gnn.GCN{}, nil} {
		for _, loss := range a.Losses {
			suite = append(suite, attacks.Scout{Loss: loss, TrueLabels: true, Surrogate: surrogate, Round: a.Round})
		}
	}
	if a.Threat == Poisoning {
		suite = append(suite, attacks.Mole{TrueLabels: true, Round: a.Round})
	}
	if a.Threat == Poisoning && nodes <= maxMetattackNodes {
		suite = append(suite, attacks.Metattack{})
	}
	return append(append(suite, attacks.Pole{}), a.Attacks...)
}
