package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gauntlet/gauntlet/experiment/slurm"
	"github.com/gauntlet/gauntlet/internal/store"
)

func (a *app) cacheCommand() *cobra.Command {
	var clean bool
	var days int
	cmd := &cobra.Command{
		Use:     "cache",
		Short:   "Show the size of the result store, or clean it",
		Example: "  gauntlet cache\n  gauntlet cache --clean --older-than 30",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if days < 0 || days > 36500 || days > 0 && !clean {
				return usagef("--older-than takes a number of days, and goes with --clean")
			}
			s, err := store.Open()
			if err != nil {
				return err
			}
			var entries, bytes, removed int64
			cutoff := time.Now().AddDate(0, 0, -days)
			err = s.Each(func(path string, info fs.FileInfo) error {
				if clean && (days == 0 || info.ModTime().Before(cutoff)) {
					removed++
					return os.Remove(path)
				}
				entries, bytes = entries+1, bytes+info.Size()
				return nil
			})
			if err == nil && clean {
				err = removeLeftovers(s, cutoff)
			}
			if err != nil {
				return err
			}
			text := fmt.Sprintf("%s holds %d results in %.1f MB.", s.Dir, entries, float64(bytes)/1e6)
			if clean {
				text = fmt.Sprintf("Removed %d results. %s", removed, text)
			}
			return a.print(map[string]any{"path": s.Dir, "entries": entries, "bytes": bytes, "removed": removed}, text)
		},
	}
	cmd.Flags().BoolVar(&clean, "clean", false, "remove stored results, and the programs and logs of Slurm jobs; downloads stay")
	cmd.Flags().IntVar(&days, "older-than", 0, "with --clean, remove only results older than this many days")
	return cmd
}

// removeLeftovers drops the half-written entries of killed runs, and the folders of submissions before the cutoff.
func removeLeftovers(s *store.Store, cutoff time.Time) error {
	jobs, err := slurm.Folder()
	if err != nil {
		return err
	}
	folders, _ := os.ReadDir(jobs) // Most stores have none.
	for _, folder := range folders {
		if info, err := folder.Info(); err == nil && strings.HasPrefix(folder.Name(), "gauntlet-") && info.ModTime().Before(cutoff) {
			if err := os.RemoveAll(filepath.Join(jobs, folder.Name())); err != nil {
				return err
			}
		}
	}
	return s.EachUnfinished(func(path string, info fs.FileInfo) error {
		if time.Since(info.ModTime()) < time.Hour { // Its writer may be alive.
			return nil
		}
		return os.Remove(path)
	})
}
