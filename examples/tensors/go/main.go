// Reads a pen stroke as a digit, with tensors that the run uses in place. Its argument is the model's folder.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/coracle-engine/coracle/go/paddle"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the model's folder")
	}
	config := paddle.NewAnalysisConfig()
	config.SetModel(os.Args[1], "")
	predictor, err := paddle.OpenPredictor(config)
	check(err)
	defer predictor.Close()

	input, output := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]
	check(predictor.BindInput(input)) // runs now read and write these two in place
	check(predictor.BindOutput(output))

	pixels := make([]float32, 28*28)
	check(paddle.SetSlice(input, pixels, 1, 1, 28, 28))
	for y := 4; y < 24; y++ {
		pixels[28*y+13], pixels[28*y+14] = 1, 1
	}
	check(predictor.Run(context.Background()))
	scores, err := paddle.View[float32](output)
	check(err)
	fmt.Printf("a one, with probability %.2f\n", scores[1])
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
