// Package server serves models over the Open Inference Protocol (KServe v2, with binary tensors) and KServe's v1
// predict, and an OCR pipeline at /ocr. docs/serving.md lists the routes.
package server

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"embed"
	"fmt"
	"io/fs"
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
	"github.com/coracle-engine/coracle/go/vision"
)

// Config has a server's limits. A field of 0 or less takes its default.
type Config struct {
	Workers      int           // requests that run at once; the default is the number of cores
	Queue        int           // 128: requests that may be arriving or waiting besides
	MaxBodyBytes int64         // 64 MiB; all bodies in the server together may take eight times as much
	MaxElements  int           // 2^24, in the tensors of one request
	MaxPixels    int           // 32 million, in a picture
	Timeout      time.Duration // a minute, for waiting and running
	IOTimeout    time.Duration // 30 seconds, for a client to send a body, and again to take the answer

	// Token, if set, must be sent as "Authorization: Bearer TOKEN" for all but the health checks and the page itself.
	Token string
	// Logger gets a record of each request that runs a model or fails. The default is none.
	Logger *slog.Logger
}

// Server is an [http.Handler]. It may be mounted under a prefix with [http.StripPrefix]. It does not own its models.
type Server struct {
	config  Config
	mux     *http.ServeMux
	limiter *limiter
	metrics *metrics
	ready   atomic.Bool
	ocr     atomic.Pointer[vision.OCR]

	mutex  sync.RWMutex
	models map[string]*model
}

type model struct {
	*paddle.Model
	name            string
	inputs, outputs []paddle.TensorInfo
	spare           sync.Pool // of *[]*paddle.Tensor, for outputs
}

//go:embed page
var page embed.FS

func orDefault[T int | int64 | time.Duration](given *T, fallback T) {
	*given = cmp.Or(max(*given, 0), fallback)
}

// New makes a server with no models, which is not ready.
func New(config Config) *Server {
	orDefault(&config.Workers, native.Cores())
	orDefault(&config.Queue, 128)
	orDefault(&config.MaxBodyBytes, 64<<20)
	orDefault(&config.MaxElements, 1<<24)
	orDefault(&config.MaxPixels, 32_000_000)
	orDefault(&config.Timeout, time.Minute)
	orDefault(&config.IOTimeout, 30*time.Second)
	config.MaxBodyBytes = min(config.MaxBodyBytes, 1<<40)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s := &Server{config: config, mux: http.NewServeMux(), limiter: newLimiter(config), models: map[string]*model{}}
	s.metrics = newMetrics(s.limiter)

	const get, post = http.MethodGet, http.MethodPost
	s.handle("/v2/health/live", "health", get, func(x *exchange) error { return x.reply(object{"live": true}) })
	s.handle("/v2/health/ready", "health", get, func(x *exchange) error { return x.replyIfReady(object{"ready": true}) })
	s.handle("/v2", "metadata", get, s.describeServer)
	for _, path := range []string{"/v1/models", "/v2/models"} {
		s.handle(path, "metadata", get, s.listModels)
	}
	for _, path := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		s.handle(path, "metadata", get, s.withModel(describeModel))
		s.handle(path+"/ready", "health", get, s.withModel(modelIsReady))
		s.handle(path+"/infer", "infer", post, s.withModel(infer))
	}
	s.handle("GET /v1/models/{name}", "health", get, s.withModel(modelIsReady))
	s.handle("POST /v1/models/{name}", "predict", post, s.withModel(predict))
	s.handle("/ocr", "ocr", post, s.readPicture)
	s.handle("/metrics", "metrics", get, func(x *exchange) error { s.metrics.handler.ServeHTTP(x, x.request); return nil })
	for _, path := range []string{"/{$}", "/page.js", "/page.css"} {
		s.handle(path, "page", get, servePage)
	}
	s.handle("/", "other", "", func(x *exchange) error { return failf(http.StatusNotFound, "there is no route %q", x.request.URL.Path) })
	return s
}

var validName = regexp.MustCompile(`^[^/:\pC]*[^/:.\pC][^/:\pC]*$`)

// AddModel serves a model under a name, which may not hold a slash, a colon or a control character.
func (s *Server) AddModel(name string, m *paddle.Model) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if m == nil || !validName.MatchString(name) || s.models[name] != nil {
		return fmt.Errorf("server: %q is taken or cannot be a model's name, or the model is nil", name)
	}
	s.models[name] = &model{Model: m, name: name, inputs: m.Inputs(), outputs: m.Outputs()}
	return nil
}

// SetOCR serves a pipeline at /ocr.
func (s *Server) SetOCR(ocr *vision.OCR) { s.ocr.Store(ocr) }

// SetReady sets the answer to readiness checks: true once the models are added, and false again before shutting down.
// The models that it has are served in either case.
func (s *Server) SetReady(ready bool) { s.ready.Store(ready) }

// ServeHTTP answers the routes of docs/serving.md.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func (s *Server) authorized(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given, wanted := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.config.Token))
	return s.config.Token == "" || strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}

func (s *Server) handle(pattern, route, method string, serve func(*exchange) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		x := newExchange(s, w, r, route)
		defer x.finish()
		switch {
		case route != "health" && route != "page" && !s.authorized(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			x.fail(failf(http.StatusUnauthorized, "the bearer token is missing or wrong"))
		case method != "" && r.Method != method && (method != http.MethodGet || r.Method != http.MethodHead):
			w.Header().Set("Allow", method)
			x.fail(failf(http.StatusMethodNotAllowed, "%s takes %s, not %s", r.URL.Path, method, r.Method))
		default:
			x.fail(serve(x))
		}
	})
}

func (s *Server) withModel(serve func(*exchange, *model) error) func(*exchange) error {
	return func(x *exchange) error {
		name, version := x.request.PathValue("name"), x.request.PathValue("version")
		if x.route == "predict" {
			if name = strings.TrimSuffix(name, ":predict"); name == x.request.PathValue("name") {
				return failf(http.StatusNotFound, "the path must end with :predict")
			}
		}
		s.mutex.RLock()
		m := s.models[name]
		s.mutex.RUnlock()
		switch {
		case m == nil && !s.ready.Load():
			return errNotReady
		case m == nil:
			return failf(http.StatusNotFound, "there is no model %q", name)
		case version != "" && version != "1":
			return failf(http.StatusNotFound, "model %q has only version 1", name)
		}
		x.model = name
		return serve(x, m)
	}
}

func (s *Server) describeServer(x *exchange) error {
	extensions := []string{"binary_tensor_data"}
	if s.ocr.Load() != nil {
		extensions = append(extensions, "ocr")
	}
	return x.reply(object{"name": "coracle", "version": native.Version(), "extensions": extensions})
}

func (s *Server) listModels(x *exchange) error {
	s.mutex.RLock()
	names := append([]string{}, slices.Sorted(maps.Keys(s.models))...)
	s.mutex.RUnlock()
	return x.reply(object{"models": names})
}

func modelIsReady(x *exchange, m *model) error {
	return x.replyIfReady(object{"name": m.name, "ready": true})
}

func describeModel(x *exchange, m *model) error {
	describe := func(ports []paddle.TensorInfo) []object {
		list := []object{}
		for _, port := range ports {
			list = append(list, object{"name": port.Name, "datatype": datatypes[port.DType], "shape": append([]int{}, port.Shape...)})
		}
		return list
	}
	return x.reply(object{"name": m.name, "versions": []string{"1"}, "platform": "paddle", "inputs": describe(m.inputs), "outputs": describe(m.outputs)})
}

func servePage(x *exchange) error {
	x.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; frame-ancestors 'none'")
	files, _ := fs.Sub(page, "page")
	http.FileServerFS(files).ServeHTTP(x, x.request)
	return nil
}
