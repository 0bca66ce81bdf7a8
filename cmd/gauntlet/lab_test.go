package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gauntlet/gauntlet/internal/jupyter"
	kit "github.com/gauntlet/gauntlet/internal/testkit"
)

// inEmptyFolder leaves the checkout, so that cells compile against the embedded source.
func inEmptyFolder(t *testing.T) {
	if jupyter.Find() == "" {
		kit.Missing(t, "Jupyter is not installed; `make run` installs it")
	}
	dir := filepath.Join(t.TempDir(), "my études")
	kit.Must(0, os.Mkdir(dir, 0o755))
	t.Chdir(dir)
	t.Setenv("GAUNTLET_CACHE", "store")
	t.Setenv("GOMLX_BACKEND", "go")
}

// runCells executes cells in a new kernel.
func runCells(t *testing.T, sources ...string) (out, log string, exitCode int) {
	var cells []any
	for _, source := range sources {
		cells = append(cells, map[string]any{"cell_type": "code", "metadata": map[string]any{}, "outputs": []any{}, "execution_count": nil, "source": source})
	}
	notebook := map[string]any{"cells": cells, "metadata": map[string]any{}, "nbformat": 4, "nbformat_minor": 4}
	kit.Must(0, os.WriteFile("mine.ipynb", kit.Must(json.Marshal(notebook)), 0o644))
	return gauntlet(t, "lab", ".", "--run", "mine")
}

// The cells import nothing: the kernel finds the library by itself.
func TestACellsModelIsRetrainedOnlyWhenItsCodeChanges(t *testing.T) {
	inEmptyFolder(t)
	const model = `
type Mine struct{}

func (Mine) Forward(p *gnn.Pass, x gnn.Value, a gnn.Operator) gnn.Value {
	if p.Training() {
		fmt.Println("[trained]")
	}
	return p.Conv("out", a.WithLoops(loops()), x, p.Classes(), gnn.Glorot)
}

func loops() float64 { return 1 }

var study = experiment.Grid{Data: []loaders.Source{loaders.Synthetic{Nodes: 100}}, Models: []gnn.Model{Mine{}}, Seeds: 1}
`
	const run = "\n%%\nviz.Must(study.Run(viz.Context()))\nfmt.Println(\"[done]\")"
	for _, c := range []struct {
		cells []string
		want  string
	}{
		{[]string{model + run, "func unrelated() int { return 1 }" + run + "\nunrelated()", "func loops() float64 { return 2 }" + run}, "[trained] [done] [done] [trained] [done]"},
		{[]string{model + run, strings.Replace(model, "Glorot", "FanIn", 1) + run}, "[done] [trained] [done]"},
	} {
		out, log, code := runCells(t, c.cells...)
		if got := strings.Join(strings.Fields(out), " "); code != 0 || !strings.HasPrefix(got, c.want+" The notebook") {
			t.Fatalf("exit %d, want %s, got %s\n%s", code, c.want, got, log)
		}
	}
}

func TestAFailedCellFailsTheRunAndEditedNotebooksStay(t *testing.T) {
	inEmptyFolder(t)
	kit.Must(0, os.WriteFile("00_tour.ipynb", []byte("edited"), 0o644))
	if _, log, code := runCells(t, "%%\nviz.Show(loaders.Synthetic{Nodes: 3}.Load(viz.Context()))"); code != 1 || !strings.Contains(log, "option nodes must be in") {
		t.Errorf("exit %d: %s", code, log)
	}
	if string(kit.Must(os.ReadFile("00_tour.ipynb"))) != "edited" || kit.Must(os.Stat("01_first_defence.ipynb")).Size() == 0 {
		t.Error("the walkthroughs were not unpacked around the edited one")
	}
}

func TestJupyterLabNeedsItsToken(t *testing.T) {
	t.Run("by default", func(t *testing.T) { needsItsToken(t, "127.0.0.1") })
	t.Run("on another address", func(t *testing.T) { needsItsToken(t, "127.0.0.2", "--ip", "127.0.0.2") })
}

func needsItsToken(t *testing.T, ip string, flags ...string) {
	inEmptyFolder(t)
	config := t.TempDir()
	t.Setenv("JUPYTER_CONFIG_DIR", config)
	kit.Must(0, os.WriteFile(filepath.Join(config, "jupyter_server_config.py"), []byte("c.IdentityProvider.token = ''\n"), 0o644))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	reader, writer := io.Pipe()
	exited := make(chan int)
	go func() {
		code := run(ctx, append([]string{"lab", "--no-browser", "--port", "0"}, flags...), writer, io.Discard)
		writer.CloseWithError(errors.New("lab exited"))
		exited <- code
	}()
	line := kit.Must(bufio.NewReader(reader).ReadString('\n'))
	address, token, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "JupyterLab is starting at")), "/lab?")
	get := func(query string) (status int, body string) {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if response, err := http.Get(address + "/api/kernelspecs?" + query); err == nil {
				defer response.Body.Close()
				return response.StatusCode, string(kit.Must(io.ReadAll(response.Body)))
			}
		}
		return 0, "no answer"
	}
	if status, body := get(token); status != http.StatusOK || !strings.Contains(body, "Go (Gauntlet)") || !strings.HasPrefix(address, "http://"+ip+":") {
		t.Errorf("%s answered %d: %s", address, status, body)
	}
	if status, _ := get(""); status != http.StatusForbidden {
		t.Errorf("without the token, it answered %d", status)
	}
	cancel()
	if code := <-exited; code != 0 {
		t.Errorf("exit %d", code)
	}
}
