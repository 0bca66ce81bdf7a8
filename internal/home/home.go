// Package home says where Gauntlet keeps its files.
//
// There are two places. The store holds what depends on an experiment, and may be moved or thrown away.
// The tools are what is installed once for a user. Both functions only name a folder, and create nothing.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Store returns the folder of stored results: GAUNTLET_CACHE, or else the user's cache folder.
// Downloads go there too.
func Store(parts ...string) (string, error) {
	if dir := os.Getenv("GAUNTLET_CACHE"); dir != "" {
		return filepath.Abs(filepath.Join(append([]string{dir}, parts...)...))
	}
	return Tools(parts...)
}

// Tools returns the folder for Jupyter and the kernel. It does not follow GAUNTLET_CACHE, so that
// starting a fresh store does not install them again.
func Tools(parts ...string) (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding a folder for Gauntlet's files: %w", err)
	}
	return filepath.Join(append([]string{dir, "gauntlet"}, parts...)...), nil
}
