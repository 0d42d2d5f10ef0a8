package searchable

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// The measures of the one glyph, in ems.
const glyphWidth, descent, unitsToAnEm = 0.5, 0.2, 1000

const mostCodes = 1<<16 - 1

// font numbers the characters as they come. Every code has the same blank glyph, and a map says which character it means.
type font struct {
	codes      map[rune]int
	characters []rune // from code 1
	isFull     bool
}

func (f *font) codeOf(c rune) int {
	if _, isKnown := f.codes[c]; !isKnown && len(f.characters) == mostCodes {
		f.isFull = true
	} else if !isKnown {
		f.characters = append(f.characters, c)
		f.codes[c] = len(f.characters)
	}
	return f.codes[c]
}

func (f *font) toUnicode() []byte {
	const mostInASection = 100
	cmap := []byte(`/CIDInit /ProcSet findresource begin 12 dict begin begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def /CMapName /Adobe-Identity-UCS def /CMapType 2 def
1 begincodespacerange <0000> <FFFF> endcodespacerange
`)
	for section := range slices.Chunk(f.characters, mostInASection) {
		cmap = fmt.Appendf(cmap, "%d beginbfchar\n", len(section))
		for _, c := range section {
			cmap = fmt.Appendf(cmap, "<%04X> <%s>\n", f.codes[c], hexOf(c))
		}
		cmap = append(cmap, "endbfchar\n"...)
	}
	return append(cmap, "endcmap CMapName currentdict /CMap defineresource pop end end"...)
}

func (f *File) writeFont() {
	const width, low, high = int(glyphWidth * unitsToAnEm), int(-descent * unitsToAnEm), int((1 - descent) * unitsToAnEm)
	program := glyphless(width, low, high)
	descriptor := f.add("<< /Type /FontDescriptor /FontName /Glyphless /Flags 5 /FontBBox [0 %d %d %d] /ItalicAngle 0 /Descent %[1]d /Ascent %[3]d /CapHeight %[3]d /StemV 80 /FontFile2 %d 0 R >>",
		low, width, high, f.addDeflated(fmt.Sprintf("/Length1 %d", len(program)), program))
	glyphs := f.addDeflated("", bytes.Repeat([]byte{0, 1}, len(f.font.characters)+1))
	descendant := f.add("<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Glyphless /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> /FontDescriptor %d 0 R /DW %d /CIDToGIDMap %d 0 R >>",
		descriptor, width, glyphs)
	f.define(fontObject, "<< /Type /Font /Subtype /Type0 /BaseFont /Glyphless /Encoding /Identity-H /DescendantFonts [%d 0 R] /ToUnicode %d 0 R >>",
		descendant, f.addDeflated("", f.font.toUnicode()))
}

// words gives 16-bit numbers, most significant byte first.
func words(values ...int) (data []byte) {
	for _, value := range values {
		data = binary.BigEndian.AppendUint16(data, uint16(value))
	}
	return data
}

// glyphless is a TrueType font whose glyph 1 has bounds, by which viewers select it, and no area: its outline is a diagonal.
func glyphless(width, low, high int) []byte {
	outline := slices.Concat(words(1, 0, low, width, high, 1, 0), []byte{1, 1}, words(0, width, low, high-low))
	tables := []struct {
		tag  string
		data []byte
	}{
		{"cmap", words(0, 1, 1, 0, 0, 12, 6, 12, 0, 0, 1, 0)},
		{"glyf", outline},
		{"head", words(1, 0, 1, 0, 0, 0, 0x5f0f, 0x3cf5, 3, unitsToAnEm, 0, 0, 0, 0, 0, 0, 0, 0, 0, low, width, high, 0, 8, 2, 0, 0)},
		{"hhea", words(1, 0, high, low, 0, width, 0, 0, width, 1, 0, 0, 0, 0, 0, 0, 0, 2)},
		{"hmtx", words(width, 0, width, 0)},
		{"loca", words(0, 0, len(outline)/2)},
		{"maxp", words(1, 0, 2, 2, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0)},
		{"post", words(3, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0)},
	}
	directory, offset := words(1, 0, len(tables), 128, 3, 0), 12+16*len(tables)
	var body []byte
	for _, table := range tables {
		padded, checksum := append(table.data, make([]byte, -len(table.data)&3)...), uint32(0)
		for part := range slices.Chunk(padded, 4) {
			checksum += binary.BigEndian.Uint32(part)
		}
		directory = binary.BigEndian.AppendUint32(append(directory, table.tag...), checksum)
		directory, body = append(directory, words(0, offset+len(body), 0, len(table.data))...), append(body, padded...)
	}
	return append(directory, body...)
}
