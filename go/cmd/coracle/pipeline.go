package main

import (
	"cmp"
	"errors"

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

// settle comes before any other use of the flags.
func (f *pipelineFlags) settle(command *cobra.Command) (err error) {
	for _, name := range []string{"pixel-threshold", "box-threshold", "unclip-ratio", "min-side", "max-side"} {
		if flag := command.Flag(name); flag.Value.String() == "0" {
			warn(command, "--%s 0 selects the default, which is %s", name, flag.DefValue)
		}
	}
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
