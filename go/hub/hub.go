// Package hub fetches official models by name into the user's cache: from huggingface.co/PaddlePaddle, or else from the
// archives that PaddleX downloads from Baidu's object storage (BOS).
//
// Nothing is downloaded except by [Pull] or [Client.Pull]. Each setting of a [Client] names the environment variable
// that is its default. HF_TOKEN is sent to Hugging Face or its mirror, and nowhere else.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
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

// Source is a place that has official models.
type Source string

// The sources.
const (
	HuggingFace Source = "huggingface" // has the models for OCR and documents
	BOS         Source = "bos"         // has them all, as NAME_infer.tar
)

// Client has the settings of downloads. The zero value takes them from the environment.
type Client struct {
	Endpoint string // the default is HF_ENDPOINT, or else https://huggingface.co
	Cache    string // the default is CORACLE_CACHE, or else "coracle" in [os.UserCacheDir]
	Offline  bool   // also set by HF_HUB_OFFLINE
	HTTP     *http.Client
	// Progress, if set, is told how many of a model's bytes have arrived.
	Progress func(done, total int64)

	// Source is the only one that is asked; the default is CORACLE_MODEL_SOURCE. Without one, a source whose endpoint
	// is set is the only one, Hugging Face's first. With no endpoint either, BOS is asked if Hugging Face fails.
	Source Source
	// BOSEndpoint is the address of a folder of archives. The default is CORACLE_BOS_ENDPOINT, or else PaddleX's.
	BOSEndpoint string
	// Notify, if set, is told why a pull is waiting or has turned to another source.
	Notify func(message string)

	firstPause, patience time.Duration // tests shorten these
}

// Pull is [Client.Pull] with the default settings.
func Pull(ctx context.Context, name string) (folder string, err error) {
	return new(Client).Pull(ctx, name)
}

var validName = regexp.MustCompile(`^[A-Za-z0-9]([\w.-]{0,94}\w)?$`)

// Pull returns the folder of a model such as "PP-OCRv6_small_det", downloading it first unless it is in the cache or in
// PaddleX's. The folder appears whole or not at all, with every file checked against the size and hash that the source
// gives. A download that was cut short goes on from where it stopped. Pulls of one model take turns, across processes.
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

func (c *Client) notify(format string, arguments ...any) {
	if c.Notify != nil {
		c.Notify(fmt.Sprintf(format, arguments...))
	}
}

func (c *Client) pull(ctx context.Context, name string) (string, error) {
	entry, err := c.entryOf(name)
	if err == nil && entry.isInstalled() {
		return entry.folder, nil
	}
	if folder, found := inPaddleXCache(name); found {
		return folder, nil
	} else if err != nil {
		return "", err
	}
	if c.Offline || slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(os.Getenv("HF_HUB_OFFLINE"))) {
		return "", ErrOffline
	}
	offer, err := c.find(ctx, name)
	if err != nil {
		return "", err
	}
	return entry.folder, c.install(ctx, entry, offer)
}

// offer is a model as a source has it.
type offer struct {
	files  []*remoteFile
	packed bool // the one file is an archive
}

func (c *Client) find(ctx context.Context, name string) (*offer, error) {
	hubMirror := cmp.Or(c.Endpoint, os.Getenv("HF_ENDPOINT"))
	bosMirror := cmp.Or(c.BOSEndpoint, os.Getenv("CORACLE_BOS_ENDPOINT"))
	source := Source(strings.ToLower(cmp.Or(string(c.Source), os.Getenv("CORACLE_MODEL_SOURCE"))))
	if source == "" && hubMirror != "" {
		source = HuggingFace
	} else if source == "" && bosMirror != "" {
		source = BOS
	}
	switch source {
	case HuggingFace:
		return c.findOnHub(ctx, cmp.Or(hubMirror, hubEndpoint), name)
	case BOS:
		return c.findOnBOS(ctx, cmp.Or(bosMirror, bosEndpoint), name)
	case "":
		return c.findAnywhere(ctx, name)
	}
	return nil, fmt.Errorf("the source %q is not %q or %q", source, HuggingFace, BOS)
}

func (c *Client) findAnywhere(ctx context.Context, name string) (*offer, error) {
	found, hubErr := c.findOnHub(ctx, hubEndpoint, name)
	if hubErr == nil || ctx.Err() != nil {
		return found, hubErr
	}
	c.notify("Hugging Face did not give %s, so BOS is asked", name)
	found, bosErr := c.findOnBOS(ctx, bosEndpoint, name)
	if bosErr != nil {
		return nil, fmt.Errorf("%w; and on BOS, %w", hubErr, bosErr)
	}
	return found, nil
}
