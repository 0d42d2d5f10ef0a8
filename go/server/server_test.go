package server_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"mime/multipart"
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
	"github.com/coracle-engine/coracle/go/vision"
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
		input("[1,3]", `"data":[1,2,3]`): "[1, 3]", input("[1,2]", `"data":[1,2],"datatype":"FP16"`): "takes FP32", input("[1,2]", `"a":1`): "neither data",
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

func TestOCRInEachForm(t *testing.T) {
	s := start(t, server.Config{MaxPixels: 256 * 64})
	ocr := fixture.Must(vision.OpenOCR(vision.OCRConfig{Detector: fixture.Model("ink_finder"), Recognizer: fixture.Model("colour_reader")}))(t)
	defer ocr.Close()
	s.SetOCR(ocr)
	picture := fixture.Page("RGB")
	s.expect(200, `"text":"RGB"`, "/ocr", string(picture))

	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("note", "first")
	_, _ = fixture.Must(form.CreateFormFile("upload", "a.png"))(t).Write(picture)
	form.Close()
	s.expect(200, `"box":[[11,15],[108,15],[108,48],[11,48]]`, "/ocr", body.String(), "Content-Type", form.FormDataContentType())

	paddleX := `{"fileType":1,"file":"` + base64.StdEncoding.EncodeToString(picture) + `"}`
	for _, part := range []string{`"rec_texts":["RGB"]`, `"rec_boxes":[[11,15,108,48]]`, `"ocrImage":"/9j/`, `"errorCode":0`} {
		s.expect(200, part, "/ocr", paddleX, "Content-Type", "application/json")
	}
	s.expect(400, `"errorMsg":"file is an address`, "/ocr", `{"file":"`+s.url+`/v2"}`)
	s.expect(422, "PDF", "/ocr", "%PDF-1.4")
	s.expect(400, "damaged", "/ocr", string(picture[:99]))
	s.expect(413, "256 x 112", "/ocr", string(fixture.Page("R", "G")))
}
