// Package paddle runs PaddlePaddle inference models. It needs a C compiler to build, and nothing at run time.
//
// New programs [Open] a [Model] and call [Model.Run] from any number of goroutines, with tensors that are ordinary Go
// memory.
//
// [AnalysisConfig], [Predictor] and [ZeroCopyTensor] are the Go API of Paddle 1.7 to 2.1, for programs written against
// it. Their signatures have no error result, so they panic with an [*Error].
package paddle
