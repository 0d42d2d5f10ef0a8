package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

// modelFlags are what run and bench share.
type modelFlags struct {
	engineFlags
	inputs, lods []string
	profile      bool
}

func (f *modelFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.inputs, "input", nil, "an input as `NAME=FILE.npy`; a model with one input needs no name")
	flags.StringArrayVar(&f.lods, "lod", nil, "a level of an input's sequence offsets, as `NAME=0,3,7`")
	f.engineFlags.register(command)
	flags.BoolVar(&f.profile, "profile", false, "show each step's time and its share of the machine's peak")
}

// splitNamed splits NAME=VALUE at the name of one of the model's inputs, since both sides may hold an equals sign.
func splitNamed(argument string, inputs []paddle.TensorInfo) (name, value string, err error) {
	var names []string
	for _, input := range inputs {
		if value, found := strings.CutPrefix(argument, input.Name+"="); found {
			return input.Name, value, nil
		}
		names = append(names, strconv.Quote(input.Name))
	}
	if len(inputs) == 1 && !strings.Contains(argument, "=") {
		return inputs[0].Name, argument, nil
	}
	return "", "", fmt.Errorf("%q does not begin with the name of an input and \"=\"; the model has %s", argument, strings.Join(names, ", "))
}

// parseNumbers reads 1,3,48,320 or 1x3x48x320, with any spaces or brackets.
func parseNumbers(text string) ([]int, error) {
	numbers := []int{}
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(", x[]()", r) }) {
		number, err := strconv.Atoi(field)
		if err != nil || number < 0 {
			return nil, fmt.Errorf("%q is not a list of whole numbers from 0", text)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

func (f *modelFlags) readInputs(declared []paddle.TensorInfo) (tensors []*paddle.Tensor, err error) {
	for _, argument := range f.inputs {
		name, path, err := splitNamed(argument, declared)
		if err != nil {
			return nil, fmt.Errorf("--input %w", err)
		}
		tensor, err := buffer.ReadTensor(path)
		if err != nil {
			return nil, err
		}
		tensors = append(tensors, tensor.WithName(name))
	}
	return tensors, nil
}

func indexOfName(tensors []*paddle.Tensor, name string) int {
	return slices.IndexFunc(tensors, func(t *paddle.Tensor) bool { return t.Name() == name })
}

func (f *modelFlags) attachLoDs(declared []paddle.TensorInfo, tensors []*paddle.Tensor) error {
	for _, argument := range f.lods {
		name, text, err := splitNamed(argument, declared)
		if err != nil {
			return fmt.Errorf("--lod %w", err)
		}
		offsets, err := parseNumbers(text)
		if err != nil {
			return fmt.Errorf("--lod %w", err)
		}
		if i := indexOfName(tensors, name); i >= 0 {
			tensors[i] = tensors[i].WithLoD(append(tensors[i].LoD(), offsets)...)
		}
	}
	return nil
}
