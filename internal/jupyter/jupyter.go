// Package jupyter sets up Jupyter and the GoNB kernel, and opens or runs notebooks.
//
// All that it installs lives in Gauntlet's own folder. The kernel is offered through JUPYTER_PATH, so
// the user's kernels and configuration are never written to.
package jupyter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/gauntlet/gauntlet/internal/home"
)

// A Lab is a working Jupyter with Gauntlet's kernel.
type Lab struct {
	// Env holds settings for the kernel, as NAME=value.
	Env []string
	// bin holds jupyter-lab and jupyter-nbconvert, and dataDir the kernel's description.
	bin, dataDir string
	log          io.Writer
}

// SetUp installs what is missing, saying so on log. gopls gives completion, which only a person needs.
func SetUp(ctx context.Context, log io.Writer, withGopls bool) (*Lab, error) {
	tools, err := home.Tools()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(tools, 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(tools, "setup.lock"))
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return nil, err
	}
	defer lock.Close()

	lab := &Lab{log: log}
	if lab.bin = Find(); lab.bin == "" {
		if lab.bin, err = lab.install(ctx, filepath.Join(tools, "jupyter")); err != nil {
			return nil, err
		}
	}
	lab.dataDir, err = lab.installKernel(ctx, tools, withGopls)
	return lab, err
}

// installedMark is written last, so that an interrupted installation starts again.
const installedMark = "installed-by-gauntlet"

// Find returns the folder of a Jupyter that has both JupyterLab and nbconvert, or "".
func Find() string {
	if private, err := home.Tools("jupyter"); err == nil && exists(filepath.Join(private, installedMark)) {
		return filepath.Join(private, "bin")
	}
	lab, err := exec.LookPath("jupyter-lab")
	// Running it sees through shims, such as pyenv's, that have nothing behind them.
	if err != nil || exec.Command(filepath.Join(filepath.Dir(lab), "jupyter-nbconvert"), "--version").Run() != nil {
		return ""
	}
	return filepath.Dir(lab)
}

func (l *Lab) install(ctx context.Context, dir string) (bin string, err error) {
	bin = filepath.Join(dir, "bin")
	var steps [][]string
	switch {
	case onPath("micromamba"):
		steps = [][]string{{"micromamba", "create", "-y", "-q", "-p", dir, "--override-channels", "-c", "conda-forge", "jupyterlab=4", "nbconvert-core=7"}}
	case onPath("python3"):
		steps = [][]string{{"python3", "-m", "venv", dir}, {filepath.Join(bin, "python"), "-m", "pip", "install", "-q", "jupyterlab==4.*", "nbconvert==7.*"}}
	default:
		return "", errors.New("notebooks need Jupyter: install JupyterLab, or else micromamba or python3, with which Gauntlet installs its own")
	}
	fmt.Fprintf(l.log, "Installing Jupyter into %s with %s (once).\n", dir, steps[0][0])
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	for _, step := range steps {
		if err := runQuietly(command(ctx, step[0], step[1:]...)); err != nil {
			return "", fmt.Errorf("installing Jupyter: %w", err)
		}
	}
	return bin, os.WriteFile(filepath.Join(dir, installedMark), nil, 0o644)
}

// jupyter prepares one of Jupyter's programs, with the kernel on offer.
func (l *Lab) jupyter(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := command(ctx, filepath.Join(l.bin, "jupyter-"+program), args...)
	cmd.Env = append(cmd.Environ(), l.Env...)
	cmd.Env = append(cmd.Env, "JUPYTER_PATH="+joinPaths(l.dataDir, os.Getenv("JUPYTER_PATH")), "PATH="+joinPaths(os.Getenv("PATH"), l.bin))
	// The kernel runs in the notebook's folder, where a relative path would mean something else.
	for _, name := range []string{"GAUNTLET_DATA", "GAUNTLET_CACHE"} {
		if absolute, err := filepath.Abs(os.Getenv(name)); err == nil && os.Getenv(name) != "" {
			cmd.Env = append(cmd.Env, name+"="+absolute)
		}
	}
	return cmd
}

// command lets a cancelled program shut its own children down before it is killed.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// runQuietly shows a program's output only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, strings.TrimSpace(string(output)))
	}
	return nil
}

func joinPaths(paths ...string) string {
	const separator = string(os.PathListSeparator)
	return strings.Trim(strings.Join(paths, separator), separator)
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
