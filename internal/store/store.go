// Package store keeps computed values on disk under the hash of all that they depend on.
//
// An entry is a header line with the format and a checksum, then the value as a gob. It is written
// atomically, so that processes can share a store and be killed at any moment. A damaged entry is a miss.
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

	"github.com/google/renameio/v2/maybe"

	"github.com/gauntlet/gauntlet/internal/home"
)

const format = 1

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

// A Store is a folder of entries. A nil Store holds nothing and keeps nothing.
type Store struct{ Dir string }

// Open returns the user's store.
func Open() (*Store, error) {
	dir, err := home.Store("results")
	return &Store{dir}, err
}

func (s *Store) path(key Key) string { return filepath.Join(s.Dir, string(key[:2]), string(key[2:])) }

func header(key Key, body []byte) string {
	return fmt.Sprintf("gauntlet %d %s %x", format, key, sha256.Sum256(body))
}

// Get reads an entry into the value that into points to, and reports whether there was a sound one.
func (s *Store) Get(key Key, into any) bool {
	if s == nil || key == "" {
		return false
	}
	content, err := os.ReadFile(s.path(key))
	first, body, _ := bytes.Cut(content, []byte("\n"))
	return err == nil && string(first) == header(key, body) && gob.NewDecoder(bytes.NewReader(body)).Decode(into) == nil
}

// Put writes an entry.
func (s *Store) Put(key Key, value any) error {
	if s == nil || key == "" {
		return nil
	}
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(value)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(s.path(key)), 0o755)
	}
	if err == nil {
		err = maybe.WriteFile(s.path(key), append([]byte(header(key, body.Bytes())+"\n"), body.Bytes()...), 0o644)
	}
	if err != nil {
		return fmt.Errorf("storing a result (set GAUNTLET_CACHE to a folder with room, or turn the store off): %w", err)
	}
	return nil
}

// Each calls visit for every entry. Other files in the folder are left out.
func (s *Store) Each(visit func(path string, info fs.FileInfo) error) error {
	err := filepath.WalkDir(s.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || len(filepath.Base(filepath.Dir(path))+entry.Name()) != 2*sha256.Size {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(path, info)
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
