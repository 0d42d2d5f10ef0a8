package server

import (
	"crypto/rand"
	"embed"
	"io/fs"
	"net/http"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/internal/serving"
	"github.com/coracle-engine/coracle/go/paddle"
)

//go:embed page openapi.yaml
var files embed.FS

type route struct {
	method, path string
	label        string // in the metrics and the log. Those of "health" and "page" need no token.
	serve        func(*exchange) error
}

func (s *Server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	routes := []route{
		{get, "/v2/health/live", "health", func(x *exchange) error { return x.reply(object{"live": true}) }},
		{get, "/v2/health/ready", "health", func(x *exchange) error { return x.replyIfReady(object{"ready": true}) }},
		{get, "/health", "health", func(x *exchange) error {
			x.logID = rand.Text()
			return x.replyIfReady(object{"logId": x.logID, "errorCode": 0, "errorMsg": "Healthy"})
		}},
		{get, "/v2", "metadata", s.describeServer},
		{get, "/v1/models", "metadata", listModels},
		{get, "/v2/models", "metadata", listModels},
		{get, "/v1/models/{name}", "health", modelIsReady},
		{post, "/v1/models/{name}", "predict", predict},
		{post, "/ocr", "ocr", s.readText},
		{post, "/document", "document", s.readDocument},
		{post, "/layout-parsing", "document", s.parseLayout},
		{post, "/classify", "classify", s.classify},
		{post, "/detect", "detect", s.detect},
		{post, "/segment", "segment", s.segment},
		{get, "/metrics", "metrics", func(x *exchange) error { x.Core.Metrics.ServeHTTP(x, x.Request); return nil }},
		{get, "/openapi.yaml", "page", func(x *exchange) error { return serveFile(x, files) }},
		{get, "/{$}", "page", servePage},
		{get, "/page.js", "page", servePage},
		{get, "/page.css", "page", servePage},
		{"", "/", "other", func(x *exchange) error {
			return serving.Failf(http.StatusNotFound, "there is no route %q", x.Request.URL.Path)
		}},
	}
	for _, path := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		routes = append(routes, route{get, path, "metadata", describeModel}, route{get, path + "/ready", "health", modelIsReady}, route{post, path + "/infer", "infer", infer})
	}
	return routes
}

func (s *Server) handle(r route) {
	pattern := r.path
	if r.path == "/v1/models/{name}" { // the one with two methods; any other route answers a wrong one itself, in JSON
		pattern = r.method + " " + r.path
	}
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
		x := &exchange{Exchange: s.core.Begin(w, request, r.label)}
		defer x.Finish()
		x.ReusesOutputs = true
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch refusal := x.Authorize(); {
		case refusal != nil && r.label != "health" && r.label != "page":
			w.Header().Set("WWW-Authenticate", "Bearer")
			x.fail(refusal)
		case r.method != "" && request.Method != r.method && (r.method != http.MethodGet || request.Method != http.MethodHead):
			w.Header().Set("Allow", r.method)
			x.fail(serving.Failf(http.StatusMethodNotAllowed, "%s takes %s, not %s", request.URL.Path, r.method, request.Method))
		default:
			x.fail(r.serve(x))
		}
	})
}

func (x *exchange) model() (*serving.Model, error) {
	return x.Find(x.Request.PathValue("name"), x.Request.PathValue("version"))
}

func (s *Server) describeServer(x *exchange) error {
	extensions := []string{"binary_tensor_data"}
	if s.ocr.Load() != nil {
		extensions = append(extensions, "ocr", "document")
	}
	if s.classifier.Load() != nil {
		extensions = append(extensions, "classify")
	}
	if s.detector.Load() != nil {
		extensions = append(extensions, "detect")
	}
	if s.segmenter.Load() != nil {
		extensions = append(extensions, "segment")
	}
	return x.reply(object{"name": "coracle", "version": native.Version(), "extensions": extensions})
}

func listModels(x *exchange) error {
	names, failures := []string{}, object{}
	for _, m := range x.Core.Models() {
		if m.Failure != nil {
			failures[m.Name] = serving.FailureOf(m.Failure).Message
		} else {
			names = append(names, m.Name)
		}
	}
	if len(failures) > 0 {
		return x.reply(object{"models": names, "not_ready": failures})
	}
	return x.reply(object{"models": names})
}

func modelIsReady(x *exchange) error {
	m, err := x.model()
	if m == nil {
		return err
	} else if err != nil {
		return x.sendJSON(http.StatusServiceUnavailable, object{"name": m.Name, "ready": false, "error": err.Error()})
	}
	return x.replyIfReady(object{"name": m.Name, "ready": true})
}

func describeModel(x *exchange) error {
	m, err := x.model()
	if err != nil {
		return err
	}
	describe := func(ports []paddle.TensorInfo) []object {
		list := []object{}
		for _, port := range ports {
			list = append(list, object{"name": port.Name, "datatype": serving.Datatypes[port.DType], "shape": append([]int{}, port.Shape...)})
		}
		return list
	}
	return x.reply(object{"name": m.Name, "versions": []string{"1"}, "platform": "paddle", "inputs": describe(m.In), "outputs": describe(m.Out)})
}

// wantsJSON is also true of the library in KServe's client, which accepts anything and then parses JSON.
func wantsJSON(r *http.Request) bool {
	accepted := strings.ToLower(r.Header.Get("Accept"))
	return !strings.Contains(accepted, "text/html") && (strings.Contains(accepted, "application/json") || strings.HasPrefix(r.UserAgent(), "python-httpx/"))
}

func servePage(x *exchange) error {
	if x.Header().Set("Vary", "Accept, User-Agent"); x.Request.URL.Path == "/" && wantsJSON(x.Request) {
		return x.reply(object{"status": "alive"})
	}
	x.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; frame-ancestors 'none'")
	page, _ := fs.Sub(files, "page")
	return serveFile(x, page)
}

func serveFile(x *exchange, from fs.FS) error {
	http.FileServerFS(from).ServeHTTP(x, x.Request)
	return nil
}
