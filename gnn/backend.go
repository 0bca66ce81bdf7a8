package gnn

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/gobackend"
	"github.com/gomlx/compute/support/envutil"
	"github.com/gomlx/go-xla/compute/xla"
	"github.com/gomlx/go-xla/installer"
	"github.com/gomlx/go-xla/pjrt"

	"github.com/gauntlet/gauntlet/internal/room"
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
	// idle holds the Go backend's spare engines.
	idle chan compute.Backend
}

// One training gains nothing from a second core, so each computation keeps to one and grids run several.
// In creation order a tile is summed straight after it is gathered, while it is still in the cache.
// The arenas are off: they lie outside the collector's reach, and not every buffer or constant is returned to them.
const goConfig = "intra_call_parallelism=1,ops_sequential,creation_order,activation_arena=false,constant_arena=false,no_probe"

// largeHeap is the size above which a released engine is dropped. It keeps every buffer that it has
// used, and those of a training, a prediction and an attack would add up.
const largeHeap = 512 << 20

// Exclusive returns the backend for one goroutine's long use, until release is called. Goroutines that
// share a Go engine pass its buffers between their cores' caches, which can halve their speed.
func (b *Backend) Exclusive() (own *Backend, release func()) {
	if b.idle == nil {
		return b, func() {}
	}
	own = &Backend{name: b.name, replicas: b.replicas}
	select {
	case own.engine = <-b.idle:
	default:
		own.engine, _ = gobackend.New(goConfig) // This configuration opened b.
	}
	return own, sync.OnceFunc(func() {
		if room.Live() > largeHeap {
			return
		}
		select {
		case b.idle <- own.engine:
		default:
		}
	})
}

var backends = map[string]func() (*Backend, error){
	"go": sync.OnceValues(func() (*Backend, error) {
		// The backend would pin every caller to the first core, and has no setting for that but this variable.
		if err := os.Setenv(envutil.GoBackendPinWorkers, "false"); err != nil {
			return nil, err
		}
		room.Pace()
		engine, err := gobackend.New(goConfig)
		idle := make(chan compute.Backend, 2*runtime.NumCPU())
		return &Backend{name: "go", engine: engine, replicas: 5, ballast: make([]byte, 48<<20), idle: idle}, err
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
