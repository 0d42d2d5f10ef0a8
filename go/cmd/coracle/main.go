// Command coracle inspects, runs and times PaddlePaddle models.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "coracle",
		Short:         "Inspect, run and time PaddlePaddle models",
		Long:          "Inspect, run and time PaddlePaddle models.\n\nMODEL is a model's folder, or its program file with the weights beside it.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.AddCommand(inspectCommand(), runCommand(), benchCommand())
	return root
}

func oneModel(command *cobra.Command, arguments []string) error {
	if len(arguments) != 1 {
		return fmt.Errorf("usage: %s", command.UseLine())
	}
	return nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "coracle:", strings.TrimPrefix(err.Error(), "paddle: "))
		os.Exit(1)
	}
}
