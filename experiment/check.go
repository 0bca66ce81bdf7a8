package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/gauntlet/gauntlet/attacks"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
)

// CheckAttacks reports the first mistake in some attacks and the budgets that they are to run at.
func CheckAttacks(list []attacks.Attack, budgets []graphs.Budget) error {
	takesBudget := slices.ContainsFunc(list, func(a attacks.Attack) bool { return !attacks.NeedsOf(a).NoBudget })
	hasShare := slices.ContainsFunc(budgets, func(b graphs.Budget) bool { return !b.IsCount() && !b.IsZero() })
	switch {
	case slices.Contains(list, nil):
		return errors.New("an attack is nil")
	case hasShare && slices.ContainsFunc(budgets, graphs.Budget.IsCount): // "2,5%" may mean 2.5%.
		return errors.New("the budgets mix shares and counts, which is ambiguous: give each share its % sign, and a decimal point as in 2.5%")
	case len(list) == 0 && len(budgets) > 0:
		return errors.New("a budget needs an attack")
	case takesBudget && len(budgets) == 0:
		return errors.New("an attack needs a budget, such as 5% or 253")
	case !takesBudget && len(budgets) > 0:
		return fmt.Errorf("%s takes no budget: its options set its size", options.Describe(list[0]))
	}
	var errs []error
	for _, attack := range list {
		errs = append(errs, options.Check(attack))
	}
	for _, budget := range budgets {
		errs = append(errs, budget.Validate())
	}
	return cmp.Or(errs...)
}

// validate reads an unset Budget as 0%, or as none if the attack takes none.
func (t Threat) validate() error {
	budgets := []graphs.Budget{t.Budget}
	if t.Budget.IsZero() && attacks.NeedsOf(t.Attack).NoBudget {
		budgets = nil
	}
	return CheckAttacks([]attacks.Attack{t.Attack}, budgets)
}
