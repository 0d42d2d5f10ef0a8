package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/coracle-engine/coracle/go/internal/archive"
	"github.com/coracle-engine/coracle/go/internal/cache"
	"github.com/gofrs/flock"
)

// entry is a model's place in the cache.
type entry struct {
	folder  string // which is whole if it is there
	partial string // the folder of unfinished downloads
	lock    string // whoever holds this file's lock may change the two folders
}

func (c *Client) entryOf(name string) (*entry, error) {
	usual, err := cache.Folder()
	if err != nil && c.Cache == "" {
		return nil, err
	}
	models := filepath.Join(cmp.Or(c.Cache, usual), "models-v1")
	return &entry{filepath.Join(models, owner, name), filepath.Join(models, "partial", name), filepath.Join(models, "locks", name)}, nil
}

// isInstalled does not count a proxy's web page, which a cache may hold in the place of a model.
func (e *entry) isInstalled() bool {
	info, err := os.Stat(e.folder)
	return err == nil && info.IsDir() && !isWebPage(contentTypeOf(filepath.Join(e.folder, "inference.json")))
}

// inPaddleXCache finds a model that PaddleX or PaddleOCR has downloaded.
func inPaddleXCache(name string) (folder string, found bool) {
	cache := os.Getenv("PADDLE_PDX_CACHE_HOME")
	if cache == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", false
		}
		cache = filepath.Join(home, ".paddlex")
	}
	folder = filepath.Join(cache, "official_models", name)
	has := func(file string) bool {
		info, err := os.Stat(filepath.Join(folder, file))
		return err == nil && info.Size() > 0
	}
	return folder, has("inference.pdiparams") && (has("inference.json") || has("inference.pdmodel"))
}

// install downloads into the partial folder, and then renames a finished folder into place.
func (c *Client) install(ctx context.Context, e *entry, o *offer) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(e.lock), 0o777), os.MkdirAll(filepath.Dir(e.folder), 0o777)); err != nil {
		return err
	}
	lock := flock.New(e.lock, flock.SetPermissions(0o666))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		c.notify("Waiting for another download of %s", filepath.Base(e.folder))
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	if e.isInstalled() {
		return nil
	}
	staging := filepath.Join(e.partial, "staging")
	if err := errors.Join(os.RemoveAll(staging), os.MkdirAll(staging, 0o777)); err != nil {
		return err
	}
	if err := c.fetchAll(ctx, o.files, e.partial); err != nil {
		return err
	}
	defer os.RemoveAll(e.partial) // from here on, a failure means that the download is of no use
	finished, err := o.assemble(e.partial, staging)
	if err != nil {
		return err
	}
	if e.isInstalled() { // by an older program, which takes no lock
		return nil
	}
	return errors.Join(os.RemoveAll(e.folder), os.Rename(finished, e.folder))
}

func hasAny(folder string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(folder), pattern)
		return found != nil
	})
}

// assemble makes the model's folder, at or below staging, from the files that were downloaded into partial.
func (o *offer) assemble(partial, staging string) (folder string, err error) {
	if o.packed {
		if folder, err = archive.Unpack(filepath.Join(partial, o.files[0].partName()), staging); err != nil {
			return "", fmt.Errorf("%s: %w", o.files[0].name, err)
		}
		if !hasAny(folder, "*.pdmodel", "*.json", "__model__", "model") || !hasAny(folder, "*params", "*params__") {
			return "", fmt.Errorf("%s: the archive lacks a model's program or its weights", o.files[0].name)
		}
		return folder, nil
	}
	for _, file := range o.files {
		err = errors.Join(err, os.Rename(filepath.Join(partial, file.partName()), filepath.Join(staging, file.name)))
	}
	return staging, err
}
