// Package paddle is the Go API of Paddle 2.1 to 3.x, on Coracle. A program written against Paddle's goapi moves over by
// changing that import path to this one. New programs are better served by the package at go/paddle.
//
// These signatures have no error result, so a call that fails panics with that package's *Error, which can be recovered.
// Objects are freed once they are unreachable, and [Predictor.Close] frees a predictor at once.
package paddle
