package main

import (
	"fmt"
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
	stopped  chan error
	draining atomic.Bool

	mutex sync.Mutex
	busy  map[net.Conn]http.ConnState // those that are new, or have a request
}

func listen(socket net.Listener, handler http.Handler, patience time.Duration, log *slog.Logger) *listener {
	l := &listener{socket: socket, stopped: make(chan error, 1), busy: map[net.Conn]http.ConnState{}}
	l.Server = http.Server{
		ReadHeaderTimeout: min(patience, 10*time.Second), IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelError), ConnState: l.track,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.ServeHTTP(closingWriter{w, l}, r) }),
	}
	go func() { l.stopped <- l.Serve(socket) }()
	return l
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

// drain goes on accepting for a while, until load balancers have seen that it is not ready, and then finishes.
func (l *listener) drain(delay, limit time.Duration) error {
	l.draining.Store(true)
	time.Sleep(delay)
	l.socket.Close()
	<-l.stopped
	for end := time.Now().Add(limit); ; time.Sleep(10 * time.Millisecond) {
		l.mutex.Lock()
		left := len(l.busy)
		l.mutex.Unlock()
		if left == 0 {
			return nil
		} else if time.Now().After(end) {
			return fmt.Errorf("%d requests were still unfinished after %v", left, limit)
		}
	}
}
