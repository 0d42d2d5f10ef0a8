package text

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/internal/pdf"
)

func first(text string) rune {
	c, _ := utf8.DecodeRuneInString(text)
	return c
}

func last(text string) rune {
	c, _ := utf8.DecodeLastRuneInString(text)
	return c
}

// IsUnspaced tells whether most of a text's letters are Chinese or Japanese.
func IsUnspaced(text string) bool {
	balance := 0
	for _, c := range text {
		if pdf.IsUnspaced(c) {
			balance += 3
		} else if unicode.IsLetter(c) {
			balance--
		}
	}
	return balance > 0
}

func joinsUnspaced(before, after string) bool {
	return pdf.IsUnspaced(last(before)) || pdf.IsUnspaced(first(after))
}

// blankOfPunctuation is how much of the gap between two texts belongs to full-width marks, in ems. Their ink is a third of their width.
func blankOfPunctuation(before, after string) (blank float64) {
	for _, c := range []rune{last(before), first(after)} {
		if pdf.IsUnspaced(c) && unicode.IsPunct(c) {
			blank += 2.0 / 3
		}
	}
	return blank
}

// EndsSentence looks past closing quotation marks and brackets.
func EndsSentence(text string) bool {
	return strings.ContainsRune(".!?:。！？：…؟।", last(strings.TrimRight(text, `"'”’»)]）」』`)))
}

// StartsLower tells whether a text begins with a small letter.
func StartsLower(text string) bool { return unicode.IsLower(first(text)) }

var number = regexp.MustCompile(`^[-−–+(<>~\p{Sc} .…]*\d[\d.,:/' -]*[%)\p{Sc}A-Za-z ]{0,3}$`)

// IsNumber tells amounts, shares and dates in digits, even after the leader dots of a table of contents.
func IsNumber(text string) bool { return number.MatchString(text) }

// IsProse tells a line that is long enough to be part of running text.
func (l *Line) IsProse() bool {
	letters := geometry.Count([]rune(l.Text), unicode.IsLetter)
	return l.Quarters == 0 && (len(l.Words) >= 3 || StartsLower(l.Text)) && l.Width() >= 7.5*l.Size && 2*letters > utf8.RuneCountInString(l.Text)
}

// goesOn tells whether the sentence of a line seems to go on in the one below.
func goesOn(above, below *Line) bool {
	isCaseless := unicode.Is(unicode.Lo, first(below.Text))
	isFull := above.Right > below.Right-above.Size && above.Width() > 11*above.Size
	return StartsLower(below.Text) || strings.ContainsRune(",，、", last(above.Text)) || (isCaseless || StartsLower(above.Text)) && isFull && !EndsSentence(above.Text)
}

// Link sets [Line.Next] and [Line.Previous]. They are what tells columns of prose from those of a table.
func Link(lines []*Line) {
	sorted := slices.SortedFunc(slices.Values(lines), geometry.ByTop)
	for _, line := range sorted {
		line.Next, line.Previous = nil, nil
	}
	for i, above := range sorted {
		if !above.IsProse() {
			continue
		}
		for _, below := range sorted[i+1:] {
			if below.Top > above.Top+2.2*above.Size {
				break
			}
			isUnder := below.Top > above.CentreY() && math.Abs(below.Left-above.Left) < 3*above.Size
			if isUnder && below.Previous == nil && goesOn(above, below) {
				above.Next, below.Previous = below, above
			}
			if isUnder {
				break
			}
		}
	}
}

// Vocabulary is the words of a page, in small letters. It tells a hyphen that is part of a word from one that breaks it.
type Vocabulary map[string]bool

func bare(word string) string {
	return strings.ToLower(strings.TrimFunc(word, func(c rune) bool { return !unicode.IsLetter(c) }))
}

// VocabularyOf leaves out the parts of broken words.
func VocabularyOf(lines []*Line) Vocabulary {
	known := Vocabulary{}
	for _, line := range lines {
		for i, word := range line.Words {
			mayBeRest := i == 0 && (line.Previous == nil || last(line.Previous.Text) == '-')
			if !mayBeRest && last(word.Text) != '-' {
				known[bare(word.Text)] = true
			}
		}
	}
	return known
}

var keepsHyphen = map[string]bool{"self": true, "well": true, "half": true, "non": true, "cross": true, "long": true, "short": true, "high": true, "low": true}

// Seam says how the text after a line break joins that before it: how many bytes go from the end of that, and what comes between.
func (known Vocabulary) Seam(before, after string) (dropped int, between string) {
	head, isHyphenated := strings.CutSuffix(before[strings.LastIndexByte(before, ' ')+1:], "-")
	switch {
	case before == "" || joinsUnspaced(before, after) || last(before) == '—' && head != "—":
		return 0, ""
	case !isHyphenated || head == "":
		return 0, " "
	case !unicode.IsLetter(last(head)) || !StartsLower(after) || strings.Contains(head, "-"):
		return 0, ""
	}
	tail, _, _ := strings.Cut(after, " ")
	head, tail = bare(head), bare(tail)
	areWords := len(head) > 3 && len(tail) > 3 && known[head] && known[tail]
	if !known[head+tail] && (known[head+"-"+tail] || areWords || keepsHyphen[head] && len(tail) > 3) {
		return 0, ""
	}
	return len("-"), ""
}

// Join gives the text of lines that follow each other.
func (known Vocabulary) Join(lines []*Line) string {
	var text []byte
	for i, line := range lines {
		if i > 0 {
			dropped, between := known.Seam(lines[i-1].Text, line.Text)
			text = append(text[:len(text)-dropped], between...)
		}
		text = append(text, line.Text...)
	}
	return string(text)
}
