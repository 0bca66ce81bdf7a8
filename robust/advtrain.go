package robust

import (
	"errors"

	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
)

// AdvTrain is adversarial training. Now and then an attack is run on the current weights, and the loss is
//
//	CE(f(G)) + λ·CE(f(G as the latest attack left it)).
//
// Pass any attack as attacks.Adversary{Attack: …}. In a composition, AdvTrain comes last.
type AdvTrain struct {
	Base   gnn.Model
	Attack gnn.Adversary `option:"attack" help:"an attack, with its own options joined by ; (default: 20 steps of prbcd on the training nodes)"`
	Budget string        `option:"budget" default:"5%" tune:"2%|5%|10%" help:"the attack's budget"`
	Every  int           `option:"every" default:"20" in:"[1,inf)" help:"epochs between attacks"`
	Lambda float64       `option:"lambda" default:"1" in:"(0,inf)" tune:"0.5|1|2" help:"weight of the attacked graph's loss"`
}

// Forward implements gnn.Model.
func (m AdvTrain) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	m = gnn.WithDefaults(m)
	logits := orGCN(m.Base).Forward(p, x, a)
	if p.Training() {
		if m.Attack == nil {
			panic(errors.New("AdvTrain needs an Attack, such as attacks.Adversary{Attack: attacks.PRBCD{}}"))
		}
		x, a = p.Attacked(x, a, m.Attack, must(graphs.ParseBudget(m.Budget)), m.Every)
		p.Supervise(orGCN(m.Base).Forward(p, x, a), m.Lambda)
	}
	return logits
}
