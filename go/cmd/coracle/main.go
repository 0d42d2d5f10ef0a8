// Command coracle runs PaddlePaddle models: on pictures, on tensors, or as a server.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/spf13/cobra"
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "coracle",
		Short:         "Run PaddlePaddle models",
		Long:          "Run PaddlePaddle models.\n\nMODEL is a model's folder, a .tar file of it, its program file with the weights beside it, or the\nname of an official model, which is downloaded once.",
		Version:       native.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageError{err} })
	root.AddCommand(ocrCommand(), documentCommand(), classifyCommand(), detectCommand(), segmentCommand(), pullCommand(), serveCommand(), inspectCommand(), runCommand(), benchCommand(), devicesCommand())
	return root
}

// usageError is a mistake in the command line. The usage is shown after it.
type usageError struct{ error }

var errArguments = usageError{errors.New("the arguments do not fit the usage")}

func noArguments(_ *cobra.Command, arguments []string) error {
	if len(arguments) > 0 {
		return errArguments
	}
	return nil
}

func warn(command *cobra.Command, format string, arguments ...any) {
	fmt.Fprintln(command.ErrOrStderr(), "coracle:", fmt.Sprintf(format, arguments...))
}

// oneModel replaces the only argument, a MODEL, by its path.
func oneModel(command *cobra.Command, arguments []string) (err error) {
	if len(arguments) != 1 {
		return errArguments
	}
	arguments[0], err = locate(command, arguments[0])
	return err
}

func atLeastOne(_ *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return errArguments
	}
	return nil
}

func message(err error) string { return strings.TrimPrefix(err.Error(), "paddle: ") }

// checkedOutput remembers its first failure, so that no command needs to check what it prints.
type checkedOutput struct {
	io.Writer
	failure error
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	n, err := o.Writer.Write(data)
	o.failure = cmp.Or(o.failure, err)
	return n, err
}

// execute runs the command line, reports any failure, and gives the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	output := &checkedOutput{Writer: root.OutOrStdout()}
	root.SetOut(output)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case output.failure != nil:
		warn(root, "the output cannot be written: %v", output.failure)
	case err == nil:
		return 0
	case errors.Is(err, context.Canceled):
		warn(root, "interrupted")
	case errors.As(err, new(usageError)) || command == root:
		warn(root, "%s\n\n%s", message(err), strings.TrimSpace(command.UsageString()))
	default:
		warn(root, "%s", message(err))
	}
	return 1
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(execute(ctx, rootCommand()))
}
