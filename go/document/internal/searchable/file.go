// Package searchable writes a PDF whose pages are pictures with invisible text on them. Each page is written as it comes, and
// only the places of objects are kept.
package searchable

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"io"
	"unicode/utf16"
)

// The objects that pages refer to, which are written last.
const (
	catalogObject = iota + 1
	pagesObject
	fontObject
	infoObject
)

// File is a PDF being written. It leaves errors of writing to its writer, which should keep them.
type File struct {
	out     io.Writer
	written int
	offsets []int // of each object, from number 1
	pages   []int
	font    font
}

// New writes the header.
func New(out io.Writer, title string) *File {
	f := &File{out: out, offsets: make([]int, infoObject), font: font{codes: map[rune]int{}}}
	f.printf("%%PDF-1.5\n%%\xe2\xe3\xcf\xd3\n")
	f.define(infoObject, "<< /Producer (Coracle) /Title <FEFF%s> >>", hexOf([]rune(title)...))
	return f
}

// hexOf gives UTF-16.
func hexOf(characters ...rune) (digits []byte) {
	for _, unit := range utf16.Encode(characters) {
		digits = fmt.Appendf(digits, "%04X", unit)
	}
	return digits
}

func (f *File) printf(format string, arguments ...any) {
	n, _ := fmt.Fprintf(f.out, format, arguments...)
	f.written += n
}

func (f *File) define(number int, format string, arguments ...any) {
	f.offsets[number-1] = f.written
	f.printf("%d 0 obj\n", number)
	f.printf(format, arguments...)
	f.printf("\nendobj\n")
}

// add gives the new object's number.
func (f *File) add(format string, arguments ...any) int {
	f.offsets = append(f.offsets, 0)
	f.define(len(f.offsets), format, arguments...)
	return len(f.offsets)
}

func (f *File) addStream(entries string, data []byte) int {
	return f.add("<< %s /Length %d >>\nstream\n%s\nendstream", entries, len(data), data)
}

func (f *File) addDeflated(entries string, data []byte) int {
	var deflated bytes.Buffer
	compressor, _ := zlib.NewWriterLevel(&deflated, 3)
	_, _ = compressor.Write(data)
	_ = compressor.Close()
	return f.addStream(entries+" /Filter /FlateDecode", deflated.Bytes())
}

// Close writes the font and the index.
func (f *File) Close() error {
	f.writeFont()
	var kids []byte
	for _, page := range f.pages {
		kids = fmt.Appendf(kids, "%d 0 R ", page)
	}
	f.define(pagesObject, "<< /Type /Pages /Kids [%s] /Count %d >>", kids, len(f.pages))
	f.define(catalogObject, "<< /Type /Catalog /Pages %d 0 R >>", pagesObject)
	index := f.written
	f.printf("xref\n0 %d\n0000000000 65535 f \n", len(f.offsets)+1)
	for _, offset := range f.offsets {
		f.printf("%010d 00000 n \n", offset)
	}
	f.printf("trailer\n<< /Size %d /Root %d 0 R /Info %d 0 R >>\nstartxref\n%d\n%%%%EOF\n", len(f.offsets)+1, catalogObject, infoObject, index)
	if f.font.isFull {
		return fmt.Errorf("the PDF's text has more than %d different characters", mostCodes)
	}
	return nil
}
