package jupyter

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet"
)

const (
	kernelName = "gauntlet"
	gopls      = "golang.org/x/tools/gopls@v0.23.0"
)

// Checkout returns the root of the repository that holds the working folder, or "".
func Checkout() string {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if content, _ := os.ReadFile(filepath.Join(dir, "go.mod")); strings.HasPrefix(string(content), "module "+gauntlet.Module+"\n") {
			return dir
		}
	}
	return ""
}

// library returns the source that cells compile against: the checkout, or else the embedded copy.
func library(tools string) (string, error) {
	if checkout := Checkout(); checkout != "" {
		return checkout, nil
	}
	hash := sha256.New()
	err := eachFile(gauntlet.Source, func(name string, content []byte) error {
		_, err := fmt.Fprintf(hash, "%s %d %s", name, len(content), content)
		return err
	})
	if err != nil {
		return "", err
	}
	dir := filepath.Join(tools, "library", fmt.Sprintf("%.8x", hash.Sum(nil)))
	return dir, Unpack(gauntlet.Source, dir)
}

// Unpack copies files into a folder. It never touches one that is already there, which the user may have edited.
func Unpack(files fs.FS, dir string) error {
	return eachFile(files, func(name string, content []byte) error {
		target := filepath.Join(dir, filepath.FromSlash(name))
		if exists(target) {
			return nil
		}
		return writeFile(target, content)
	})
}

func eachFile(files fs.FS, visit func(name string, content []byte) error) error {
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return visit(name, content)
	})
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, content, 0o644)
}

// goEnv makes cells compile with the release of Go that built this program, and with SIMD on.
func goEnv() map[string]string {
	release := strings.FieldsFunc(runtime.Version(), func(r rune) bool { return r == ' ' || r == '-' })[0]
	if !version.IsValid(release) {
		release = "auto"
	}
	return map[string]string{"GOTOOLCHAIN": release, "GOEXPERIMENT": "simd"}
}

// installKernel builds GoNB and its helpers, and returns the Jupyter data folder that describes the kernel.
func (l *Lab) installKernel(ctx context.Context, tools string, withGopls bool) (dataDir string, err error) {
	goProgram, err := exec.LookPath("go")
	if err != nil {
		return "", errors.New("notebook cells are compiled, so the go command must be on PATH")
	}
	source, err := library(tools)
	if err != nil {
		return "", err
	}
	if strings.Contains(source, ",") {
		return "", fmt.Errorf("GoNB cannot use a folder with a comma in its path: %s", source)
	}
	bin, env := filepath.Join(tools, "bin"), goEnv()
	goCommand := func(args ...string) error {
		cmd := command(ctx, goProgram, args...)
		cmd.Dir, cmd.Env = source, append(cmd.Environ(), "GOBIN="+bin, "GOWORK=off")
		for name, value := range env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		return runQuietly(cmd)
	}
	if !exists(filepath.Join(bin, "gonb")) {
		fmt.Fprintln(l.log, "Building the GoNB kernel (once).")
	}
	// Building the library now keeps the first cell from waiting for it.
	if err := errors.Join(goCommand("install", "tool"), goCommand("build", "./viz")); err != nil {
		return "", fmt.Errorf("building the kernel: %w", err)
	}
	if withGopls && !exists(filepath.Join(bin, "gopls")) {
		fmt.Fprintln(l.log, "Building gopls, for completion (once).")
		if err := goCommand("install", gopls); err != nil {
			fmt.Fprintf(l.log, "Notebooks will run without completion: %v\n", err)
		}
	}

	// Jupyter expands ${NAME} in these values, so a $ in a path is doubled.
	env["PATH"] = joinPaths(strings.ReplaceAll(joinPaths(bin, filepath.Dir(goProgram)), "$", "$$"), "${PATH}")
	env["GOWORK"] = ""
	// Leaving out debugging symbols halves the time to link a cell.
	env["GOFLAGS"] = strings.TrimSpace("-ldflags=-s " + os.Getenv("GOFLAGS"))
	spec, err := json.MarshalIndent(map[string]any{
		"argv":           []string{filepath.Join(bin, "gonb"), "--kernel", "{connection_file}", "-go_work=" + source, "-logtostderr=false", "-stderrthreshold=FATAL", "-log_file=" + os.DevNull},
		"display_name":   "Go (Gauntlet)",
		"language":       "go",
		"interrupt_mode": "message",
		"env":            env,
	}, "", "  ")
	if err != nil {
		return "", err
	}
	// Each copy of the source has its own folder, so that two labs can be open at once.
	dataDir = filepath.Join(tools, "kernels", fmt.Sprintf("%.8x", sha256.Sum256([]byte(source))))
	return dataDir, writeFile(filepath.Join(dataDir, "kernels", kernelName, "kernel.json"), spec)
}
