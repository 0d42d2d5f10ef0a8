package native

import (
	"context"
	"sync"
)

// Watcher sets a handle's cancelled flag if the context of the call in progress ends.
//
// Registering with a context allocates. So a context that comes twice in a row is taken to be long-lived, and stays
// registered between calls; any other is let go when its call ends.
type Watcher struct {
	setCancelled func(bool)

	mutex               sync.Mutex
	done                <-chan struct{} // of the latest context
	unregister          func() bool
	repeated            bool
	watching, cancelled bool
}

// NewWatcher returns a watcher that calls setCancelled only between Start and Stop.
func NewWatcher(setCancelled func(bool)) *Watcher { return &Watcher{setCancelled: setCancelled} }

// Start begins a call.
func (w *Watcher) Start(ctx context.Context) {
	done := ctx.Done()
	if done == nil {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.repeated = done == w.done; !w.repeated {
		w.letGo()
	}
	w.done, w.watching = done, true
	if w.unregister == nil {
		w.unregister = context.AfterFunc(ctx, w.wake)
	}
	w.cancelIfDone()
}

// wake may come late, from an earlier call's context.
func (w *Watcher) wake() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.watching {
		w.cancelIfDone()
	}
}

func (w *Watcher) cancelIfDone() {
	select {
	case <-w.done:
		w.cancelled = true
		w.setCancelled(true)
	default:
	}
}

// Stop ends the call, and clears the flag.
func (w *Watcher) Stop() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.cancelled {
		w.setCancelled(false)
	}
	w.watching, w.cancelled = false, false
	if !w.repeated {
		w.letGo()
	}
}

// Close lets go of the latest context.
func (w *Watcher) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.letGo()
}

func (w *Watcher) letGo() {
	if w.unregister != nil {
		w.unregister()
		w.unregister = nil
	}
}

// Watch watches over one call, which the function that it returns ends.
func Watch(ctx context.Context, setCancelled func(bool)) func() {
	w := NewWatcher(setCancelled)
	w.Start(ctx)
	return w.Stop
}
