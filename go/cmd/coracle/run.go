package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

type runFlags struct {
	modelFlags
	folder string
}

func runCommand() *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:   "run MODEL --input NAME=FILE.npy ... --output DIR",
		Short: "Run a model on .npy files",
		Args:  oneModel,
		RunE:  flags.run,
	}
	flags.register(command)
	command.Flags().StringVar(&flags.folder, "output", "", "write the outputs to `DIR` as 0.npy, 1.npy and so on")
	return command
}

func (f *runFlags) run(command *cobra.Command, arguments []string) error {
	model, err := paddle.Open(arguments[0], f.options()...)
	if err != nil {
		return err
	}
	defer model.Close()
	inputs, err := f.readInputs(model.Inputs())
	if err != nil {
		return err
	}
	if err := f.attachLoDs(model.Inputs(), inputs); err != nil {
		return err
	}
	outputs, err := model.Run(command.Context(), inputs...)
	if err != nil {
		return err
	}
	for i, output := range outputs {
		line := fmt.Sprintf("%s  %v  %s", printable(output.Name()), output.DType(), shapeText(output.Shape()))
		if lod := output.LoD(); lod != nil {
			line += fmt.Sprintf("  LoD %v", lod)
		}
		if f.folder != "" {
			path := filepath.Join(f.folder, fmt.Sprintf("%d.npy", i))
			if err := os.MkdirAll(f.folder, 0o777); err != nil {
				return err
			}
			if err := buffer.FromTensor(output).WriteFile(path); err != nil {
				return err
			}
			line = path + "  " + line
		}
		fmt.Fprintln(command.OutOrStdout(), line)
	}
	if f.profile {
		return printProfile(command, model, 3, inputs)
	}
	return nil
}
