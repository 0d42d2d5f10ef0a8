package server_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/server"
)

type site struct {
	*testing.T
	*server.Server
	url string
}

func start(t *testing.T, config server.Config) site {
	s := server.New(config)
	for _, name := range []string{"linear", "counter", "words", "types"} {
		model := fixture.Must(paddle.Open(fixture.Model(name)))(t)
		t.Cleanup(func() { model.Close() })
		fixture.Equal(t, s.AddModel(name, model), nil)
		fixture.FailsWith(t, s.AddModel(name, model), "is taken")
		fixture.FailsWith(t, s.AddModel("a/b", model), "cannot be a model's name")
	}
	s.SetReady(true)
	mounted := httptest.NewServer(http.StripPrefix("/ml", http.HandlerFunc(s.ServeHTTP)))
	t.Cleanup(mounted.Close)
	return site{t, s, mounted.URL + "/ml"}
}

// ask gives the status, the headers and the body as one text. Without a body it gets.
func (s site) ask(ctx context.Context, path, body string, headers ...string) string {
	method := map[bool]string{true: http.MethodPost, false: http.MethodGet}[body != ""]
	request, _ := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, response.Header, string(text))
}

func (s site) expect(status int, part, path, body string, headers ...string) {
	s.Helper()
	got := s.ask(s.Context(), path, body, headers...)
	if !strings.HasPrefix(got, fmt.Sprint(status)) {
		s.Errorf("%s %.200q: want status %d, got %.600q", path, body, status, got)
	}
	if !strings.Contains(got, part) {
		s.Errorf("%s %.200q: want %q, got %.600q", path, body, part, got)
	}
}

func (s site) await(metric string) {
	for !strings.Contains(s.ask(s.Context(), "/metrics", ""), metric+"\n") {
		time.Sleep(time.Millisecond)
	}
}

const linear, counter, length = "/v2/models/linear/infer", "/v2/models/counter/infer", "Inference-Header-Content-Length"

func input(shape, rest string) string {
	return `{"id":"<a>","inputs":[{"name":"x","datatype":"FP32","shape":` + shape + `,` + rest + `}]}`
}

func count(limit string) string {
	return `{"inputs":[{"name":"limit","datatype":"INT64","shape":[1],"data":[` + limit + `]}]}`
}

func TestMetadataAndHealth(t *testing.T) {
	s := start(t, server.Config{})
	s.expect(200, "binary_tensor_data", "/v2", "")
	s.expect(200, `"inputs":[{"datatype":"FP32","name":"x","shape":[-1,2]}]`, "/v2/models/linear/versions/1", "")
	s.expect(200, `"ready":true`, "/v1/models/linear", "")
	s.expect(200, "default-src 'none'", "/", "")
	s.expect(404, "only version 1", "/v2/models/linear/versions/2/ready", "")
	s.expect(405, "Allow:[POST]", linear, "")
	s.expect(404, "no OCR", "/ocr", "x")
	s.SetReady(false)
	s.expect(503, "Retry-After", "/v2/health/ready", "")
	s.expect(503, "loading", "/v2/models/later/infer", "{}")
	s.expect(200, "live", "/v2/health/live", "")
}

func TestEachFormOfTensor(t *testing.T) {
	s := start(t, server.Config{})
	s.expect(200, `"shape":[1,3],"data":[11.0,22.0,33.0]`, linear, input("[1,2]", `"data":[1,0]`))
	s.expect(200, `"name":"output-0"`, linear, strings.Replace(input("[1,2]", `"data":[[1, 0]]`), `"x"`, `"input-0"`, 1))
	s.expect(200, `[null,null,null]`, linear, input("[1,2]", `"data":[3e38,3e38]`))
	s.expect(200, `"data":[]`, linear, input("[0,2]", `"data":[]`))
	for padding := range 4 {
		head := `{"parameters":{"binary_data_output":true},` + strings.Repeat(" ", padding) + input("[1,2]", `"parameters":{"binary_data_size":8}`)[1:]
		s.expect(200, "}\x00\x00\x30\x41\x00\x00\xb0\x41\x00\x00\x04\x42", linear, head+"\x00\x00\x80\x3f\x00\x00\x00\x00", length, fmt.Sprint(len(head)))
	}
	s.expect(200, `"data":[6.0,8.0]`, "/v2/models/words/infer", `{"inputs":[{"name":"ids","datatype":"INT64","shape":[2,1],"data":[2,1.0],"parameters":{"lod":"[[0,2]]"}}]}`)
	s.expect(200, `{"predictions":[[11.0,22.0,33.0],[10.0,20.0,30.0]]}`, "/v1/models/linear:predict", `{"instances":[[1,0],[0,0]]}`)
	s.expect(200, `[[3.0]]`, "/v1/models/types:predict", `{"instances":[{"float32":[1.5],"int32":[1],"int64":[1],"uint8":[255],"int8":[-1]}]}`)
	s.expect(400, `256 is not a value of type UINT8`, "/v1/models/types:predict", `{"instances":[{"float32":[1.5],"int32":[1],"int64":[1],"uint8":[256],"int8":[-1]}]}`)
}

func zipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = io.WriteString(writer, text)
	writer.Close()
	return packed.String()
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	s := start(t, server.Config{MaxBodyBytes: 4000, MaxElements: 100})
	for body, part := range map[string]string{
		`{"inputs":`: "not valid JSON", `{"inputs":3}`: "has a number", `{}`: `\"x\" is missing`,
		input("[1,2]", `"data":[1]`): "has 1 values", input("[2,2]", `"data":[[1,2,3],[4]]`): "differ in length", input("[2,2]", `"data":[[1,2],3]`): "differ in length",
		input("[1,2]", `"data":["]",2]`): "is not a number", input("[1,2]", `"data":[1,null]`): "null is not", input("[-1,-2]", `"data":[1,2]`): "negative",
		input("[1,3]", `"data":[1,2,3]`): "[1, 3]", input("[1,2]", `"data":[1,2],"datatype":"BYTES"`): "takes FP32",
		input("[1,null,2]", `"data":[1,2]`): "has a null", input("[1,2]", `"a":1`): "neither data",
		input("[1,2]", `"parameters":{"binary_data_size":7}`): "needs 8 bytes", input("[1,2]", `"parameters":{"binary_data_size":8}`): "0 are left",
		`{"outputs":[{"name":"y"}]}`: `no output \"y\"`, input("["+strings.Repeat("1,", 300)+"2]", `"data":[]`): "longer than 256",
	} {
		s.expect(400, part, linear, body)
	}
	good := input("[1,2]", `"data":[1,0]`)
	s.expect(400, "belong to no input", linear, good+"!", length, fmt.Sprint(len(good)))
	s.expect(400, "has only", linear, good, length, "999")
	s.expect(400, `no input \"x\"`, "/v2/models/types/infer", good)
	s.expect(404, `no model \"absent\"`, "/v2/models/absent/infer", good)
	s.expect(413, "100 elements", linear, input("[4611686018427387904,4]", `"data":[]`))
	s.expect(413, "4000 bytes", linear, good+strings.Repeat(" ", 4000))
	s.expect(413, "4000 bytes", linear, zipped(good+strings.Repeat(" ", 99999)), "Content-Encoding", "gzip")
	s.expect(200, "33.0", linear, zipped(good), "Content-Encoding", "gzip")
	s.await("coracle_requests_inside 0")
}

func TestClientsGetTheirOwnAnswers(t *testing.T) {
	s := start(t, server.Config{})
	var group sync.WaitGroup
	for client := range 64 {
		group.Add(1)
		go func() {
			defer group.Done()
			for range 5 {
				s.expect(200, fmt.Sprintf("[%d.0,", 10+client), linear, input("[1,2]", fmt.Sprintf(`"data":[%d,0]`, client)))
			}
		}()
	}
	group.Wait()
	s.await(`coracle_requests_total{code="200",model="linear",route="infer"} 320`)
}

func TestAFullQueueShedsAndLeavingFreesIt(t *testing.T) {
	s := start(t, server.Config{Workers: 1, Queue: 1})
	ctx, leave := context.WithCancel(t.Context())
	for range 2 {
		go s.ask(ctx, counter, count("9000000000000000000"))
	}
	s.await("coracle_requests_inside 2")
	s.expect(429, "Retry-After:[1]", counter, count("3")+strings.Repeat(" ", 8<<20))
	leave()
	s.await(`coracle_requests_total{code="499",model="counter",route="infer"} 2`)
	s.expect(200, `"data":[3]`, counter, count("3"))
}

func TestTimeLimits(t *testing.T) {
	s := start(t, server.Config{Timeout: 600 * time.Millisecond, IOTimeout: 300 * time.Millisecond})
	s.expect(504, "time limit", counter, count("9000000000000000000"))
	slow := fixture.Must(net.Dial("tcp", strings.Split(s.url, "/")[2]))(t)
	defer slow.Close()
	fmt.Fprintf(slow, "POST /ml%s HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n{", linear)
	if line, _ := bufio.NewReader(slow).ReadString('\n'); !strings.Contains(line, "408") {
		t.Errorf("a slow client got %q", line)
	}
}

func TestToken(t *testing.T) {
	s := start(t, server.Config{Token: "secret"})
	for _, path := range []string{"/v2/models", "/metrics", linear} {
		s.expect(401, "Www-Authenticate", path, "", "Authorization", "Bearer secre")
	}
	s.expect(200, "linear", "/v2/models", "", "Authorization", "bearer secret")
	s.expect(200, "ready", "/v2/health/ready", "")
}

func TestWhatKServeAndTritonAllow(t *testing.T) {
	s := start(t, server.Config{})
	for datatype, one := range map[string]string{"FP16": "\x00\x3c", "FP64": "\x00\x00\x00\x00\x00\x00\xf0\x3f", "INT8": "\x01"} {
		head := input("[1,2]", fmt.Sprintf(`"datatype":%q,"parameters":{"binary_data_size":%d}`, datatype, 2*len(one)))
		s.expect(200, "[11.0,22.0,33.0]", linear, head+one+strings.Repeat("\x00", len(one)), length, fmt.Sprint(len(head)))
		s.expect(200, "[11.0,22.0,33.0]", linear, input("[1,2]", `"data":[1,0],"datatype":"`+datatype+`"`))
	}
	s.expect(200, `"shape":[1,3]}]}`+"\x00\x00\x30\x41", linear, "\x00\x00\x80\x3f\x00\x00\x00\x00", length, "0")
	s.expect(400, "needs 8 bytes", linear, "123456789", length, "0")
	s.expect(400, "a model of one input", "/v2/models/types/infer", "1234", length, "0")
	for _, body := range []string{`{"inputs":[[1,0]]}`, `{"inputs":{"x":[[1,0]]}}`} {
		s.expect(200, `{"predictions":[[11.0,22.0,33.0]]}`, "/v1/models/linear:predict", zipped(body), "Content-Encoding", "X-GZip")
	}
	s.expect(200, `{"status":"alive"}`, "/", "", "Accept", "application/json")
	s.expect(200, `"errorMsg":"Healthy"`, "/health", "")
}

func TestALongAnswerIsStreamedWhole(t *testing.T) {
	s := start(t, server.Config{})
	got := s.ask(t.Context(), linear, input("[20000,2]", `"data":[0`+strings.Repeat(",0", 39999)+`]`))
	fixture.Equal(t, []any{strings.Count(got, "10.0,20.0,30.0"), strings.HasSuffix(got, "30.0]}]}"), strings.Contains(got, "Content-Length")}, []any{20000, true, false})
}

func TestABrokenModelIsShownWithItsReason(t *testing.T) {
	s := start(t, server.Config{Token: "secret"})
	fixture.Equal(t, s.AddFailure("broken", errors.New("it is torn")), nil)
	s.expect(200, `"not_ready":{"broken":"it is torn"}`, "/v2/models", "", "Authorization", "Bearer secret")
	s.expect(503, `it is torn`, "/v2/models/broken/infer", "{}", "Authorization", "Bearer secret")
	s.expect(503, `could not be loaded","name":"broken","ready":false`, "/v2/models/broken/ready", "")
	s.expect(200, "ready", "/v2/health/ready", "")
}
