package main

import (
	"image"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

// pipelineFlags are what ocr and serve share.
type pipelineFlags struct{ vision.OCRConfig }

func (f *pipelineFlags) register(command *cobra.Command, detector, recognizer string) {
	flags := command.Flags()
	flags.StringVar(&f.Detector, "det", detector, "the `MODEL` that finds lines")
	flags.StringVar(&f.Recognizer, "rec", recognizer, "the `MODEL` that reads them")
	flags.StringVar(&f.LineOrientation, "line-orientation", "", "a `MODEL` that turns upside-down lines, such as PP-LCNet_x0_25_textline_ori")
	flags.StringVar(&f.PageOrientation, "page-orientation", "", "a `MODEL` that turns pages upright, such as PP-LCNet_x1_0_doc_ori")
	flags.StringVar(&f.Dictionary, "dictionary", "", "the recognizer's characters, as a `FILE` with one on each line (default: from its folder)")
	flags.IntVar(&f.MaxSide, "max-side", 4000, "reduce larger pictures to this many pixels for finding lines")
	flags.Float32Var(&f.MinScore, "min-score", 0, "leave out lines that score less")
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

func ocrCommand() *cobra.Command {
	var flags pictureFlags
	var pipeline pipelineFlags
	command := &cobra.Command{
		Use:   "ocr PICTURE...",
		Short: "Read the text in pictures",
		Long:  "Read the text in pictures.\n\n" + picturesHelp,
		RunE: func(command *cobra.Command, arguments []string) error {
			files, err := flags.listPictures(command, arguments)
			if err != nil {
				return err
			}
			ocr, err := pipeline.open(command, flags.options())
			if err != nil {
				return err
			}
			defer ocr.Close()
			if flags.profile {
				if err := noteDeclinedPrecision(command, pipeline.Detector, flags.options()); err != nil {
					return err
				}
			}
			return flags.each(command, files, func(picture image.Image) (*answer, error) {
				page, err := ocr.Read(command.Context(), picture)
				if err != nil {
					return nil, err
				}
				return pageAnswer(page), nil
			})
		},
	}
	flags.register(command)
	pipeline.register(command, "PP-OCRv6_small_det", "PP-OCRv6_small_rec")
	command.Flags().BoolVar(&flags.profile, "profile", false, "say how long decoding, the networks and the rest took")
	return command
}

func pageAnswer(page *vision.Page) *answer {
	type line struct {
		Text  string    `json:"text"`
		Score float32   `json:"score"`
		Box   [4][2]int `json:"box"`
	}
	lines := make([]line, len(page.Lines))
	a := &answer{fields: map[string]any{"lines": lines}, networkTime: page.NetworkTime, draw: func(c *canvas.Canvas) { c.Page(page) }}
	for i, l := range page.Lines {
		lines[i] = line{Text: l.Text, Score: l.Score}
		for j, corner := range l.Box {
			lines[i].Box[j] = [2]int{corner.X, corner.Y}
		}
		if l.Text != "" {
			a.text = append(a.text, printable(l.Text))
		}
	}
	if page.Turn != 0 {
		a.fields["turn"] = page.Turn
	}
	return a
}
