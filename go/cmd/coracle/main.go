// Command coracle runs PaddlePaddle models: on pictures, on tensors, or as a server.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "coracle",
		Short:         "Run PaddlePaddle models",
		Long:          "Run PaddlePaddle models.\n\nMODEL is a model's folder, a .tar file of it, its program file with the weights beside it, or the\nname of an official model, which is downloaded once.",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.AddCommand(ocrCommand(), classifyCommand(), detectCommand(), segmentCommand(), pullCommand(), serveCommand(), inspectCommand(), runCommand(), benchCommand(), devicesCommand())
	return root
}

func usage(command *cobra.Command) error { return fmt.Errorf("usage: %s", command.UseLine()) }

// oneModel replaces the only argument, a MODEL, by its path.
func oneModel(command *cobra.Command, arguments []string) (err error) {
	if len(arguments) != 1 {
		return usage(command)
	}
	arguments[0], err = locate(command, arguments[0])
	return err
}

func atLeastOne(command *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return usage(command)
	}
	return nil
}

func message(err error) string { return strings.TrimPrefix(err.Error(), "paddle: ") }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "coracle:", message(err))
		os.Exit(1)
	}
}
