// Service reads handwritten digits over HTTP, with a predictor for each worker and one copy of the weights.
//
//	go run ./examples/service examples/digits/model
//	head -c 784 /dev/zero | curl --data-binary @- localhost:8080/digits
//
// A request's body is one or more pictures of 28 by 28 bytes, white on black. The answer has a digit for each.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"runtime"
	"slices"
	"time"

	"github.com/coracle-engine/coracle/go/paddle"
)

const side, classes, mostPictures = 28, 10, 256

// worker serves one request at a time. Its tensors are bound once, and their memory serves every request.
type worker struct {
	predictor     *paddle.Predictor
	input, output *paddle.ZeroCopyTensor
	pixels        []float32
}

func newWorker(source *paddle.Predictor) (*worker, error) {
	predictor, err := source.Clone()
	if err != nil {
		return nil, err
	}
	w := &worker{predictor: predictor, input: predictor.GetInputTensors()[0], output: predictor.GetOutputTensors()[0]}
	if err := predictor.BindInput(w.input); err != nil {
		return nil, err
	}
	return w, predictor.BindOutput(w.output)
}

func (w *worker) read(ctx context.Context, pictures []byte) (digits []byte, err error) {
	w.pixels = w.pixels[:0]
	for _, brightness := range pictures {
		w.pixels = append(w.pixels, float32(brightness)/255)
	}
	if err := paddle.SetSlice(w.input, w.pixels, int32(len(pictures)/(side*side)), 1, side, side); err != nil {
		return nil, err
	}
	if err := w.predictor.Run(ctx); err != nil {
		return nil, err
	}
	scores, err := paddle.View[float32](w.output) // which the worker's next run overwrites
	for row := range slices.Chunk(scores, classes) {
		digits = append(digits, '0'+byte(slices.Index(row, slices.Max(row))))
	}
	return digits, err
}

// service holds the workers that are idle.
type service chan *worker

func newService(folder string, workers int) (service, error) {
	config := paddle.NewAnalysisConfig()
	config.SetModel(folder, "")
	source, err := paddle.OpenPredictor(config)
	if err != nil {
		return nil, err
	}
	defer source.Close() // the clones keep the weights

	idle := make(service, workers)
	for range workers {
		w, err := newWorker(source)
		if err != nil {
			return nil, err
		}
		idle <- w
	}
	return idle, nil
}

func (idle service) read(ctx context.Context, pictures []byte) ([]byte, error) {
	select {
	case w := <-idle:
		defer func() { idle <- w }()
		return w.read(ctx, pictures)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (idle service) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	pictures, err := io.ReadAll(http.MaxBytesReader(response, request.Body, mostPictures*side*side))
	if err != nil || len(pictures) == 0 || len(pictures)%(side*side) != 0 {
		http.Error(response, fmt.Sprintf("send 1 to %d pictures of %d bytes", mostPictures, side*side), http.StatusBadRequest)
		return
	}
	digits, err := idle.read(request.Context(), pictures) // a client that hangs up stops the run
	if err != nil {
		http.Error(response, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintf(response, "%s\n", digits)
}

func main() {
	address := flag.String("listen", "localhost:8080", "the address to listen on")
	flag.Parse()
	workers, err := newService(flag.Arg(0), runtime.GOMAXPROCS(0))
	if err != nil {
		log.Fatal(err)
	}
	http.Handle("POST /digits", workers)
	server := &http.Server{Addr: *address, ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
