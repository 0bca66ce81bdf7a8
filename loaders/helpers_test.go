package loaders_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gauntlet/gauntlet/graphs"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// dataFolder is read at the start, since tests point GAUNTLET_DATA elsewhere.
var dataFolder = os.Getenv("GAUNTLET_DATA")

// sample returns the path of a real public file.
func sample(t *testing.T, name string) string {
	path := filepath.Join(dataFolder, name)
	if _, err := os.Stat(path); err != nil || dataFolder == "" {
		kit.Missing(t, "set GAUNTLET_DATA to a folder that holds "+name)
	}
	return path
}

// python runs a script with NumPy and SciPy, and returns what it prints.
func python(t *testing.T, script string, args ...string) string {
	program := os.Getenv("GAUNTLET_TEST_PYTHON")
	if program == "" {
		kit.Missing(t, "set GAUNTLET_TEST_PYTHON to a Python that has SciPy")
	}
	output, err := exec.Command(program, append([]string{"-W", "ignore", "-c", script}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

// files maps paths to contents.
type files map[string]string

// write puts the files into a folder.
func (f files) write(dir string) {
	for name, content := range f {
		path := filepath.Join(dir, name)
		kit.Must(0, os.MkdirAll(filepath.Dir(path), 0o755))
		kit.Must(0, os.WriteFile(path, []byte(content), 0o644))
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := kit.Must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	kit.Must(writer.Write([]byte(text)))
	kit.Must(0, writer.Close())
	return packed.String()
}

func zipped(dir string) string {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	kit.Must(0, writer.AddFS(os.DirFS(dir)))
	kit.Must(0, writer.Close())
	return packed.String()
}

// sizes gives the nodes, edges, features, classes and the three sets of the split.
func sizes(d *graphs.Dataset) string {
	g, s := d.Graph, d.Split
	return fmt.Sprintf("%d %d %d %s %d %d %d %d", g.NumNodes(), g.NumEdges(), g.Features().Cols(), g.FeatureKind(),
		len(d.ClassNames), len(s.Train), len(s.Validation), len(s.Test))
}
