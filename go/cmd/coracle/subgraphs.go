package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

func devicesCommand() *cobra.Command {
	return &cobra.Command{
		Use: "devices", Short: "List what --backend can name", Args: noArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			out := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, device := range paddle.Devices() {
				description := printable(device.Description)
				if device.IsGPU {
					description = "GPU: " + description
				}
				fmt.Fprintf(out, "%s\t%s\n", device.Backend, description)
			}
			return out.Flush()
		},
	}
}

// grouped gives the distinct keys in order, and the positions that have each. The empty key is left out.
func grouped(placements []paddle.Placement, key func(paddle.Placement) string) (keys []string, members map[string][]int) {
	members = map[string][]int{}
	for i, p := range placements {
		if k := key(p); k != "" {
			if members[k] = append(members[k], i); len(members[k]) == 1 {
				keys = append(keys, k)
			}
		}
	}
	return keys, members
}

func programOf(p paddle.Placement) string { return p.Program }

func printSubgraphs(out io.Writer, placements []paddle.Placement) {
	programs, members := grouped(placements, programOf)
	fmt.Fprintf(out, "Subgraphs: %d\n", len(programs))
	for _, program := range programs {
		list := members[program]
		fmt.Fprintf(out, "  %s\t%d operators\tfrom %s to %s\n", program, len(list),
			printable(placements[list[0]].Description), printable(placements[list[len(list)-1]].Description))
	}
	others, members := grouped(placements, func(p paddle.Placement) string {
		if p.Program != "" {
			return ""
		}
		return printable(p.Description) + "\t" + p.Reason
	})
	if len(others) > 0 {
		fmt.Fprintln(out, "Staying behind:")
	}
	for _, other := range others {
		fmt.Fprintf(out, "  %d x %s\n", len(members[other]), other)
	}
}

func printDot(out io.Writer, placements []paddle.Placement) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	fmt.Fprintln(out, "digraph model {\n  node [shape=box];")
	for i, p := range placements {
		fmt.Fprintf(out, "  n%d [label=\"%s\", tooltip=\"%s\"];\n", i, escape(printable(p.Description)), escape(p.Reason))
		for _, source := range slices.Compact(slices.Sorted(slices.Values(p.Sources))) {
			fmt.Fprintf(out, "  n%d -> n%d;\n", source, i)
		}
	}
	programs, members := grouped(placements, programOf)
	for _, program := range programs {
		fmt.Fprintf(out, "  subgraph cluster_%s {\n    label=\"%[1]s\"; style=filled; color=lightblue;\n   ", program)
		for _, i := range members[program] {
			fmt.Fprintf(out, " n%d;", i)
		}
		fmt.Fprintln(out, "\n  }")
	}
	fmt.Fprintln(out, "}")
}
