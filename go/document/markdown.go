package document

import (
	"bufio"
	"cmp"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

type markdownEncoder struct {
	out       *bufio.Writer
	held      []Block // the last paragraph or list, and what follows it
	pages     int
	separator string
}

// kindNote is a comment of the encoder's own.
const kindNote Kind = "note"

func (e *markdownEncoder) page(page *Page) error {
	if page.Error != "" {
		e.held = append(e.held, Block{Kind: kindNote, Text: fmt.Sprintf("page %d could not be read: %s", page.Number, page.Error)})
	} else if e.pages > 0 || page.Number > 1 {
		e.held = append(e.held, Block{Kind: kindNote, Text: fmt.Sprintf("page %d", page.Number)})
	}
	for _, block := range page.Blocks {
		e.held = mend(e.held, block)
	}
	e.pages++
	if lastProse(page.Blocks) < 0 {
		return e.end()
	}
	e.release(lastProse(e.held))
	return nil
}

func (e *markdownEncoder) end() error {
	e.release(len(e.held))
	return nil
}

func (e *markdownEncoder) release(count int) {
	for _, block := range e.held[:count] {
		fmt.Fprint(e.out, e.separator, markdownOf(block), "\n")
		e.separator = "\n"
	}
	e.held = slices.Clone(e.held[count:])
}

func markdownOf(b Block) string {
	switch {
	case b.Kind == KindTitle || b.Kind == KindHeading:
		return strings.Repeat("#", min(max(b.Level, 1), 6)) + " " + strings.ReplaceAll(escapeInline(b.Text), "#", `\#`)
	case b.Kind == KindList:
		return markdownList(b.Items)
	case b.Table != nil && len(b.Table.Cells) < b.Table.Rows*b.Table.Columns:
		return htmlTable(b.Table)
	case b.Table != nil:
		return pipeTable(b.Table)
	case b.Kind == KindPicture:
		link := (&url.URL{Path: b.File}).String()
		return fmt.Sprintf("![%s](%s)", escapeAlt.Replace(escapeInline(cmp.Or(b.Text, "picture"))), escapeLink.Replace(link))
	case b.Kind == KindHeader || b.Kind == KindFooter || b.Kind == KindPageNumber:
		return comment(strings.ReplaceAll(string(b.Kind), "_", " ") + ": " + b.Text)
	case b.Kind == kindNote:
		return comment(b.Text)
	}
	lines := strings.Split(b.Text, "\n")
	for i, line := range lines {
		lines[i] = escapeLine(line)
	}
	return strings.Join(lines, "  \n")
}

var (
	// An underscore inside a word, and an ampersand that begins no entity, mean nothing.
	inlineMarkup = regexp.MustCompile("[\\\\`*\\[\\]<>|~]|\\b_+|_+\\b|&#?\\w+;")
	lineMarkup   = regexp.MustCompile(`^(\d{1,9})([.)](?: |$))|^()([#=:]|[-+](?:[- ]|$))`)
	dollars      = regexp.MustCompile(`\$\S(?:[^$]*\S)?\$(?:\D|$)|\$\$`) // which many renderers take for a formula
	listNumber   = regexp.MustCompile(`^\d{1,9}[.)]$`)
	escapeAlt    = strings.NewReplacer(`\]`, "&#93;")
	escapeLink   = strings.NewReplacer("(", "%28", ")", "%29", "&", "%26")
	escapeTags   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "--", "-&#45;")
)

func escapeInline(text string) string {
	text = inlineMarkup.ReplaceAllStringFunc(strings.TrimSpace(plain(text)), func(markup string) string {
		if markup[0] == '_' {
			return strings.Repeat(`\_`, len(markup))
		}
		return `\` + markup
	})
	if dollars.MatchString(text) {
		text = strings.ReplaceAll(text, "$", `\$`)
	}
	return text
}

func escapeLine(text string) string {
	return lineMarkup.ReplaceAllString(escapeInline(text), `$1$3\$2$4`)
}

func comment(text string) string { return "<!-- " + escapeTags.Replace(plain(text)) + " -->" }

// markdownList keeps a marker that Markdown has no form of, such as (a), as the start of its item's text.
func markdownList(items []Item) string {
	var lines []string
	indents := []int{0} // of each open level
	for _, item := range items {
		marker, text := "-", item.Text
		if listNumber.MatchString(item.Marker) {
			marker = item.Marker
		} else if len([]rune(item.Marker)) > 1 || strings.ContainsAny(item.Marker, "✓✗☐☑☒□◉") {
			text = item.Marker + " " + text
		}
		indents = indents[:min(max(item.Depth, 0)+1, len(indents))]
		indent := indents[len(indents)-1]
		lines, indents = append(lines, strings.Repeat(" ", indent)+marker+" "+escapeLine(text)), append(indents, indent+len(marker)+1)
	}
	return strings.Join(lines, "\n")
}

func pipeTable(t *Table) string {
	var lines []string
	for _, row := range slices.Insert(t.texts(escapeInline), min(t.Rows, 1), slices.Repeat([]string{"---"}, t.Columns)) {
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

func htmlTable(t *Table) string {
	rows := make([]string, t.Rows)
	for _, cell := range t.Cells {
		rows[cell.Row] += "<td" + spansOf(cell) + ">" + html.EscapeString(plain(cell.Text)) + "</td>"
	}
	return "<table>\n<tr>" + strings.Join(rows, "</tr>\n<tr>") + "</tr>\n</table>"
}

func spansOf(cell Cell) (attributes string) {
	if cell.RowSpan > 1 {
		attributes += fmt.Sprintf(` rowspan="%d"`, cell.RowSpan)
	}
	if cell.ColumnSpan > 1 {
		attributes += fmt.Sprintf(` colspan="%d"`, cell.ColumnSpan)
	}
	return attributes
}
