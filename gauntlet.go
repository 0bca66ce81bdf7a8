// Package gauntlet tells how robust a graph neural network really is. The library is in the packages
// below this one: start with experiment.Grid, and with gnn to write a model of your own.
//
// This package only carries their source. Notebook cells compile against it where there is no
// checkout, and stored results are keyed by it.
package gauntlet

import "embed"

// Module is the import path of the module.
const Module = "github.com/gauntlet/gauntlet"

// Source holds the library's files, laid out as in the repository.
//
//go:embed go.mod go.sum LICENSE gauntlet.go attacks audit experiment gnn graphs internal loaders papers progress robust viz
var Source embed.FS
