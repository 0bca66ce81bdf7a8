// Package bundle reads the files of a folder, a zip or a tar archive alike, and undoes gzip and bzip2.
// Nothing is ever unpacked onto the disk.
//
// A Bundle maps paths to ways of opening them, so a loader finds its files by pattern, whatever holds them.
package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on a bundle.
const (
	// MaxBytes is for one file or one tar archive, once decompressed.
	MaxBytes = 1 << 30
	// Depth is how many parts the paths in a folder have at most, when Open lists it.
	Depth    = 4
	maxFiles = 100_000
)

var errTooLarge = fmt.Errorf("it holds more than the limit of %d bytes", MaxBytes)

// A Bundle maps the paths of files, with slashes, to ways of opening them.
type Bundle map[string]func() (io.ReadCloser, error)

// Folder lists the files below a folder whose paths have up to that many parts.
func Folder(dir string, depth int) (Bundle, error) {
	b, root := Bundle{}, os.DirFS(dir)
	return b, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && name != ".": // A folder that cannot be read may have nothing to do with the graph.
			return fs.SkipDir
		case err != nil:
			return err
		case len(b) > maxFiles:
			return fmt.Errorf("it holds more than the limit of %d files", maxFiles)
		case entry.IsDir() && name != "." && (isHidden(name) || strings.Count(name, "/")+1 >= depth):
			return fs.SkipDir
		case !entry.IsDir() && !isHidden(name):
			b[name] = func() (io.ReadCloser, error) { return root.Open(name) }
		}
		return nil
	})
}

// Open lists the files of a folder or an archive. Any other file is a bundle of one.
func Open(file string) (Bundle, error) {
	info, err := os.Stat(file)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return Folder(file, Depth)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("it is a pipe or a device: save it as a file")
	}
	name := filepath.Base(file)
	single := Bundle{name: func() (io.ReadCloser, error) { return os.Open(file) }}
	list, isArchive := map[string]func([]byte) (Bundle, error){".zip": Zip, ".tar": fromTar}[path.Ext(Plain(name))]
	if !isArchive {
		return single, nil
	}
	content, err := single.Read(name)
	if err != nil {
		return nil, err
	}
	return list(content)
}

// Add puts a file that is in memory into the bundle.
func (b Bundle) Add(name string, content []byte) {
	b[name] = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
}

// Zip lists the files of a zip archive.
func Zip(content []byte) (Bundle, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, fmt.Errorf("not a complete zip archive: %w", err)
	}
	b := Bundle{}
	for _, member := range archive.File {
		if member.UncompressedSize64 > MaxBytes {
			return nil, fmt.Errorf("%s: %w", member.Name, errTooLarge)
		}
		if !member.FileInfo().IsDir() && !isHidden(member.Name) {
			b[path.Clean(member.Name)] = member.Open
		}
	}
	return b, nil
}

// fromTar lists the files of a tar archive.
func fromTar(content []byte) (Bundle, error) {
	b, source := Bundle{}, bytes.NewReader(content)
	for archive := tar.NewReader(source); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return b, nil
		}
		if err == nil && header.Size > int64(source.Len()) {
			err = fmt.Errorf("%s is cut short", header.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("not a complete tar archive: %w", err)
		}
		if header.Typeflag == tar.TypeReg && !isHidden(header.Name) {
			b.Add(path.Clean(header.Name), content[len(content)-source.Len():][:header.Size])
		}
	}
}

// isHidden recognises what macOS, Jupyter and editors leave beside a user's files.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(path.Clean(name), "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "~$") || part == "__MACOSX"
	})
}

// Plain returns a file's name in lower case, as it would be once decompressed.
func Plain(name string) string {
	name = strings.ToLower(name)
	if stem, found := strings.CutSuffix(name, ".tgz"); found {
		return stem + ".tar"
	}
	return strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".bz2")
}

// Find returns, in order, the files whose plain paths match one of the patterns of path.Match.
func (b Bundle) Find(patterns ...string) (found []string) {
	for name := range b {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, Plain(name))
			return matches
		}) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}

// OnlyFolder returns the files in the bundle's one folder, or nil if it has none or several.
func (b Bundle) OnlyFolder() (inside Bundle) {
	only := ""
	for name, open := range b {
		folder, rest, isInside := strings.Cut(name, "/")
		switch {
		case !isInside:
			continue
		case inside == nil:
			inside, only = Bundle{}, folder
		case folder != only:
			return nil
		}
		inside[rest] = open
	}
	return inside
}

// Read returns a file's content, decompressed as its name says.
func (b Bundle) Read(name string) ([]byte, error) {
	// The first pass only measures, so that a file over the limit costs no memory and others no more than their size.
	var size int64
	err := b.stream(name, func(r io.Reader) (err error) {
		if size, err = io.Copy(io.Discard, io.LimitReader(r, MaxBytes+1)); size > MaxBytes {
			return errTooLarge
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	content := make([]byte, size)
	return content, b.stream(name, func(r io.Reader) error {
		_, err := io.ReadFull(r, content)
		return err
	})
}

func (b Bundle) stream(name string, read func(io.Reader) error) error {
	file, err := b[name]()
	if err != nil {
		return err
	}
	defer file.Close()
	var plain io.Reader = file
	switch strings.ToLower(path.Ext(name)) {
	case ".gz", ".tgz":
		plain, err = gzip.NewReader(file)
	case ".bz2":
		plain = bzip2.NewReader(file)
	}
	if err == nil {
		err = read(plain)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("it is cut short: %w", err)
	}
	return err
}
