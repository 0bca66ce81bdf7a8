package papers

import "github.com/gauntlet/gauntlet/loaders"

// claimsData are the available graphs on which every method of both papers applies.
func (r run) claimsData() []dataset { return available(r.load(loaders.Cora, loaders.CiteSeer)) }

func noisyClaims(r run, report *Report) {
	t := r.newTrial(report, r.claimsData())
	t.compare(clean, matches(noisyGCN, plainGCN), matches(noisyGIN, plainGIN))
	for _, attack := range []threat{metattack, pgd, dice}[:r.sized(3, 1)] {
		t.compare(attack.at(10), beats(noisyGCN, plainGCN, bestGCN, gcnJaccard, gcnSVD, rgcn), matches(noisyGCN, gcnGuard), beats(noisyGIN, plainGIN))
	}
	for _, radius := range []struct {
		name                 string
		additions, deletions int
	}{{"Certified, 1 addition", 1, 0}, {"Certified, 3 deletions", 0, 3}} {
		t.judge(radius.name, beats(noisyGCN, plainGCN), func(data dataset, draw int) map[string]float64 {
			c, scores := r.certify(data.Dataset, draw), map[string]float64{}
			for _, model := range c.Models {
				scores[model.Model] = model.Accuracy(c.Test, radius.additions, radius.deletions)
			}
			return scores
		})
	}
	t.compare(metattack.at(25), beats(gcnGuard.withNoise(), gcnGuard), beats(gcnJaccard.withNoise(), gcnJaccard))
	t.conclude("The models are those of Tables 1 and 3 and Figure 1.")
}

func aarsClaims(r run, report *Report) {
	t := r.newTrial(report, r.claimsData())
	baselines := append(beats(aars, gcn), beats(aars, aarsBaselines...)...)
	t.compare(clean, matches(aars, gcn))
	t.compare(metattack.at(10), baselines, beats(aars, midGCN, rcnLip, aarsNoView, aarsNoTopK,
		method{"AARS at p = 0.6", "aars:perturb=0.6"}, method{"AARS at λ = 1", "aars:lambda=1"}, method{"AARS at K = 5", "aars:k=5"}))
	for _, attack := range []threat{dice.at(10), featureFlip.at(5), featureMetattack.at(5)}[:r.sized(3, 1)] {
		t.compare(attack, baselines)
	}
	t.conclude("The models are those of Tables 3 to 5. AARS-T lacks the random view, and AARS-A the edge filter.")
}
