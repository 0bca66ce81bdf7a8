package loaders

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/bundle"
	"github.com/gauntlet/gauntlet/internal/options"
)

// File is a graph in a file, a folder or an archive, in any format of docs/data.md. Without a split of its
// own it gets a random one with seed 0. An option that its format has no use for is an error.
type File struct {
	Path string
	// LargestComponent drops every node outside it.
	LargestComponent bool

	ID         string `option:"id" help:"the nodes' column of ids (default: id)"`
	Label      string `option:"label" help:"the nodes' column of classes (default: label)"`
	Split      string `option:"split" help:"the nodes' column of train, validation or test (default: split)"`
	Features   string `option:"features" help:"the columns of features, joined by + (default: all others)"`
	Ignore     string `option:"ignore" help:"columns of the nodes to leave out, joined by +"`
	Source     string `option:"source" help:"the edges' column of one end (default: source)"`
	Target     string `option:"target" help:"the edges' column of the other end (default: target)"`
	Weight     string `option:"weight" help:"the edges' column of weights (default: weight)"`
	Unlabelled string `option:"unlabelled" help:"a label that means none, such as NA; empty if all are classes"`
	Decimal    string `option:"decimal" in:"point|comma" help:"the decimal mark, where the values leave it open"`
	Fold       int    `option:"fold" default:"0" in:"[0,1000]" help:"which of several splits to take"`
}

// A format is known by the names of its files.
type format struct {
	patterns []string
	// options lists those of File that apply.
	options string
	read    func(File, *parts) (*draft, error)
}

const edgeOptions = "source target weight"

func plain(read func(*parts) (*draft, error)) func(File, *parts) (*draft, error) {
	return func(_ File, p *parts) (*draft, error) { return read(p) }
}

// formats has those of several files first, since a folder may hold an attacked graph or masks as well.
var formats = []format{
	{slices.Concat(edgeTables, nodeTables), edgeOptions + " id label split features ignore unlabelled decimal", File.readTables},
	{[]string{"ind.*.graph", "ind.*.*x", "ind.*.*y"}, "", plain(readPlanetoid)},
	{[]string{ogbEdges, ogbNodeCount}, "", plain(readOGB)},
	{[]string{geomNodes, geomEdges}, "fold unlabelled", File.readGeomGCN},
	{[]string{"*.content", "*.cites"}, "unlabelled decimal", File.readLINQS},
	{[]string{"*.graphml"}, "label split features ignore weight unlabelled", File.readGraphML},
	{[]string{"*.mtx"}, "", plain(readMatrixMarket)},
	{[]string{"*.npz"}, "fold", File.readNPZ},
}

// Load implements Source.
func (f File) Load(context.Context) (*graphs.Dataset, error) {
	var data *graphs.Dataset
	files, err := openWithCompanions(f.Path)
	if err = cmp.Or(options.Check(f), err); err == nil {
		data, err = f.read(files)
	}
	if part, ok := errors.AsType[fileError](err); ok && part.name == filepath.Base(f.Path) {
		err = part.cause
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return data, nil
}

func (f File) read(files bundle.Bundle) (*graphs.Dataset, error) {
	kind, files, err := formatOf(files)
	if err != nil {
		return nil, err
	}
	if err := f.takesOnly(kind.options); err != nil {
		return nil, err
	}
	d, err := kind.read(f, &parts{files: files})
	if err != nil {
		return nil, err
	}
	whole, err := filepath.Abs(f.Path)
	if err != nil {
		return nil, err
	}
	return d.finished(filepath.Base(whole), f.LargestComponent)
}

// companions matches a file of Planetoid, LINQS or Geom-GCN. Its first group starts the names of the others.
var companions = regexp.MustCompile(`^(?:(ind\..+\.)(?:graph|(?:all|t)?[xy]|test\.index)|(.+\.)(?:content|cites)|out1_(?:graph_edges|node_feature_label)\.txt)$`)

// openWithCompanions lets one file of a format stand for them all, so that a folder may hold several graphs.
func openWithCompanions(path string) (bundle.Bundle, error) {
	files, err := bundle.Open(path)
	stem := func(name string) (string, bool) {
		match := companions.FindStringSubmatch(bundle.Plain(name))
		if match == nil {
			return "", false
		}
		return match[1] + match[2], true
	}
	own, hasCompanions := stem(filepath.Base(path))
	if err != nil || !hasCompanions {
		return files, err
	}
	files, err = bundle.Folder(filepath.Dir(path), 1)
	maps.DeleteFunc(files, func(name string, _ func() (io.ReadCloser, error)) bool {
		other, isCompanion := stem(name)
		isGeomMask := own == "" && strings.Contains(name, "_split_")
		return !isGeomMask && (!isCompanion || other != own)
	})
	return files, err
}

// formatOf looks among the files, and then in their only folder, as archives have one.
func formatOf(files bundle.Bundle) (format, bundle.Bundle, error) {
	for depth := 0; files != nil && depth < 3; depth, files = depth+1, files.OnlyFolder() {
		for _, kind := range formats {
			if len(files.Find(kind.patterns...)) > 0 {
				return kind, files, nil
			}
		}
		if len(files) == 1 && len(files.Find("*")) == 1 {
			return format{nil, edgeOptions, File.readEdgeList}, files, nil
		}
	}
	return format{}, nil, errors.New("it holds no graph: there is no edges.csv, .npz, .mtx or .graphml file, and no layout of Planetoid, OGB, LINQS or Geom-GCN")
}

// takesOnly refuses any option that is set and not among the names.
func (f File) takesOnly(names string) error {
	_, settings, _ := options.Split(options.Describe(f)) // A comma in a value only adds a setting that has no option.
	for _, setting := range settings {
		if _, err := options.Find(f, setting.Name); err == nil && !slices.Contains(strings.Fields(names), setting.Name) {
			return fmt.Errorf("the option %s has no use in this format, which takes %s", setting.Name, cmp.Or(strings.ReplaceAll(names, " ", ", "), "none"))
		}
	}
	return nil
}
