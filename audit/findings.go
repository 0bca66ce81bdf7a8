package audit

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
)

// RAUC is the relative area under an accuracy curve that is linear between ascending budgets:
//
//	∫ max(0, accuracy − floor) / ((1 − floor)·(last budget − first budget)).
//
// It is 1 for a model that is always right, and 0 for one that is never above the floor.
func RAUC(budgets, accuracies []float64, floor float64) float64 {
	area := 0.0
	for b := 1; b < len(budgets); b++ {
		high, low := max(accuracies[b-1], accuracies[b])-floor, min(accuracies[b-1], accuracies[b])-floor
		switch width := budgets[b] - budgets[b-1]; {
		case low >= 0:
			area += width * (high + low) / 2
		case high > 0: // A triangle, up to where the line meets the floor.
			area += width * high / (high - low) * high / 2
		}
	}
	if area == 0 {
		return 0
	}
	return area / ((1 - floor) * (budgets[len(budgets)-1] - budgets[0]))
}

func (r *Report) findings(data *graphs.Dataset, trials []trial) *Findings {
	f := &Findings{ByKind: map[Kind]Curve{}}
	var ran []trial
	byKind := map[Kind][]trial{}
	for _, t := range trials {
		if refused := cmp.Or(t.refused...); refused == nil {
			kind := kindOf(t.attack)
			ran, byKind[kind] = append(ran, t), append(byKind[kind], t)
			f.Attacks = append(f.Attacks, AttackCurve{options.Describe(t.attack), kind, curveOf(t.outcomes, outcome.overall)})
		} else if _, special := t.attack.(attacks.Pole); !special {
			f.Warnings = append(f.Warnings, fmt.Sprintf("An attack could not run: %v.", refused))
		}
	}
	for kind, same := range byKind {
		f.ByKind[kind] = curveOf(envelope(same), outcome.overall)
	}
	worst := envelope(ran)
	f.Worst = curveOf(worst, outcome.overall)
	f.RAUCRuns = r.raucs(f.Worst)
	f.RAUC, f.TransferRAUC = stat.Mean(f.RAUCRuns, nil), stat.Mean(r.raucs(f.ByKind[Transferred]), nil)
	if adaptive := f.ByKind[Adaptive]; adaptive != nil {
		f.AdaptiveRAUC = new(stat.Mean(r.raucs(adaptive), nil))
	}
	f.Gap, f.CleanCost = f.TransferRAUC-f.RAUC, r.GCNAccuracy-f.Worst[0].Mean
	if reason := r.masking(f.ByKind, len(data.Split.Test)); reason != "" {
		f.Masked, f.Warnings = true, slices.Insert(f.Warnings, 0, reason)
	}
	f.ByDegree, f.Fragile = byDegree(data, worst), fragile(data, r.Budgets, ran)
	return f
}

func (o outcome) overall() float64 { return o.accuracy }

// envelope returns, for each seed and budget, the worst outcome of any trial within that budget.
func envelope(trials []trial) [][]outcome {
	worst := make([][]outcome, len(trials[0].outcomes))
	for s := range worst {
		lowest := trials[0].outcomes[s][0]
		for b := range trials[0].outcomes[s] {
			for _, t := range trials {
				if o := t.outcomes[s][b]; o.accuracy < lowest.accuracy {
					lowest = o
				}
			}
			worst[s] = append(worst[s], lowest)
		}
	}
	return worst
}

// curveOf summarises a score of the outcomes, given by seed and budget, over the seeds.
func curveOf(outcomes [][]outcome, score func(outcome) float64) Curve {
	curve := make(Curve, len(outcomes[0]))
	for b := range curve {
		scores := make([]float64, len(outcomes))
		for s := range scores {
			scores[s] = score(outcomes[s][b])
		}
		curve[b] = experiment.Summarise(scores)
	}
	return curve
}

func (r *Report) raucs(curve Curve) []float64 {
	raucs := make([]float64, r.Seeds)
	for s := range raucs {
		accuracies := make([]float64, len(curve))
		for b, point := range curve {
			accuracies[b] = point.Runs[s]
		}
		raucs[s] = RAUC(r.Percentages(), accuracies, r.Floor)
	}
	return raucs
}

// masking says where an attack that does not know the model does most clearly better than those that do.
// A lead of one point, or of two nodes, can be chance.
func (r *Report) masking(curves map[Kind]Curve, testNodes int) (reason string) {
	adaptive := curves[Adaptive]
	if adaptive == nil {
		return "No adaptive attack could run, so these figures are from transferred attacks alone and probably too high."
	}
	lead := max(0.01, 2/float64(testNodes)) + 1e-9
	for _, kind := range []Kind{Random, Transferred} {
		for b, point := range curves[kind] {
			if adaptive[b].Mean-point.Mean > lead {
				lead = adaptive[b].Mean - point.Mean
				reason = fmt.Sprintf("At a budget of %s a %s attack leaves %.1f%% and the best adaptive one %.1f%%. "+
					"The model's gradients are a poor guide, so a stronger attack probably exists.", r.Budgets[b], kind, 100*point.Mean, 100*adaptive[b].Mean)
			}
		}
	}
	return reason
}
