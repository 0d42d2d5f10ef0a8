package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"os"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/canvas"
)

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

// readBoxes reads the file of --boxes. The resolution is that of the page on which they were found, or 0 if it is not said.
func readBoxes(path string) (boxes [][4]image.Point, dpi float64, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, errors.Unwrap(err)
	}
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if strings.Contains(text, "\x00") {
		return nil, 0, errors.New("it is not UTF-8 text; save it as that")
	}
	if strings.Contains(text, "}\n{") {
		return nil, 0, errors.New("it has the boxes of several pages; keep one line of it, and choose that page with --pages")
	}
	var page struct {
		Lines, Objects []givenBox
		DPI            float64
	}
	if strings.HasPrefix(text, "[") {
		err = json.Unmarshal([]byte(text), &page.Lines)
	} else {
		err = json.Unmarshal([]byte(text), &page)
	}
	if err != nil {
		return nil, 0, err
	} else if page.Lines == nil && page.Objects == nil {
		return nil, 0, errors.New(`it has neither "lines" nor "objects"`)
	}
	boxes = [][4]image.Point{} // a blank page has none, but nil would read the whole picture
	for _, box := range append(page.Lines, page.Objects...) {
		boxes = append(boxes, box)
	}
	return boxes, page.DPI, nil
}
