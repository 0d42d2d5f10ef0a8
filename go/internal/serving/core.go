// Package serving is what the HTTP and gRPC servers share: the models, and the limits on requests, workers and memory.
//
// A request is an [Exchange]. It is admitted or refused before its body is read, then does its work in turns, and then writes
// its answer. Only the work holds a worker, so a slow client delays nobody else.
package serving

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
)

// Config is described in package server.
type Config struct {
	Workers      int
	Queue        int
	MaxBodyBytes int64
	MaxElements  int
	MaxPixels    int
	Timeout      time.Duration
	IOTimeout    time.Duration
	Token        string
	Logger       *slog.Logger
	MemoryBudget int64
	MaxPages     int
}

// Core is safe for any number of goroutines.
type Core struct {
	Config
	Ready   atomic.Bool
	Metrics http.Handler

	queue   *queue
	memory  *memory
	metrics *metrics

	mutex    sync.RWMutex
	models   map[string]*Model
	trimmers map[string]func()
}

// CoreOf gives that of a server.Server. Package server sets it.
var CoreOf func(server any) *Core

// Model is one that is served for its tensors.
type Model struct {
	*paddle.Model // nil if it could not be loaded
	Name          string
	Failure       error
	In, Out       []paddle.TensorInfo
	spare         sync.Pool // of *[]*paddle.Tensor, for outputs
}

func orDefault[T int | int64 | time.Duration](given *T, fallback T) {
	*given = cmp.Or(max(*given, 0), fallback)
}

// New has no models, and is not ready.
func New(config Config) *Core {
	orDefault(&config.Workers, native.Cores())
	orDefault(&config.Queue, 128)
	orDefault(&config.MaxBodyBytes, 64<<20)
	orDefault(&config.MaxElements, 1<<24)
	orDefault(&config.MaxPixels, 100_000_000)
	orDefault(&config.MaxPages, 1000)
	orDefault(&config.MemoryBudget, native.UsableMemory())
	orDefault(&config.Timeout, time.Minute)
	orDefault(&config.IOTimeout, 30*time.Second)
	config.MaxBodyBytes = min(config.MaxBodyBytes, 1<<40)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	c := &Core{Config: config, queue: newQueue(config), models: map[string]*Model{}, trimmers: map[string]func(){}}
	c.memory = newMemory(config, c.trim)
	c.metrics, c.Metrics = newMetrics(c)
	return c
}

var validName = regexp.MustCompile(`^[^/:\pC]*[^/:.\pC][^/:\pC]*$`)

// Add takes a model, or why there is none.
func (c *Core) Add(name string, m *paddle.Model, failure error) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case m == nil && failure == nil:
		return fmt.Errorf("server: the model %q is nil", name)
	case !validName.MatchString(name):
		return fmt.Errorf("server: %q cannot be a model's name, which has no slash, colon or control character", name)
	case c.models[name] != nil && c.models[name].Failure == nil:
		return fmt.Errorf("server: the name %q is taken", name)
	}
	added := &Model{Model: m, Name: name, Failure: failure}
	if c.models[name] = added; m != nil {
		added.In, added.Out, c.trimmers["/"+name] = m.Inputs(), m.Outputs(), func() { m.Trim() }
	}
	return nil
}

// SetTrimmer says how the working memory of the model in some role is given back.
func (c *Core) SetTrimmer(role string, trim func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.trimmers[role] = trim
}

func (c *Core) trim() {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	for _, trim := range c.trimmers {
		trim()
	}
}

// Models come by name.
func (c *Core) Models() []*Model {
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	return slices.SortedFunc(maps.Values(c.models), func(a, b *Model) int { return strings.Compare(a.Name, b.Name) })
}

// Find also gives a model that failed, with that as the error. It says why only to a client that has the token.
func (x *Exchange) Find(name, version string) (*Model, error) {
	x.Core.mutex.RLock()
	m := x.Core.models[name]
	x.Core.mutex.RUnlock()
	switch {
	case m == nil && !x.Core.Ready.Load():
		return nil, ErrNotReady
	case m == nil:
		return nil, Failf(http.StatusNotFound, "there is no model %q", name)
	case version != "" && version != "1":
		return nil, Failf(http.StatusNotFound, "model %q has only version 1", name)
	}
	if x.Model = name; m.Failure != nil && x.Authorize() != nil {
		return m, Failf(http.StatusServiceUnavailable, "model %q could not be loaded", name)
	} else if m.Failure != nil {
		return m, Failf(http.StatusServiceUnavailable, "model %q could not be loaded: %s", name, FailureOf(m.Failure).Message)
	}
	return m, nil
}

// Authorize checks the bearer token.
func (x *Exchange) Authorize() error {
	scheme, token, _ := strings.Cut(x.Request.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(x.Core.Token))
	if x.Core.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1 {
		return nil
	}
	return Failf(http.StatusUnauthorized, "the bearer token is missing or wrong")
}
