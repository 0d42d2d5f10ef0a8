package server

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/coracle-engine/coracle/go/internal/serving"
)

type object = map[string]any

// exchange is a request over HTTP.
type exchange struct {
	*serving.Exchange
	logID       string // set if the client is PaddleX's, which has its own form for errors
	isAnswering bool
}

func (x *exchange) readBody(aligned int64) ([]byte, error) {
	return x.ReadBody(x.Request.ContentLength, x.Request.Header.Get("Content-Encoding"), aligned)
}

func parseJSON(text []byte, into any) error {
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), into); errors.As(err, &mistyped) {
		return serving.BadRequest("the request's JSON has a %s at %q, which does not belong there", mistyped.Value, mistyped.Field)
	} else if errors.As(err, new(*json.SyntaxError)) {
		return serving.BadRequest("the request is not valid JSON: %v", err)
	} else if err != nil {
		return serving.BadRequest("%v", err)
	}
	return nil
}

// begin takes a size of -1 for an answer that is streamed.
func (x *exchange) begin(status int, contentType string, size int) {
	if x.Header().Set("Content-Type", contentType); size >= 0 {
		x.Header().Set("Content-Length", strconv.Itoa(size))
	}
	x.isAnswering = true
	x.WriteHeader(status)
}

func (x *exchange) send(status int, contentType string, body []byte) error {
	x.begin(status, contentType, len(body))
	_, err := x.Write(body)
	return err
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

// stream sends an answer as it is written. One that fits in the buffer gets a Content-Length.
func (x *exchange) stream(contentType string, write func(*bufio.Writer)) error {
	const bufferSize = 64 << 10
	isWhole := false
	out := bufio.NewWriterSize(writerFunc(func(data []byte) (int, error) {
		if !x.isAnswering && isWhole {
			x.begin(http.StatusOK, contentType, len(data))
		} else if !x.isAnswering {
			x.begin(http.StatusOK, contentType, -1)
		}
		return x.Write(data)
	}), bufferSize)
	write(out)
	isWhole = true
	return out.Flush()
}

func (x *exchange) sendJSON(status int, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return x.send(status, "application/json", text)
}

func (x *exchange) reply(value any) error { return x.sendJSON(http.StatusOK, value) }

func (x *exchange) replyIfReady(value any) error {
	if !x.Core.Ready.Load() {
		return serving.ErrNotReady
	}
	return x.reply(value)
}

// fail accepts nil. If part of an answer has been sent, it breaks the connection, so that the part is not taken for the whole.
func (x *exchange) fail(err error) {
	if err == nil {
		return
	}
	f := serving.FailureOf(err)
	if x.isAnswering && x.Status != serving.StatusClientLeft {
		x.Status, x.Problem = f.Status, f.Message
		panic(http.ErrAbortHandler)
	} else if x.isAnswering {
		return
	}
	if f.Status == http.StatusTooManyRequests || f.Status == http.StatusServiceUnavailable {
		x.Header().Set("Retry-After", "1")
	}
	x.Problem = f.Message
	answer := object{"error": f.Message}
	if x.logID != "" {
		answer["logId"], answer["errorCode"], answer["errorMsg"] = x.logID, f.Status, f.Message
	}
	x.Refuse(func() { _ = x.sendJSON(f.Status, answer) })
}

// openObject gives an object without its closing brace, so that a field can be streamed after it.
func openObject(fields object) []byte {
	encoded, _ := json.Marshal(fields)
	return encoded[:len(encoded)-1]
}
