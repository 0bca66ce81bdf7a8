package jupyter

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Report says what running a notebook gave.
type Report struct {
	// Text holds what the cells printed, and the plain form of their tables.
	Text     []string `json:"text"`
	Notebook string   `json:"notebook"`
	HTML     string   `json:"html"`
}

// Run executes a notebook in its own folder, and writes a copy with the outputs and its HTML into outDir.
func (l *Lab) Run(ctx context.Context, path, outDir string) (Report, error) {
	name := strings.TrimSuffix(filepath.Base(path), ".ipynb")
	report := Report{Notebook: filepath.Join(outDir, name+".ipynb"), HTML: filepath.Join(outDir, name+".html")}
	var executed, log bytes.Buffer
	cmd := l.jupyter(ctx, "nbconvert", "--to=notebook", "--execute", "--stdout", "--log-level=ERROR",
		"--ExecutePreprocessor.kernel_name="+kernelName, "--ExecutePreprocessor.record_timing=False", "--", path)
	cmd.Stdout, cmd.Stderr = &executed, &log
	if err := cmd.Run(); ctx.Err() != nil {
		return report, ctx.Err()
	} else if err != nil {
		return report, fmt.Errorf("running %s: %w\n%s", path, err, failureIn(log.String()))
	}

	content, text, err := tidy(executed.Bytes())
	if err != nil {
		return report, fmt.Errorf("reading the executed %s: %w", path, err)
	}
	report.Text = text
	if err := writeFile(report.Notebook, content); err != nil {
		return report, err
	}
	return report, runQuietly(l.jupyter(ctx, "nbconvert", "--to=html", "--log-level=ERROR", "--", report.Notebook))
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// failureIn drops the kernel's log and Python's stack, which come before the failed cell.
func failureIn(log string) string {
	if _, cell, found := strings.Cut(log, "CellExecutionError: "); found {
		log = cell
	}
	return strings.TrimSpace(colours.ReplaceAllString(log, ""))
}

// tidy drops the emptied progress lines from a notebook, and collects its text.
func tidy(content []byte) (tidied []byte, texts []string, err error) {
	var notebook map[string]any
	if err := json.Unmarshal(content, &notebook); err != nil {
		return nil, nil, err
	}
	cells, _ := notebook["cells"].([]any)
	for _, cell := range cells {
		cell, _ := cell.(map[string]any)
		outputs, isCode := cell["outputs"].([]any)
		if !isCode {
			continue
		}
		cell["outputs"] = slices.DeleteFunc(outputs, func(output any) bool {
			fields, _ := output.(map[string]any)
			data, _ := fields["data"].(map[string]any)
			if text := joined(fields["text"]) + joined(data["text/plain"]); text != "" && data["image/png"] == nil {
				texts = append(texts, strings.TrimRight(text, "\n"))
			}
			return len(data) == 1 && data["text/html"] != nil && joined(data["text/html"]) == ""
		})
	}
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(notebook)
	return buffer.Bytes(), texts, err
}

// joined reads nbformat's text, which is a string or a list of lines.
func joined(value any) (text string) {
	lines, isList := value.([]any)
	if !isList {
		lines = []any{value}
	}
	for _, line := range lines {
		part, _ := line.(string)
		text += part
	}
	return text
}

// Locate returns the notebook that a name means: a path, or a name in dir, with or without its ending.
func Locate(dir, name string) (string, error) {
	file := strings.TrimSuffix(name, ".ipynb") + ".ipynb"
	for _, path := range []string{filepath.Join(dir, file), file} {
		if exists(path) {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("there is no notebook %s, here or in %s", file, dir)
}
