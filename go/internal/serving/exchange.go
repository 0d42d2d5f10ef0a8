package serving

import (
	"net/http"
	"time"
)

// Exchange is one request and its answer. It serves one goroutine.
type Exchange struct {
	Core         *Core
	Request      *http.Request
	Route, Model string // for the metrics and the log
	Status       int
	Problem      string
	// ReusesOutputs lets a later request have the memory of its tensors. Nothing may read them after it ends.
	ReusesOutputs bool

	writer     http.ResponseWriter
	controller *http.ResponseController
	start      time.Time
	cleanups   []func()
	isAdmitted bool
	body       body
	results    holding       // what its latest work made
	patience   time.Duration // that is left for the client to take the answer
}

// Begin must be followed by [Exchange.Finish].
func (c *Core) Begin(w http.ResponseWriter, r *http.Request, route string) *Exchange {
	x := &Exchange{Core: c, Request: r, Route: route, Status: http.StatusOK, writer: w, start: time.Now(), patience: c.IOTimeout}
	if x.controller = http.NewResponseController(w); r.ContentLength != 0 { // the server lifts it when the body ends
		_ = x.controller.SetReadDeadline(x.start.Add(c.IOTimeout))
	}
	return x
}

// Later runs a function when the exchange ends.
func (x *Exchange) Later(cleanup func()) { x.cleanups = append(x.cleanups, cleanup) }

// Finish gives back all that the exchange holds, and records it.
func (x *Exchange) Finish() {
	_ = x.controller.SetWriteDeadline(time.Now().Add(x.patience)) // for what is still in a buffer
	for _, cleanup := range x.cleanups {
		cleanup()
	}
	x.DropBody()
	x.Keep(0)
	wasAdmitted := x.isAdmitted
	x.leave()
	took := time.Since(x.start)
	x.Core.metrics.record(x.Route, x.Model, x.Status, took)
	attributes := []any{"route", x.Route, "model", x.Model, "status", x.Status, "seconds", took.Seconds(), "client", x.Request.RemoteAddr}
	if x.Problem != "" && x.Route != "health" {
		x.Core.Logger.Warn("request", append(attributes, "error", x.Problem)...)
	} else if wasAdmitted {
		x.Core.Logger.Info("request", attributes...)
	}
}

func (x *Exchange) leave() {
	if queue := x.Core.queue; x.isAdmitted {
		x.isAdmitted = false
		queue.leave()
		x.Core.memory.noteWork(func() bool { return queue.inside() == 0 })
	}
}

// Header is that of the answer.
func (x *Exchange) Header() http.Header { return x.writer.Header() }

// WriteHeader begins the answer.
func (x *Exchange) WriteHeader(status int) {
	x.Status = status
	x.writer.WriteHeader(status)
}

// Write counts against the time limit only what it spends waiting for the client.
func (x *Exchange) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		piece := data[written:min(written+transferStep, len(data))]
		err = x.send(func() error {
			n, err := x.writer.Write(piece)
			written += n
			return err
		})
	}
	return written, err
}

// Flush sends what is in the buffer.
func (x *Exchange) Flush() { _ = x.send(x.controller.Flush) }

func (x *Exchange) send(write func() error) error {
	start := time.Now()
	_ = x.controller.SetWriteDeadline(start.Add(x.patience))
	t := x.Core.queue.begin(x.results.bytes+x.body.bytes, 0, x.controller.SetWriteDeadline)
	err := write()
	if x.patience -= time.Since(start); x.Core.queue.end(t) {
		x.patience = 0
	} else {
		_ = x.controller.SetWriteDeadline(time.Time{})
	}
	if err != nil {
		x.Status, x.Problem = StatusClientLeft, "the client did not take the answer"
	}
	return err
}
