// Command go runs a model whose custom operator, clipped_sum, is a Go function.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/kernel"
	"github.com/coracle-engine/coracle/go/paddle"
)

type floats = kernel.Tensor[float32]

func clippedSum(x floats, ys []floats, bias *floats, limits struct{ Low, High float32 }) (floats, kernel.Tensor[int64], error) {
	out, clipped := kernel.Make[float32](x.Shape...), kernel.Make[int64](1)
	for i, sum := range x.Data {
		for _, y := range ys {
			if len(y.Data) != len(x.Data) {
				return out, clipped, errors.New("the terms differ in size")
			}
			sum += y.Data[i]
		}
		if bias != nil {
			sum += bias.Data[0]
		}
		if out.Data[i] = min(max(sum, limits.Low), limits.High); out.Data[i] != sum {
			clipped.Data[0]++
		}
	}
	return out, clipped, nil
}

func run(folder, inputFile string) ([]*paddle.Tensor, error) {
	// The older format does not say which output comes first.
	if err := errors.Join(kernel.Register("clipped_sum", clippedSum), kernel.SetOrder("clipped_sum", kernel.Order{Outputs: []string{"Out", "Clipped"}})); err != nil {
		return nil, err
	}
	model, err := paddle.Open(folder)
	if err != nil {
		return nil, err
	}
	defer model.Close()
	input, err := buffer.ReadTensor(inputFile)
	if err != nil {
		return nil, err
	}
	return model.Run(context.Background(), input)
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: go run ./examples/custom/go MODEL INPUT.npy")
	}
	outputs, err := run(os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	for _, output := range outputs {
		fmt.Println(output.Value())
	}
}
