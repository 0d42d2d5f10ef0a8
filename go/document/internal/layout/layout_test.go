package layout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/document/internal/sketch"
	"github.com/coracle-engine/coracle/go/document/internal/table"
	"github.com/coracle-engine/coracle/go/internal/fixture"
)

// analyze checks that every word is in exactly one block.
func analyze(t *testing.T, a *Analyzer, drawing string, models Models) (shown []string) {
	t.Helper()
	page := sketch.Of(drawing)
	s := &sheet.Sheet{Box: geometry.Box{Right: 1400, Bottom: 2000}, Em: sketch.Em, Lines: page.Lines, Rules: page.Rules, Marks: page.Marks}
	unplaced := map[geometry.Box]int{}
	for _, line := range page.Lines {
		for _, word := range line.Words {
			unplaced[word.Box]++
		}
	}
	for _, b := range a.Analyze(s, models) {
		text := b.Text
		for _, item := range b.Items {
			text += fmt.Sprintf("[%d %s %s]", item.Depth, item.Marker, item.Text)
		}
		if b.Grid != nil {
			text = fmt.Sprintf("%dx%d", b.Grid.Rows, b.Grid.Columns)
		}
		shown = append(shown, fmt.Sprint(b.Kind, strings.Repeat("#", b.Level), map[bool]string{true: "+"}[b.Continues], " ", text))
		for _, line := range b.Lines {
			for _, word := range line.Words {
				unplaced[word.Box]--
			}
		}
	}
	for box, count := range unplaced {
		if count != 0 {
			t.Fatalf("the word at %v is in %d blocks of:%s", box, 1-count, drawing)
		}
	}
	return shown
}

func TestColumnsHeadingsAndFloats(t *testing.T) {
	fixture.Equal(t, analyze(t, new(Analyzer), `

                    ^Salt ^marshes

*1 *Aims                        ████████████████████████
  When a sea wall is open,    ████████████████████████
the tide comes back to the    ████████████████████████
land, and mud settles.
  Plants follow in the sum-   Figure 1. The wall
mer, and they hold the mud
in its place, so that after   some years the ground is
                              high enough for grasses.

                              *1.1 *Method
                                We counted the plants in
                              each of the plots.

Table 1. Counts
Plot      Glasswort      Aster           Grasses       All
North            12          3                 0        15
South             7          1                 4        12
East              9          0                 2        11`, Models{}), []string{
		"title# Salt marshes", "heading## 1 Aims", "paragraph When a sea wall is open, the tide comes back to the land, and mud settles.",
		"paragraph Plants follow in the summer, and they hold the mud in its place, so that after", "picture ", "caption Figure 1. The wall",
		"paragraph+ some years the ground is high enough for grasses.", "heading### 1.1 Method", "paragraph We counted the plants in each of the plots.",
		"caption Table 1. Counts", "table 4x5",
	})
}

func TestAddressesAndLists(t *testing.T) {
	fixture.Equal(t, analyze(t, new(Analyzer), `
The Bakery                        The Joinery
Lantern Street                    Tanner Row

Please note these terms, which apply to each of
the orders that you place with us.

1. Payment is due within thirty days of the date
   of the invoice.
   • By cheque
   • By transfer
2. Faults are put right.`, Models{}), []string{
		"paragraph The Bakery\nLantern Street", "paragraph The Joinery\nTanner Row", "paragraph Please note these terms, which apply to each of the orders that you place with us.",
		"list [0 1. Payment is due within thirty days of the date of the invoice.][1 • By cheque][1 • By transfer][0 2. Faults are put right.]",
	})
}

func TestWhatIsCarriedToTheNextPage(t *testing.T) {
	var a Analyzer
	page := func(body, number string) []string {
		return analyze(t, &a, "\n\nThe Parish News\n\n\n"+body+strings.Repeat("\n", 64)+number, Models{})
	}
	fixture.Equal(t, page("The council met on Tuesday to talk\nabout the harbour, and agreed that", "- 1 -")[0], "paragraph The Parish News")
	fixture.Equal(t, page("it should be opened in the spring,\nif the wall is sound.", "- 2 -"),
		[]string{"header The Parish News", "paragraph+ it should be opened in the spring, if the wall is sound.", "page_number - 2 -"})
}

func TestALayoutModelProposes(t *testing.T) {
	const drawing = "\n\n\n\n\n\n\n\n\nOur aims\n\nTea     Cake\n\nMilk    Bread"
	lines := sketch.Of(drawing).Lines
	regions := []Region{{lines[0].Box, "paragraph_title"}, {geometry.Hull(lines[1:]), "table"}, {lines[1].Box, "image"}}
	fixture.Equal(t, analyze(t, new(Analyzer), drawing, Models{})[0], "paragraph Our aims")
	fixture.Equal(t, analyze(t, new(Analyzer), drawing, Models{Regions: regions}), []string{"heading## Our aims", "table 2x2"})
}

func TestTheTableModelIsAskedOnlyWhenInDoubt(t *testing.T) {
	asked := 0
	models := Models{Cells: func(geometry.Box) []table.Proposal { asked++; return nil }}
	analyze(t, new(Analyzer), "\nTea    1    2\nMilk   3    4\nJam    5    6", models)
	fixture.Equal(t, asked, 0)
	analyze(t, new(Analyzer), "\nTea    1    2    3    4\nMilk   3\nJam         6\nEggs             7\nSalt                  8", models)
	fixture.Equal(t, asked, 1)
}

func TestNoWordIsLostOnRandomPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := strings.Split("the tide ;Mud ;12.5 ;*Bold ;^Big ;• ;1. ;end. ;Table 1 ;  ;      ;              ;│;──────;┼;████████", ";")
	for range 600 {
		chosen := slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part != "  " && random.IntN(3) == 0 })
		drawing, row := "", ""
		for range random.IntN(30) {
			if random.IntN(3) > 0 {
				row = ""
				for range random.IntN(9) {
					row += chosen[random.IntN(len(chosen))]
				}
			}
			drawing += "\n" + row
		}
		analyze(t, new(Analyzer), drawing, Models{})
	}
}

func TestBodyTextInANarrowMarginIsNoHeader(t *testing.T) {
	got := analyze(t, new(Analyzer), "\nPayment is due by the first of May.\n\nThe council met on Tuesday to talk\nabout the harbour.", Models{})
	fixture.Equal(t, got[0], "paragraph Payment is due by the first of May.")
}
