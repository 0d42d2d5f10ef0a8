package main

import (
	"io"
	"os"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// newBar shows only on a terminal.
func newBar(to io.Writer, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	if !isTerminal(to) {
		to = io.Discard
	}
	return progressbar.NewOptions64(max(total, 1), append(options, progressbar.OptionSetWriter(to), progressbar.OptionShowCount(),
		progressbar.OptionClearOnFinish())...)
}

// warnOfIdleFlags names those of the flags that were given.
func warnOfIdleFlags(command *cobra.Command, when string, names ...string) {
	for _, name := range names {
		if command.Flags().Changed(name) {
			warn(command, "--%s does nothing %s", name, when)
		}
	}
}
