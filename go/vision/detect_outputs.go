package vision

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

func rank(t *paddle.Tensor) int { return len(t.Shape()) }

// decode tells the kind of a detector by the shapes of its outputs.
func (d *Detector) decode(outputs []*paddle.Tensor, l *layout, minScore float32) ([]candidate, error) {
	if rank(outputs[0]) == 4 && l.warp != nil {
		return poseOf(outputs[0], l, minScore)
	}
	minScore = cmp.Or(minScore, d.minScore)
	switch {
	case d.heads != nil && rank(outputs[0]) == 3:
		return d.heads.decode(outputs, l, minScore)
	case len(outputs) == 4 && rank(outputs[2]) == 1 && rank(outputs[3]) == 3:
		return masksAlone(outputs[1], outputs[2], outputs[3], l.picture, minScore)
	}
	found, err := rowsOf(outputs[0])
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(d.inputs, isSizeInput) {
		for i := range found {
			l.toPicture(found[i].box[:], d.fractional)
			l.toPicture(found[i].corners, d.fractional)
		}
	}
	for _, output := range outputs[1:] {
		if rank(output) >= 3 && output.Shape()[0] == len(found) && output.Len() > 0 {
			addMasks(found, output, l.picture)
		}
	}
	return slices.DeleteFunc(found, func(c candidate) bool { return c.class < 0 || !(c.score > minScore) }), nil
}

// toPicture converts pairs of x and y from the input's pixels, or from fractions of its size.
func (l *layout) toPicture(coordinates []float32, fractional bool) {
	p, sides := l.placement(), [2]int{l.room.X, l.room.Y}
	for i, at := range coordinates {
		if fractional {
			at *= float32(sides[i%2])
		}
		coordinates[i] = float32(p.invert(i%2, float64(at)))
	}
}

// rowsOf reads class, score and box. Layout models add one or two numbers for the reading order, and a rotated box has
// four corners. A row that stands for nothing has a negative class.
func rowsOf(output *paddle.Tensor) (found []candidate, err error) {
	numbers, err := paddle.Data[float32](output)
	shape := output.Shape()
	if err == nil && len(numbers) <= 1 { // how older models say that they found nothing
		return nil, nil
	}
	if err != nil || len(shape) != 2 || !slices.Contains([]int{6, 7, 8, 10}, shape[1]) {
		return nil, unexpectedOutput(output, "rows of 6, 7, 8 or 10 numbers that begin with class, score and box")
	}
	for row := range slices.Chunk(numbers, shape[1]) {
		c := candidate{class: -1, score: row[1], order: [2]float32{-row[1]}, box: box(row[2:])}
		if row[0] >= 0 && row[0] < math.MaxInt32 {
			c.class = int(row[0])
		}
		switch len(row) {
		case 7:
			c.order = [2]float32{row[6]}
		case 8:
			c.order = [2]float32{row[6], -row[7]}
		case 10:
			c.corners = row[2:]
			xs, ys := []float32{row[2], row[4], row[6], row[8]}, []float32{row[3], row[5], row[7], row[9]}
			c.box = box{slices.Min(xs), slices.Min(ys), slices.Max(xs), slices.Max(ys)}
		}
		found = append(found, c)
	}
	return found, nil
}

func readerOf[T float32 | int64 | int32 | uint8](t *paddle.Tensor) func(int) float32 {
	if numbers, err := paddle.Data[T](t); err == nil {
		return func(i int) float32 { return float32(numbers[i]) }
	}
	return nil
}

// elementsOf reads a tensor of any type that masks or classes come in.
func elementsOf(t *paddle.Tensor) func(int) float32 {
	for _, reader := range []func(int) float32{readerOf[float32](t), readerOf[int64](t), readerOf[int32](t), readerOf[uint8](t)} {
		if reader != nil {
			return reader
		}
	}
	truths, _ := paddle.Data[bool](t)
	return func(i int) float32 {
		if i < len(truths) && truths[i] {
			return 1
		}
		return 0
	}
}

// addMasks takes a mask of the whole picture for each candidate, at any scale. With one more axis, as in
// PaddleDetection 1.x, there is a mask for each class, and it covers only the box.
func addMasks(found []candidate, masks *paddle.Tensor, picture image.Point) {
	shape, element := masks.Shape(), elementsOf(masks)
	height, width := shape[len(shape)-2], shape[len(shape)-1]
	each := masks.Len() / len(found)
	for i := range found {
		c, start := &found[i], i*each
		if len(shape) == 3 {
			c.covers = func(x, y int) bool {
				return element(start+(2*y+1)*height/(2*picture.Y)*width+(2*x+1)*width/(2*picture.X)) > 0.5
			}
			continue
		}
		start += min(max(c.class, 0), each/(height*width)-1) * height * width
		at := func(x, y float64) float64 {
			if !(x >= 0 && y >= 0 && x < float64(width) && y < float64(height)) {
				return 0
			}
			return float64(element(start + int(y)*width + int(x)))
		}
		b := c.box
		c.covers = func(x, y int) bool {
			across := float64((float32(x)+0.5-b[0])/(b[2]-b[0]))*float64(width) - 0.5
			down := float64((float32(y)+0.5-b[1])/(b[3]-b[1]))*float64(height) - 0.5
			left, top := math.Floor(across), math.Floor(down)
			along := func(row float64) float64 { return at(left, row)*(left+1-across) + at(left+1, row)*(across-left) }
			return along(top)*(top+1-down)+along(top+1)*(down-top) > 0.5
		}
	}
}

// masksAlone reads SOLOv2, which gives no boxes.
func masksAlone(classes, scores, masks *paddle.Tensor, picture image.Point, minScore float32) ([]candidate, error) {
	count := masks.Shape()[0]
	if classes.Len() != count || scores.Len() != count {
		return nil, unexpectedOutput(masks, "a mask for each class and score")
	} else if masks.Len() == 0 {
		return nil, nil
	}
	found, class, score := make([]candidate, count), elementsOf(classes), elementsOf(scores)
	for i := range found {
		found[i] = candidate{class: int(class(i)), score: score(i), order: [2]float32{-score(i)}}
	}
	addMasks(found, masks, picture)
	found = slices.DeleteFunc(found, func(c candidate) bool { return c.class < 0 || !(c.score > minScore) })
	for i, c := range found {
		var around image.Rectangle
		for y := range picture.Y {
			for x := range picture.X {
				if c.covers(x, y) {
					around = around.Union(image.Rect(x, y, x+1, y+1))
				}
			}
		}
		found[i].box = box{float32(around.Min.X), float32(around.Min.Y), float32(around.Max.X), float32(around.Max.Y)}
	}
	return found, nil
}
