// Package hub fetches official models from huggingface.co/PaddlePaddle into the user's cache.
//
// Nothing is downloaded except by [Pull] or [Client.Pull]. The environment can set CORACLE_CACHE to another folder for
// the cache, HF_ENDPOINT to a mirror, and HF_HUB_OFFLINE to 1 to forbid downloads.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const owner = "PaddlePaddle"

// The kinds of failure that a caller can act on, for [errors.Is].
var (
	ErrNotFound = errors.New("not found on the hub")
	ErrOffline  = errors.New("it is not in the cache, and downloads are switched off")
)

// Client has the settings of downloads. The zero value takes them from the environment.
type Client struct {
	Endpoint string // the default is HF_ENDPOINT, or else https://huggingface.co
	Cache    string // the default is CORACLE_CACHE, or else "coracle" in [os.UserCacheDir]
	Offline  bool   // also set by HF_HUB_OFFLINE
	HTTP     *http.Client
	// Progress, if set, is told how many of a model's bytes have arrived.
	Progress func(done, total int64)

	firstPause, patience time.Duration // tests shorten these
}

// Pull is [Client.Pull] with the default settings.
func Pull(ctx context.Context, name string) (folder string, err error) {
	return new(Client).Pull(ctx, name)
}

var validName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]{0,94}\w)?$`)

// Pull returns the folder of a model such as "PP-OCRv6_small_det", downloading it first unless it is in the cache.
// The folder appears whole or not at all, with every file checked against the hub's size and hash. A download that was
// cut short goes on from where it stopped.
func (c *Client) Pull(ctx context.Context, name string) (folder string, err error) {
	name = strings.TrimPrefix(name, owner+"/")
	if !validName.MatchString(name) {
		return "", fmt.Errorf("hub: %q is not the name of a model", name)
	}
	if folder, err = c.pull(ctx, name); err != nil {
		return "", fmt.Errorf("hub: %s/%s: %w", owner, name, err)
	}
	return folder, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (c *Client) pull(ctx context.Context, name string) (string, error) {
	cache := cmp.Or(c.Cache, os.Getenv("CORACLE_CACHE"))
	if cache == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set CORACLE_CACHE", err)
		}
		cache = filepath.Join(user, "coracle")
	}
	cache = filepath.Join(cache, "models-v1")
	folder, partial := filepath.Join(cache, owner, name), filepath.Join(cache, "partial", name)
	if isFolder(folder) {
		return folder, nil
	}
	if c.Offline || slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE"))) {
		return "", ErrOffline
	}
	files, err := c.modelFiles(ctx, owner+"/"+name)
	if err != nil {
		return "", err
	}
	// Whoever else is pulling the model may finish first, and take the partial files with them.
	if err := c.install(ctx, files, partial, folder); err != nil && !isFolder(folder) {
		return "", err
	}
	_ = os.RemoveAll(partial) // what is left there only takes space
	return folder, nil
}

// modelFiles describes the program, the weights and the YAML, all from one commit.
func (c *Client) modelFiles(ctx context.Context, repository string) ([]*remoteFile, error) {
	program, err := c.describe(ctx, repository, "main", "inference.json")
	if errors.Is(err, errNoFile) {
		program, err = c.describe(ctx, repository, "main", "inference.pdmodel")
	}
	if errors.Is(err, errNoFile) {
		return nil, errors.New("the repository has no inference.json or inference.pdmodel")
	} else if err != nil {
		return nil, err
	}
	weights, err := c.describe(ctx, repository, program.commit, "inference.pdiparams")
	if err != nil {
		return nil, err
	}
	settings, err := c.describe(ctx, repository, program.commit, "inference.yml")
	if errors.Is(err, errNoFile) {
		return []*remoteFile{program, weights}, nil
	}
	return []*remoteFile{program, weights, settings}, err
}

// install downloads into partial, where two processes can only write the same bytes to the same places, and then
// renames a finished folder into place.
func (c *Client) install(ctx context.Context, files []*remoteFile, partial, folder string) error {
	if err := errors.Join(os.MkdirAll(partial, 0o777), os.MkdirAll(filepath.Dir(folder), 0o777)); err != nil {
		return err
	}
	var done, total int64
	for _, file := range files {
		total += file.size
	}
	for _, file := range files {
		err := c.fetch(ctx, file, filepath.Join(partial, file.partName()), func(n int64) {
			if c.Progress != nil {
				c.Progress(done+n, total)
			}
		})
		if err != nil {
			return err
		}
		done += file.size
	}
	finished, err := os.MkdirTemp(partial, "finished")
	if err != nil {
		return err
	}
	for _, file := range files {
		from, to := filepath.Join(partial, file.partName()), filepath.Join(finished, file.name)
		if os.Link(from, to) != nil {
			err = errors.Join(err, os.Rename(from, to))
		}
	}
	if err = errors.Join(err, os.Chmod(finished, 0o755)); err != nil {
		return err
	}
	return os.Rename(finished, folder)
}
