package main

import (
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

// engineFlags are those of every command that runs a model.
type engineFlags struct {
	threads int
}

func (f *engineFlags) register(command *cobra.Command) {
	command.Flags().IntVar(&f.threads, "threads", 0, "threads of one run (default: every core)")
}

func (f *engineFlags) options() []paddle.Option {
	return []paddle.Option{paddle.WithThreads(f.threads)}
}
