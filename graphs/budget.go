package graphs

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// A Budget limits an attack: either a share of what it attacks or a count, never a number that
// could be read as both. The zero value is 0%.
type Budget struct {
	amount  float64
	isCount bool
}

// Percent returns a budget for each percentage: Percent(0, 5, 10).
func Percent(percentages ...float64) []Budget {
	budgets := make([]Budget, len(percentages))
	for i, percent := range percentages {
		budgets[i] = Budget{amount: percent}
	}
	return budgets
}

// Count returns a budget for each number of flips.
func Count(counts ...int) []Budget {
	budgets := make([]Budget, len(counts))
	for i, count := range counts {
		budgets[i] = Budget{amount: float64(count), isCount: true}
	}
	return budgets
}

// ParseBudget reads a share such as "5%" or a count such as "253". It refuses "0.05" as ambiguous.
func ParseBudget(text string) (Budget, error) {
	number, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil {
		return Budget{}, fmt.Errorf("budget %q is neither a share such as 5%% nor a count such as 253", text)
	}
	if _, err := strconv.Atoi(number); err != nil && !isShare {
		return Budget{}, fmt.Errorf("budget %q is ambiguous: write a share with its sign (5%%) or a whole count (253)", text)
	}
	budget := Budget{amount, !isShare}
	return budget, budget.Validate()
}

// Validate refuses a negative or absurdly large budget.
func (b Budget) Validate() error {
	if !(b.amount >= 0 && b.amount <= math.MaxInt32) {
		return fmt.Errorf("budget %s must lie between 0 and %d", b, math.MaxInt32)
	}
	return nil
}

// Of returns the number of changes allowed among total things: ⌊share·total⌋, or the count.
func (b Budget) Of(total int) int {
	if b.isCount {
		return int(b.amount)
	}
	// The factor keeps 0.57% of 10,000 at 57, which float64 alone puts just below.
	return int(b.amount * float64(total) / 100 * (1 + 1e-14))
}

// Amount returns the percentage or the count.
func (b Budget) Amount() float64 { return b.amount }

// IsCount reports whether the budget is a count rather than a share.
func (b Budget) IsCount() bool { return b.isCount }

// IsZero reports whether the budget allows nothing.
func (b Budget) IsZero() bool { return b.amount == 0 }

// String gives the budget as ParseBudget reads it.
func (b Budget) String() string {
	text := strconv.FormatFloat(b.amount, 'f', -1, 64)
	if b.isCount {
		return text
	}
	return text + "%"
}

// MarshalText implements encoding.TextMarshaler.
func (b Budget) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Budget) UnmarshalText(text []byte) (err error) {
	*b, err = ParseBudget(string(text))
	return err
}
