package vision

// #include "coracle_ocr.h"
import "C"

import (
	"cmp"
	"math"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
)

// OCRConfig names the models of a pipeline. A setting of 0 takes the default of PaddleOCR 3's pipeline, which as there
// wins over the detector's YAML.
type OCRConfig struct {
	// The models' folders. The orientation classifiers are optional. For one task alone, the other's model may be left out.
	Detector, Recognizer, LineOrientation, PageOrientation string
	// Dictionary is a text file with a character on each line. The default is the list in the recognizer's YAML, or
	// else the one text file in its folder.
	Dictionary string

	MinSide        int     // 64: the detector sees a picture enlarged until its shorter side is this long
	MaxSide        int     // 4000: and then reduced until its longer side is no longer than this
	PixelThreshold float32 // 0.3: the probability above which a pixel is text
	BoxThreshold   float32 // 0.6: the mean probability that a box needs
	UnclipRatio    float32 // 1.5: how much a box is grown
	MinScore       float32 // 0: the score that a line needs
}

func narrow(n int) C.int32_t { return C.int32_t(min(max(n, -1), math.MaxInt32)) }

func (c *OCRConfig) translate(arguments *native.Arguments, options []paddle.Option) (*C.coracle_ocr_options, error) {
	if c.Detector == "" && c.Recognizer == "" {
		return nil, errorf(paddle.ErrInvalidArgument, "a detector or a recognizer is needed, and usually both")
	}
	o := &C.coracle_ocr_options{
		struct_size: C.sizeof_coracle_ocr_options, engine: (*C.coracle_options)(arguments.Options(native.Apply(options))),
		min_side: narrow(c.MinSide), max_side: narrow(c.MaxSide), pixel_threshold: C.float(c.PixelThreshold),
		box_threshold: C.float(c.BoxThreshold), unclip_ratio: C.float(c.UnclipRatio), min_score: C.float(c.MinScore),
	}
	for _, stage := range []struct {
		model, task string
		field       **C.coracle_ocr_stage
	}{
		{c.Detector, findingText, &o.detector}, {c.Recognizer, readingText, &o.recognizer},
		{c.LineOrientation, classifying, &o.line_orientation}, {c.PageOrientation, classifying, &o.page_orientation},
	} {
		if stage.model == "" {
			continue
		}
		f, err := openFolder(stage.model, options)
		if err != nil {
			return nil, err
		}
		if *stage.field, err = describeStage(arguments, f, stage.task); err != nil {
			return nil, err
		}
		switch stage.field {
		case &o.detector:
			err = setBoxes(o, f)
		case &o.recognizer:
			err = c.setDictionary(o, arguments, f)
		case &o.line_orientation:
			if s := o.line_orientation; f.yamlName == "" { // PaddleOCR 2's
				s.height, s.width, s.pad, s.swap_channels = 48, 192, true, true
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if arguments.Err != nil {
		return nil, errorf(paddle.ErrInvalidArgument, "%v", arguments.Err)
	}
	return o, nil
}

func setBoxes(o *C.coracle_ocr_options, f *folder) error {
	post := f.yaml.PostProcess
	if post.BoxType != "" && post.BoxType != "quad" {
		return errorf(paddle.ErrUnsupported, "%s: box_type %q, for curved text, is not implemented", f.yamlName, post.BoxType)
	}
	o.dilate, o.score_in_contours = C.bool(post.Dilation), post.ScoreMode == "slow"
	return nil
}

func (c *OCRConfig) setDictionary(o *C.coracle_ocr_options, arguments *native.Arguments, f *folder) (err error) {
	characters, file := []string(f.yaml.PostProcess.Characters), c.Dictionary
	fsys := f.fsys
	if f.archive && file != "" {
		fsys = nil
	}
	if file == "" && characters == nil {
		if file, _ = f.soleList(); file == "" {
			return errorf(paddle.ErrBadModel, "%s has no dictionary, in an inference.yml or as its one .txt file; name the one that the recognizer was trained with", f.path)
		}
	}
	if file != "" {
		characters, err = readLines(fsys, file)
	}
	o.characters, o.character_count = (**C.char)(arguments.Texts(characters)), C.size_t(len(characters))
	return err
}

func describeStage(arguments *native.Arguments, f *folder, task string) (*C.coracle_ocr_stage, error) {
	stage := &C.coracle_ocr_stage{struct_size: C.sizeof_coracle_ocr_stage}
	arguments.Pin(stage)
	if f.fsys == nil {
		stage.path = (*C.char)(arguments.Text(f.model))
	} else if files, count, err := arguments.Files(f.fsys, f.model); err == nil {
		stage.files, stage.file_count = (*C.coracle_file)(files), C.size_t(count)
	} else {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	if f.yamlName == "" {
		return stage, nil
	}
	if err := f.expect(task); err != nil {
		return nil, err
	}
	stage.swap_channels = task != classifying // RGB, unless a step says otherwise
	for _, p := range f.yaml.transforms() {
		if err := cmp.Or(applyStageStep(stage, &p, task), p.checkGiven()); err != nil {
			return nil, within(f.yamlName, err)
		}
	}
	return stage, nil
}

func applyStageStep(stage *C.coracle_ocr_stage, p *parameters, task string) error {
	switch p.Type {
	case "DecodeImage":
		stage.swap_channels = (p.Mode == "BGR") == (task == classifying)
	case "NormalizeImage":
		if _, err := p.normalize(1, imageNetMean, imageNetDeviation); err != nil {
			return err
		}
		scale := 255 * float64(or(p.Scale, 1./255))
		for c := range 3 {
			stage.mean[c], stage.deviation[c] = C.float(or(p.Mean, imageNetMean)[c]/scale), C.float(or(p.Std, imageNetDeviation)[c]/scale)
		}
	case "RecResizeImg", "DetResizeForTest":
		if shape := p.ImageShape; len(shape) >= 2 && !or(p.KeepRatio, false) {
			stage.height, stage.width = C.int32_t(shape[len(shape)-2]), C.int32_t(shape[len(shape)-1])
		}
	case "ResizeImage", "CropImage":
		if p.Size != nil {
			size, err := p.widthAndHeight(p.Size, "size")
			stage.height, stage.width = C.int32_t(size.Y), C.int32_t(size.X)
			return err
		}
	case "ToCHWImage", "KeepKeys", "DetLabelEncode", "MultiLabelEncode", "CTCLabelEncode":
	default:
		return p.unsupported()
	}
	return nil
}
