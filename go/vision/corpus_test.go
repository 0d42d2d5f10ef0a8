package vision_test

import (
	"encoding/json"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/vision"
	"golang.org/x/image/draw"
)

func model(t *testing.T, name string) string { return fixture.Corpus(t, "models", name) }

func picture(t *testing.T, name string) image.Image {
	return fixture.Must(vision.ReadFile(fixture.Corpus(t, "images", name)))(t)
}

func editDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func TestOCRAgreesWithPaddleOCR(t *testing.T) {
	ocr := openOCR(t, vision.OCRConfig{Detector: model(t, "PP-OCRv5_mobile_det"), Recognizer: model(t, "PP-OCRv5_mobile_rec"), LineOrientation: model(t, "PP-LCNet_x0_25_textline_ori")})
	var lines, placed, characters, edits int
	for _, file := range fixture.Must(filepath.Glob(fixture.Corpus(t, "ocr", "*.json")))(t) {
		var want struct {
			Lines []struct {
				Text string
				Box  [4][2]int
			}
		}
		if err := json.Unmarshal(fixture.Must(os.ReadFile(file))(t), &want); err != nil {
			t.Fatal(err)
		}
		name, slack := strings.TrimSuffix(filepath.Base(file), "json")+"jpg", 3
		if name == "page_a4.jpg" {
			name, slack = "page_a4.png", 2
		}
		got := fixture.Must(ocr.Read(t.Context(), picture(t, name)))(t).Lines
		if len(got) != len(want.Lines) {
			t.Fatalf("%s has %d lines, not %d", name, len(got), len(want.Lines))
		}
		if name == "page_a4.png" && !strings.HasPrefix(got[4].Text, "service performed over the past year") {
			t.Errorf("the line that the classifier turns reads %q", got[4].Text)
		}
		for place, line := range want.Lines {
			if strings.TrimSpace(line.Text) == "" {
				continue
			}
			distance := func(l vision.Line) int {
				d := l.Box[0].Sub(image.Pt(line.Box[0][0], line.Box[0][1]))
				return d.X*d.X + d.Y*d.Y
			}
			i := slices.Index(got, slices.MinFunc(got, func(a, b vision.Line) int { return distance(a) - distance(b) }))
			if isAskew := strings.HasPrefix(name, "receipt") || name == "slanted_text.jpg"; i != place && !isAskew { // there PaddleOCR mixes rows
				t.Errorf("%s has line %d in place %d", name, place, i)
			}
			off := 0
			for j, corner := range line.Box {
				d := got[i].Box[j].Sub(image.Pt(corner[0], corner[1]))
				off = max(off, d.X, -d.X, d.Y, -d.Y)
			}
			if lines++; off <= slack {
				placed++
			}
			characters, edits = characters+len([]rune(line.Text)), edits+editDistance([]rune(line.Text), []rune(got[i].Text))
		}
	}
	t.Logf("%d of %d lines in place; %d edits in %d characters", placed, lines, edits, characters)
	if lines == 0 {
		t.Error("no lines were compared")
	}
	if placed*100 < lines*97 {
		t.Error("under 97 of 100 lines are in place")
	}
	if edits*100 > characters {
		t.Error("over 1 of 100 characters is wrong")
	}
}

func turnedLeft(from image.Image) image.Image {
	size := from.Bounds().Size()
	to := image.NewRGBA(image.Rect(0, 0, size.Y, size.X))
	for i := range size.X * size.Y {
		to.Set(i/size.X, size.X-1-i%size.X, from.At(i%size.X, i/size.X))
	}
	return to
}

func TestOlderModelsOnATurnedPage(t *testing.T) {
	ocr := openOCR(t, vision.OCRConfig{
		Detector: model(t, "PP-OCRv4_mobile_det"), Recognizer: model(t, "PP-OCRv4_mobile_rec"),
		LineOrientation: model(t, "ppocr_mobile_v2_cls"), PageOrientation: model(t, "PP-LCNet_x1_0_doc_ori"),
	})
	page := fixture.Must(ocr.Read(t.Context(), turnedLeft(picture(t, "receipt.jpg"))))(t)
	inverted := slices.IndexFunc(page.Lines, func(l vision.Line) bool { return l.UpsideDown && l.Text == "Keep this receipt for returns" })
	fixture.Equal(t, page.Turn, 270)
	if inverted < 0 {
		t.Errorf("the inverted line was not read: %+v", page.Lines)
	}
	fixture.Equal(t, page.Lines[0].Text, "QUILLMOOR GROCERY")
	fixture.Contains(t, page.Text(), "800g\n3.20\n")
	if corner := page.Lines[0].Box[0]; !corner.In(image.Rect(70, 540, 120, 590)) {
		t.Errorf("the first line begins at %v", corner)
	}
}

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		model, label string
		picture      image.Image
		count        int
	}{{"PP-LCNet_x1_0_doc_ori", "270", turnedLeft(picture(t, "page_a4.png")), 1}, {"ShuffleNetV2", "n02123045 tabby, tabby cat", picture(t, "tabby_cat.jpg"), 5}} {
		classifier := fixture.Must(vision.OpenClassifier(model(t, c.model)))(t)
		got := fixture.Must(classifier.Classify(t.Context(), c.picture, 0))(t)
		if len(got) != c.count {
			t.Fatalf("%s gives %d classes: %v", c.model, len(got), got)
		}
		fixture.Equal(t, got[0].Label, c.label)
		classifier.Close()
	}
}

func TestDetectAndSegmentAFace(t *testing.T) {
	face := picture(t, "face.jpg")
	small := image.NewRGBA(image.Rectangle{Max: face.Bounds().Max.Div(4)})
	draw.BiLinear.Scale(small, small.Rect, face, face.Bounds(), draw.Src, nil)
	detector := fixture.Must(vision.OpenDetector(model(t, "BlazeFace")))(t)
	defer detector.Close()
	found := fixture.Must(detector.Detect(t.Context(), small, 0))(t)
	if len(found) != 1 {
		t.Fatalf("want one object, got %v", found)
	}
	fixture.Equal(t, found[0].Label, "face")
	if found[0].Score < 0.95 {
		t.Errorf("the score is %v", found[0].Score)
	}
	if !found[0].Box.In(image.Rect(40, 50, 236, 300)) {
		t.Errorf("the box %v is out of place", found[0].Box)
	}
	if found[0].Box.Dx() < 160 {
		t.Errorf("the box %v is too narrow", found[0].Box)
	}
	segmenter := fixture.Must(vision.OpenSegmenter(model(t, "PP-HumanSegV2_lite")))(t)
	defer segmenter.Close()
	mask := fixture.Must(segmenter.Segment(t.Context(), face))(t)
	fixture.Equal(t, mask.Rect, face.Bounds())
	fixture.Equal(t, mask.GrayAt(550, 600).Y, uint8(1)) // the face
	fixture.Equal(t, mask.GrayAt(30, 30).Y, uint8(0))   // the background
}

func TestLayoutModelsRun(t *testing.T) {
	detector := fixture.Must(vision.OpenDetector(model(t, "PP-DocLayoutV2")))(t)
	defer detector.Close()
	page := picture(t, "document.jpg")
	found := fixture.Must(detector.Detect(t.Context(), page, 0.01))(t)
	if len(found) == 0 {
		t.Fatal("nothing was found")
	}
	if !found[0].Box.In(page.Bounds()) {
		t.Errorf("the box %v is off the page", found[0].Box)
	}
}
