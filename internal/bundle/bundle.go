// Package bundle reads the files of a folder, a zip or a tar archive alike, and undoes gzip and bzip2.
// Nothing is ever unpacked onto the disk.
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
	"maps"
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
	// maxDepth is for the parts of a path in a folder. Anything deeper is not seen.
	maxDepth = 4
	maxFiles = 10_000
)

var errTooLarge = fmt.Errorf("it holds more than the limit of %d bytes", MaxBytes)

// A Bundle maps the paths of files, with slashes, to ways of opening them.
type Bundle map[string]func() (io.ReadCloser, error)

// Folder lists the files below a folder.
func Folder(dir string) (Bundle, error) {
	b, root := Bundle{}, os.DirFS(dir)
	return b, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case len(b) > maxFiles:
			return fmt.Errorf("it holds more than the limit of %d files", maxFiles)
		case entry.IsDir() && name != "." && (isHidden(name) || strings.Count(name, "/")+1 >= maxDepth):
			return fs.SkipDir
		case !entry.IsDir() && !isHidden(name):
			b[name] = func() (io.ReadCloser, error) { return root.Open(name) }
		}
		return nil
	})
}

// Files makes a bundle of files on the disk, under their base names.
func Files(paths ...string) Bundle {
	b := Bundle{}
	for _, file := range paths {
		b[filepath.Base(file)] = func() (io.ReadCloser, error) { return os.Open(file) }
	}
	return b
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

// Tar lists the files of a tar archive.
func Tar(content []byte) (Bundle, error) {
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

// Find returns, in order, the files whose plain paths end in one of the patterns of path.Match.
func (b Bundle) Find(patterns ...string) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(b)) {
		parts := strings.Split(Plain(name), "/")
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Join(parts[max(0, len(parts)-1-strings.Count(pattern, "/")):]...))
			return matches
		}) {
			found = append(found, name)
		}
	}
	return found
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
