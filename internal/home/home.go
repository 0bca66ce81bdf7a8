// Package home says where Gauntlet keeps its files.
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
