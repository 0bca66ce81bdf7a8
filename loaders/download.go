package loaders

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet/internal/home"
	"github.com/gauntlet/gauntlet/progress"
)

// checksums pins the published files, since upstream has regenerated graphs under the same names.
//
//go:embed SHA256SUMS
var checksums string

// origins maps a top folder of the data layout to where its files come from.
var origins = map[string]string{
	"npz":       "https://raw.githubusercontent.com/danielzuegner/gnn-meta-attack/master/data/",
	"prognn":    "https://raw.githubusercontent.com/ChandlerBang/Pro-GNN/master/",
	"planetoid": "https://raw.githubusercontent.com/kimiyoung/planetoid/master/data/",
	"ogb":       "https://snap.stanford.edu/ogb/data/nodeproppred/",
}

// ErrUnavailable is wrapped by the error for a published file that is neither on this machine nor
// downloadable. A file with the wrong content gives another error.
var ErrUnavailable = errors.New("data unavailable")

const maxDownloadBytes = 1 << 30

// A remoteFile is a published file.
type remoteFile struct {
	// path is its place in a data folder, with slashes.
	path, url, sha256 string
	// patience is how long the server may stay silent.
	patience time.Duration
	// check tests the content of a file whose checksum is not known.
	check func(content []byte) error
}

func published(name string) remoteFile {
	folder, rest, _ := strings.Cut(name, "/")
	file := remoteFile{path: name, url: origins[folder] + rest, patience: 30 * time.Second}
	for line := range strings.Lines(checksums) {
		if fields := strings.Fields(line); fields[1] == name {
			file.sha256 = fields[0]
		}
	}
	return file
}

// places lists where the file may be: in GAUNTLET_DATA if that is set, and lastly among the downloads.
func (f remoteFile) places() ([]string, error) {
	downloaded, err := home.Store("data", filepath.FromSlash(f.path))
	if folder := os.Getenv("GAUNTLET_DATA"); folder != "" {
		return []string{filepath.Join(folder, filepath.FromSlash(f.path)), downloaded}, err
	}
	return []string{downloaded}, err
}

// place returns where the file is on this machine, or "".
func (f remoteFile) place() string {
	places, _ := f.places()
	for _, place := range places {
		if _, err := os.Stat(place); !errors.Is(err, os.ErrNotExist) {
			return place
		}
	}
	return ""
}

func (f remoteFile) isLocal() bool { return f.place() != "" }

// read returns the file's content, downloading it if it is not on this machine.
func (f remoteFile) read(ctx context.Context) ([]byte, error) {
	if f.sha256 == "" && f.check == nil {
		return nil, fmt.Errorf("%s is not among the published files", f.path)
	}
	if place := f.place(); place != "" {
		content, err := os.ReadFile(place)
		if err != nil {
			return nil, err
		}
		if err := f.verify(content); err != nil {
			return nil, fmt.Errorf("%s is not the published file (%w): delete it, or replace it with %s", place, err, f.url)
		}
		return content, nil
	}

	places, err := f.places()
	if err != nil {
		return nil, err
	}
	target := places[len(places)-1]
	content, err := f.download(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, f.failed(err, target))
	}
	if err := f.verify(content); err != nil {
		return nil, f.failed(err, target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return nil, err
	}
	return content, maybe.WriteFile(target, content, 0o644)
}

func (f remoteFile) failed(cause error, target string) error {
	return fmt.Errorf("%s is not on this machine, and downloading it failed: %w\n"+
		"Fetch %s yourself and save it as %s, or as %s in the folder that GAUNTLET_DATA names",
		path.Base(f.path), cause, f.url, target, f.path)
}

func (f remoteFile) verify(content []byte) error {
	if f.sha256 == "" {
		return f.check(content)
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(content)); sum != f.sha256 {
		return fmt.Errorf("its SHA-256 is %s, not %s", sum, f.sha256)
	}
	return nil
}

func (f remoteFile) download(ctx context.Context) ([]byte, error) {
	if offline := os.Getenv("GAUNTLET_OFFLINE"); offline != "" && offline != "0" {
		return nil, errors.New("GAUNTLET_OFFLINE forbids it")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(f.patience, func() { cancel(fmt.Errorf("the server was silent for %v", f.patience)) })
	defer silence.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}

	job := progress.Start(ctx, "downloading "+path.Base(f.path), response.ContentLength)
	defer job.Finish()
	var content bytes.Buffer
	for content.Len() < maxDownloadBytes && err == nil {
		var received int64
		received, err = io.CopyN(&content, response.Body, 16<<10)
		job.Advance(received)
		silence.Reset(f.patience)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return content.Bytes(), nil
}
