package loaders

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gauntlet/gauntlet/graphs"
	"github.com/gauntlet/gauntlet/internal/bundle"
)

// arxivSizes stand in for a checksum, which is not known for OGB's archive.
type arxivSizes struct{ Nodes, Citations, Features, Classes, Train, Validation, Test, UpTo2013 int }

var publishedArxiv = arxivSizes{169343, 1166243, 128, 40, 90941, 29799, 48603, 31971}

// checkArxivFiles refuses a part of the data set, which readOGB would take for a graph without features.
func checkArxivFiles(files bundle.Bundle) error {
	missing := slices.DeleteFunc([]string{ogbNodeCount, ogbEdgeCount, ogbEdges, ogbFeatures, ogbLabels, ogbYears, ogbTrain, ogbValidation, ogbTest},
		func(pattern string) bool { return len(files.Find(pattern)) > 0 })
	if len(missing) > 0 {
		return fmt.Errorf("it lacks %s", strings.Join(missing, ", "))
	}
	return nil
}

func arxivArchive() remoteFile {
	file := published("ogb/arxiv.zip")
	file.check = func(content []byte) error {
		files, err := bundle.Zip(content)
		if err != nil {
			return err
		}
		return checkArxivFiles(files)
	}
	return file
}

// unpackedArxiv looks in GAUNTLET_DATA for the folder as the ogb package leaves it, or named as the benchmark.
// Without a whole one it returns no files, and says what is wrong with any that it passed over.
func unpackedArxiv() (files bundle.Bundle, dir string, passedOver error) {
	root := os.Getenv("GAUNTLET_DATA")
	if root == "" {
		return nil, "", nil
	}
	for _, name := range []string{"ogbn_arxiv", string(Arxiv)} {
		dir := filepath.Join(root, name)
		files, err := bundle.Folder(dir)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err == nil {
			err = checkArxivFiles(files)
		}
		if err == nil {
			return files, dir, nil
		}
		passedOver = errors.Join(passedOver, fmt.Errorf("%s was passed over: %w", dir, err))
	}
	return nil, "", passedOver
}

func loadArxiv(ctx context.Context, b Benchmark) (*graphs.Dataset, error) {
	files, place, passedOver := unpackedArxiv()
	if files == nil {
		archive := arxivArchive()
		content, err := archive.read(ctx)
		if err == nil {
			files, err = bundle.Zip(content)
		}
		if err != nil {
			return nil, errors.Join(err, passedOver)
		}
		place = archive.place()
	}
	data, err := readArxiv(files, b)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return data, nil
}

func readArxiv(files bundle.Bundle, b Benchmark) (*graphs.Dataset, error) {
	p := &parts{files: files}
	years := p.integers(ogbYears)
	d, err := readOGB(p)
	if err != nil {
		return nil, err
	}
	citations := len(d.edges)
	data, err := d.dataset(string(b))
	if err != nil {
		return nil, err
	}
	if len(years) != len(d.ids) {
		return nil, fmt.Errorf("%s has %d years for %d nodes", ogbYears, len(years), len(d.ids))
	}
	early := slices.DeleteFunc(count(len(years)), func(node int) bool { return years[node] > 2013 })
	found := arxivSizes{
		len(d.ids), citations, d.features.Cols(), len(data.ClassNames), len(d.split.Train), len(d.split.Validation), len(d.split.Test), len(early),
	}
	if found != publishedArxiv {
		return nil, fmt.Errorf("it is not the published data set: its sizes are %+v, not %+v", found, publishedArxiv)
	}
	if b == Arxiv2013 {
		data = induced(data, early, "the papers up to 2013")
		data.Split = graphs.RandomSplit(data.Labels, 0)
	}
	return data, nil
}
