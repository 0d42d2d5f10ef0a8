package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/results"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

// pipelineFlags are what ocr, document and serve share.
type pipelineFlags struct {
	vision.OCRConfig
	language string
}

func (f *pipelineFlags) register(command *cobra.Command, detector, recognizer string) {
	flags := command.Flags()
	flags.StringVar(&f.Detector, "det", detector, "the `MODEL` that finds lines")
	flags.StringVar(&f.Recognizer, "rec", recognizer, "the `MODEL` that reads them")
	flags.StringVar(&f.language, "lang", "", "take the official recognizer for a `LANGUAGE`, such as de, ru, ko or ar")
	flags.StringVar(&f.LineOrientation, "line-orientation", "", "a `MODEL` that turns upside-down lines, such as PP-LCNet_x0_25_textline_ori")
	flags.StringVar(&f.PageOrientation, "page-orientation", "", "a `MODEL` that turns pages upright before they are read, such as PP-LCNet_x1_0_doc_ori")
	flags.StringVar(&f.Dictionary, "dictionary", "", "the recognizer's characters, as a `FILE` with one on each line (default: from its folder)")
	flags.IntVar(&f.MinSide, "min-side", 64, "enlarge smaller pictures to this many pixels for finding lines")
	flags.IntVar(&f.MaxSide, "max-side", 4000, "reduce larger pictures to this many pixels for finding lines")
	flags.Float32Var(&f.PixelThreshold, "pixel-threshold", 0.3, "the probability above which a pixel is text")
	flags.Float32Var(&f.BoxThreshold, "box-threshold", 0.6, "the mean probability that a line's box needs")
	flags.Float32Var(&f.UnclipRatio, "unclip-ratio", 1.5, "how much a box is grown")
	flags.Float32Var(&f.MinScore, "min-score", 0, "leave out lines that score less")
}

// applyLanguage comes before any other use of the flags.
func (f *pipelineFlags) applyLanguage(command *cobra.Command) (err error) {
	if f.language == "" {
		return nil
	} else if command.Flags().Changed("rec") {
		return usageError{errors.New("--lang chooses the recognizer, so it cannot go with --rec")}
	}
	f.Detector = cmp.Or(f.Detector, defaultDetector)
	f.Recognizer, err = recognizerFor(f.language)
	return err
}

func (f *pipelineFlags) open(command *cobra.Command, options []paddle.Option) (_ *vision.OCR, err error) {
	config := f.OCRConfig
	for _, model := range []*string{&config.Detector, &config.Recognizer, &config.LineOrientation, &config.PageOrientation} {
		if *model, err = locate(command, *model); err != nil {
			return nil, err
		}
	}
	return vision.OpenOCR(config, options...)
}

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

func (f *ocrFlags) chooseTask(command *cobra.Command) (err error) {
	if err := f.pipeline.applyLanguage(command); err != nil {
		return err
	}
	if f.boxFile != "" {
		f.read.RecognizeOnly = true
		if f.read.Boxes, err = readBoxes(f.boxFile); err != nil {
			return fmt.Errorf("%s: %w", printable(f.boxFile), err)
		}
	}
	switch {
	case f.read.MaxLines < 0:
		return usageError{errors.New("--max-lines is negative")}
	case f.read.DetectOnly && (f.read.RecognizeOnly || f.words):
		return usageError{errors.New("--detect-only cannot go with --recognize-only, --boxes or --words")}
	case f.read.DetectOnly:
		f.pipeline.Recognizer = ""
	case f.read.RecognizeOnly:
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

// givenBox is four corners, or left, top, right and bottom, or an object that has either as its "box".
type givenBox [4]image.Point

func (b *givenBox) UnmarshalJSON(data []byte) error {
	point := func(x, y float64) image.Point { return image.Pt(int(math.Round(x)), int(math.Round(y))) }
	var corners [][]float64
	var sides []float64
	var object struct{ Box *givenBox }
	if json.Unmarshal(data, &corners) == nil && len(corners) == 4 {
		for i, corner := range corners {
			if len(corner) != 2 {
				return fmt.Errorf("the corner %v is not x and y", corner)
			}
			b[i] = point(corner[0], corner[1])
		}
	} else if json.Unmarshal(data, &sides) == nil && len(sides) == 4 {
		*b = canvas.Corners(image.Rectangle{point(sides[0], sides[1]), point(sides[2], sides[3])}.Canon())
	} else if json.Unmarshal(data, &object) == nil && object.Box != nil {
		*b = *object.Box
	} else {
		return fmt.Errorf("%.60s is neither four corners nor [left, top, right, bottom]", data)
	}
	return nil
}

func readBoxes(path string) (boxes [][4]image.Point, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if strings.Contains(text, "\x00") {
		return nil, errors.New("it is not UTF-8 text; save it as that")
	}
	if strings.Contains(text, "}\n{") {
		return nil, errors.New("it has the boxes of several pages; keep one line of it, and choose that page with --pages")
	}
	var page struct{ Lines, Objects []givenBox }
	if strings.HasPrefix(text, "[") {
		err = json.Unmarshal([]byte(text), &page.Lines)
	} else {
		err = json.Unmarshal([]byte(text), &page)
	}
	for _, box := range append(page.Lines, page.Objects...) {
		boxes = append(boxes, box)
	}
	if err == nil && boxes == nil {
		err = errors.New("it has no boxes")
	}
	return boxes, err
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
