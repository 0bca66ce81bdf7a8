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
	"sync"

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
	err := os.MkdirAll(filepath.Dir(s.path(key)), 0o755)
	if err == nil {
		err = maybe.WriteFile(s.path(key), content, 0o644)
	}
	if err != nil {
		return fmt.Errorf("storing a result (set GAUNTLET_CACHE to a folder with room, or turn the store off): %w", err)
	}
	return nil
}

// Delete drops an entry that is no longer needed. If that fails, it only takes up room.
func (s *Store) Delete(key Key) {
	if s.memory.Delete(key); s.Dir != "" && key != "" {
		_ = os.Remove(s.path(key))
	}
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
