package vision

import (
	"errors"
	"fmt"
	"image"
	"maps"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
	"go.yaml.in/yaml/v3"
)

// sideFile has the keys of all the YAML files that Paddle's exporters write, since one name covers several kinds.
type sideFile struct {
	Global struct {
		Name string `yaml:"model_name"`
	} `yaml:"Global"`

	// PaddleOCR and PaddleClas.
	PreProcess struct {
		Transforms []namedSteps `yaml:"transform_ops"`
	} `yaml:"PreProcess"`
	PostProcess struct {
		Name       string
		Dilation   bool   `yaml:"use_dilation"`
		ScoreMode  string `yaml:"score_mode"`
		BoxType    string `yaml:"box_type"`
		Characters texts  `yaml:"character_dict"`
		Topk       struct {
			Topk      extent
			Labels    texts          `yaml:"label_list"`
			LabelFile string         `yaml:"class_id_map_file"`
			Delimiter string         // of a number and its label, which are told apart without it
			Others    map[string]any `yaml:",inline"`
		} `yaml:"Topk"`
		MultiLabel *struct {
			Threshold thresholds
			Labels    texts  `yaml:"label_list"`
			LabelFile string `yaml:"class_id_map_file"`
		} `yaml:"MultiLabelThreshOutput"`
		Chosen string               `yaml:"main_indicator"` // of several steps
		Others map[string]yaml.Node `yaml:",inline"`
	} `yaml:"PostProcess"`

	// PaddleDetection.
	Arch       string
	Preprocess []parameters `yaml:"Preprocess"`
	Labels     texts        `yaml:"label_list"`
	Threshold  *float32     `yaml:"draw_threshold"`
	Strides    []extent     `yaml:"fpn_stride"`
	NMS        struct {
		Overlap float32 `yaml:"nms_threshold"`
		Keep    int     `yaml:"keep_top_k"`
	} `yaml:"NMS"`
	LayoutNMS bool            `yaml:"layout_nms"`
	Unclip    byClass[ratios] `yaml:"layout_unclip_ratio"`
	Merge     byClass[string] `yaml:"layout_merge_bboxes_mode"`

	// PaddleSeg.
	Deploy *struct{ Transforms []parameters } `yaml:"Deploy"`
}

const (
	findingText    = "text detection"
	readingText    = "text recognition"
	classifying    = "classification"
	findingObjects = "object detection"
	findingCells   = "table structure"
	segmenting     = "segmentation"
)

const normalizingFeatures = "NormalizeFeatures"

func (s *sideFile) task() string {
	switch name := s.PostProcess.Name; {
	case s.Deploy != nil:
		return segmenting
	case s.Arch != "" || s.Preprocess != nil:
		return findingObjects
	case name == "DBPostProcess" || name == "DistillationDBPostProcess":
		return findingText
	case name == "CTCLabelDecode" || name == "DistillationCTCLabelDecode":
		return readingText
	case name == "TableLabelDecode":
		return findingCells
	case name != "" && name != "Topk" && name != normalizingFeatures:
		return "a model that needs " + name
	case s.PreProcess.Transforms != nil:
		return classifying
	}
	return "no known task"
}

// parameters has those of every preprocessing step.
type parameters struct {
	Type            string
	Mode            string `yaml:"img_mode"`
	Size            extents
	TargetSize      extents `yaml:"target_size"`
	ImageShape      extents `yaml:"image_shape"`
	ResizeShort     extent  `yaml:"resize_short"`
	ShortSize       extent  `yaml:"short_size"`
	LongSize        extent  `yaml:"long_size"`
	MinLong         extent  `yaml:"min_long"`
	MaxLong         extent  `yaml:"max_long"`
	Divisor         extent  `yaml:"size_divisor"`
	Stride          int
	KeepRatio       *bool `yaml:"keep_ratio"`
	Interp          string
	Method          string `yaml:"interpolation"`
	Backend         string
	Scale           *quotient
	IsScale         *bool  `yaml:"is_scale"`
	NormType        string `yaml:"norm_type"`
	Mean, Std       *triple
	Fill            *triple `yaml:"fill_value"`
	PaddingValue    *triple `yaml:"im_padding_value"`
	MinShort        extent  `yaml:"min_short"`
	MaxShort        extent  `yaml:"max_short"`
	Multiple        extent  `yaml:"mult_int"`
	TrainSize       extents `yaml:"trainsize"`
	Unbiased        bool    `yaml:"use_udp"`
	KeepsResolution *bool   `yaml:"keep_res"`
	PadBits         *extent `yaml:"pad"`
	Height          extent  `yaml:"input_h"`
	Width           extent  `yaml:"input_w"`
	MaxLength       extent  `yaml:"max_len"`
	ToRGB           *bool   `yaml:"to_rgb"`

	// PaddleDetection 1.x.
	MaxSize    *extent `yaml:"max_size"`
	UsesOpenCV *bool   `yaml:"use_cv2"`
	ToBGR      bool    `yaml:"to_bgr"`

	given map[string]any
}

func (p *parameters) UnmarshalYAML(node *yaml.Node) error {
	type plain parameters
	return errors.Join(node.Decode((*plain)(p)), node.Decode(&p.given))
}

// The parameters that each step follows.
var followed = map[string]string{
	"DecodeImage": "img_mode to_rgb", "LoadImages": "to_rgb", "Permute": "to_bgr", "CropImage": "size",
	"ResizeImage": "size resize_short interpolation", "ResizeByShort": "short_size", "ResizeByLong": "long_size",
	"Resize":    "target_size keep_ratio interp size_divisor max_size use_cv2 image_shape",
	"LimitLong": "min_long max_long", "LimitShort": "min_short max_short", "ResizeToIntMult": "mult_int", "LetterBoxResize": "target_size",
	"WarpAffine": "keep_res pad input_h input_w scale", "TopDownEvalAffine": "trainsize use_udp",
	"NormalizeImage": "mean std scale is_scale norm_type", "Normalize": "mean std scale is_scale",
	"Pad": "size fill_value", "PadStride": "stride", "Padding": "target_size im_padding_value",
	"ResizeTableImage": "max_len", "PaddingTableImage": "size",
}

// These serve training, or say how a step holds its pixels, which here is always the same.
const harmlessParameters = `type backend channel_first is_channel_first channel_num order to_np return_numpy inplace
	output_fp16 label_padding_value use_padded_im_info shift down_ratio`

// checkGiven refuses a parameter that a step which changes pixels does not follow, unless it is switched off.
func (p *parameters) checkGiven() error {
	if followed[p.Type] == "" {
		return nil
	}
	known := strings.Fields(followed[p.Type] + " " + harmlessParameters)
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(p.given)), func(name string) bool { return slices.Contains(known, name) })
	return p.refuse(unknown...)
}

// refuse names the first of these parameters that is given and not switched off.
func (p *parameters) refuse(names ...string) error {
	for _, name := range names {
		if !isOff(p.given[name]) {
			return errorf(paddle.ErrUnsupported, "the parameter %q of the preprocessing step %q is not implemented", name, p.Type)
		}
	}
	return nil
}

func isOff(value any) bool { return value == nil || value == false || value == 0 || value == "" }

// namedSteps is how PaddleOCR and PaddleClas write a step: a map from its name to its parameters. Several keep their order.
type namedSteps []parameters

func (n *namedSteps) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: a step must be a name with its parameters", node.Line)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		var p parameters
		if err := pair[1].Decode(&p); err != nil {
			return err
		}
		p.Type = pair[0].Value
		*n = append(*n, p)
	}
	return nil
}

func (s *sideFile) transforms() []parameters { return slices.Concat(s.PreProcess.Transforms...) }

func or[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}

func (p *parameters) unsupported() error {
	return errorf(paddle.ErrUnsupported, "the preprocessing step %q is not implemented", p.Type)
}

// widthAndHeight reads one number, or two in that order.
func (p *parameters) widthAndHeight(size extents, key string) (image.Point, error) {
	if len(size) < 1 || len(size) > 2 || size[0] < 1 || size[len(size)-1] < 1 {
		return image.Point{}, errorf(paddle.ErrBadModel, "%s needs %s: one or two numbers above 0", p.Type, key)
	}
	return image.Pt(int(size[0]), int(size[len(size)-1])), nil
}

func (p *parameters) filter(fallback filter) (filter, error) {
	name := strings.ToLower(p.Interp + p.Method)
	f, known := map[string]filter{
		"": fallback, "0": nearest, "nearest": nearest, "1": linear, "linear": linear, "bilinear": linear, "2": cubic, "cubic": cubic,
		"bicubic": cubic, "3": area, "area": area, "box": area, "4": lanczos, "lanczos": lanczos, "lanczos4": lanczos,
	}[name]
	if !known {
		return 0, errorf(paddle.ErrUnsupported, "the interpolation %q of %s is not implemented", name, p.Type)
	}
	if smooth, differs := map[filter]filter{linear: smoothLinear, cubic: smoothCubic, lanczos: smoothLanczos}[f]; differs && strings.EqualFold(p.Backend, "pil") {
		return smooth, nil
	}
	return f, nil
}

var imageNetMean, imageNetDeviation = triple{0.485, 0.456, 0.406}, triple{0.229, 0.224, 0.225}

func (p *parameters) normalize(scale float64, mean, deviation triple) (step, error) {
	if !or(p.IsScale, true) {
		scale = 1
	}
	if p.NormType == "none" {
		return normalize(float64(or(p.Scale, quotient(scale))), triple{}, triple{1, 1, 1}), nil
	} else if p.NormType != "" && p.NormType != "mean_std" {
		return nil, errorf(paddle.ErrUnsupported, "the norm_type %q of %s is not implemented", p.NormType, p.Type)
	}
	if deviation = or(p.Std, deviation); deviation[0]*deviation[1]*deviation[2] == 0 {
		return nil, errorf(paddle.ErrBadModel, "the std of %s holds a 0", p.Type)
	}
	return normalize(float64(or(p.Scale, quotient(scale))), or(p.Mean, mean), deviation), nil
}

// parseSteps applies a task's reading of each step, which gives nil for one that changes nothing.
func parseSteps(list []parameters, parse func(*parameters) (step, error)) (steps []step, err error) {
	for i := range list {
		next, err := parse(&list[i])
		if err == nil {
			err = list[i].checkGiven()
		}
		if err != nil {
			return nil, err
		}
		if next != nil {
			steps = append(steps, next)
		}
	}
	return steps, nil
}
