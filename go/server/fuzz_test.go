package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/coracle-engine/coracle/go/vision"
)

// Whatever the body, the answer is a result or the client's fault, and its text is JSON.
func FuzzRequests(f *testing.F) {
	s := server.New(server.Config{MaxElements: 1000, MaxPixels: 1 << 16})
	for _, name := range []string{"linear", "words", "types"} {
		model := fixture.Must(paddle.Open(fixture.Model(name)))(f)
		f.Cleanup(func() { model.Close() })
		if err := s.AddModel(name, model); err != nil {
			f.Fatal(err)
		}
	}
	s.SetReady(true)
	routes := []string{linear, "/v2/models/words/infer", "/v1/models/linear:predict", "/v1/models/types:predict", "/ocr"}
	ocr := fixture.Must(vision.OpenOCR(vision.OCRConfig{Detector: fixture.Model("ink_finder"), Recognizer: fixture.Model("colour_reader"), MaxSide: 256}))(f)
	f.Cleanup(func() { ocr.Close() })
	s.SetOCR(ocr)
	f.Add(uint8(4), paddleX(string(fixture.Page("R")), `"textDetThresh":0.5,"returnWordBox":true,`), "")
	f.Add(uint8(4), string(fixture.Page("R")), "")
	for _, picture := range fixture.Must(filepath.Glob(fixture.Path("tests/fixtures/p[ai]*s/*.[btwgj]*")))(f) {
		f.Add(uint8(4), string(fixture.Must(os.ReadFile(picture))(f)), "")
	}
	f.Add(uint8(0), input("[2,2]", `"data":[[1,0],[-2.5e1,3]]`), "")
	f.Add(uint8(0), input("[1,2]", `"parameters":{"binary_data_size":8}`), "\x00\x00\x80\x3f\x00\x00\x00\x00")
	f.Add(uint8(1), `{"inputs":[{"name":"ids","datatype":"INT64","shape":[2,1],"data":[2,1],"parameters":{"lod":"[[0,2]]"}}]}`, "")
	f.Add(uint8(2), `{"instances":[[1,0],[0,0]]}`, "")
	f.Add(uint8(3), `{"instances":[{"float32":[1.5],"int32":[1],"int64":[1],"uint8":[255],"int8":[-1]}]}`, "")
	f.Fuzz(func(t *testing.T, route uint8, text, tensors string) {
		request := httptest.NewRequest(http.MethodPost, routes[int(route)%len(routes)], strings.NewReader(text+tensors))
		if tensors != "" {
			request.Header.Set(length, fmt.Sprint(len(text)))
		}
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, request)
		if answer.Code >= 500 {
			t.Fatalf("status %d: %s", answer.Code, answer.Body)
		}
		if answer.Header().Get(length) == "" && !json.Valid(answer.Body.Bytes()) {
			t.Fatalf("the answer is not JSON: %s", answer.Body)
		}
	})
}
