package paddle_test

import (
	"context"
	"fmt"
	"log"

	"github.com/coracle-engine/coracle/go/paddle"
)

func classify(folder string, pixels []float32) ([]float32, error) {
	model, err := paddle.Open(folder)
	if err != nil {
		return nil, err
	}
	defer model.Close()

	input, err := paddle.NewTensor(pixels, 1, 1, 28, 28) // borrows the slice
	if err != nil {
		return nil, err
	}
	outputs, err := model.Run(context.Background(), input) // from any number of goroutines
	if err != nil {
		return nil, err
	}
	return paddle.Data[float32](outputs[0])
}

func Example() {
	stroke := make([]float32, 28*28)
	for y := 4; y < 24; y++ {
		stroke[y*28+13], stroke[y*28+14] = 1, 1
	}
	scores, err := classify("../../examples/digits/model", stroke)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("it is a one:", scores[1] > 0.9)
	// Output: it is a one: true
}
