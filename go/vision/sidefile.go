package vision

import (
	"fmt"
	"image"
	"math"
	"strconv"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
	"go.yaml.in/yaml/v3"
)

// sideFile has the keys of all the YAML files that Paddle's exporters write, since one name covers several kinds.
type sideFile struct {
	// PaddleOCR and PaddleClas.
	PreProcess struct {
		Transforms []map[string]*parameters `yaml:"transform_ops"`
	} `yaml:"PreProcess"`
	PostProcess struct {
		Name          string
		MaxCandidates int    `yaml:"max_candidates"`
		Dilation      bool   `yaml:"use_dilation"`
		ScoreMode     string `yaml:"score_mode"`
		BoxType       string `yaml:"box_type"`
		Characters    texts  `yaml:"character_dict"`
		Topk          struct {
			Topk      extent
			Labels    texts  `yaml:"label_list"`
			LabelFile string `yaml:"class_id_map_file"`
		} `yaml:"Topk"`
	} `yaml:"PostProcess"`

	// PaddleDetection.
	Arch       string
	Preprocess []parameters `yaml:"Preprocess"`
	Labels     texts        `yaml:"label_list"`
	Threshold  float32      `yaml:"draw_threshold"`
	Strides    []extent     `yaml:"fpn_stride"`
	NMS        struct {
		Overlap float32 `yaml:"nms_threshold"`
		Keep    int     `yaml:"keep_top_k"`
	} `yaml:"NMS"`

	// PaddleSeg.
	Deploy *struct{ Transforms []parameters } `yaml:"Deploy"`
}

const (
	findingText    = "text detection"
	readingText    = "text recognition"
	classifying    = "classification"
	findingObjects = "object detection"
	segmenting     = "segmentation"
)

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
	case name != "" && name != "Topk":
		return "a model that needs " + name
	case s.PreProcess.Transforms != nil:
		return classifying
	}
	return "no known task"
}

// parameters has those of every preprocessing step.
type parameters struct {
	Type         string
	Mode         string `yaml:"img_mode"`
	Size         extents
	TargetSize   extents `yaml:"target_size"`
	ImageShape   extents `yaml:"image_shape"`
	ResizeShort  extent  `yaml:"resize_short"`
	ShortSize    extent  `yaml:"short_size"`
	LongSize     extent  `yaml:"long_size"`
	MinLong      extent  `yaml:"min_long"`
	MaxLong      extent  `yaml:"max_long"`
	Divisor      extent  `yaml:"size_divisor"`
	Stride       int
	KeepRatio    *bool `yaml:"keep_ratio"`
	Interp       string
	Method       string `yaml:"interpolation"`
	Backend      string
	Scale        *quotient
	IsScale      *bool  `yaml:"is_scale"`
	NormType     string `yaml:"norm_type"`
	Mean, Std    *triple
	Fill         *triple `yaml:"fill_value"`
	PaddingValue *triple `yaml:"im_padding_value"`
}

// transforms lists the steps of PaddleOCR and PaddleClas in the form of the others.
func (s *sideFile) transforms() (list []parameters) {
	for _, entry := range s.PreProcess.Transforms {
		for name, p := range entry {
			list = append(list, or(p, parameters{}))
			list[len(list)-1].Type = name
		}
	}
	return list
}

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
	if deviation = or(p.Std, deviation); deviation[0]*deviation[1]*deviation[2] == 0 {
		return nil, errorf(paddle.ErrBadModel, "the std of %s holds a 0", p.Type)
	}
	return normalize(float64(or(p.Scale, quotient(scale))), or(p.Mean, mean), deviation), nil
}

// parseSteps applies a task's reading of each step, which gives nil for one that changes nothing.
func parseSteps(list []parameters, parse func(*parameters) (step, error)) (steps []step, err error) {
	for i := range list {
		next, err := parse(&list[i])
		if err != nil {
			return nil, err
		}
		if next != nil {
			steps = append(steps, next)
		}
	}
	return steps, nil
}

func items(node *yaml.Node) []*yaml.Node {
	if node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return []*yaml.Node{node}
}

// texts keeps entries as they are written, even those that YAML would take for a null or a number.
type texts []string

func (t *texts) UnmarshalYAML(node *yaml.Node) error {
	for _, item := range node.Content {
		*t = append(*t, or(item.Alias, *item).Value)
	}
	return nil
}

// extent is a length in pixels.
type extent int

func (e *extent) UnmarshalYAML(node *yaml.Node) error {
	const longest = 1 << 14
	number, err := strconv.ParseFloat(node.Value, 64)
	if err != nil || !(number >= 0 && number <= longest) {
		return fmt.Errorf("line %d: %q is not a size from 0 to %d", node.Line, node.Value, longest)
	}
	*e = extent(number)
	return nil
}

// extents is a list, or one alone.
type extents []extent

func (e *extents) UnmarshalYAML(node *yaml.Node) error {
	return (&yaml.Node{Kind: yaml.SequenceNode, Content: items(node)}).Decode((*[]extent)(e))
}

// quotient is a number, or text such as 1./255.
type quotient float64

func (q *quotient) UnmarshalYAML(node *yaml.Node) error {
	above, below, divided := strings.Cut(node.Value, "/")
	if !divided {
		below = "1"
	}
	a, aErr := strconv.ParseFloat(strings.TrimSpace(above), 64)
	b, bErr := strconv.ParseFloat(strings.TrimSpace(below), 64)
	if aErr != nil || bErr != nil || math.IsNaN(a/b) || math.IsInf(a/b, 0) {
		return fmt.Errorf("line %d: %q is not a number or a quotient of two", node.Line, node.Value)
	}
	*q = quotient(a / b)
	return nil
}

// triple has a number for each channel, or one for all.
type triple [3]float64

func (t *triple) UnmarshalYAML(node *yaml.Node) error {
	list := items(node)
	if len(list) != 1 && len(list) != 3 {
		return fmt.Errorf("line %d: there are %d numbers for three channels", node.Line, len(list))
	}
	for c := range t {
		if err := list[c%len(list)].Decode((*quotient)(&t[c])); err != nil {
			return err
		}
	}
	return nil
}
