// Package status holds the kinds of failure that the public packages share.
package status

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"syscall"
)

// In the order of coracle_status, from 1.
var kinds = []error{
	errors.New("invalid argument"),
	errors.New("a file is missing or unreadable"),
	errors.New("the model's files are damaged or mismatched"),
	errors.New("the model needs something that is not implemented"),
	errors.New("an input does not suit the model"),
	errors.New("out of memory"),
	context.Canceled,
	errors.New("an accelerator failed"),
}

// ErrClosed is the one kind that the engine does not know.
var ErrClosed = errors.New("the model is closed")

// Kind returns the error that stands for a coracle_status other than success.
func Kind(status int) error { return kinds[status-1] }

// SaysMissing reports whether the reason that ends a message is that a file does not exist. A failure leaves the engine
// as a status and a text, so the text is all that there is to go by.
func SaysMissing(message string) bool {
	if strings.HasSuffix(message, ": No such file or directory") { // the engine's words, on every system
		return true
	}
	for _, reason := range []error{fs.ErrNotExist, syscall.ENOENT, syscall.ENOTDIR} { // Windows has two
		if errors.Is(reason, fs.ErrNotExist) && strings.HasSuffix(message, ": "+reason.Error()) {
			return true
		}
	}
	return false
}
