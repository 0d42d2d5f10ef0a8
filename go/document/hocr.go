package document

import (
	"bufio"
	"fmt"
	"html"
	"image"
	"strings"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
)

const hocrHead = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>%s</title>
<meta http-equiv="Content-Type" content="text/html;charset=utf-8"/>
<meta name="ocr-system" content="Coracle"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocr_table ocr_photo ocr_caption ocr_header ocr_footer ocr_pageno ocrp_wconf"/>
</head>
<body>
`

var hocrClasses = map[Kind]string{
	KindTable: "ocr_table", KindPicture: "ocr_photo", KindCaption: "ocr_caption", KindHeader: "ocr_header", KindFooter: "ocr_footer", KindPageNumber: "ocr_pageno",
}

type hocrEncoder struct {
	out  *bufio.Writer
	name string
	*Page
}

func escapeHTML(text string) string { return html.EscapeString(plain(text)) }

func newHOCREncoder(out *bufio.Writer, name string) *hocrEncoder {
	fmt.Fprintf(out, hocrHead, escapeHTML(name))
	return &hocrEncoder{out: out, name: strings.NewReplacer(`"`, "%22", ";", "%3B").Replace(name)} // which would end the property
}

// page gives boxes in the picture as the file has it, since that is what readers of hOCR lay them over.
func (e *hocrEncoder) page(page *Page) error {
	e.Page = page
	fmt.Fprintf(e.out, `<div class="ocr_page" id="page_%d" title="image &quot;%s&quot;; %s; ppageno %d`, page.Number, escapeHTML(e.name), e.bbox(Box{0, 0, page.Width, page.Height}), page.Number-1)
	if page.DPI > 0 {
		fmt.Fprintf(e.out, "; scan_res %.0f %.0f", page.DPI, page.DPI)
	}
	fmt.Fprintln(e.out, `">`)
	if page.Error != "" {
		fmt.Fprintln(e.out, comment("it could not be read: "+page.Error))
	}
	for _, block := range page.Blocks {
		e.block(block)
	}
	fmt.Fprintln(e.out, "</div>")
	return nil
}

func (e *hocrEncoder) end() error {
	_, err := e.out.WriteString("</body>\n</html>\n")
	return err
}

func (e *hocrEncoder) bbox(box Box) string {
	r := geometry.Transform(e.ToPicture).Box(geometry.BoxOf(box.rectangle())).Pixels()
	if e.picture != (image.Point{}) {
		r = r.Intersect(image.Rectangle{Max: e.picture})
	}
	return fmt.Sprintf("bbox %d %d %d %d", r.Min.X, r.Min.Y, r.Max.X, r.Max.Y)
}

func (e *hocrEncoder) block(b Block) {
	class, tag := hocrClasses[b.Kind], "p"
	if class == "" {
		class = "ocr_carea"
	}
	if b.Level > 0 {
		tag = fmt.Sprintf("h%d", min(b.Level, 6))
	}
	fmt.Fprintf(e.out, "<div class=\"%s\" title=\"%s\">\n", class, e.bbox(b.Box))
	if b.Table != nil {
		e.table(b)
	} else if len(b.Lines) > 0 {
		fmt.Fprintf(e.out, "<%s class=\"ocr_par\" title=\"%s\">\n", tag, e.bbox(b.Box))
		for _, line := range b.Lines {
			e.line(line)
		}
		fmt.Fprintf(e.out, "</%s>\n", tag)
	}
	fmt.Fprintln(e.out, "</div>")
}

func (e *hocrEncoder) table(b Block) {
	row := 0
	fmt.Fprint(e.out, "<table><tr>")
	for _, cell := range b.Table.Cells {
		for ; row < cell.Row; row++ {
			fmt.Fprint(e.out, "</tr>\n<tr>")
		}
		fmt.Fprintf(e.out, "<td%s>", spansOf(cell))
		for _, index := range cell.Lines {
			e.line(b.Lines[index])
		}
		fmt.Fprint(e.out, "</td>")
	}
	fmt.Fprintln(e.out, "</tr></table>")
}

func (e *hocrEncoder) line(line Line) {
	fmt.Fprintf(e.out, `<span class="ocr_line" title="%s`, e.bbox(line.Box))
	if angle := (720 - line.Turn - e.Turn) % 360; angle != 0 {
		fmt.Fprintf(e.out, "; textangle %d", angle)
	}
	fmt.Fprint(e.out, `">`)
	for word, after := range line.spacedWords() {
		fmt.Fprintf(e.out, `<span class="ocrx_word" title="%s; x_wconf %.0f">%s</span>%s`, e.bbox(word.Box), 100*word.Score, escapeHTML(word.Text), after)
	}
	fmt.Fprintln(e.out, "</span>")
}
