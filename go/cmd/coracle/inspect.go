package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

type inspectFlags struct {
	engineFlags
	dot bool
}

func inspectCommand() *cobra.Command {
	var flags inspectFlags
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's format, inputs, outputs and operators",
		Long: "Show a model's format, inputs, outputs and operators.\nThe exit status is 1 if an operator is not supported.\n" +
			"With --backend it also shows the compiled subgraphs, and why each other operator stayed behind.\n" +
			"With --precision it also shows what the model will compute in on this processor.",
		Args: oneModel,
		RunE: flags.inspect,
	}
	flags.register(command)
	command.Flags().BoolVar(&flags.dot, "dot", false, "print the optimised graph and its subgraphs for Graphviz instead")
	return command
}

func (f *inspectFlags) inspect(command *cobra.Command, arguments []string) error {
	choosesPrecision := f.precision != "" || os.Getenv("CORACLE_PRECISION") != ""
	if !f.dot {
		if err := describe(command, arguments[0]); err != nil || (f.backend == "" && !choosesPrecision) {
			return err
		}
	}
	model, err := paddle.Open(arguments[0], f.options()...)
	if err != nil {
		return err
	}
	defer model.Close()
	if !f.dot && choosesPrecision {
		if err := printPrecision(command.OutOrStdout(), model); err != nil || f.backend == "" {
			return err
		}
	}
	placements, err := model.Placements()
	if err != nil {
		return err
	}
	out := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
	if f.dot {
		printDot(out, placements)
	} else {
		printSubgraphs(out, placements)
	}
	return out.Flush()
}

func describe(command *cobra.Command, path string) error {
	d, err := paddle.Inspect(path)
	if err != nil {
		return err
	}
	out := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Format: %s\n", d.Format)
	for i, ports := range [][]paddle.TensorInfo{d.Inputs, d.Outputs} {
		fmt.Fprintln(out, []string{"Inputs:", "Outputs:"}[i])
		for _, port := range ports {
			fmt.Fprintf(out, "  %s\t%v\t%s\n", printable(port.Name), port.DType, shapeText(port.Shape))
		}
	}
	fmt.Fprintln(out, "Operators:")
	var unsupported []string
	for _, use := range d.Operators {
		note := ""
		if !use.Supported {
			note, unsupported = "\tnot supported", append(unsupported, printable(use.Name))
		}
		fmt.Fprintf(out, "  %s\t%d%s\n", printable(use.Name), use.Count, note)
	}
	if err := out.Flush(); err != nil || len(unsupported) == 0 {
		return err
	}
	return fmt.Errorf("unsupported operators: %s", strings.Join(unsupported, ", "))
}

// printable keeps control characters in a model's names away from the terminal.
func printable(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return strconv.QuoteToGraphic(name)
	}
	return name
}

func shapeText(shape []int) string {
	if shape == nil {
		return "any shape"
	}
	return strings.NewReplacer(" ", ", ", "-1", "?").Replace(fmt.Sprint(shape))
}
