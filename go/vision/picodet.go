package vision

import (
	"cmp"
	"image"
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

func (h *picoHeads) decode(outputs []*paddle.Tensor, l *layout, size image.Point, minScore float32) (found []candidate, err error) {
	if len(outputs) != 2*len(h.strides) {
		return nil, errorf(paddle.ErrBadModel, "the model has %d outputs, and its fpn_stride calls for %d", len(outputs), 2*len(h.strides))
	}
	toPicture := [2]float32{float32(size.X) / float32(l.resized.X), float32(size.Y) / float32(l.resized.Y)}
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
			cell, c := i/classes, candidate{class: i % classes, score: score, order: -score}
			centre := [2]int{cell % grid.X, cell / grid.X}
			for side, sign := range []float32{-1, -1, 1, 1} {
				reach := sign * expectedBin(distances[(4*cell+side)*bins:][:bins])
				c.box[side] = (float32(centre[side%2]) + 0.5 + reach) * float32(stride) * toPicture[side%2]
			}
			found = append(found, c)
		}
	}
	return h.suppress(found), nil
}

func (h *picoHeads) suppress(found []candidate) (kept []candidate) {
	areaOf := func(b [4]float32) float32 { return max(b[2]-b[0], 0) * max(b[3]-b[1], 0) }
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range found {
		if len(kept) < h.keep && !slices.ContainsFunc(kept, func(k candidate) bool {
			shared := areaOf([4]float32{max(c.box[0], k.box[0]), max(c.box[1], k.box[1]), min(c.box[2], k.box[2]), min(c.box[3], k.box[3])})
			return k.class == c.class && shared > h.overlap*(areaOf(c.box)+areaOf(k.box)-shared)
		}) {
			kept = append(kept, c)
		}
	}
	return kept
}
