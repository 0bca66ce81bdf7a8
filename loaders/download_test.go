package loaders

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const served = "the published bytes"

// serve returns a file behind the handler, and where a download of it is kept.
func serve(t *testing.T, handler http.HandlerFunc) (file remoteFile, target string, server *httptest.Server) {
	cache := t.TempDir()
	t.Setenv("GAUNTLET_CACHE", cache)
	t.Setenv("GAUNTLET_DATA", t.TempDir())
	t.Setenv("GAUNTLET_OFFLINE", "")
	server = httptest.NewServer(handler)
	t.Cleanup(server.Close)
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte(served)))
	file = remoteFile{path: "npz/tiny.npz", url: server.URL + "/tiny.npz", sha256: sum, patience: 300 * time.Millisecond}
	return file, filepath.Join(cache, "data", "npz", "tiny.npz"), server
}

func TestAFileIsDownloadedOnce(t *testing.T) {
	file, _, server := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, served) })
	for range 2 {
		if content, err := file.read(t.Context()); err != nil || string(content) != served {
			t.Fatalf("got %q, %v", content, err)
		}
		server.Close()
	}
}

func TestAFailedDownloadKeepsNothingAndSaysWhatToDo(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"SHA-256": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a login page") },
		"404":     http.NotFound,
		"EOF": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, served)
		},
		"silent": func(w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		},
		"refused": nil,
	} {
		file, target, server := serve(t, handler)
		if handler == nil {
			server.Close()
		}
		_, err := file.read(t.Context())
		for _, part := range []string{want, "tiny.npz is not on this machine", file.url, target, "GAUNTLET_DATA"} {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("want %q in: %v", part, err)
			}
		}
		if errors.Is(err, ErrUnavailable) == (want == "SHA-256") {
			t.Errorf("only wrong content is another error than ErrUnavailable: %v", err)
		}
		if file.isLocal() {
			t.Errorf("%s: a file was kept", want)
		}
	}
}

func TestTheDataFolderComesFirstAndIsVerified(t *testing.T) {
	file, _, _ := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("it downloaded") })
	path := filepath.Join(os.Getenv("GAUNTLET_DATA"), "npz", "tiny.npz")
	for _, content := range []string{served, "another version"} {
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write", path)
		}
		if _, err := file.read(t.Context()); (err == nil) != (content == served) || errors.Is(err, ErrUnavailable) {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestPublishedFilesArePinned(t *testing.T) {
	file := published(Cora.splitFile())
	if file.url != "https://raw.githubusercontent.com/ChandlerBang/Pro-GNN/master/splits/cora_prognn_splits.json" || len(file.sha256) != 64 {
		t.Errorf("got %+v", file)
	}
}

func TestOfflineNothingIsDownloaded(t *testing.T) {
	serveFrom(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it downloaded") }))
	t.Setenv("GAUNTLET_OFFLINE", "1")
	for _, b := range Benchmarks() {
		if _, err := b.Load(t.Context()); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "GAUNTLET_OFFLINE") || b.IsLocal() {
			t.Errorf("%s: %v", b, err)
		}
	}
}

// serveFrom starts with no data, and sends every download to the handler, under the path that it has in a data folder.
func serveFrom(t *testing.T, handler http.Handler) {
	_, _, server := serve(t, handler.ServeHTTP)
	upstream := origins
	t.Cleanup(func() { origins = upstream })
	origins = map[string]string{}
	for folder := range upstream {
		origins[folder] = server.URL + "/" + folder + "/"
	}
}
