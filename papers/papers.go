// Package papers reproduces each table and figure of two papers, beside the published numbers:
//
//   - "noisygnn": Ennadir et al., A Simple and Yet Fairly Effective Defense for Graph Neural Networks;
//   - "aars": Yang et al., Adversarial Attack Defense in Graph Neural Networks via Multiview Learning and
//     Attention-Guided Topology Filtering.
//
// Each item is defined once, here, for the notebooks and for `gauntlet reproduce`:
//
//	viz.Show(papers.Reproduce(ctx, "noisygnn/table1"))
package papers

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gomlx/gomlx/support/exceptions"
)

// An Item is one table or figure.
type Item struct {
	// Name is PAPER/ITEM.
	Name  string `json:"name"`
	Title string `json:"title"`
	fill  func(r run, report *Report)
}

// Items lists them all, in the papers' order.
func Items() []Item {
	return []Item{
		{"noisygnn/table1", "Accuracy under Metattack, PGD and DICE", noisyTable1},
		{"noisygnn/table2", "Accuracy under feature attacks", noisyTable2},
		{"noisygnn/table3", "Noise added to other defences, under Metattack at 25%", noisyTable3},
		{"noisygnn/table4", "The data sets", noisyTable4},
		{"noisygnn/table5", "Training time", noisyTable5},
		{"noisygnn/table6", "Noise added to other defences, under three attacks at 25%", noisyTable6},
		{"noisygnn/figure1", "Certified accuracy", noisyFigure1},
		{"noisygnn/theorems", "The bounds of Theorems 3 and 4 against the measured risk", noisyTheorems},
		{"noisygnn/claims", "Each claim over five draws of split and attack", noisyClaims},
		{"aars/table1", "Attention-based defences compared", aarsTable1},
		{"aars/table2", "The data sets", aarsTable2},
		{"aars/table3", "Accuracy under structure and feature attacks", aarsTable3},
		{"aars/table4", "Recent defences under Metattack", aarsTable4},
		{"aars/table5", "Ablation", aarsTable5},
		{"aars/table6", "Peak memory and inference time", aarsTable6},
		{"aars/figure1", "The framework", aarsFigure1},
		{"aars/figure2", "The two views", aarsFigure2},
		{"aars/figure3", "Pruning and top-K selection", aarsFigure3},
		{"aars/figure4", "F1 and AUC by budget", aarsFigure4},
		{"aars/figure5", "Accuracy by the view's perturbation rate", aarsFigure5},
		{"aars/figure6", "Sensitivity to λ, K and the noise", aarsFigure6},
		{"aars/claims", "Each claim over five draws of split and attack", aarsClaims},
	}
}

// Find returns the items that a name means: PAPER/ITEM, PAPER or "all".
func Find(name string) ([]Item, error) {
	wanted := strings.ToLower(strings.Trim(name, " /"))
	found := slices.DeleteFunc(Items(), func(item Item) bool {
		return wanted != "all" && !strings.HasPrefix(item.Name+"/", wanted+"/")
	})
	if len(found) > 0 {
		return found, nil
	}
	var names []string
	for _, item := range Items() {
		names = append(names, item.Name)
	}
	return nil, fmt.Errorf("unknown item %q: choose all, noisygnn, aars, or one of %s", name, strings.Join(names, ", "))
}

// Reproduce runs one item as its paper does.
func Reproduce(ctx context.Context, name string) (*Report, error) {
	return Setting{}.Reproduce(ctx, name)
}

// Reproduce runs one item. What is stored is not computed again.
func (s Setting) Reproduce(ctx context.Context, name string) (*Report, error) {
	items, err := Find(name)
	if err != nil {
		return nil, err
	}
	if len(items) > 1 {
		return nil, fmt.Errorf("%q names %d items: choose one, such as %s", name, len(items), items[0].Name)
	}
	report := &Report{Item: items[0]}
	if err := exceptions.TryCatch[error](func() { report.fill(s.start(ctx, report), report) }); err != nil {
		return nil, fmt.Errorf("%s: %w", report.Name, err)
	}
	return report, nil
}

// must stops an item with the error, which Reproduce returns.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
