package main

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/results"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

type ocrFlags struct {
	pictureFlags
	pipeline pipelineFlags
	read     vision.ReadOptions
	boxFile  string
	words    bool
}

func ocrCommand() *cobra.Command {
	var f ocrFlags
	command := &cobra.Command{
		Use:   "ocr PICTURE...",
		Short: "Read the text in pictures and PDFs",
		Long:  "Read the text in pictures and PDFs.\n\n" + picturesHelp,
		RunE:  f.run,
	}
	f.register(command)
	f.pipeline.register(command, defaultDetector, defaultRecognizer)
	flags := command.Flags()
	flags.BoolVar(&f.profile, "profile", false, "say how long decoding, the networks and the rest took")
	flags.BoolVar(&f.words, "words", false, "give each word, with its score and box")
	flags.IntVar(&f.read.MaxLines, "max-lines", 0, "read only so many lines of a page (default: all)")
	flags.BoolVar(&f.read.DetectOnly, "detect-only", false, "only find the lines")
	flags.BoolVar(&f.read.RecognizeOnly, "recognize-only", false, "read each picture as one line")
	flags.StringVar(&f.boxFile, "boxes", "", "read only the boxes in `FILE`: what --json printed for one page, or a JSON list of boxes")
	return command
}

// takeBoxes also has PDF pages drawn at the resolution to which the boxes refer.
func (f *ocrFlags) takeBoxes() error {
	boxes, dpi, err := readBoxes(f.boxFile)
	if err != nil {
		return err
	} else if dpi != 0 && f.pages.dpi != 0 && dpi != f.pages.dpi {
		return fmt.Errorf("its boxes were found at --dpi %g, not %g", dpi, f.pages.dpi)
	}
	f.read.RecognizeOnly, f.read.Boxes = true, boxes
	f.pages.dpi = cmp.Or(f.pages.dpi, dpi)
	return nil
}

func (f *ocrFlags) chooseTask(command *cobra.Command) error {
	if err := f.pipeline.settle(command); err != nil {
		return err
	}
	if f.boxFile != "" {
		if err := f.takeBoxes(); err != nil {
			return fmt.Errorf("%s: %w", printable(f.boxFile), err)
		}
	}
	switch {
	case f.read.MaxLines < 0:
		return usageError{errors.New("--max-lines is negative")}
	case f.read.DetectOnly && (f.read.RecognizeOnly || f.words):
		return usageError{errors.New("--detect-only cannot go with --recognize-only, --boxes or --words")}
	case f.read.DetectOnly:
		warnOfIdleFlags(command, "with --detect-only", "rec", "lang", "dictionary", "line-orientation")
		f.pipeline.Recognizer = ""
	case f.read.RecognizeOnly:
		warnOfIdleFlags(command, "when no lines are looked for", "det", "page-orientation", "min-side", "max-side", "pixel-threshold", "box-threshold", "unclip-ratio")
		f.pipeline.Detector = ""
	}
	return nil
}

func (f *ocrFlags) run(command *cobra.Command, arguments []string) error {
	if err := f.chooseTask(command); err != nil {
		return err
	}
	files, err := f.listPictures(command, arguments)
	if err != nil {
		return err
	}
	ocr, err := f.pipeline.open(command, f.options())
	if err != nil {
		return err
	}
	defer ocr.Close()
	if f.profile {
		if err := noteDeclinedPrecision(command, cmp.Or(f.pipeline.Detector, f.pipeline.Recognizer), f.options()); err != nil {
			return err
		}
	}
	return f.each(command, files, func(picture image.Image) (*answer, error) {
		page, err := ocr.ReadWith(command.Context(), picture, f.read)
		if err != nil {
			return nil, err
		}
		return f.answer(page), nil
	})
}

func boxedText(t results.Text) string {
	return strings.TrimSpace(fmt.Sprintf("%.3f %v %s", t.Score, t.Box, printable(t.Text)))
}

func (f *ocrFlags) answer(page *vision.Page) *answer {
	lines := results.Lines(page, f.words)
	a := &answer{fields: map[string]any{"lines": lines}, networkTime: page.NetworkTime}
	for _, line := range lines {
		if f.read.DetectOnly {
			a.text = append(a.text, boxedText(line))
		} else if !f.words && (line.Text != "" || f.read.RecognizeOnly) {
			a.text = append(a.text, printable(line.Text))
		}
		for _, word := range line.Words {
			a.text = append(a.text, boxedText(word))
		}
	}
	if !f.words {
		page.Words = nil
	}
	a.draw = func(c *canvas.Canvas) {
		c.Page(page)
		for _, word := range page.Words {
			c.Outline(word.Box, word.Line)
		}
	}
	if page.Turn != 0 {
		a.fields["turn"] = page.Turn
	}
	if page.Vertical {
		a.fields["vertical"] = true
	}
	if page.LeftOut > 0 {
		a.fields["left_out"] = page.LeftOut
		a.warnings = []string{fmt.Sprintf("%d of %d lines are left out by --max-lines or --min-score", page.LeftOut, page.LeftOut+len(lines))}
	}
	return a
}
