package vision

import (
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// picoHeads decodes a PicoDet that was exported without its post-processing. For each stride it has an output of
// class scores, and then for each one of distances: four distributions over how many strides away the sides are.
type picoHeads struct {
	strides []extent
	overlap float32
	keep    int
}

func expectedBin(logits []float32) float32 {
	var total, weighted float64
	largest := slices.Max(logits)
	for bin, logit := range logits {
		weight := math.Exp(float64(logit - largest))
		total, weighted = total+weight, weighted+weight*float64(bin)
	}
	return float32(weighted / total)
}

func (h *picoHeads) decode(outputs []*paddle.Tensor, l *layout, minScore float32) (found []candidate, err error) {
	if len(outputs) != 2*len(h.strides) {
		return nil, errorf(paddle.ErrBadModel, "the model has %d outputs, and its fpn_stride calls for %d", len(outputs), 2*len(h.strides))
	}
	for level, stride := range h.strides {
		scores, _ := paddle.Data[float32](outputs[level])
		distances, _ := paddle.Data[float32](outputs[len(h.strides)+level])
		grid := roundedUp(l.room, int(stride)).Div(max(int(stride), 1))
		classes, bins := len(scores)/(grid.X*grid.Y), len(distances)/(4*grid.X*grid.Y)
		if classes == 0 || bins == 0 || classes*grid.X*grid.Y != len(scores) {
			return nil, unexpectedOutput(outputs[level], "scores for each cell of its stride")
		}
		for i, score := range scores {
			if !(score > minScore) {
				continue
			}
			cell, c := i/classes, candidate{class: i % classes, score: score, order: [2]float32{-score}}
			centre := [2]int{cell % grid.X, cell / grid.X}
			for side, sign := range []float32{-1, -1, 1, 1} {
				reach := sign * expectedBin(distances[(4*cell+side)*bins:][:bins])
				c.box[side] = (float32(centre[side%2]) + 0.5 + reach) * float32(stride)
			}
			l.toPicture(c.box[:], false)
			found = append(found, c)
		}
	}
	return suppress(found, h.keep, func(a, b *candidate) bool { return a.class == b.class && a.box.overlap(b.box) > h.overlap }), nil
}
