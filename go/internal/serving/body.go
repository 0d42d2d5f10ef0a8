package serving

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"math/bits"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
	"unsafe"
)

type body struct {
	holding
	block            *[]byte
	isBegun, isWhole bool
}

// blocks are those of earlier bodies, by the logarithm of their size.
var blocks [64]sync.Pool

// DropBody comes when nothing refers to the body any more.
func (x *Exchange) DropBody() {
	if x.body.block != nil {
		blocks[bits.Len(uint(len(*x.body.block)))].Put(x.body.block)
	}
	x.holdBody(x.body.from, 0)
	x.body.block = nil
}

// grow moves what has been read to room of a size, in which the byte at an offset is aligned for any element type.
func (x *Exchange) grow(read []byte, size, offset int64) ([]byte, error) {
	if err := x.makeRoom(size); err != nil {
		return nil, err
	}
	wanted := size + size/64 + 8
	block, _ := blocks[bits.Len64(uint64(wanted))].Get().(*[]byte)
	if block == nil || int64(len(*block)) < size+8 || int64(len(*block)) > wanted+size/4 {
		block = new([]byte)
		*block = make([]byte, wanted)
	}
	skipped := -(uintptr(unsafe.Pointer(&(*block)[0])) + uintptr(offset)) % 8
	read = append((*block)[skipped:skipped:int64(skipped)+size], read...)
	if old := x.body.block; old != nil {
		blocks[bits.Len(uint(len(*old)))].Put(old)
	}
	x.body.block = block
	return read, nil
}

// Admit gives the request a place in the queue, or refuses it.
func (x *Exchange) Admit() error {
	if x.isAdmitted = x.isAdmitted || x.Core.queue.enter(); !x.isAdmitted {
		return errQueueFull
	}
	return nil
}

var errQueueFull = Failf(http.StatusTooManyRequests, "the queue is full; try again shortly")

// Decoded takes the name of a compression, or none.
func Decoded(source io.ReadCloser, encoding string) (io.ReadCloser, error) {
	switch strings.ToLower(strings.TrimSpace(encoding)) {
	case "", "identity":
		return source, nil
	case "gzip", "x-gzip":
		return gzip.NewReader(source)
	case "deflate":
		return zlib.NewReader(source)
	}
	return nil, Failf(http.StatusUnsupportedMediaType, "the encoding %q is not gzip or deflate", encoding)
}

// ReadBody admits the request and reads its body, which has a size or else -1, so that the byte at an offset is aligned.
func (x *Exchange) ReadBody(size int64, encoding string, aligned int64) (read []byte, err error) {
	if size > x.Core.MaxBodyBytes {
		return nil, x.bodyFailure(&http.MaxBytesError{})
	} else if err := x.Admit(); err != nil {
		return nil, err
	} else if size > transferStep && !x.Core.mayHold(size) && !x.Core.queue.cutStalledForBody() {
		return nil, errNoMemory
	}
	x.body.isBegun = true
	read, err = x.receive(size, encoding, aligned)
	if err != nil {
		return nil, x.bodyFailure(err)
	}
	x.body.isWhole = true
	if x.Core.queue.isOverfull() {
		return nil, errQueueFull
	} else if cap(read)-len(read) > 4*transferStep {
		return x.grow(read, int64(len(read)), aligned)
	}
	return read, nil
}

// receive doubles its room as the bytes come, so a client that stalls holds little more than it has sent. Most bodies of a known
// size then get all of theirs at the second step.
func (x *Exchange) receive(size int64, encoding string, aligned int64) (read []byte, err error) {
	const secondStep = 8 << 20
	t := x.Core.queue.begin(0, size, x.controller.SetReadDeadline)
	defer x.Core.queue.end(t)
	source, err := Decoded(x.Request.Body, encoding)
	if err != nil {
		return nil, err
	}
	isSizeKnown, end := size >= 0 && source == x.Request.Body, x.Core.MaxBodyBytes+1
	if isSizeKnown {
		end = size
	}
	source = http.MaxBytesReader(nil, source, x.Core.MaxBodyBytes)
	for err == nil && int64(len(read)) < end {
		if len(read) == cap(read) {
			room := max(2*int64(len(read)), transferStep)
			if isSizeKnown && len(read) > 0 {
				room = max(room, secondStep)
			}
			t.bytes.Store(0) // it is the server that waits
			read, err = x.grow(read, min(room, end), aligned)
			t.move()
			t.bytes.Store(x.body.bytes)
		}
		for goal := min(len(read)+transferStep, cap(read)); len(read) < goal && err == nil; {
			var n int
			n, err = source.Read(read[len(read):goal])
			read = read[:len(read)+n]
		}
		t.move()
	}
	if err != io.EOF {
		return read, err
	} else if isSizeKnown && int64(len(read)) < size {
		return nil, io.ErrUnexpectedEOF
	}
	return read, nil
}

func (x *Exchange) bodyFailure(err error) error {
	switch {
	case errors.As(err, new(*Failure)):
		return err
	case errors.As(err, new(*http.MaxBytesError)):
		return Failf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", x.Core.MaxBodyBytes)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Failf(http.StatusRequestTimeout, "the body did not arrive in time")
	}
	return BadRequest("the body could not be read: %v", err)
}

// Refuse sends an answer without reading the rest of a large body first. Most clients hear that, and stop. For those that
// send all of a body before they listen, it then reads on, as far as a small allowance for all refused bodies goes.
func (x *Exchange) Refuse(send func()) {
	const timeToHear = 100 * time.Millisecond
	x.DropBody()
	size := x.Request.ContentLength
	if x.body.isWhole || size >= 0 && size < transferStep || x.Request.ProtoMajor > 1 {
		send()
		return
	}
	x.Header().Set("Connection", "close")
	_ = x.controller.EnableFullDuplex()
	send()
	x.Flush()
	x.leave()
	if x.body.isBegun || x.Request.Header.Get("Expect") == "" {
		time.Sleep(2*timeToHear - time.Since(processStart)%timeToHear) // all wake together, which interrupts the runs less often
		for err := error(nil); err == nil && x.Core.queue.drains.AllowN(time.Now(), min(transferStep, x.Core.queue.drains.Burst())); {
			_, err = io.CopyN(io.Discard, x.Request.Body, transferStep)
		}
	}
}
