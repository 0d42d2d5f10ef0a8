package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

type inspectFlags struct {
	engineFlags
	dot, json bool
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
	command.Flags().BoolVar(&flags.json, "json", false, "print the description as one JSON object instead")
	for _, other := range []string{"dot", "backend", "precision"} {
		command.MarkFlagsMutuallyExclusive("json", other)
	}
	return command
}

func (f *inspectFlags) inspect(command *cobra.Command, arguments []string) error {
	choosesPrecision := f.precision != "" || os.Getenv("CORACLE_PRECISION") != ""
	if !f.dot {
		if err := f.describe(command, arguments[0]); err != nil || f.json || (f.backend == "" && !choosesPrecision) {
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

func (f *inspectFlags) describe(command *cobra.Command, path string) error {
	d, err := paddle.Inspect(path)
	if err != nil {
		return err
	}
	var unsupported []string
	for _, use := range d.Operators {
		if !use.Supported {
			unsupported = append(unsupported, printable(use.Name))
		}
	}
	var reasons map[string]string
	if len(unsupported) > 0 {
		if reasons, err = paddle.Refusals(path); err != nil {
			return err
		}
	}
	print := printDescription
	if f.json {
		print = printDescriptionAsJSON
	}
	if err := print(command.OutOrStdout(), d, reasons); err != nil || len(unsupported) == 0 {
		return err
	}
	return fmt.Errorf("unsupported operators: %s", strings.Join(unsupported, ", "))
}

func printDescription(to io.Writer, d *paddle.Description, reasons map[string]string) error {
	out := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "Format: %s\n", d.Format)
	for i, ports := range [][]paddle.TensorInfo{d.Inputs, d.Outputs} {
		fmt.Fprintln(out, []string{"Inputs:", "Outputs:"}[i])
		for _, port := range ports {
			fmt.Fprintf(out, "  %s\t%v\t%s\n", printable(port.Name), port.DType, shapeText(port.Shape))
		}
	}
	fmt.Fprintln(out, "Operators:")
	for _, use := range d.Operators {
		note := ""
		if !use.Supported {
			note = "\tnot supported: " + printable(reasons[use.Name])
		}
		fmt.Fprintf(out, "  %s\t%d%s\n", printable(use.Name), use.Count, note)
	}
	return out.Flush()
}

func printDescriptionAsJSON(out io.Writer, d *paddle.Description, reasons map[string]string) error {
	ports := func(infos []paddle.TensorInfo) []any {
		list := []any{}
		for _, port := range infos {
			list = append(list, map[string]any{"name": port.Name, "dtype": port.DType.String(), "shape": port.Shape})
		}
		return list
	}
	operators := []any{}
	for _, use := range d.Operators {
		fields := map[string]any{"name": use.Name, "count": use.Count, "supported": use.Supported}
		if !use.Supported {
			fields["reason"] = reasons[use.Name]
		}
		operators = append(operators, fields)
	}
	return writeJSON(out, map[string]any{
		"format": d.Format, "inputs": ports(d.Inputs), "outputs": ports(d.Outputs), "operators": operators, "supported": len(reasons) == 0,
	})
}

// writeJSON writes one line.
func writeJSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printable keeps control characters in a model's names away from the terminal.
func printable(name string) string {
	const nonJoiner, joiner = '\u200c', '\u200d' // which Persian and Hindi are spelt with
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) && r != joiner && r != nonJoiner }) {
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
