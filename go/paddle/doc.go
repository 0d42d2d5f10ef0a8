// Package paddle runs PaddlePaddle inference models. It needs a C compiler to build, and nothing at run time.
//
// [AnalysisConfig], [Predictor] and [ZeroCopyTensor] are Paddle's own Go API, with additions. Bind tensors to a predictor
// once, and its runs read and write them in place; give each goroutine a [Predictor.Clone]. The calls that Paddle gave no
// error result panic with an [*Error], and those that a run needs have a twin that returns it.
//
// [Open] gives a [Model] instead, which any number of goroutines may run at once, and which takes more element types
// and options.
package paddle
