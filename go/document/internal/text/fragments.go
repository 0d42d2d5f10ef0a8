package text

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

// Fragments cuts and joins lines until each is what a reader takes for one: nothing that crosses a gutter or the side of a
// cell, and nothing that stops at a mere space. `walls` are the vertical rules.
func Fragments(lines []*Line, walls []geometry.Box) []*Line {
	turned, level := geometry.Partition(lines, func(l *Line) bool { return l.Quarters != 0 })
	s := spacing{widestSpace(level), walls}
	var parts []*Line
	for _, line := range level {
		parts = append(parts, line.Split(func(gap Gap) bool { return s.isWalled(line, gap) || s.isWide(line, gap) })...)
	}
	parts = joinNeighbours(attachDropCaps(parts), func(a, b *Line) bool {
		gap, isAlike := Gap{a.Right, b.Left}, max(a.Size, b.Size) < 1.8*min(a.Size, b.Size)
		return !s.isWalled(a, gap) && (isAlike && (!s.isWide(a, gap) || isLikeSpaces(gap, a, b)) || leads(a, b))
	})
	return append(s.mendJustified(parts), turned...)
}

// spacing tells a page's spaces from its gaps.
type spacing struct {
	widest float64 // space, in ems
	walls  []geometry.Box
}

// widestSpace is more on a page in a typewriter's font.
func widestSpace(lines []*Line) float64 {
	var spaces []float64
	for _, line := range lines {
		for _, gap := range line.Gaps() {
			if gap.Width() < 1.2*line.Size && len(line.Words) > 3 {
				spaces = append(spaces, gap.Width()/line.Size)
			}
		}
	}
	return max(0.85, 2*geometry.Quantile(spaces, 0.3))
}

func (s spacing) isWalled(l *Line, gap Gap) bool {
	return slices.ContainsFunc(s.walls, func(wall geometry.Box) bool {
		return gap.Left-1 < wall.CentreX() && wall.CentreX() < gap.Right+1 && wall.OverlapY(l.Box) > l.Height()/2
	})
}

// isWide allows for the blank half of Chinese punctuation.
func (s spacing) isWide(l *Line, gap Gap) bool {
	if gap.Width() <= s.widest*l.Size {
		return false
	}
	isPadded := slices.ContainsFunc(l.Words, func(w Word) bool {
		return w.Right == gap.Left && strings.ContainsRune("，。、；：！？）」』", last(w.Text))
	})
	return !isPadded || gap.Width() > (s.widest+0.45)*l.Size
}

// isLikeSpaces tells a gap that is hardly wider than the stretched spaces beside it.
func isLikeSpaces(gap Gap, a, b *Line) bool {
	return gap.Width() < 1.2*a.Size && slices.ContainsFunc(append(a.Gaps(), b.Gaps()...), func(space Gap) bool { return gap.Width() < 1.2*space.Width() })
}

var marker = regexp.MustCompile(`^(?:[•●○◦▪■□◆◇▶►➢✓✗☐☑☒◉·]|(?:[-–—*.]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)])(?: |$)|[（(]?\d{1,2}[、）]|(\d{1,2}\.)\pL)`)

// Marker is the bullet or number that begins an item of a list, or nothing.
func Marker(text string) string {
	match := marker.FindStringSubmatch(text)
	if match == nil {
		return ""
	} else if match[1] != "" {
		return match[1]
	}
	return strings.TrimSpace(match[0])
}

// leads tells a marker before its item, or a currency's sign before its amount.
func leads(a, b *Line) bool {
	gap := (b.Left - a.Right) / b.Size
	isCurrency := utf8.RuneCountInString(a.Text) == 1 && unicode.Is(unicode.Sc, first(a.Text))
	return Marker(a.Text) == a.Text && gap < 2.2 && !IsNumber(b.Text) && Marker(b.Text) != b.Text || isCurrency && gap < reach && IsNumber(b.Text)
}

// reach is the ems within which lines may be joined.
const reach = 8

// rightNeighbours gives for each line the nearest one that is level with it and on its right.
func rightNeighbours(lines []*Line) map[*Line]*Line {
	neighbours := map[*Line]*Line{}
	geometry.Cluster(lines, reach*UsualSize(lines), func(a, b *Line) bool {
		if a.CentreX() > b.CentreX() {
			a, b = b, a
		}
		if known := neighbours[a]; AreLevel(a, b) && a.OverlapX(b.Box) < min(a.Width(), b.Width(), 2*a.Size)/2 && (known == nil || b.Left < known.Left) {
			neighbours[a] = b
		}
		return false
	})
	return neighbours
}

// joinRuns replaces lines by their merger wherever `runFrom` gives several.
func joinRuns(lines []*Line, runFrom func(*Line) []*Line) (joined []*Line) {
	taken := map[*Line]bool{}
	for _, line := range slices.SortedStableFunc(slices.Values(lines), geometry.ByLeft) {
		if taken[line] {
			continue
		}
		run := runFrom(line)
		if i := slices.IndexFunc(run, func(l *Line) bool { return taken[l] }); i >= 0 {
			run = run[:i]
		}
		for _, part := range run {
			taken[part] = true
		}
		joined = append(joined, Merge(run...))
	}
	return joined
}

func joinNeighbours(lines []*Line, joins func(a, b *Line) bool) []*Line {
	neighbours := rightNeighbours(lines)
	return joinRuns(lines, func(line *Line) []*Line {
		run := []*Line{line}
		for next := neighbours[line]; next != nil && joins(line, next); line, next = next, neighbours[next] {
			run = append(run, next)
		}
		return run
	})
}

// attachDropCaps puts each large initial before the first of the lines beside it.
func attachDropCaps(lines []*Line) []*Line {
	initials, rest := geometry.Partition(lines, func(l *Line) bool { return utf8.RuneCountInString(l.Text) == 1 && unicode.IsUpper(first(l.Text)) })
	for _, initial := range initials {
		top := -1
		for i, line := range rest {
			isBeside := line.OverlapY(initial.Box) > line.Height()/2 && math.Abs(line.Left-initial.Right) < 1.5*line.Size
			if isBeside && initial.Size > 1.8*line.Size && initial.Width() < 6*line.Size && line.IsProse() && (top < 0 || line.Top < rest[top].Top) {
				top = i
			}
		}
		if top < 0 {
			rest = append(rest, initial)
			continue
		}
		words := slices.Clone(rest[top].Words)
		words[0].Text, words[0].Left = initial.Text+words[0].Text, initial.Left
		rest[top] = NewLine(words)
	}
	return rest
}
