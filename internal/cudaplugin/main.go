//go:build linux && amd64

// Command cudaplugin installs one version of XLA's CUDA plugin. The Dockerfile needs it because
// `gauntlet doctor --install` skips that plugin where it sees no GPU, as when an image is built.
package main

import (
	"log"
	"os"

	"github.com/gomlx/go-xla/installer"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: cudaplugin VERSION, which is one of jax-cuda13-pjrt")
	}
	if err := installer.CudaInstall("cuda13", os.Args[1], "~/.local/lib/go-xla", false, installer.Quiet); err != nil {
		log.Fatal(err)
	}
}
