package vision

import (
	"image"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// heatmap scores each place for one keypoint.
type heatmap struct {
	scores []float32
	size   image.Point
}

// smoothLog is the logarithm of the map after a 3 x 3 blur.
func (h heatmap) smoothLog(x, y int) float64 {
	var sum float64
	weights := [3]float64{0.25, 0.5, 0.25}
	for i := range 9 {
		if at := image.Pt(x+i%3-1, y+i/3-1); at.In(image.Rectangle{Max: h.size}) {
			sum += weights[i%3] * weights[i/3] * float64(h.scores[at.Y*h.size.X+at.X])
		}
	}
	return math.Log(max(sum, 1e-10))
}

// peak finds the highest place to a fraction of a cell, by DARK (Zhang et al., 2020): the logarithm of a Gaussian is
// quadratic, so one step of Newton's method reaches its top.
func (h heatmap) peak() (x, y float64, score float32) {
	score = slices.Max(h.scores)
	best := max(slices.Index(h.scores, score), 0)
	column, row := best%h.size.X, best/h.size.X
	x, y = float64(column), float64(row)
	if !image.Pt(column, row).In(image.Rectangle{Max: h.size}.Inset(2)) {
		return x, y, score
	}
	at := func(dx, dy int) float64 { return h.smoothLog(column+dx, row+dy) }
	dx, dy := (at(1, 0)-at(-1, 0))/2, (at(0, 1)-at(0, -1))/2
	dxx, dyy := (at(2, 0)-2*at(0, 0)+at(-2, 0))/4, (at(0, 2)-2*at(0, 0)+at(0, -2))/4
	dxy := (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4
	if determinant := dxx*dyy - dxy*dxy; determinant != 0 {
		x, y = x-(dyy*dx-dxy*dy)/determinant, y-(dxx*dy-dxy*dx)/determinant
	}
	return x, y, score
}

// poseOf reads a heatmap for each keypoint, which covers the input at a smaller scale.
func poseOf(output *paddle.Tensor, l *layout, minScore float32) ([]candidate, error) {
	scores, err := paddle.Data[float32](output)
	shape := output.Shape()
	if err != nil || len(scores) == 0 || shape[0] != 1 {
		return nil, unexpectedOutput(output, "a heatmap for each keypoint")
	}
	size, p := image.Pt(shape[3], shape[2]), l.placement()
	person := candidate{box: box{0, 0, float32(l.picture.X), float32(l.picture.Y)}}
	for plane := range slices.Chunk(scores, size.X*size.Y) {
		x, y, score := heatmap{plane, size}.peak()
		x, y = p.invert(0, x*float64(l.room.X)/float64(size.X)), p.invert(1, y*float64(l.room.Y)/float64(size.Y))
		person.keypoints = append(person.keypoints, Keypoint{float32(x), float32(y), score})
		person.score += score / float32(shape[1])
	}
	if minScore != 0 && !(person.score > minScore) {
		return nil, nil
	}
	return []candidate{person}, nil
}
