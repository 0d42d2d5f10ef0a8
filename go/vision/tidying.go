package vision

import (
	"cmp"
	"maps"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

// tidying is what the YAML of a layout model may ask to be done to its boxes.
type tidying struct {
	suppresses bool
	merge      byClass[string] // of nested boxes, "large" keeps the outer, "small" the inner and "union" both
	unclip     byClass[ratios]
	formula    int // the class that only its own kind can swallow; negative if there is none
}

func tidyingOf(y *sideFile) (tidying, error) {
	for _, mode := range append(slices.Collect(maps.Values(y.Merge.own)), or(y.Merge.fallback, "")) {
		if !slices.Contains([]string{"", "union", "large", "small"}, mode) {
			return tidying{}, errorf(paddle.ErrUnsupported, "the layout_merge_bboxes_mode %q is not implemented", mode)
		}
	}
	return tidying{y.LayoutNMS, y.Merge, y.Unclip, slices.Index(y.Labels, "formula")}, nil
}

// suppress keeps, best first, up to `most` candidates that duplicate no better one.
func suppress(found []candidate, most int, duplicates func(a, b *candidate) bool) (kept []candidate) {
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	for _, c := range found {
		if len(kept) < most && !slices.ContainsFunc(kept, func(k candidate) bool { return duplicates(&k, &c) }) {
			kept = append(kept, c)
		}
	}
	return kept
}

func (t *tidying) apply(found []candidate) []candidate {
	if t.suppresses {
		found = suppress(found, len(found), func(a, b *candidate) bool {
			overlap := a.box.overlap(b.box)
			return overlap >= 0.98 || overlap >= 0.6 && a.class == b.class
		})
	}
	if t.merge.fallback != nil || t.merge.own != nil {
		found = t.mergeNested(found)
	}
	for i, c := range found {
		for axis, ratio := range t.unclip.of(c.class, ratios{1, 1}) {
			growth := (c.box[2+axis] - c.box[axis]) * (cmp.Or(ratio, 1) - 1) / 2
			found[i].box[axis], found[i].box[2+axis] = c.box[axis]-growth, c.box[2+axis]+growth
		}
	}
	return found
}

func (t *tidying) mergeNested(found []candidate) (kept []candidate) {
	liesIn := func(inner, outer *candidate) bool {
		exempt := inner == outer || inner.class == t.formula && outer.class != t.formula
		return !exempt && inner.box.area() > 0 && inner.box.shared(outer.box) >= 0.9*inner.box.area()
	}
	for i := range found {
		c := &found[i]
		var swallowed, holdsSmall, isInner bool
		for j := range found {
			other := &found[j]
			mode := t.merge.of(other.class, "")
			swallowed = swallowed || mode == "large" && liesIn(c, other)
			holdsSmall = holdsSmall || mode == "small" && liesIn(other, c)
			isInner = isInner || t.merge.of(c.class, "") == "small" && liesIn(c, other)
		}
		if !swallowed && (!holdsSmall || isInner) {
			kept = append(kept, *c)
		}
	}
	return kept
}
