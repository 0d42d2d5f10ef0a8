package main

import (
	"fmt"
	"io"

	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
)

// place is a page of one of a command's files.
type place struct {
	name  string
	file  *source.File // nil if it could not be opened
	index int
}

func (p place) isPaged() bool { return p.file != nil && !p.file.IsStill() }

func (p place) String() string {
	if p.isPaged() {
		return fmt.Sprintf("%s, page %d", printable(p.name), p.index+1)
	}
	return printable(p.name)
}

// stem is what the names of its results begin with.
func (p place) stem() string {
	if p.isPaged() {
		return fmt.Sprintf("%s-page%d", stemOf(p.name), p.index+1)
	}
	return stemOf(p.name)
}

// identify adds its fields to a line of JSON.
func (p place) identify(fields map[string]any) map[string]any {
	if fields["file"] = p.name; p.isPaged() {
		fields["page"], fields["pages"] = p.index+1, p.file.Count()
	}
	return fields
}

// batch is one command's way through the pages of its files. It goes on past those that fail.
type batch struct {
	command  *cobra.Command
	flags    *pageFlags
	files    []string
	json     bool // a failure gets a line of JSON too
	pngs     *pngWriter
	bar      *progressbar.ProgressBar
	total    int // pages so far known of; a file that is not yet open counts as one
	hasPages bool
	failures int
	lone     error // of the only page
}

func newBatch(command *cobra.Command, flags *pageFlags, files []string, json bool) *batch {
	return &batch{
		command: command, flags: flags, files: files, json: json, total: len(files),
		pngs: newPNGWriter(command, files), bar: newBar(command.ErrOrStderr(), int64(len(files))),
	}
}

// print keeps the progress bar out of the way.
func (b *batch) print(text string) error {
	_ = b.bar.Clear()
	_, err := io.WriteString(b.command.OutOrStdout(), text)
	return err
}

func (b *batch) warn(at place, warnings []string) {
	for _, warning := range warnings {
		_ = b.bar.Clear()
		warn(b.command, "%v: %s", at, warning)
	}
}

// done is count, with a line of JSON for a failure if the output is that.
func (b *batch) done(at place, failure error) error {
	if err := b.count(at, failure); err != nil || failure == nil || !b.json {
		return err
	}
	return writeJSON(b.command.OutOrStdout(), at.identify(map[string]any{"error": message(failure)}))
}

// count notes that a page is over, and reports its failure if it had one. An error that it returns ends the batch.
func (b *batch) count(at place, failure error) error {
	if interrupted := b.command.Context().Err(); interrupted != nil {
		return interrupted
	}
	if failure != nil {
		_ = b.bar.Clear()
		if b.failures++; b.total == 1 {
			b.lone = fmt.Errorf("%v: %s", at, message(failure))
		} else {
			warn(b.command, "%v: %s", at, message(failure))
		}
	}
	if b.total > 1 {
		_ = b.bar.Add(1)
	}
	return nil
}

// run visits each file that opens. The visitor calls done or count for each of the pages.
func (b *batch) run(visit func(name string, file *source.File, indexes []int) error) error {
	if !(b.flags.dpi >= 0 && b.flags.dpi <= source.MaxDPI) {
		return usageError{fmt.Errorf("--dpi must be from 0 to %d", source.MaxDPI)}
	}
	defer func() { _ = b.bar.Clear() }()
	for _, name := range b.files {
		file, indexes, err := b.flags.open(b.command, name)
		if err != nil {
			err = b.done(place{name: name}, err)
		} else {
			b.total, b.hasPages = b.total+len(indexes)-1, b.hasPages || !file.IsStill()
			if b.total > 1 {
				b.bar.ChangeMax(b.total)
			}
			err = visit(name, file, indexes)
			_ = file.Close()
		}
		if err != nil {
			return err
		}
	}
	if b.failures == 0 || b.lone != nil {
		return b.lone
	}
	things := "pictures"
	if b.hasPages {
		things = "pages"
	}
	return fmt.Errorf("%d of %d %s failed", b.failures, b.total, things)
}
