package vision

import (
	"encoding/json"
	"image"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"go.yaml.in/yaml/v3"
)

func TestFiltersMatchOpenCVAndPillow(t *testing.T) {
	type picture struct {
		Filter, Width int
		Pixels        []uint8
	}
	var record struct {
		Source  picture
		Resized []picture
	}
	if err := json.Unmarshal(fixture.Must(os.ReadFile(fixture.Path("tests/fixtures/resizes.json")))(t), &record); err != nil {
		t.Fatal(err)
	}
	fixture.Equal(t, len(record.Resized), 16)
	size := func(p picture) image.Point { return image.Pt(p.Width, len(p.Pixels)/p.Width) }
	source := &image.Gray{Pix: record.Source.Pixels, Stride: record.Source.Width, Rect: image.Rectangle{Max: size(record.Source)}}
	for _, want := range record.Resized {
		l := fixture.Must(layOut([]step{resize(filter(want.Filter), always(size(want)))}, source.Rect.Max))(t)
		got := fixture.Must(paddle.Data[float32](fixture.Must(l.tensor(source, ""))(t)))(t)
		for i, pixel := range want.Pixels {
			if math.Abs(float64(got[i])-float64(pixel)) > 1 { // both round in fixed point
				t.Fatalf("filter %d, width %d: pixel %d is %v, not %d", want.Filter, want.Width, i, got[i], pixel)
			}
		}
	}
}

func TestStepsOfEachTask(t *testing.T) {
	for _, c := range []struct {
		parse               func(*parameters) (step, error)
		steps               string
		resized, room       image.Point
		scale, shift, outer float64
	}{
		{new(sideFile).detectorStep, "[{type: Resize, target_size: [800, 1333]}, {type: NormalizeImage, mean: 1, std: 2}, {type: PadStride, stride: 32}]",
			image.Pt(1333, 666), image.Pt(1344, 672), 1. / 510, -0.5, 0},
		{new(sideFile).detectorStep, "[{type: Resize, target_size: [20, 30], keep_ratio: false}, {type: Pad, size: [40, 50]}, {type: NormalizeImage, norm_type: none, mean: 9}]",
			image.Pt(30, 20), image.Pt(50, 40), 1. / 255, 0, 114. / 255},
		{classifierStep, "[{type: ResizeImage, resize_short: 50}, {type: CropImage, size: 40}, {type: NormalizeImage, scale: 1./2., mean: 0, std: 1}]",
			image.Pt(100, 50), image.Pt(40, 40), 0.5, 0, 0},
		{segmenterStep, "[{type: LimitLong, max_long: 60}, {type: Padding, target_size: [64, 32]}, {type: Normalize}]",
			image.Pt(60, 30), image.Pt(64, 32), 2. / 255, -1, 0},
		{segmenterStep, "[{type: Resize, target_size: [90, 90], keep_ratio: true, size_divisor: 32}]", image.Pt(96, 64), image.Pt(96, 64), 1, 0, 0},
	} {
		var list []parameters
		if err := yaml.Unmarshal([]byte(c.steps), &list); err != nil {
			t.Fatal(err)
		}
		l := fixture.Must(layOut(fixture.Must(parseSteps(list, c.parse))(t), image.Pt(200, 100)))(t)
		if l.resized != c.resized {
			t.Errorf("%s resizes to %v, want %v", c.steps, l.resized, c.resized)
		}
		if l.room != c.room {
			t.Errorf("%s pads to %v, want %v", c.steps, l.room, c.room)
		}
		got, want := []float64{l.scale[2], l.shift[2], l.padding[2]}, []float64{c.scale, c.shift, c.outer}
		if math.Abs(got[0]-want[0])+math.Abs(got[1]-want[1])+math.Abs(got[2]-want[2]) > 1e-9 {
			t.Errorf("%s gives the scale, shift and padding %v, want %v", c.steps, got, want)
		}
	}
}

func TestPicoDetHeads(t *testing.T) {
	distances := make([]float32, 2*4*4)
	for side := range 8 {
		distances[4*side+2] = 99
	}
	outputs := []*paddle.Tensor{fixture.Must(paddle.NewTensor([]float32{0.6, 0.7, 0.9, 0.1}, 1, 2, 2))(t), fixture.Must(paddle.NewTensor(distances, 1, 2, 16))(t)}
	heads := picoHeads{[]extent{8}, 0.5, 100}
	got := fixture.Must(heads.decode(outputs, &layout{picture: image.Pt(32, 8), resized: image.Pt(16, 8), room: image.Pt(16, 8)}, 0.5))(t)
	fixture.Equal(t, got, []candidate{
		{class: 0, score: 0.9, order: [2]float32{-0.9}, box: box{-8, -12, 56, 20}}, {class: 1, score: 0.7, order: [2]float32{-0.7}, box: box{-24, -12, 40, 20}},
	})
}

func TestClassMapsOfEachForm(t *testing.T) {
	for _, form := range []any{[][][]int32{{{0, 1}}}, [][][][]int64{{{{0, 1}}}}, [][][][]float32{{{{0.2, 0.8}}}}, [][][][]float32{{{{3, 1}}, {{1, 3}}}}} {
		m := fixture.Must(classMapOf(fixture.Must(paddle.TensorOf(form))(t)))(t)
		var got []uint8
		for _, x := range spread(6, 2, 1) {
			got = append(got, m.classAt(x, between{}))
		}
		if !slices.Equal(got, []uint8{0, 0, 0, 1, 1, 1}) {
			t.Errorf("%v gives %v", form, got)
		}
	}
}
