package main

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

func inspectCommand() *cobra.Command {
	var flags engineFlags
	command := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Show a model's format, inputs, outputs and operators",
		Long:  "Show a model's format, inputs, outputs and operators.\nThe exit status is 1 if an operator is not supported.",
		Args:  oneModel,
		RunE:  inspect,
	}
	flags.register(command)
	return command
}

func inspect(command *cobra.Command, arguments []string) error {
	d, err := paddle.Inspect(arguments[0])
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
