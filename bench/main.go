// Command bench measures Gauntlet's time and memory on this machine. Run it with `make bench`, and
// pass flags as in `make bench BENCH="-short -group survey"`. docs/performance.md explains the groups.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gauntlet/gauntlet/bench/job"
	"github.com/gauntlet/gauntlet/viz"
)

var (
	groupFlag     = flag.String("group", "all", "training, defences, attacks or audit (beside PyTorch); survey, loaders, scale or startup; gpu, which all leaves out")
	methodFlag    = flag.String("method", "all", "rows of survey, loaders and scale, such as gcn, prbcd, certify-edges or audit")
	dataFlag      = flag.String("data", "", "benchmarks, or photo, chameleon, pubmed-graph, dense or hub (default: those five and polblogs for survey, else cora)")
	backendFlag   = flag.String("backend", "go", "go, xla:cpu or xla:cuda; all is the first two")
	interfaceFlag = flag.String("interface", "cli", "cli, library or cell, for survey and loaders")
	short         = flag.Bool("short", false, "few epochs, steps and samples in survey, smaller graphs in loaders and scale, and no golden tests in gpu")
	limit         = flag.Duration("limit", 2*time.Minute, "cut off a case of survey or loaders after this long")
	cpuClock      = flag.Bool("cpu", false, "give processor time in survey, loaders and scale, as on a busy machine")
	repeats       = flag.Int("repeat", 3, "runs of each timing beside PyTorch, and in startup")
	child         = flag.String("job", "", "measure this job and exit, as the library interface does")
)

var groups = map[string]func(name string){
	"training": sideBySide, "defences": sideBySide, "attacks": sideBySide, "audit": sideBySide,
	"survey": survey, "loaders": loading, "scale": scale, "startup": startup, "gpu": gpuCheck,
}

// scratch holds generated inputs and each run's store.
var scratch string

// failures counts the cases that ended in an error or a wrong result. A missed goal is not one.
var failures int

func main() {
	log.SetFlags(0)
	flag.Usage = func() {
		log.Print("Flags that name things take several joined by commas, or all.")
		flag.PrintDefaults()
	}
	if flag.Parse(); *child != "" {
		job.Measure(*child, limit.Seconds())
		return
	}
	if *repeats < 1 || *limit <= 0 || flag.NArg() > 0 {
		log.Fatal("-repeat and -limit must be positive, and there are no arguments but flags")
	}
	if err := runGroups(); err != nil {
		log.Fatal(err)
	}
}

func runGroups() (err error) {
	scratch = must(os.MkdirTemp("", "gauntlet-bench"))
	defer os.RemoveAll(scratch)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatal:
			err = cause
		default:
			panic(cause)
		}
	}()
	names := choose("group", *groupFlag, []string{"training", "defences", "attacks", "audit", "survey", "loaders", "scale", "startup"}, "gpu")
	choose("method", *methodFlag, rowNames())
	fmt.Printf("%d cores, %s.\n", runtime.NumCPU(), runtime.Version())
	for _, name := range names {
		groups[name](name)
	}
	if failures > 0 {
		return fmt.Errorf("%d cases failed", failures)
	}
	return nil
}

// A fatal stops the run by a panic, so that the scratch folder is still removed.
type fatal struct{ error }

func fatalf(format string, args ...any) { panic(fatal{fmt.Errorf(format, args...)}) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(fatal{err})
	}
	return value
}

// choose reads a flag's list of names. The extra ones count only when named.
func choose(flagName, value string, all []string, extra ...string) []string {
	if value == "all" {
		return all
	}
	names, known := strings.Split(value, ","), slices.Concat(all, extra)
	for _, name := range names {
		if !slices.Contains(known, name) {
			fatalf("-%s takes %s, not %q", flagName, strings.Join(known, ", "), name)
		}
	}
	return names
}

func backends() []string {
	return choose("backend", *backendFlag, []string{"go", "xla:cpu"}, "xla:cuda")
}

func show(title string, table viz.Table) {
	if len(table.Rows) > 0 {
		fmt.Printf("\n%s\n%s\n", title, table)
	}
}

func verdict(met bool) string {
	if met {
		return "yes"
	}
	return "NO"
}
