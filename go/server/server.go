// Package server serves models over the Open Inference Protocol (KServe v2, with binary tensors) and KServe's v1 predict, and
// pictures and documents at /ocr, /document and other routes. docs/serving.md and /openapi.yaml describe them. Package
// grpcserver adds gRPC.
package server

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
)

// Config has a server's limits. A field of 0 or less takes its default.
type Config struct {
	Workers      int           // requests that run at once; the default is the number of cores
	Queue        int           // 128: requests that may be arriving or waiting besides
	MaxBodyBytes int64         // 64 MiB; all bodies in the server together may take eight times as much
	MaxElements  int           // 2^24, in the tensors of one request
	MaxPixels    int           // 100 million, in a picture or page
	Timeout      time.Duration // a minute, for waiting and running; it counts for each page
	IOTimeout    time.Duration // 30 seconds, for a client to send a body, and again to take the answer or each page of it

	// Token, if set, must be sent as "Authorization: Bearer TOKEN" for all but the health checks and the page itself.
	Token string
	// Logger gets a record of each request that runs a model or fails. The default is none.
	Logger *slog.Logger

	// MemoryBudget is the bytes that the whole process may take; the default is its container's limit, or the machine's memory.
	// The server counts what the rest of the program has in Go and in models, and changes no setting of the runtime.
	MemoryBudget int64
	MaxPages     int // 1000, in one request
}

// Server is an [http.Handler]. It may be mounted under a prefix with [http.StripPrefix]. It does not own its models, but it
// trims their working memory when it needs room, and when it has been idle for ten seconds.
type Server struct {
	core *serving.Core
	mux  *http.ServeMux

	ocr        atomic.Pointer[vision.OCR]
	converter  atomic.Pointer[document.Converter]
	classifier atomic.Pointer[vision.Classifier]
	detector   atomic.Pointer[vision.Detector]
	segmenter  atomic.Pointer[vision.Segmenter]
}

func init() { serving.CoreOf = func(s any) *serving.Core { return s.(*Server).core } }

// New makes a server with no models, which is not ready.
func New(config Config) *Server {
	s := &Server{core: serving.New(serving.Config(config)), mux: http.NewServeMux()}
	s.converter.Store(new(document.Converter))
	s.core.SetTrimmer("pictures", s.trim)
	for _, r := range s.routes() {
		s.handle(r)
	}
	return s
}

// AddModel serves a model under a name, which may not hold a slash, a colon or a control character.
func (s *Server) AddModel(name string, m *paddle.Model) error { return s.core.Add(name, m, nil) }

// AddFailure shows a model as not ready, with the reason. [Server.AddModel] may later take its name.
func (s *Server) AddFailure(name string, reason error) error { return s.core.Add(name, nil, reason) }

// SetOCR serves a pipeline at /ocr, and at /document and /layout-parsing.
func (s *Server) SetOCR(ocr *vision.OCR) { s.ocr.Store(ocr) }

// SetConverter gives documents their Tables and Layout models, and their Options. Their OCR is that of [Server.SetOCR].
func (s *Server) SetConverter(converter document.Converter) { s.converter.Store(&converter) }

// SetClassifier serves a model at /classify.
func (s *Server) SetClassifier(model *vision.Classifier) { s.classifier.Store(model) }

// SetDetector serves a model at /detect.
func (s *Server) SetDetector(model *vision.Detector) { s.detector.Store(model) }

// SetSegmenter serves a model at /segment.
func (s *Server) SetSegmenter(model *vision.Segmenter) { s.segmenter.Store(model) }

// SetReady sets the answer to readiness checks: true once the models are added, and false again before shutting down.
// The models that it has are served in either case.
func (s *Server) SetReady(ready bool) { s.core.Ready.Store(ready) }

// ServeHTTP answers the routes of docs/serving.md.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.mux.ServeHTTP(w, r) }

func orNil[T any](model *T) any {
	if model == nil {
		return nil
	}
	return model
}

func (s *Server) trim() {
	converter := s.converter.Load()
	for _, model := range []any{
		orNil(s.ocr.Load()), orNil(s.classifier.Load()), orNil(s.detector.Load()), orNil(s.segmenter.Load()), converter.Tables, converter.Layout,
	} {
		if trimmed, can := model.(interface{ Trim() }); can {
			trimmed.Trim()
		}
	}
}
