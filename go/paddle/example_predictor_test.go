package paddle_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"sync"

	"github.com/coracle-engine/coracle/go/paddle"
)

// The model "linear" takes x of shape [-1, 2], and gives x·[[1 2 3] [4 5 6]] + [10 20 30].
// The model "words" takes sentences of word ids, and gives a vector for each word and their sum for each sentence.
const models = "../../tests/fixtures/models/"

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func openPredictor(name string) *paddle.Predictor {
	config := paddle.NewAnalysisConfig()
	config.SetModel(models+name, "")
	predictor, err := paddle.OpenPredictor(config)
	check(err)
	return predictor
}

// Tensors are bound once. Each run then reads the caller's slice, and writes the output's own memory.
func ExamplePredictor() {
	config := paddle.NewAnalysisConfig()
	config.SetModel(models+"linear", "")
	predictor, err := paddle.OpenPredictor(config)
	check(err)
	defer predictor.Close()

	input, output := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]
	check(predictor.BindInput(input))
	check(predictor.BindOutput(output))

	x := []float32{1, 0}
	check(paddle.SetSlice(input, x, 1, 2))
	for range 2 {
		check(predictor.Run(context.Background()))
		y, err := paddle.View[float32](output)
		check(err)
		fmt.Println(x, y)
		x[1]++
	}
	// Output:
	// [1 0] [11 22 33]
	// [1 1] [15 27 39]
}

// Paddle's own calls copy, and panic on failure.
func ExampleNewPredictor() {
	config := paddle.NewAnalysisConfig()
	config.SetModel(models+"linear-fluid", "")
	predictor := paddle.NewPredictor(config)
	defer paddle.DeletePredictor(predictor)

	input, output := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]
	input.SetValue([]float32{1, 1})
	input.Reshape([]int32{1, 2}) // after SetValue, which takes the shape of its value
	predictor.SetZeroCopyInput(input)
	predictor.ZeroCopyRun()
	predictor.GetZeroCopyOutput(output)
	fmt.Println(output.Value())
	// Output: [[15 27 39]]
}

// A bad request is an error, and costs the next one nothing.
func ExamplePredictor_SetInput() {
	predictor := openPredictor("linear")
	defer predictor.Close()
	input, output := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]

	check(input.Set([][]int64{{1, 1}}))
	err := predictor.SetInput(input)
	fmt.Println(errors.Is(err, paddle.ErrBadInput), err)

	check(input.Set([][]float32{{1, 1}}))
	check(predictor.SetInput(input))
	check(predictor.Run(context.Background()))
	check(predictor.GetOutput(output))
	fmt.Println(output.Value())
	// Output:
	// true paddle: input "x": its type is int64, and the model takes float32
	// [[15 27 39]]
}

func ExamplePredictor_Clone() {
	source := openPredictor("linear")
	defer source.Close()

	var results [2][3]float32
	var workers sync.WaitGroup
	for i := range results {
		workers.Add(1)
		go func() {
			defer workers.Done()
			predictor, err := source.Clone()
			check(err)
			defer predictor.Close()

			input, output := predictor.GetInputTensors()[0], predictor.GetOutputTensors()[0]
			check(paddle.SetSlice(input, []float32{1, float32(i)}, 1, 2))
			check(paddle.SetSlice(output, results[i][:], 1, 3)) // the run writes straight into it
			check(predictor.BindInput(input))
			check(predictor.BindOutput(output))
			check(predictor.Run(context.Background()))
		}()
	}
	workers.Wait()
	fmt.Println(results)
	// Output: [[11 22 33] [15 27 39]]
}

func ExamplePredictor_Unbind() {
	predictor := openPredictor("linear")
	defer predictor.Close()
	input := predictor.GetInputTensors()[0]
	check(paddle.SetSlice(input, []float32{1, 1}, 1, 2))
	check(predictor.BindInput(input))
	fmt.Println(predictor.Run(context.Background()))
	predictor.Unbind(input)
	fmt.Println(predictor.Run(context.Background()))
	// Output:
	// <nil>
	// paddle: input "x" has not been set
}

func ExamplePredictor_GetInputNames() {
	predictor := openPredictor("linear")
	defer predictor.Close()
	fmt.Println(predictor.GetInputNum(), predictor.GetInputName(0), predictor.GetInputNames())
	fmt.Println(predictor.GetOutputNum(), predictor.GetOutputName(0), predictor.GetOutputNames())
	// Output:
	// 1 x [x]
	// 1 fetch_name_0 [fetch_name_0]
}

func ExampleZeroCopyTensor() {
	tensor := paddle.NewZeroCopyTensor()
	tensor.Rename("ids")
	tensor.SetValue([][]int64{{1, 2, 3}, {4, 5, 6}})
	fmt.Println(tensor.Name(), tensor.DataType().String(), tensor.Shape())

	elements, err := paddle.View[int64](tensor)
	check(err)
	elements[0] = 100
	tensor.Reshape([]int32{3, 2})
	fmt.Println(tensor.Value())
	// Output:
	// ids int64 [2 3]
	// [[100 2] [3 4] [5 6]]
}

func ExampleZeroCopyTensor_SetLod() {
	predictor := openPredictor("words")
	defer predictor.Close()
	ids, outputs := predictor.GetInputTensors()[0], predictor.GetOutputTensors()
	check(predictor.BindInput(ids))
	check(predictor.BindOutput(outputs[0]))
	check(predictor.BindOutput(outputs[1]))

	check(paddle.SetSlice(ids, []int64{2, 1, 0}, 3, 1))
	ids.SetLod([]uint{0, 2, 3}) // a sentence of two words, and one of one
	check(predictor.Run(context.Background()))
	fmt.Println(outputs[0].Lod(), outputs[1].Value())
	// Output: [0 2 3] [[6 8] [0 1]]
}

func ExampleModel_RunBound() {
	model, err := paddle.Open(models + "linear")
	check(err)
	defer model.Close()

	y := make([]float32, 3)
	input, err := paddle.NewTensor([]float32{1, 1}, 1, 2)
	check(err)
	output, err := paddle.NewTensor(y, 1, 3)
	check(err)
	check(model.RunBound(context.Background(), []*paddle.Tensor{output}, input))
	fmt.Println(y)
	// Output: [15 27 39]
}
