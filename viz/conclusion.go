package viz

import (
	"fmt"
	"math"
	"strings"

	"github.com/gauntlet/gauntlet/audit"
)

// Conclusion says in plain words what an audit found: a verdict, then a paragraph for each model.
func Conclusion(r *audit.Report) []string {
	results := ranked(r)
	best := results[0]
	verdict := fmt.Sprintf("On %s, %s %s.", r.Data, best.Model, endurance(r, best))
	if len(results) > 1 {
		verdict = fmt.Sprintf("On %s, %s holds up best of the %d models. It %s.", r.Data, best.Model, len(results), endurance(r, best))
		if runnerUp := results[1]; best.RAUC-runnerUp.RAUC < closeRAUC {
			verdict = fmt.Sprintf("On %s, no model is clearly the most robust: %s and %s are within %v of each other in RAUC.", r.Data, best.Model, runnerUp.Model, closeRAUC)
		}
	}
	paragraphs := []string{verdict}
	for _, m := range results {
		paragraphs = append(paragraphs, describeFindings(r, m, len(results) > 1))
	}
	return paragraphs
}

// closeRAUC is about the spread between trainings of one model.
const closeRAUC = 0.01

func describeFindings(r *audit.Report, m audit.Result, withEndurance bool) string {
	b, comparison := headlineBudget(r), "about the same as"
	if math.Abs(m.CleanCost) >= 0.005 {
		comparison = percent(math.Abs(m.CleanCost)) + map[bool]string{true: " points below", false: " points above"}[m.CleanCost > 0]
	}
	sentences := []string{
		fmt.Sprintf("%s is right on %s%% of the test nodes, %s a plain GCN.", m.Model, percent(m.Worst[0].Mean), comparison),
		fmt.Sprintf("With %d flips (%.3g%% of the edges), the strongest attack leaves %s%%, and attacks made for another model leave %s%%.",
			r.Budgets[b].Of(r.Edges), r.Percentages()[b], percent(m.Worst[b].Mean), percent(m.ByKind[audit.Transferred][b].Mean)),
	}
	if withEndurance {
		sentences = append(sentences, "It "+endurance(r, m)+".")
	}
	if m.Masked {
		sentences = append(sentences, "Do not rely on these figures.")
	}
	return strings.Join(append(sentences, m.Warnings...), " ")
}

// endurance says at which budget the worst-case curve meets the floor.
func endurance(r *audit.Report, m audit.Result) string {
	budgets := r.Percentages()
	for b, point := range m.Worst {
		switch {
		case point.Mean > r.Floor:
		case b == 0:
			return "is no better than " + floorName(r) + " even without an attack"
		case b == 1: // A collapse may come at any point before the first budget.
			return fmt.Sprintf("is no better than %s by the time an attacker has flipped %.3g%% of the edges", floorName(r), budgets[b])
		default:
			before := m.Worst[b-1].Mean
			meets := budgets[b-1] + (budgets[b]-budgets[b-1])*(before-r.Floor)/(before-point.Mean)
			return fmt.Sprintf("is no better than %s once an attacker flips about %.2g%% of the edges", floorName(r), meets)
		}
	}
	return fmt.Sprintf("stays ahead of %s under every attack tried, up to %.3g%% of the edges", floorName(r), budgets[len(budgets)-1])
}

// headlineBudget returns the index of the budget nearest to 5%, the one that papers most often report.
func headlineBudget(r *audit.Report) int {
	nearest, percentages := 1, r.Percentages()
	for b := 2; b < len(percentages); b++ {
		if math.Abs(percentages[b]-5) < math.Abs(percentages[nearest]-5) || r.Budgets[nearest].Of(r.Edges) == 0 {
			nearest = b
		}
	}
	return nearest
}

func floorName(r *audit.Report) string {
	if r.FloorMeasured {
		return "a model that ignores the graph (" + percent(r.Floor) + "%)"
	}
	return "the floor of " + percent(r.Floor) + "%"
}

func threatName(r *audit.Report) string {
	if r.Threat == audit.Inductive {
		return "inductive evasion"
	}
	return string(r.Threat)
}
