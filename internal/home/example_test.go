package home_test

import (
	"fmt"
	"os"

	"github.com/gauntlet/gauntlet/internal/home"
)

func Example() {
	defer os.Setenv("GAUNTLET_CACHE", os.Getenv("GAUNTLET_CACHE"))
	_ = os.Setenv("GAUNTLET_CACHE", "/scratch/gauntlet")
	fmt.Println(home.Store("results"))
	// Output: /scratch/gauntlet/results <nil>
}
