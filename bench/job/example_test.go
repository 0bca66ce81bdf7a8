package job_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/bench/job"
)

func Example() {
	fmt.Println(job.Job{Command: "train", Data: "cora", Model: "gin", Seeds: 2}.Args())
	// Output: [train cora --model gin --seeds 2]
}
