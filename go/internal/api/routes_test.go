package api

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/held"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/vision"
)

const routeList = held.List("routes.txt")

var (
	picture  = string(fixture.Page("RGB"))
	jsonFile = `{"fileType":1,"file":"` + base64.StdEncoding.EncodeToString([]byte(picture)) + `"}`
	twoLines = string(fixture.PDF(200, 100, "1 0 0 rg 20 60 24 8 re f 0 0 1 rg 20 20 24 8 re f", ""))
	tensors  = `{"id":"a","inputs":[{"name":"x","datatype":"FP32","shape":[1,2],"data":[1,0]}]}`
)

// A request is known by its method, its path and perhaps a remark. A new route needs one here.
var requests = []struct{ title, body string }{
	{"GET /", ""},
	{"HEAD /", ""},
	{"GET /page.js", ""},
	{"GET /page.css", ""},
	{"GET /v2", ""},
	{"GET /v2/health/live", ""},
	{"GET /v2/health/ready", ""},
	{"GET /v2/models", ""},
	{"GET /v2/models/linear", ""},
	{"GET /v2/models/absent", ""},
	{"GET /v2/models/linear/ready", ""},
	{"GET /v2/models/linear/versions/1", ""},
	{"GET /v2/models/linear/versions/1/ready", ""},
	{"POST /v2/models/linear/infer", tensors},
	{"POST /v2/models/linear/infer (no inputs)", "{}"},
	{"POST /v2/models/linear/versions/1/infer", tensors},
	{"GET /v1/models", ""},
	{"GET /v1/models/linear", ""},
	{"POST /v1/models/linear:predict", `{"instances":[[1,0]]}`},
	{"POST /ocr", picture},
	{"POST /ocr (PaddleX)", jsonFile},
	{"POST /ocr (PaddleX, bad file)", `{"file":"?"}`},
	{"POST /ocr?words (PDF)", twoLines},
	{"POST /document?format=json", twoLines},
	{"POST /layout-parsing", jsonFile},
	{"GET /health", ""},
	{"GET /openapi.yaml", ""},
	{"GET /metrics", ""}, // last, so that there are requests to count
}

func newServer(t *testing.T) *server.Server {
	s := server.New(server.Config{Token: "secret"})
	model := fixture.Must(paddle.Open(fixture.Model("linear")))(t)
	t.Cleanup(func() { model.Close() })
	if err := s.AddModel("linear", model); err != nil {
		t.Fatal(err)
	}
	ocr := fixture.Must(vision.OpenOCR(vision.OCRConfig{Detector: fixture.Model("ink_finder"), Recognizer: fixture.Model("colour_reader")}))(t)
	t.Cleanup(func() { ocr.Close() })
	s.SetOCR(ocr)
	s.SetReady(true)
	return s
}

// jsonFields gives the path and type of each plain value, as in ".outputs[].name string".
func jsonFields(path string, value any) (fields []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			fields = append(fields, jsonFields(path+"."+key, item)...)
		}
	case []any:
		for _, item := range value {
			fields = append(fields, jsonFields(path+"[]", item)...)
		}
	case float64:
		fields = []string{path + " number"}
	default:
		fields = []string{fmt.Sprintf("%s %T", path, value)}
	}
	return fields
}

// metricFields gives the name of each of our own metrics, and of each of its labels.
func metricFields(text string) (fields []string) {
	for _, sample := range regexp.MustCompile(`(?m)^(coracle_\w+)(.*)`).FindAllStringSubmatch(text, -1) {
		fields = append(fields, sample[1])
		for _, label := range regexp.MustCompile(`(\w+)="`).FindAllStringSubmatch(sample[2], -1) {
			fields = append(fields, sample[1]+" by "+label[1])
		}
	}
	return fields
}

// routeFacts says what a client may rely on in the answer to each of the requests.
func routeFacts(handler http.Handler) (facts []string) {
	for _, r := range requests {
		ask := func(authorization string) *httptest.ResponseRecorder {
			words := strings.Fields(r.title)
			request, answer := httptest.NewRequest(words[0], words[1], strings.NewReader(r.body)), httptest.NewRecorder()
			request.Header.Set("Authorization", authorization)
			handler.ServeHTTP(answer, request)
			return answer
		}
		answer := ask("Bearer secret")
		facts = append(facts, fmt.Sprintf("%s answers %d, and %d without the token", r.title, answer.Code, ask("").Code))
		fields := metricFields(answer.Body.String())
		if body := any(nil); json.Unmarshal(answer.Body.Bytes(), &body) == nil {
			fields = jsonFields("", body)
		}
		for _, field := range fields {
			facts = append(facts, r.title+" gives "+field)
		}
	}
	return facts
}

func TestRoutesAreAsListed(t *testing.T) {
	routeList.Check(t, routeFacts(newServer(t)))
}

func TestABrokenRouteIsNoticed(t *testing.T) {
	s := newServer(t)
	for part, spoilt := range map[string]http.HandlerFunc{
		"GET /v2 answers 200": http.NotFound,
		"GET /v2 gives .name string": func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"name":1}`)
		},
		"401 without the token": func(w http.ResponseWriter, r *http.Request) {
			r.Header.Set("Authorization", "Bearer secret")
			s.ServeHTTP(w, r)
		},
	} {
		mux := http.NewServeMux()
		mux.Handle("/", s)
		mux.Handle("/v2", spoilt)
		routeList.Notices(t, routeFacts(mux), part)
	}
}
