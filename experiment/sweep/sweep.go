// Package sweep reads an experiment.Grid from a YAML file:
//
//	data: cora
//	attacks: [metattack, dice]
//	budgets: [0%, 10%]
//	models:
//	  - gcn
//	  - name: gcn+noisy
//	    options: {beta: [0.05, 0.1]}
//
// Methods are written as on the command line, and paths are relative to the file.
package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gauntlet/gauntlet/experiment"
	"github.com/gauntlet/gauntlet/gnn"
	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/delimited"
	"github.com/gauntlet/gauntlet/loaders"
)

// maxBytes lets a job's script pass the text as one argument.
const maxBytes = 100_000

// Read returns a file's grid, which keeps going when a cell fails.
func Read(path string) (experiment.Grid, error) {
	text, err := Text(path)
	if err != nil {
		return experiment.Grid{}, err
	}
	return Parse(path, text)
}

// Text returns a file's text, as Parse takes it.
func Text(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", err
	}
	if len(content) > maxBytes {
		return "", fmt.Errorf("%s is over the limit of %d bytes for a sweep", path, maxBytes)
	}
	text, err := delimited.Text(content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

// Parse is Read for a text that stands in for the file.
func Parse(path, text string) (experiment.Grid, error) {
	grid, err := parse(filepath.Dir(path), text)
	if err != nil {
		return experiment.Grid{}, fmt.Errorf("%s: %w", path, err)
	}
	return grid, nil
}

func parse(dir, text string) (g experiment.Grid, err error) {
	root, err := document(text)
	if err != nil {
		return g, err
	}
	keys, err := fields(root, "data", "lcc", "split-seeds", "attacks", "budgets", "attack-seeds", "evasion", "models", "seeds", "first-seed", "backend")
	if err != nil {
		return g, err
	}
	var lcc bool
	g.KeepGoing = true
	err = cmp.Or(
		one(keys["lcc"], &lcc, boolean),
		methods(keys["data"], &g.Data, func(text string) (loaders.Source, error) { return source(dir, text, lcc) }),
		list(keys["split-seeds"], &g.SplitSeeds, integer),
		methods(keys["attacks"], &g.Attacks, experiment.ParseAttack),
		list(keys["budgets"], &g.Budgets, graphs.ParseBudget),
		list(keys["attack-seeds"], &g.AttackSeeds, integer),
		one(keys["evasion"], &g.Evasion, boolean),
		methods(keys["models"], &g.Models, experiment.ParseModel),
		methods(keys["models"], &g.Labels, func(text string) (string, error) { return text, nil }),
		one(keys["seeds"], &g.Seeds, integer),
		one(keys["first-seed"], &g.FirstSeed, integer),
		one(keys["backend"], &g.Backend, func(name string) (string, error) { return name, gnn.CheckBackendName(name) }),
	)
	switch {
	case err != nil:
		return g, err
	case len(g.Data) == 0 || len(g.Models) == 0:
		return g, errors.New("a sweep needs the keys data and models, each with at least one entry")
	case keys["seeds"] != nil && g.Seeds < 1:
		return g, errorAt(keys["seeds"], errors.New("seeds is the number of trainings, at least 1"))
	}
	return g, validate(g, keys)
}

// validate finds the line of a mistake by adding the keys to a sound grid in turn.
func validate(g experiment.Grid, keys map[string]*yaml.Node) error {
	part := experiment.Grid{Data: g.Data, Models: g.Models}
	for _, step := range []struct {
		node *yaml.Node
		add  func()
	}{
		{keys["seeds"], func() { part.Seeds = g.Seeds }},
		{keys["split-seeds"], func() { part.SplitSeeds = g.SplitSeeds }},
		{cmp.Or(keys["budgets"], keys["attacks"]), func() { part.Attacks, part.Budgets = g.Attacks, g.Budgets }},
		{keys["attack-seeds"], func() { part.AttackSeeds = g.AttackSeeds }},
		{keys["evasion"], func() { part.Evasion = g.Evasion }},
	} {
		if step.add(); step.node != nil {
			if err := part.Validate(); err != nil {
				return errorAt(step.node, err)
			}
		}
	}
	return nil
}

// source looks for a file beside the sweep. As on the command line, a built-in name comes first.
func source(dir, text string, lcc bool) (loaders.Source, error) {
	name, _, _ := strings.Cut(text, ":")
	switch named, _ := loaders.Parse(name, false); named.(type) {
	case loaders.Benchmark, loaders.Synthetic:
		return loaders.Parse(text, false)
	}
	if !filepath.IsAbs(text) && text != "" {
		text = filepath.Join(dir, text)
	}
	return loaders.Parse(text, lcc)
}

func integer(text string) (int, error) {
	value, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return value, nil
}

func boolean(text string) (value bool, err error) {
	if text == "" || yaml.Unmarshal([]byte(strings.ToLower(text)), &value) != nil {
		return false, fmt.Errorf("%q is neither true nor false", text)
	}
	return value, nil
}
