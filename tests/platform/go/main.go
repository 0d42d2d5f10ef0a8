// This client links both Go packages, and prints the first output that each gives for a grey picture.
//
//	client MODEL CHANNELS SIDE
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"

	pd "github.com/coracle-engine/coracle/go/goapi"
	"github.com/coracle-engine/coracle/go/paddle"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	channels, side := must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3]))
	pixels := slices.Repeat([]float32{0.5}, channels*side*side)

	model := must(paddle.Open(os.Args[1]))
	defer model.Close()
	outputs := must(model.Run(context.Background(), must(paddle.NewTensor(pixels, 1, channels, side, side))))
	scores := must(paddle.Data[float32](outputs[0]))

	config := pd.NewConfig()
	config.SetModelDir(os.Args[1])
	predictor := pd.NewPredictor(config)
	input := predictor.GetInputHandle(predictor.GetInputNames()[0])
	input.Reshape([]int32{1, int32(channels), int32(side), int32(side)})
	input.CopyFromCpu(pixels)
	predictor.Run()
	again := make([]float32, len(scores))
	predictor.GetOutputHandle(predictor.GetOutputNames()[0]).CopyToCpu(again)
	fmt.Printf("%.4f %.4f\n", scores[0], again[0])
}
