package gnn

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/go-xla/compute/xla"
	"github.com/gomlx/go-xla/installer"
	"github.com/gomlx/go-xla/pjrt"
)

// A Backend is where computations run. It is safe for concurrent use.
type Backend struct {
	name   string
	engine compute.Backend
	// replicas is how many seeds train side by side.
	replicas int
	// padded batches always hold that many. XLA's rounding depends on the shapes, and so would a seed's result.
	padded bool
	// ballast is never touched. The Go backend makes a little garbage at every step, and on a small
	// heap the collector would otherwise run all the time.
	ballast []byte
}

var backends = map[string]func() (*Backend, error){
	"go": sync.OnceValues(func() (*Backend, error) {
		// One training gains nothing from a second core, so each computation keeps to one and grids run several.
		engine, err := gobackend.New("intra_call_parallelism=1,ops_sequential,no_probe")
		return &Backend{name: "go", engine: engine, replicas: 5, ballast: make([]byte, 48<<20)}, err
	}),
	"xla:cpu":  sync.OnceValues(func() (*Backend, error) { return openXLA("cpu", 1) }),
	"xla:cuda": sync.OnceValues(func() (*Backend, error) { return openXLA("cuda", 10) }),
}

func openXLA(plugin string, replicas int) (*Backend, error) {
	// TF32, CUDA's default, keeps only ten bits of each factor.
	engine, err := xla.New(plugin + ",tf32=false")
	if err != nil && !hasPlugin(plugin) {
		err = fmt.Errorf("no PJRT plugin for %s is installed: run `gauntlet doctor --install`, "+
			"or put pjrt_c_api_%s_plugin.so in PJRT_PLUGIN_LIBRARY_PATH", plugin, plugin)
	}
	return &Backend{name: "xla:" + plugin, engine: engine, replicas: replicas, padded: true}, err
}

func hasPlugin(plugin string) bool {
	for name := range pjrt.AvailablePlugins() {
		if strings.HasPrefix(name, plugin) {
			return true
		}
	}
	return false
}

// CheckBackendName refuses a name that OpenBackend does not know, without opening anything.
func CheckBackendName(name string) error {
	if name != "" && name != "auto" && backends[name] == nil {
		return fmt.Errorf("unknown backend %q: choose auto, go, xla:cpu or xla:cuda", name)
	}
	return nil
}

// OpenBackend returns the backend named "go", "xla:cpu" or "xla:cuda", or an error if it cannot run.
// "auto" is xla:cuda when that is usable and go otherwise, and "" is GOMLX_BACKEND or else "auto".
// Nothing is ever downloaded.
func OpenBackend(name string) (*Backend, error) {
	name = cmp.Or(name, os.Getenv(compute.ConfigEnvVar), "auto")
	if name == "auto" {
		if installer.HasNvidiaGPU() {
			if backend, err := OpenBackend("xla:cuda"); err == nil {
				return backend, nil
			}
		}
		name = "go"
	}
	if err := CheckBackendName(name); err != nil {
		return nil, err
	}
	backend, err := backends[name]()
	if err != nil {
		return nil, fmt.Errorf("backend %s cannot run: %w", name, err)
	}
	return backend, nil
}

// Name returns "go", "xla:cpu" or "xla:cuda".
func (b *Backend) Name() string { return b.name }

// Replicas returns the most seeds that train side by side.
func (b *Backend) Replicas() int { return b.replicas }

// Engine returns the GoMLX backend, for computations of your own.
func (b *Backend) Engine() compute.Backend { return b.engine }
