package main

import (
	"fmt"
	"strings"

	"github.com/coracle-engine/coracle/go/kernel"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

// engineFlags are those of every command that opens a model.
type engineFlags struct {
	threads         int
	backend         string
	precision       precisionFlag
	plugins, orders []string
}

func (f *engineFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&f.threads, "threads", 0, "threads of one run (default: every core)")
	flags.StringVar(&f.backend, "backend", "", "cpu, opencl, auto (a GPU if one works, else the CPU), or a `NAME` that \"coracle devices\" lists (default: cpu)")
	flags.Var(&f.precision, "precision", "float32, or reduced for 16-bit and 8-bit products (default: $CORACLE_PRECISION, else float32)")
	flags.StringArrayVar(&f.plugins, "plugin", nil, "a shared library of kernels, as `FILE.so`")
	flags.StringArrayVar(&f.orders, "kernel-order", nil, "the order of a kernel's arguments, as `OPERATOR:INPUTS:ATTRIBUTES:OUTPUTS`, each a list or empty")
	command.PreRunE = func(*cobra.Command, []string) error { return f.loadKernels() }
}

func (f *engineFlags) loadKernels() error {
	for _, plugin := range f.plugins {
		if err := kernel.LoadPlugin(plugin); err != nil {
			return err
		}
	}
	for _, order := range f.orders {
		parts := strings.Split(order, ":")
		if len(parts) != 4 {
			return fmt.Errorf("--kernel-order %q is not of the form my_op:X,Y:alpha,beta:Out", order)
		}
		var lists [3][]string
		for i, part := range parts[1:] {
			if part != "" {
				lists[i] = strings.Split(part, ",")
			}
		}
		if err := kernel.SetOrder(parts[0], kernel.Order{Inputs: lists[0], Attributes: lists[1], Outputs: lists[2]}); err != nil {
			return err
		}
	}
	return nil
}

func (f *engineFlags) options() []paddle.Option {
	options := []paddle.Option{paddle.WithThreads(f.threads), paddle.WithBackend(f.backend)}
	if f.precision != "" {
		options = append(options, paddle.WithReducedPrecision(f.precision == "reduced"))
	}
	return options
}
