package main

import (
	"fmt"
	"image"
	"os"
	"strings"
	"time"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/fonts"
	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/spf13/cobra"
)

const picturesHelp = "A PICTURE is a picture file, a PDF, a folder of them, or - for standard input, which is also the default.\n" +
	"A file or page that fails is reported, the rest go on, and the exit status is 1."

// drawFlags are for drawing results.
type drawFlags struct {
	folder, fontFile string
	font             *fonts.Font
	hasWarned        bool
}

func (f *drawFlags) register(command *cobra.Command) {
	command.Flags().StringVar(&f.folder, "draw", "", "write each picture, with the results on and beside it, as a PNG file in `DIR`")
	command.Flags().StringVar(&f.fontFile, "font", "", "the font `FILE` for --draw (default: one of the system's that has the characters)")
}

// prepare finds mistakes before any work is done.
func (f *drawFlags) prepare(command *cobra.Command) (err error) {
	if f.folder == "" {
		warnOfIdleFlags(command, "without --draw", "font")
		return nil
	}
	err = os.MkdirAll(f.folder, 0o777)
	if err == nil && f.fontFile != "" {
		f.font, err = fonts.Open(f.fontFile)
	}
	return err
}

func (f *drawFlags) write(b *batch, at place, picture image.Image, draw func(*canvas.Canvas)) error {
	if f.folder == "" {
		return nil
	}
	c := canvas.New(picture)
	c.Font = f.font
	if draw(c); c.Unwritten > 0 && !f.hasWarned {
		warn(b.command, "no font has the characters of some labels, so they are drawn as numbers; give one with --font")
		f.hasWarned = true
	}
	_, err := b.pngs.write(f.folder, at.stem(), c.RGBA)
	return err
}

// pictureFlags are what the commands that take pictures share.
type pictureFlags struct {
	engineFlags
	pages         pageFlags
	drawing       drawFlags
	json, profile bool
	maskFolder    string
}

func (f *pictureFlags) register(command *cobra.Command) {
	f.engineFlags.register(command)
	f.pages.register(command)
	f.drawing.register(command)
	command.Flags().BoolVar(&f.json, "json", false, "print one JSON object for each picture or page, on a line of its own")
}

func (f *pictureFlags) listPictures(command *cobra.Command, arguments []string) ([]string, error) {
	files, err := listPictures(command, arguments, f.drawing.folder, f.maskFolder)
	if err != nil {
		return nil, err
	}
	return files, f.drawing.prepare(command)
}

// answer is what a command makes of one picture.
type answer struct {
	fields      map[string]any
	text        []string
	warnings    []string
	draw        func(*canvas.Canvas)
	mask        func() image.Image // if it has one
	networkTime time.Duration
}

// do gives the answer if there is one, even when its files could not be written.
func (f *pictureFlags) do(b *batch, at place, process func(image.Image) (*answer, error)) (*answer, error) {
	start := time.Now()
	page, err := at.file.Page(b.command.Context(), at.index)
	if err != nil {
		return nil, err
	}
	picture, decoding := page.Image, time.Since(start)
	a, err := process(picture)
	if err != nil {
		return nil, err
	}
	if f.profile {
		fmt.Fprintf(b.command.ErrOrStderr(), "%v: decoding %.1f ms, networks %.1f ms, the rest %.1f ms\n", at,
			decoding.Seconds()*1e3, a.networkTime.Seconds()*1e3, (time.Since(start)-decoding-a.networkTime).Seconds()*1e3)
	}
	if at.isPaged() && page.DPI > 0 {
		a.fields["dpi"] = page.DPI
	}
	if warnings := append(page.Warnings, a.warnings...); warnings != nil {
		a.fields["warnings"] = warnings
		b.warn(at, warnings)
	}
	if f.maskFolder != "" {
		if a.fields["mask"], err = b.pngs.write(f.maskFolder, at.stem(), a.mask()); err != nil {
			return a, err
		}
	}
	return a, f.drawing.write(b, at, picture, a.draw)
}

func (f *pictureFlags) print(b *batch, at place, a *answer) error {
	var output strings.Builder
	if f.json {
		if err := writeJSON(&output, at.identify(a.fields)); err != nil {
			return fmt.Errorf("%v: %w", at, err)
		}
		return b.print(output.String())
	}
	if b.total > 1 {
		fmt.Fprintf(&output, "==> %v <==\n", at)
	}
	for _, line := range a.text {
		fmt.Fprintln(&output, line)
	}
	return b.print(output.String())
}

// report gives a page one line of JSON, even if it has both an answer and a failure.
func (f *pictureFlags) report(b *batch, at place, a *answer, failure error) error {
	if a == nil {
		return b.done(at, failure)
	}
	if failure != nil {
		a.fields["error"] = message(failure)
	}
	if err := f.print(b, at, a); err != nil {
		return err
	}
	return b.count(at, failure)
}

func (f *pictureFlags) each(command *cobra.Command, files []string, process func(image.Image) (*answer, error)) error {
	b := newBatch(command, &f.pages, files, f.json)
	return b.run(func(name string, file *source.File, indexes []int) error {
		for _, index := range indexes {
			at := place{name, file, index}
			a, failure := f.do(b, at, process)
			if err := f.report(b, at, a, failure); err != nil {
				return err
			}
		}
		return nil
	})
}
