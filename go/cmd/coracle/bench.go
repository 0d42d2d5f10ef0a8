package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

type benchFlags struct {
	modelFlags
	shapes []string
	runs   int
}

func benchCommand() *cobra.Command {
	var flags benchFlags
	command := &cobra.Command{
		Use:   "bench MODEL",
		Short: "Time a model",
		Long: "Time a model.\n\nAn input that is not given is made up: random reals from 0 to 1, or zeros. Its free dimensions\n" +
			"are 1 for the batch, 320 for a picture's sides and 64 otherwise, unless --shape says.\n" +
			"In reduced precision it also shows how far each output is from float32's.",
		Args: oneModel,
		RunE: flags.bench,
	}
	flags.register(command)
	command.Flags().StringArrayVar(&flags.shapes, "shape", nil, "the shape of a made-up input, as `NAME=1,3,640,640`")
	command.Flags().IntVar(&flags.runs, "runs", 20, "timed runs")
	return command
}

func defaultShape(declared []int) []int {
	shape := append([]int{}, declared...)
	for axis, extent := range shape {
		switch {
		case extent >= 0:
		case axis == 0:
			shape[axis] = 1
		case len(shape) == 4:
			shape[axis] = 320
		default:
			shape[axis] = 64
		}
	}
	return shape
}

func madeUp(input paddle.TensorInfo, shape []int) (*paddle.Tensor, error) {
	const mostElements = 1 << 28
	count := 1
	for _, extent := range shape {
		if count *= min(extent, mostElements+1); count > mostElements {
			return nil, fmt.Errorf("input %q: shape %v is over the limit of 2^28 made-up elements", input.Name, shape)
		}
	}
	zeros, err := buffer.New(buffer.TypeOf(input.DType), shape...)
	if err != nil {
		return nil, err
	}
	tensor, err := zeros.Tensor()
	if err != nil {
		return nil, err
	}
	if reals, err := paddle.Data[float32](tensor); err == nil {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range reals {
			reals[i] = random.Float32()
		}
	}
	return tensor.WithName(input.Name), nil
}

func (f *benchFlags) allInputs(declared []paddle.TensorInfo) ([]*paddle.Tensor, error) {
	tensors, err := f.readInputs(declared)
	if err != nil {
		return nil, err
	}
	shapes := map[string][]int{}
	for _, argument := range f.shapes {
		name, text, err := splitNamed(argument, declared)
		if err == nil {
			shapes[name], err = parseNumbers(text)
		}
		if err != nil {
			return nil, fmt.Errorf("--shape %w", err)
		}
	}
	for _, input := range declared {
		if indexOfName(tensors, input.Name) >= 0 {
			continue
		}
		if shapes[input.Name] == nil {
			shapes[input.Name] = defaultShape(input.Shape)
		}
		tensor, err := madeUp(input, shapes[input.Name])
		if err != nil {
			return nil, err
		}
		tensors = append(tensors, tensor)
	}
	return tensors, f.attachLoDs(declared, tensors)
}

func (f *benchFlags) bench(command *cobra.Command, arguments []string) error {
	if f.runs < 1 {
		return errors.New("--runs must be at least 1")
	}
	start := time.Now()
	model, err := paddle.Open(arguments[0], f.options()...)
	if err != nil {
		return err
	}
	defer model.Close()
	load, out := time.Since(start), command.OutOrStdout()
	inputs, err := f.allInputs(model.Inputs())
	if err != nil {
		return err
	}
	for _, input := range inputs {
		fmt.Fprintf(out, "input %s  %v  %s\n", printable(input.Name()), input.DType(), shapeText(input.Shape()))
	}
	outputs := make([]*paddle.Tensor, len(model.Outputs()))
	var times []float64
	for range f.runs + 1 {
		start = time.Now()
		if err := model.RunInto(command.Context(), outputs, inputs...); err != nil {
			return err
		}
		times = append(times, time.Since(start).Seconds()*1e3)
	}
	first, times := times[0], times[1:]
	slices.Sort(times)
	fmt.Fprintf(out, "load %.2f ms, first run %.2f ms\n", load.Seconds()*1e3, first)
	fmt.Fprintf(out, "%d runs: median %.3f ms, fastest %.3f ms, slowest %.3f ms\n", f.runs, times[f.runs/2], times[0], times[f.runs-1])
	if f.profile {
		if err := printProfile(command, model, f.runs, inputs); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "working memory %.1f MiB\n", float64(model.Trim())/(1<<20))
	if model.Precision() == "float32" {
		return nil
	}
	if !f.profile { // which has said it
		if err := printPrecision(out, model); err != nil {
			return err
		}
	}
	return f.compareWithFloat32(command, arguments[0], inputs, outputs)
}

func (f *benchFlags) compareWithFloat32(command *cobra.Command, path string, inputs, outputs []*paddle.Tensor) error {
	model, err := paddle.Open(path, append(f.options(), paddle.WithReducedPrecision(false))...)
	if err != nil {
		return err
	}
	defer model.Close()
	exact, err := model.Run(command.Context(), inputs...)
	if err != nil {
		return err
	}
	for i, output := range outputs {
		fmt.Fprintf(command.OutOrStdout(), "output %s against float32: %s\n", printable(output.Name()), distance(output, exact[i]))
	}
	return nil
}
