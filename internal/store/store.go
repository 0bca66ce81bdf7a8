// Package store keeps computed values on disk under the hash of all that they depend on.
//
// An entry is a header line with the format and a checksum, then the value as a gob. It is written
// atomically, so that processes can share a store and be killed at any moment. A damaged entry is a miss.
// Nothing is locked, since a shared file system may have no locks: two writers of a key write the same.
package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/gauntlet/gauntlet/internal/home"
)

const format = 1

// ErrWrite is the cause of an error in writing an entry, as on a full disk.
var ErrWrite = errors.New("storing a result (set GAUNTLET_CACHE to a folder with room, or turn the store off)")

// A Key names an entry. The empty key is for values that cannot be keyed safely, and is never stored.
type Key string

// With returns a key that also depends on the parts. A part that is an empty Key makes the result empty.
func (k Key) With(parts ...any) Key {
	hash := sha256.New()
	for _, part := range append([]any{k}, parts...) {
		if part == Key("") {
			return ""
		}
		fmt.Fprintf(hash, "%#v\n", part)
	}
	return Key(fmt.Sprintf("%x", hash.Sum(nil)))
}

// A Store is a folder of entries. Without a folder it keeps them in memory, for the length of one run.
type Store struct {
	Dir    string
	memory sync.Map
}

// Open returns the user's store.
func Open() (*Store, error) {
	dir, err := home.Store("results")
	return &Store{Dir: dir}, err
}

// Off reports whether a run must do without the user's store: by its own setting, or by GAUNTLET_NO_CACHE.
func Off(noCache bool) bool { return noCache || os.Getenv("GAUNTLET_NO_CACHE") != "" }

// ForRun returns the user's store, or if that is Off an empty one in memory.
func ForRun(noCache bool) (*Store, error) {
	if Off(noCache) {
		return &Store{}, nil
	}
	return Open()
}

func (s *Store) path(key Key) string { return filepath.Join(s.Dir, string(key[:2]), string(key[2:])) }

func header(key Key, body []byte) string {
	return fmt.Sprintf("gauntlet %d %s %x", format, key, sha256.Sum256(body))
}

// Get reads an entry into the value that into points to, and reports whether there was a sound one.
func (s *Store) Get(key Key, into any) bool {
	if key == "" {
		return false
	}
	var content []byte
	if s.Dir != "" {
		content, _ = os.ReadFile(s.path(key)) // What cannot be read fails the checksum.
	} else if held, found := s.memory.Load(key); found {
		content = held.([]byte)
	}
	first, body, _ := bytes.Cut(content, []byte("\n"))
	return string(first) == header(key, body) && gob.NewDecoder(bytes.NewReader(body)).Decode(into) == nil
}

// Put writes an entry.
func (s *Store) Put(key Key, value any) error {
	if key == "" {
		return nil
	}
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(value); err != nil {
		return fmt.Errorf("encoding a result: %w", err)
	}
	content := append([]byte(header(key, body.Bytes())+"\n"), body.Bytes()...)
	if s.Dir == "" {
		s.memory.Store(key, content)
		return nil
	}
	dir := filepath.Dir(s.path(key))
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		err = renameio.WriteFile(s.path(key), content, 0o644, renameio.WithTempDir(dir))
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrWrite, err)
	}
	return nil
}

// Memo returns the entry under the key. If there is none, it computes the value and stores it.
func Memo[T any](s *Store, key Key, compute func() (T, error)) (value T, err error) {
	if s.Get(key, &value) {
		return value, nil
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	return value, s.Put(key, value)
}

// Delete drops an entry that is no longer needed. If that fails, it only takes up room.
func (s *Store) Delete(key Key) {
	if s.memory.Delete(key); s.Dir != "" && key != "" {
		_ = os.Remove(s.path(key))
	}
}

var (
	entryName      = regexp.MustCompile(`^[0-9a-f]{62}$`)
	unfinishedName = regexp.MustCompile(`^\.[0-9a-f]{62}\d+$`)
)

// Each calls visit for every entry. Other files in the folder are left out.
func (s *Store) Each(visit func(path string, info fs.FileInfo) error) error {
	return s.walk(entryName, visit)
}

// EachUnfinished calls visit for every file that is still being written, or whose writer was killed.
func (s *Store) EachUnfinished(visit func(path string, info fs.FileInfo) error) error {
	return s.walk(unfinishedName, visit)
}

func (s *Store) walk(names *regexp.Regexp, visit func(path string, info fs.FileInfo) error) error {
	return filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && names.MatchString(entry.Name()) {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				err = visit(path, info)
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // The store is new, or another process removed the file.
			return nil
		}
		return err
	})
}
