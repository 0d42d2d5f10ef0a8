package server_test

import (
	"bytes"
	"errors"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/server"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
)

// The schemas allow no other fields, so one that the file lacks fails too.
func TestEachRouteIsDescribedAndAnswersAsDescribed(t *testing.T) {
	s := start(t, server.Config{})
	s.withOCR()
	s.withVision()
	fixture.Equal(t, s.AddFailure("broken", errors.New("it is torn")), nil)
	description := fixture.Must(openapi3.NewLoader().LoadFromFile("openapi.yaml"))(t)
	fixture.Equal(t, description.Validate(t.Context()), nil)
	sample := read(t, "docs/document.pdf")
	bodies := map[string]string{"infer": input("[1,2]", `"data":[1,0]`), "predict": `{"inputs":[[1,0]]}`, "layout-parsing": paddleX(sample, "")}
	described := map[string]bool{}
	for path, item := range description.Paths.Map() {
		for method, operation := range item.Operations() {
			described[method+" "+path] = true
			last := path[strings.LastIndexAny(path, "/:")+1:]
			for i, body := range []string{bodies[last], sample, paddleX(sample, `"returnWordBox":true,`), "?"} {
				name, succeeds := map[bool]string{true: "broken", false: "linear"}[i == 3], i == 0 && (method == "GET" || body != "") || i == 1 && bodies[last] == ""
				address := strings.NewReplacer("{name}", name, "{version}", "1").Replace(path) + "?format=json&words=1"
				request, answer := httptest.NewRequest(method, address, strings.NewReader(body)), httptest.NewRecorder()
				if s.ServeHTTP(answer, request); succeeds && answer.Code != 200 && !(answer.Code == 404 && strings.Contains(answer.Body.String(), "start it with")) {
					t.Errorf("%s %s answers %d: %s", method, address, answer.Code, answer.Body)
				}
				check := &openapi3filter.ResponseValidationInput{
					RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: &routers.Route{Spec: description, Operation: operation}},
					Status:                 answer.Code, Header: answer.Header(), Options: &openapi3filter.Options{IncludeResponseStatus: true},
				}
				if err := openapi3filter.ValidateResponse(t.Context(), check.SetBodyBytes(bytes.Clone(answer.Body.Bytes()))); err != nil {
					t.Errorf("%s %s: %.600v", method, address, err)
				}
			}
		}
	}
	fixture.Equal(t, slices.Sorted(maps.Keys(described)), slices.Sorted(slices.Values(server.Routes())))
}
