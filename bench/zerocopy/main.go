// Zerocopy gives the Go rows of zero_copy.py, which has the method and the format:  zerocopy MODEL ELEMENTS ROUNDS
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../../c/include
#include <coracle.h>

static coracle_session *open_session(_GoString_ folder)
{
    const coracle_options options = {sizeof options, .threads = 1};
    coracle_model *model = coracle_model_open(_GoStringPtr(folder), &options, NULL);
    coracle_session *session = coracle_session_create(model, NULL);
    coracle_model_close(model);
    return session;
}

static bool run_session(coracle_session *session, const float *x, size_t count)
{
    const coracle_tensor input = {NULL, CORACLE_FLOAT32, 1, {count}, x, count * sizeof *x};
    return coracle_session_run(session, &input, 1, NULL) == CORACLE_OK;
}
*/
import "C"

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"time"

	"github.com/coracle-engine/coracle/go/paddle"
)

// request runs the model on the slice that it was made for, and gives the result.
type request func() []float32

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func openPredictor(folder string) (p *paddle.Predictor, input, output *paddle.ZeroCopyTensor) {
	config := paddle.NewAnalysisConfig()
	config.SetModel(folder, "")
	p = must(paddle.OpenPredictor(config))
	return p, p.GetInputTensors()[0], p.GetOutputTensors()[0]
}

func bound(folder string, x []float32) request {
	p, input, output := openPredictor(folder)
	check(p.BindInput(input))
	check(p.BindOutput(output))
	return func() []float32 {
		check(paddle.SetSlice(input, x, int32(len(x))))
		check(p.Run(context.Background()))
		return must(paddle.View[float32](output))
	}
}

func modelBound(folder string, x []float32) request {
	model, input := must(paddle.Open(folder, paddle.WithThreads(1))), must(paddle.NewTensor(x, len(x)))
	outputs := make([]*paddle.Tensor, 1)
	return func() []float32 {
		check(model.RunBound(context.Background(), outputs, input))
		return must(paddle.Data[float32](outputs[0]))
	}
}

func copying(folder string, x []float32) request {
	p, input, output := openPredictor(folder)
	return func() []float32 {
		input.SetValue(x)
		p.SetZeroCopyInput(input)
		p.ZeroCopyRun()
		p.GetZeroCopyOutput(output)
		return output.Value().([]float32)
	}
}

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: zerocopy MODEL ELEMENTS ROUNDS")
	}
	folder, count, rounds := os.Args[1], must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	session := C.open_session(folder + "\x00")
	x := make([]float32, count)
	for i := range x {
		x[i] = 1
	}
	for _, way := range []struct {
		label   string
		prepare func(string, []float32) request
	}{{"Go, bound tensors", bound}, {"Go, `Model.RunBound`", modelBound}, {"Go, copying calls", copying}} {
		run := way.prepare(folder, x)
		for round := range rounds {
			x[count-1] = float32(round)
			runtime.GC() // so that no garbage of the last request is collected during the baseline
			start := time.Now()
			ran := bool(C.run_session(session, (*C.float)(&x[0]), C.size_t(count)))
			middle := time.Now()
			y := run()
			fmt.Printf("%s\t%g\t%g\n", way.label, time.Since(middle).Seconds(), middle.Sub(start).Seconds())
			if !ran || y[count-1] != x[count-1] {
				log.Fatal("the result is wrong")
			}
		}
	}
}
