package document

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
)

// texts has each cell's in its first row and column.
func (t *Table) texts(escape func(string) string) [][]string {
	rows := make([][]string, t.Rows)
	for i := range rows {
		rows[i] = make([]string, t.Columns)
	}
	for _, cell := range t.Cells {
		rows[cell.Row][cell.Column] = escape(cell.Text)
	}
	return rows
}

var (
	formulaStart = regexp.MustCompile(`^\s*[-+=@＝＋－＠]`)
	signedAmount = regexp.MustCompile(`^[-+]\p{Sc}?(\d[\d., ]*(%|\p{Sc}| [A-Z]{3})?)?$`)
)

// WriteCSV writes UTF-8 with a byte order mark, which Excel needs. A merged cell has its text in its first row and column. Text
// that a spreadsheet would run as a formula gets an apostrophe before it.
func (t *Table) WriteCSV(to io.Writer) error {
	if _, err := io.WriteString(to, "\ufeff"); err != nil {
		return err
	}
	return csv.NewWriter(to).WriteAll(t.texts(func(text string) string {
		if text = strings.TrimSpace(plain(text)); formulaStart.MatchString(text) && !signedAmount.MatchString(text) {
			return "'" + text
		}
		return text
	}))
}
