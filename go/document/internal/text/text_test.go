package text_test

import (
	"testing"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/sketch"
	"github.com/coracle-engine/coracle/go/document/internal/text"
	"github.com/coracle-engine/coracle/go/internal/fixture"
)

func fragments(drawing string) []string {
	page := sketch.Of(drawing)
	var walls []geometry.Box
	for _, rule := range page.Rules {
		walls = append(walls, rule.Box)
	}
	return sketch.Texts(text.LinesOf(text.Rows(text.Fragments(page.Lines, walls))))
}

func TestMarkersAndSignsJoinWhatTheyLead(t *testing.T) {
	fixture.Equal(t, fragments(`
1.   Dig the bed     $    12.50
2.│Water it`), []string{"1. Dig the bed", "$ 12.50", "2.", "Water it"})
}

func TestStretchedSpacesAreMendedAndGuttersAreNot(t *testing.T) {
	fixture.Equal(t, fragments(`
The tide came in over the   and it was left there
old    pasture       very   until the next spring
slowly, and covered it in   when the wall was made
a layer of fine grey mud.   good by the farmer.`)[2:4], []string{"old pasture very", "until the next spring"})
}

func TestSeams(t *testing.T) {
	known := text.Vocabulary{"sea-wall": true, "north": true, "facing": true}
	for _, c := range [][3]string{
		{"recon-", "struction", "reconstruction"}, {"the sea-", "wall", "the sea-wall"}, {"north-", "facing", "north-facing"},
		{"Anglo-", "Saxon", "Anglo-Saxon"}, {"10-", "year", "10-year"}, {"wait -", "no", "wait - no"}, {"图书", "馆", "图书馆"}, {"one", "two", "one two"},
	} {
		dropped, between := known.Seam(c[0], c[1])
		fixture.Equal(t, c[0][:len(c[0])-dropped]+between+c[1], c[2])
	}
}

func TestTheBlankOfAFullWidthCommaIsNoSpace(t *testing.T) {
	line := func(content string, left float64) *text.Line {
		merged := text.NewLine([]text.Word{{Text: content, Box: geometry.Box{Left: left, Right: left + 20, Bottom: 10}}})
		merged.Size = 10
		return merged
	}
	fixture.Equal(t, text.Merge(line("东侧，", 0), line("共有", 28)).Text, "东侧，共有")
	fixture.Equal(t, text.Merge(line("东侧", 0), line("共有", 28)).Text, "东侧 共有")
}

func TestMarker(t *testing.T) {
	for line, want := range map[string]string{"• a": "•", "12. Dig": "12.", "3.Dig": "3.", "(iv) so": "(iv)", "- it": "-", "3.5 mm": "", "-4 degrees": "", "1990. Then": ""} {
		fixture.Equal(t, text.Marker(line), want)
	}
}
