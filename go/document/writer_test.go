package document_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"html"
	"image"
	"io"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/pdf"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"
)

func written(t *testing.T, format document.Format, pages ...*document.Page) string {
	t.Helper()
	var out strings.Builder
	w := fixture.Must(document.NewWriter(&out, format, `a "b"; <c>.pdf`))(t)
	for _, page := range pages {
		fixture.Equal(t, w.Write(page), nil)
	}
	fixture.Equal(t, w.Close(), nil)
	fixture.FailsWith(t, w.Write(pages[0]), "closed")
	return out.String()
}

func pageOf(number int, blocks ...document.Block) *document.Page {
	return &document.Page{Number: number, Width: 400, Height: 200, DPI: 144, ToPicture: [6]float64{1, 0, 0, 0, 1, 0}, Blocks: blocks}
}

func tableOf(texts ...string) *document.Table {
	table := &document.Table{Rows: len(texts) / 2, Columns: 2}
	for i, text := range texts {
		table.Cells = append(table.Cells, document.Cell{Row: i / 2, Column: i % 2, RowSpan: 1, ColumnSpan: 1, Text: text})
	}
	return table
}

// rendered is what a CommonMark parser with tables makes of the blocks, with any raw HTML left live.
func rendered(t *testing.T, blocks ...document.Block) string {
	var out bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	fixture.Equal(t, parser.Convert([]byte(written(t, document.Markdown, pageOf(1, blocks...))), &out), nil)
	return strings.NewReplacer("\n", "", "&quot;", "&#34;", "'", "&#39;").Replace(out.String())
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	for _, text := range []string{
		"# no #", "a | b", "<script>alert(1)</script>", "x --> y", "<!-- z", "1. one", "2)", "- b", "+", "---", "===", "> q", "*a* _b_ __c__ d_e ~~f~~", "`g`", "```",
		"[h](i) ![j](k)", "[l]: m", "&amp; &#60; R&D", `n\ \| \`, "$5 or $x$", "<http://o>", ":-- | --:", "-5", `"p" 'q'`,
	} {
		safe := html.EscapeString(text)
		fixture.Equal(t, rendered(t, document.Block{Kind: document.KindParagraph, Text: text + "\n" + text}), "<p>"+safe+"<br>"+safe+"</p>")
		fixture.Equal(t, rendered(t, document.Block{Kind: document.KindHeading, Level: 3, Text: text}), "<h3>"+safe+"</h3>")
		fixture.Equal(t, rendered(t, document.Block{Kind: document.KindList, Items: []document.Item{{Marker: "•", Text: text}}}), "<ul><li>"+safe+"</li></ul>")
		fixture.Contains(t, rendered(t, document.Block{Kind: document.KindTable, Table: tableOf("a", "b", text, "")}), "<tr><td>"+safe+"</td><td></td></tr>")
		merged := tableOf(text, "b", "c", "d")
		merged.Cells[0].RowSpan, merged.Cells = 2, append(merged.Cells[:2], merged.Cells[3])
		fixture.Equal(t, rendered(t, document.Block{Kind: document.KindTable, Table: merged}), `<table><tr><td rowspan="2">`+safe+"</td><td>b</td></tr><tr><td>d</td></tr></table>")
		for _, hidden := range []string{
			rendered(t, document.Block{Kind: document.KindHeader, Text: text}), rendered(t, document.Block{Kind: document.KindPicture, Text: text, File: text})[len("<p>"):],
		} {
			if inner := strings.TrimSuffix(hidden, "</p>"); strings.Count(inner, "<") != 1 || strings.Count(inner, ">") != 1 {
				t.Errorf("%q gets out of %s", text, hidden)
			}
		}
	}
}

func TestListsNestAndKeepTheirMarkers(t *testing.T) {
	items := []document.Item{{Marker: "9.", Text: "a"}, {Marker: "(i)", Text: "b", Depth: 1}, {Marker: "☑", Text: "c", Depth: 2}, {Marker: "10.", Text: "d"}}
	fixture.Equal(t, rendered(t, document.Block{Kind: document.KindList, Items: items}), `<ol start="9"><li>a<ul><li>(i) b<ul><li>☑ c</li></ul></li></ul></li><li>d</li></ol>`)
}

func TestAParagraphIsMadeWholeAcrossPages(t *testing.T) {
	first := pageOf(1, document.Block{Kind: document.KindParagraph, Text: "the recon-"}, document.Block{Kind: document.KindPageNumber, Text: "1"})
	second := pageOf(2, document.Block{Kind: document.KindCaption, Text: "Figure 1"}, document.Block{Kind: document.KindParagraph, Text: "struction\x1b", Continues: true})
	failed := &document.Page{Number: 3, Error: "it is torn"}
	fixture.Equal(t, written(t, document.Markdown, first, second, failed),
		"the reconstruction�\n\n<!-- page number: 1 -->\n\n<!-- page 2 -->\n\nFigure 1\n\n<!-- page 3 could not be read: it is torn -->\n")
	fixture.Equal(t, written(t, document.Text, first, second, failed), "the recon-\n\n1\n\fFigure 1\n\nstruction�\n\f[page 3 could not be read: it is torn]\n")
	var back struct{ Pages []*document.Page }
	fixture.Equal(t, json.Unmarshal([]byte(written(t, document.JSON, first, second, failed)), &back), nil)
	fixture.Equal(t, back.Pages, []*document.Page{first, second, failed})
}

func TestASpreadsheetRunsNoCell(t *testing.T) {
	var out strings.Builder
	fixture.Equal(t, tableOf("=SUM(A1)", "-1,200.50", " @x", "+1+cmd|a", "-", `a "b"`).WriteCSV(&out), nil)
	fixture.Equal(t, out.String(), "\ufeff'=SUM(A1),\"-1,200.50\"\n'@x,'+1+cmd|a\n-,\"a \"\"b\"\"\"\n")
}

var wordy = document.Block{Kind: document.KindFooter, Lines: []document.Line{{
	Text: "<b>--> 图𠀀", Box: document.Box{20, 40, 200, 60},
	Words: []document.Word{{Text: "<b>-->", Box: document.Box{20, 40, 120, 60}}, {Text: "图", Box: document.Box{140, 40, 170, 60}}, {Text: "𠀀", Box: document.Box{170, 40, 200, 60}}},
}}}

func TestHOCRIsWellFormedAndInThePicturesPixels(t *testing.T) {
	page := pageOf(1, wordy, document.Block{Kind: document.KindTable, Table: tableOf("", "")})
	page.Turn, page.ToPicture = 180, [6]float64{-1, 0, 400, 0, -1, 200}
	hocr, text := written(t, document.HOCR, page), ""
	for decoder := xml.NewDecoder(strings.NewReader(hocr)); ; {
		token, err := decoder.Token()
		if characters, isText := token.(xml.CharData); isText {
			text += string(characters)
		} else if err != nil {
			fixture.Equal(t, err, io.EOF)
			break
		}
	}
	fixture.Contains(t, text, "<b>--> 图𠀀")
	fixture.Contains(t, hocr, `"ocr_line" title="bbox 200 140 380 160; textangle 180"`)
}

func TestAPDFReaderFindsEachWordInItsPlace(t *testing.T) {
	page := pageOf(1, wordy)
	fixture.FailsWith(t, fixture.Must(document.NewWriter(io.Discard, document.PDF, ""))(t).Write(page), "KeepImages")
	page.Image = image.NewGray(image.Rect(0, 0, 400, 200))
	file := written(t, document.PDF, page, &document.Page{Number: 2, Error: "it is torn"})
	reader := fixture.Must(pdf.Open(strings.NewReader(file), int64(len(file)), ""))(t)
	defer reader.Close()
	var found []document.Word
	for _, w := range fixture.Must(reader.Words(t.Context(), 0, image.Pt(400, 200)))(t) {
		found = append(found, document.Word{Text: w.Text, Box: document.Box{int(w.Left + 0.5), int(w.Top + 0.5), int(w.Right + 0.5), int(w.Bottom + 0.5)}})
	}
	fixture.Equal(t, found, wordy.Lines[0].Words)
	fixture.Equal(t, fixture.Must(reader.Words(t.Context(), 1, image.Pt(595, 842)))(t)[8].Text, "torn")
	drawn, _, err := reader.Render(t.Context(), 0, image.Pt(400, 200))
	fixture.Equal(t, []any{err, drawn.RGBAAt(70, 50).R}, []any{nil, uint8(0)})
}
