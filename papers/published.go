package papers

import (
	_ "embed"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/gauntlet/gauntlet/experiment"
)

// publishedFigures has NoisyGNN's Tables 1, 2, 3, 5 and 6, and the accuracies that AARS gives in its prose.
//
//go:embed published.csv
var publishedFigures string

// Published is a figure from a paper. Accuracies are fractions. Std is 0 if the paper gives none.
type Published struct {
	Mean float64 `json:"mean"`
	Std  float64 `json:"std"`
}

// publishedRuns is how often both papers say that they repeated each experiment.
const publishedRuns = 10

// Agrees reports whether our mean is within 2 points of the published one, or within twice the
// standard error of their difference if that is more.
func (p Published) Agrees(ours experiment.Summary) bool {
	standardError := math.Sqrt(ours.Std*ours.Std/float64(len(ours.Runs)) + p.Std*p.Std/publishedRuns)
	return math.Abs(ours.Mean-p.Mean) <= max(0.02, 2*standardError)
}

var publishedByKey = sync.OnceValue(func() map[[5]string]Published {
	figures := map[[5]string]Published{}
	for _, line := range strings.Split(strings.TrimSpace(publishedFigures), "\n")[1:] {
		fields := strings.Split(line, ",")
		figures[[5]string(fields)] = Published{must(strconv.ParseFloat(fields[5], 64)), must(strconv.ParseFloat("0"+fields[6], 64))}
	}
	return figures
})

// published returns the paper's figure in its own unit, or nil if it has none or the run is not comparable.
func (r run) published(data dataset, attack, budget, model string) *Published {
	figure, found := publishedByKey()[[5]string{r.paper, data.benchmark.Name(), attack, budget, model}]
	if !found || r.Quick {
		return nil
	}
	return &figure
}
