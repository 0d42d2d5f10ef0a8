package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// listener is an HTTP server that can stop without losing a request. [http.Server.Shutdown] would close connections on
// which one has just been sent.
type listener struct {
	http.Server
	socket   net.Listener
	stopped  chan struct{}
	draining atomic.Bool

	mutex sync.Mutex
	busy  map[net.Conn]http.ConnState // those that are new, or have a request
}

func newListener(socket net.Listener, handler http.Handler, patience time.Duration, log *slog.Logger) *listener {
	l := &listener{socket: socket, stopped: make(chan struct{}), busy: map[net.Conn]http.ConnState{}}
	l.Server = http.Server{
		ReadHeaderTimeout: min(patience, 10*time.Second), MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError), ConnState: l.track,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(closingWriter{w, l}, r) }),
	}
	return l
}

// speakOnlyHTTP2 is for gRPC.
func (l *listener) speakOnlyHTTP2() {
	l.Protocols = new(http.Protocols)
	l.Protocols.SetHTTP2(true)
	l.Protocols.SetUnencryptedHTTP2(true)
}

func (l *listener) serve() error {
	defer close(l.stopped)
	if l.TLSConfig != nil {
		return l.ServeTLS(l.socket, "", "")
	}
	return l.Serve(l.socket)
}

// closingWriter tells clients not to use their connection again once the server is draining.
type closingWriter struct {
	http.ResponseWriter
	listener *listener
}

func (w closingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w closingWriter) WriteHeader(status int) {
	if w.listener.draining.Load() {
		w.Header().Set("Connection", "close")
	}
	w.ResponseWriter.WriteHeader(status)
}

func (l *listener) track(connection net.Conn, state http.ConnState) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.busy[connection] = state; state != http.StateNew && state != http.StateActive {
		delete(l.busy, connection)
	}
}

// drain goes on accepting for a while, until load balancers have seen that it is not ready, and then finishes. Each step of a
// request has a time limit of its own, so it needs none.
func (l *listener) drain(delay time.Duration) error {
	l.draining.Store(true)
	time.Sleep(delay)
	l.socket.Close()
	<-l.stopped
	if l.Protocols != nil { // HTTP/2 tells clients which of their requests it has taken
		return l.Shutdown(context.Background())
	}
	for l.isBusy() {
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

func (l *listener) isBusy() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.busy) > 0
}
