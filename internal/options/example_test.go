package options_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/options"
)

type Prune struct {
	Keep   int     `option:"keep" default:"20" in:"[1,inf)" help:"neighbours kept"`
	Cosine float64 `option:"cosine" default:"0.1" in:"(0,1]" help:"least similarity"`
}

func Example() {
	_, settings, _ := options.Split("prune:keep=5")
	method, _ := options.Apply(Prune{}, settings)
	fmt.Println(options.Describe(method), options.DescribeFully(method))
	fmt.Println(options.Check(Prune{Cosine: 2}))
	// Output:
	// prune:keep=5 prune:keep=5,cosine=0.1
	// prune: option cosine must be in (0,1], not "2"
}
