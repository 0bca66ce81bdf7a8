package papers_test

import (
	"context"
	"fmt"

	"github.com/gauntlet/gauntlet/loaders"
	"github.com/gauntlet/gauntlet/papers"
)

func Example() {
	own := papers.Setting{Data: []loaders.Source{loaders.Synthetic{Nodes: 200}}, Quick: true, NoCache: true}
	if report, err := own.Reproduce(context.Background(), "aars/table5"); err == nil {
		fmt.Println(report.Tables[0].Header)
	}
	// Output: [Data Attack AARS-A AARS-T AARS GCN MLP AARS (leak)]
}
