// Package loaders turns benchmarks, files and a generator into data sets.
//
// A Source only describes data, so it can be declared in one notebook cell and loaded in the next.
// Benchmark files are looked for in the folder that GAUNTLET_DATA names, and otherwise downloaded once,
// unless GAUNTLET_OFFLINE is set.
package loaders

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/options"
)

// A Source yields a data set.
type Source interface {
	Load(ctx context.Context) (*graphs.Dataset, error)
}

// Parse reads a source as users type it: a benchmark's name, "synthetic" with any options, or a path.
// largestComponent applies to a path; benchmarks always keep only theirs.
func Parse(text string, largestComponent bool) (Source, error) {
	name, settings, err := options.Split(text)
	benchmark := benchmarkNamed(name)
	switch {
	case name == "synthetic" && err != nil:
		return nil, err
	case name == "synthetic" && largestComponent:
		return nil, errors.New("a generated graph keeps all its nodes; the largest component is for files")
	case name == "synthetic":
		return options.Apply(Synthetic{}, settings)
	case benchmark != "" && len(settings) == 0 && err == nil:
		return benchmark, nil
	case benchmark != "":
		return nil, fmt.Errorf("%s takes no options", benchmark)
	}
	if _, err := os.Stat(text); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%q is neither a file nor one of %v and synthetic", text, Benchmarks())
	}
	return File{Path: text, LargestComponent: largestComponent}, nil
}

// benchmarkNamed takes "-" and "_" alike. It returns "" for any other name.
func benchmarkNamed(name string) Benchmark {
	for _, b := range Benchmarks() {
		if strings.ReplaceAll(name, "-", "_") == strings.ReplaceAll(string(b), "-", "_") {
			return b
		}
	}
	return ""
}

// From makes a source of a data set that is already in memory.
func From(data *graphs.Dataset) Source { return inMemory{data} }

type inMemory struct{ data *graphs.Dataset }

func (m inMemory) Load(context.Context) (*graphs.Dataset, error) { return m.data, m.data.Validate() }

// numbered returns "0", "1", … as names for things that have none.
func numbered(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	return names
}
