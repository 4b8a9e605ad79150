// Package cache keeps results between runs.
//
// A value goes in under a key with [Put], and comes out with [Get], but only for the very
// executable that has put it in. The caller must see to it that the value still holds. Whatever
// goes wrong with the cache, a result is only not found, and has to be worked out again.
package cache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"

	store "github.com/rogpeppe/go-internal/cache"

	"github.com/gpucheck/gpucheck/internal/base/disk"
)

// Dir returns the directory that the user wants, or "" for none.
func Dir() string {
	dir := os.Getenv("GPUCHECK_CACHE")
	if base, err := os.UserCacheDir(); dir == "" && err == nil {
		return filepath.Join(base, "gpucheck")
	}
	if dir == "off" {
		return ""
	}
	return dir
}

// A Cache holds what this build of gpucheck has worked out. The nil Cache holds nothing.
type Cache struct {
	store *store.Cache
	build string
}

// Open returns the cache in a directory, or nil if that is "" or cannot be used.
func Open(dir string) *Cache {
	if dir == "" {
		return nil
	}
	build, err := HashOfProgram()
	if cmp.Or(err, os.MkdirAll(dir, 0o700)) != nil {
		return nil
	}
	opened, err := store.Open(dir)
	if err != nil {
		return nil
	}
	return &Cache{opened, build}
}

// HashOfProgram returns a hash of the running executable.
func HashOfProgram() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), cmp.Or(err, file.Close())
}

func (c *Cache) id(key disk.Sum) store.ActionID {
	return store.ActionID(disk.SumOf(c.build, key.Text()))
}

// Get returns the value of a key, or nil.
func Get[T any](c *Cache, key disk.Sum) *T {
	if c == nil {
		return nil
	}
	value := new(T)
	if data, _, err := c.store.GetBytes(c.id(key)); err != nil || gob.NewDecoder(bytes.NewReader(data)).Decode(value) != nil {
		return nil
	}
	return value
}

// Put stores the value of a key, if it can.
func Put[T any](c *Cache, key disk.Sum, value *T) {
	var data bytes.Buffer
	if c != nil && gob.NewEncoder(&data).Encode(value) == nil {
		_ = c.store.PutBytes(c.id(key), data.Bytes())
	}
}

// Trim removes, once a day, what has not been used for five days.
func (c *Cache) Trim() {
	if c != nil {
		_ = c.store.Trim()
	}
}
