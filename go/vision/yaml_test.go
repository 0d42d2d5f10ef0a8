package vision

import (
	"errors"
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"go.yaml.in/yaml/v3"
)

var dot = image.NewGray(image.Rect(0, 0, 8, 8))

// classifierWith opens a model whose two scores are always 0.953 and 0.047.
func classifierWith(t *testing.T, files ...string) (*Classifier, error) {
	folder := fixture.Copy(t, "never_turned", t.TempDir())
	for pair := range slices.Chunk(files, 2) {
		fixture.Write(t, pair[1], folder, pair[0])
	}
	c, err := OpenClassifier(folder)
	if err == nil {
		t.Cleanup(func() { c.Close() })
	}
	return c, err
}

func labelsOf(t *testing.T, files ...string) (labels []string) {
	c := fixture.Must(classifierWith(t, files...))(t)
	for _, class := range fixture.Must(c.Classify(t.Context(), dot, 0))(t) {
		labels = append(labels, class.Label)
	}
	return labels
}

const classifierHead = "PreProcess: {transform_ops: [ResizeImage: {size: 8}]}\nPostProcess: "

func TestEmbeddingsHaveLengthOneAndNoClasses(t *testing.T) {
	c := fixture.Must(classifierWith(t, "inference.yml", classifierHead+"{NormalizeFeatures: null}"))(t)
	vector := fixture.Must(c.Embed(t.Context(), dot))(t)
	if !c.IsEmbedding() || math.Abs(math.Hypot(float64(vector[0]), float64(vector[1]))-1) > 1e-6 || math.Abs(float64(vector[0]/vector[1])-math.Exp(3)) > 1e-3 {
		t.Errorf("the embedding is %v", vector)
	}
	_, err := c.Classify(t.Context(), dot, 0)
	fixture.FailsWith(t, err, "use Embed")
}

func TestEachLabelPassesItsOwnThreshold(t *testing.T) {
	for threshold, want := range map[string][]string{"0.5": {"a"}, "0.01": {"a", "b"}, "0.99": nil, "[0.99, 0.01]": {"b"}, "{default: 0.99, '1': 0.02}": {"b"}} {
		fixture.Equal(t, labelsOf(t, "inference.yml", classifierHead+"{MultiLabelThreshOutput: {label_list: [a, b], threshold: "+threshold+"}}"), want)
	}
}

func TestWhatIsNotAppliedIsNamed(t *testing.T) {
	for text, name := range map[string]string{
		classifierHead + "{Binarize: {method: round}}":                          `post-processing step "Binarize"`,
		classifierHead + "{main_indicator: PersonAttribute, PersonAttribute: }": `"PersonAttribute"`,
		classifierHead + "{softmax: {axis: 1}}":                                 `post-processing step "softmax"`,
		classifierHead + "{Topk: {threshold: 0.9}}":                             `parameter "threshold" of Topk`,
		"PreProcess: {transform_ops: [DecodeImage: {img_mode: GRAY}]}":          `parameter "img_mode"`,
		"PreProcess: {transform_ops: [NormalizeImage: {norm_type: min_max}]}":   `norm_type "min_max"`,
		"PreProcess: {transform_ops: [ResizeImage: {size: 8, max_size: 9}]}":    `parameter "max_size"`,
		"PreProcess: {transform_ops: [ResizeImage: {size: 8, sharpen: 2}]}":     `parameter "sharpen" of the preprocessing step "ResizeImage"`,
	} {
		_, err := classifierWith(t, "inference.yml", text)
		fixture.FailsWith(t, err, name)
		fixture.Equal(t, errors.Is(err, paddle.ErrUnsupported), true)
	}
	unchosen := classifierHead + "{main_indicator: Topk, Topk: {topk: 1}, ThreshOutput: , SavePreLabel: {save_dir: x}}"
	fixture.Equal(t, labelsOf(t, "inference.yml", unchosen), []string{"0"})
}

func TestMistakesInTheYAMLAreNamed(t *testing.T) {
	for text, part := range map[string]string{
		"{main_indicator: Absent, Topk: {topk: 1}}": `main_indicator names "Absent"`,
		"{Topk: {label_list: {0: a, 1: b}}}":        "line 2: labels and characters must be a list",
		"{Topk: {label_list: names.txt}}":           "must be a list",
	} {
		_, err := classifierWith(t, "inference.yml", classifierHead+text)
		fixture.FailsWith(t, err, part)
	}
	for text, part := range map[string]string{
		"{arch: YOLO, PreProcess: {transform_ops: [ResizeImage: {size: 8}]}}":          "under Preprocess",
		"{arch: YOLO, Preprocess: [{type: Resize, target_size: 8, size_divisor: 32}]}": `parameter "size_divisor"`,
	} {
		_, err := OpenDetector(filepath.Dir(fixture.Write(t, text, t.TempDir(), "infer_cfg.yml")))
		fixture.FailsWith(t, err, part)
	}
}

func TestStepsInOneItemKeepTheirOrder(t *testing.T) {
	var file sideFile
	fixture.Equal(t, yaml.Unmarshal([]byte("PreProcess: {transform_ops: [{C: , A: , D: {size: 1}, B: }, E: ]}"), &file), nil)
	order := ""
	for _, p := range file.transforms() {
		order += p.Type
	}
	fixture.Equal(t, order, "CADBE")
}

// Each task reads the file, and its steps are applied to a small picture.
func FuzzYAML(f *testing.F) {
	for _, seed := range []string{
		classifierHead + "{MultiLabelThreshOutput: {label_list: [a, b], threshold: {default: 0.9, '1': 0.2}}}",
		"PreProcess: {transform_ops: [ResizeImage: {resize_short: 9, backend: pil}, CropImage: {size: 8}, NormalizeImage: {scale: 1./255}]}",
		"PreProcess: {transform_ops: [ResizeTableImage: {max_len: 9}, PaddingTableImage: {size: [9, 9]}]}",
		"{layout_unclip_ratio: {1: [2, 1]}, Preprocess: [{type: LetterBoxResize, target_size: [16, 20]}, {type: PadStride, stride: 8}, {type: Pad, size: 32}]}",
		"{layout_merge_bboxes_mode: large, Preprocess: [{type: WarpAffine, keep_res: true, pad: 7}, {type: TopDownEvalAffine, trainsize: [20, 30]}]}",
		"{arch: RCNN, Preprocess: [{type: Resize, target_size: 15, max_size: 24, image_shape: [3, 15, 24]}, {type: Permute, to_bgr: true}]}",
		"Deploy: {transforms: [{type: LimitShort, max_short: 40}, {type: ResizeToIntMult, mult_int: 16}, {type: Padding, target_size: 20}]}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var file sideFile
		if yaml.Unmarshal(data, &file) != nil {
			return
		}
		check := func(err error) bool {
			if err != nil && !errors.As(err, new(*paddle.Error)) {
				t.Errorf("the error %v is a %T", err, err)
			}
			return err == nil
		}
		apply := func(list []parameters, parse func(*parameters) (step, error)) {
			steps, err := parseSteps(list, parse)
			if !check(err) {
				return
			}
			if l, err := layOut(steps, dot.Rect.Size()); check(err) && l.room.X*l.room.Y < 1<<16 {
				_, err = l.tensor(dot, "")
				check(err)
			}
		}
		apply(file.transforms(), classifierStep)
		apply(file.transforms(), tableStep)
		apply(file.Preprocess, file.detectorStep)
		if file.Deploy != nil {
			apply(file.Deploy.Transforms, segmenterStep)
		}
		_, err := tidyingOf(&file)
		check(err)
	})
}

func TestABlankLineIsALabelOnlyIfTheCountSaysSo(t *testing.T) {
	for text, want := range map[string][]string{
		"\na\nb\n": {"a", "b"}, "\ufeff\r\n0 a\r\n1 b": {"a", "b"}, "a\n\nb\n \n": {"a", "b"}, "\nb\n": {"", "b"}, "\n\nb\n": {"", "b"},
		"1\tb\n0\ta": {"a", "b"}, "2 wheels\n4 wheels": {"2 wheels", "4 wheels"},
	} {
		fixture.Equal(t, labelsOf(t, "labels.txt", text, "notes.txt", "x"), want)
	}
	fixture.Equal(t, labelsOf(t, "inference.yml", classifierHead+"{Topk: {label_list: ['', a, b]}}"), []string{"a", "b"})
	_, err := fixture.Must(classifierWith(t, "labels.txt", "name\na\nb"))(t).Classify(t.Context(), dot, 0)
	fixture.FailsWith(t, err, "labels.txt: there are 3 labels, and the model has 2 classes")
}

func TestAnArchiveHasItsYAMLToo(t *testing.T) {
	files := fixture.Files(t, fixture.Model("never_turned"), "m_infer")
	files["m_infer/inference.yml"] = []byte(classifierHead + "{Topk: {topk: 1, label_list: [up, down]}}")
	c := fixture.Must(OpenClassifier(fixture.Write(t, fixture.Tar(t, files), t.TempDir(), "m_infer.tar")))(t)
	defer c.Close()
	fixture.Equal(t, fixture.Must(c.Classify(t.Context(), dot, 0))(t)[0].Label, "up")
}

func layoutOf(t *testing.T, text string, size image.Point) *layout {
	var file sideFile
	fixture.Equal(t, yaml.Unmarshal([]byte(text), &file), nil)
	return fixture.Must(layOut(fixture.Must(parseSteps(file.Preprocess, file.detectorStep))(t), size))(t)
}

func TestStepsPutThePictureWherePaddleDetectionDoes(t *testing.T) {
	red := image.NewRGBA(image.Rect(-3, 5, 37, 25))
	draw.Draw(red, red.Rect, image.NewUniform(color.RGBA{255, 0, 0, 255}), image.Point{}, draw.Src)
	for _, c := range []struct {
		text   string
		room   image.Point
		filled image.Rectangle
		plane  int
		around float32
	}{
		{"Preprocess: [{type: LetterBoxResize, target_size: [16, 20]}]", image.Pt(20, 16), image.Rect(0, 3, 20, 13), 0, 128},
		{"Preprocess: [{type: LetterBoxResize, target_size: [10, 31]}]", image.Pt(31, 10), image.Rect(5, 0, 25, 10), 0, 128},
		{"Preprocess: [{type: WarpAffine, keep_res: true}]", image.Pt(64, 32), image.Rect(12, 6, 52, 26), 2, 0},
		{"Preprocess: [{type: WarpAffine, input_h: 20, input_w: 20}]", image.Pt(20, 20), image.Rect(0, 5, 20, 15), 2, 0},
		{"Preprocess: [{type: TopDownEvalAffine, trainsize: [20, 30]}]", image.Pt(20, 30), image.Rect(0, 10, 20, 20), 0, 0},
		{"{arch: YOLO, Preprocess: [{type: Resize, target_size: 8, max_size: 0}, {type: Permute, to_bgr: true}]}", image.Pt(8, 8), image.Rect(0, 0, 8, 8), 2, 0},
		{"{arch: RCNN, Preprocess: [{type: Resize, target_size: 15, max_size: 24, image_shape: [3, 15, 24]}]}", image.Pt(24, 24), image.Rect(0, 0, 24, 12), 0, 0},
	} {
		l := layoutOf(t, c.text, red.Rect.Size())
		fixture.Equal(t, l.room, c.room)
		planes := fixture.Must(paddle.Data[float32](fixture.Must(l.tensor(red, ""))(t)))(t)
		for i, got := range planes[c.plane*len(planes)/3:][:len(planes)/3] {
			at, want := image.Pt(i%c.room.X, i/c.room.X), c.around
			if at.In(c.filled) {
				want = 255
			}
			if got != want {
				t.Fatalf("%s: %v is %v, not %v", c.text, at, got, want)
			}
		}
	}
}

func tensorOf[T paddle.Element](t *testing.T, numbers []T, shape ...int) *paddle.Tensor {
	return fixture.Must(paddle.NewTensor(numbers, shape...))(t)
}

// decoded places a detector's outputs on a picture of 8 x 4.
func decoded(t *testing.T, outputs ...*paddle.Tensor) (instances []Instance) {
	d := &Detector{network: network{inputs: []paddle.TensorInfo{{Name: "scale_factor"}}}, minScore: 0.5}
	for _, c := range fixture.Must(d.decode(outputs, layoutOf(t, "", image.Pt(8, 4)), 0))(t) {
		instances = append(instances, d.place(&c, image.Rect(10, 0, 18, 4)))
	}
	return instances
}

func TestRotatedBoxesAndMasks(t *testing.T) {
	rotated := decoded(t, tensorOf(t, []float32{1, 0.9, 3, 0, 6, 2, 4, 4, 1, 2}, 1, 10))[0]
	fixture.Equal(t, rotated.Box, image.Rect(11, 0, 16, 4))
	fixture.Equal(t, rotated.Corners, [4]image.Point{{13, 0}, {16, 2}, {14, 4}, {11, 2}})
	_, err := rowsOf(tensorOf(t, make([]float32, 9), 1, 9))
	fixture.FailsWith(t, err, "rows of 6, 7, 8 or 10")

	rows := tensorOf(t, []float32{0, 0.1, 0, 0, 8, 4, 1, 0.9, 2, 0, 6, 2}, 2, 6)
	halved := tensorOf(t, []int32{1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 1, 0, 0, 0, 0, 0}, 2, 2, 4)
	want := &image.Alpha{Pix: []uint8{0, 0, 255, 255, 0, 0, 255, 255}, Stride: 4, Rect: image.Rect(12, 0, 16, 2)}
	fixture.Equal(t, decoded(t, rows, tensorOf(t, []int32{2}, 1), halved)[0].Mask, want)
	byClass := tensorOf(t, slices.Concat(make([]float32, 12), []float32{0, 1, 0, 1}), 2, 2, 2, 2)
	fixture.Equal(t, decoded(t, rows, byClass)[0].Mask, want)
	alone := decoded(t, tensorOf(t, []int32{2}, 1), tensorOf(t, []int64{0, 3}, 2), tensorOf(t, []float32{0.1, 0.9}, 2), halved)
	fixture.Equal(t, alone[0].Object, Object{Class{3, "3", 0.9}, image.Rect(14, 0, 16, 2)})
}

func TestKeypointsAreFoundBetweenCells(t *testing.T) {
	scores := make([]float32, 16*12)
	for i := range scores {
		scores[i] = float32(math.Exp(-(math.Pow(float64(i%12)-5.3, 2) + math.Pow(float64(i/12)-8.6, 2)) / 8))
	}
	l := layoutOf(t, "Preprocess: [{type: TopDownEvalAffine, trainsize: [48, 64]}]", image.Pt(96, 96))
	var got Keypoint = fixture.Must(new(Detector).decode([]*paddle.Tensor{tensorOf(t, scores, 1, 1, 16, 12)}, l, 0))(t)[0].keypoints[0]
	if math.Hypot(float64(got.X)-5.3*8, float64(got.Y)-(8.6*8-16)) > 0.1 || got.Score < 0.9 {
		t.Errorf("the keypoint is %+v", got)
	}
}

func TestLayoutBoxesAreTidiedAsTheYAMLSays(t *testing.T) {
	for text, want := range map[string][]float32{
		"":                                     {0, 1, 4},
		"layout_nms: true":                     {0, 4},
		"layout_merge_bboxes_mode: large":      {0},
		"layout_merge_bboxes_mode: small":      {1, 4},
		"layout_merge_bboxes_mode: {1: large}": {0, 1, 4},
		"{layout_merge_bboxes_mode: large, label_list: [text, formula]}": {0, 4},
		"layout_unclip_ratio: {1: [2, 1]}":                               {0, 1, 3},
	} {
		var file sideFile
		fixture.Equal(t, yaml.Unmarshal([]byte(text), &file), nil)
		rules, lefts := fixture.Must(tidyingOf(&file))(t), []float32{}
		for _, c := range rules.apply([]candidate{{score: 3, box: box{0, 0, 9, 9}}, {score: 2, box: box{1, 0, 9, 9}}, {class: 1, box: box{4, 4, 6, 6}}}) {
			lefts = append(lefts, c.box[0])
		}
		if !slices.Equal(lefts, want) {
			t.Errorf("%q leaves %v", text, lefts)
		}
	}
}

func TestMatting(t *testing.T) {
	folder := fixture.Copy(t, "ink_finder", t.TempDir())
	fixture.Write(t, "Deploy: {transforms: [{type: LoadImages}, {type: LimitShort, max_short: 40}, {type: ResizeToIntMult, mult_int: 16},\n"+
		"  {type: Normalize, mean: 0, std: 0.3}]}", folder, "deploy.yaml")
	s := fixture.Must(OpenSegmenter(folder))(t)
	defer s.Close()
	picture := image.NewGray(image.Rect(0, 0, 200, 80))
	draw.Draw(picture, image.Rect(100, 0, 200, 80), image.NewUniform(color.Gray{128}), image.Point{}, draw.Src)
	matte := fixture.Must(s.Matte(t.Context(), picture))(t)
	// The grey makes 50 - 30 * (128 / 255) / 0.3 = -0.196, whose sigmoid is 0.451.
	fixture.Equal(t, []any{s.IsMatting(), matte.Rect, matte.AlphaAt(20, 9).A, matte.AlphaAt(180, 9).A}, []any{true, picture.Rect, uint8(255), uint8(115)})
	fixture.Equal(t, fixture.Must(layOut(s.steps, picture.Rect.Size()))(t).room, image.Pt(96, 32))
}

func TestADetectorOfPaddleDetection1(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "model")
	fixture.Equal(t, os.CopyFS(folder, os.DirFS(fixture.Corpus(t, "models", "BlazeFace_fluid"))), nil)
	fixture.Write(t, `{mode: fluid, arch: Face, label_list: [background, face], Preprocess: [{type: Resize, target_size: 128, max_size: 0, interp: 1},
  {type: Permute, to_bgr: true}, {type: Normalize, mean: [104, 117, 123], std: 127.5, is_scale: false, is_channel_first: true}]}`, folder, "infer_cfg.yml")
	d := fixture.Must(OpenDetector(folder))(t)
	defer d.Close()
	var found []Instance = fixture.Must(d.Instances(t.Context(), fixture.Must(ReadFile(fixture.Corpus(t, "images", "face.jpg")))(t), 0))(t)
	if len(found) != 1 || found[0].Label != "face" || !found[0].Box.In(image.Rect(100, 150, 1000, 1250)) || found[0].Box.Dx() < 600 {
		t.Errorf("found %+v", found)
	}
}
