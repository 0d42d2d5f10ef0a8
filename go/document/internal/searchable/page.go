package searchable

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"math"
	"slices"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"github.com/coracle-engine/coracle/go/document/internal/sheet"
	"github.com/coracle-engine/coracle/go/internal/picture"
)

// Page has lengths in pixels, from its top left.
type Page struct {
	Width, Height int
	DPI           float64
	Picture       image.Image
	FromPicture   geometry.Transform
	Words         []Word // in reading order
}

// Word fills its box.
type Word struct {
	geometry.Box
	Text     string
	Quarters int // its turns clockwise
	HasSpace bool
}

func operands(t geometry.Transform) string {
	return fmt.Sprintf("%.4f %.4f %.4f %.4f %.3f %.3f", t[0], t[3], t[1], t[4], t[2], t[5])
}

// AddPage turns and straightens the picture by its matrix, so its pixels stay as they are.
func (f *File) AddPage(p Page) error {
	const longestSide = 14400 // points, which is the limit of PDF readers
	scale := min(72/p.DPI, longestSide/float64(max(p.Width, p.Height)))
	width, height, size := scale*float64(p.Width), scale*float64(p.Height), p.Picture.Bounds().Size()
	toPoints := geometry.Scaling(scale, -scale).Then(geometry.Translation(0, height))
	fromUnitSquare := geometry.Scaling(float64(size.X), -float64(size.Y)).Then(geometry.Translation(0, float64(size.Y)))
	contents := fmt.Appendf(nil, "q %s cm /Picture Do Q\nBT 3 Tr\n", operands(fromUnitSquare.Then(p.FromPicture).Then(toPoints)))
	for _, word := range p.Words {
		contents = f.appendWord(contents, word, toPoints)
	}
	pictureObject, err := f.addPicture(p.Picture)
	if err != nil {
		return err
	}
	resources := fmt.Sprintf("/XObject << /Picture %d 0 R >> /Font << /Text %d 0 R >>", pictureObject, fontObject)
	f.addPage(width, height, resources, append(contents, "ET"...))
	return nil
}

func (f *File) addPage(width, height float64, resources string, contents []byte) {
	const page = "<< /Type /Page /Parent %d 0 R /MediaBox [0 0 %.2f %.2f] /Resources << %s >> /Contents %d 0 R >>"
	f.pages = append(f.pages, f.add(page, pagesObject, width, height, resources, f.addDeflated("", contents)))
}

// AddNote adds an A4 page with a message, in the place of one that is missing.
func (f *File) AddNote(message string) {
	const charactersOnALine = 85
	contents := []byte("BT /Note 11 Tf 14 TL 60 780 Td")
	for line := range slices.Chunk([]rune(message), charactersOnALine) {
		contents = append(contents, " <"...)
		for _, c := range line {
			if c > 0xff {
				c = '?'
			}
			contents = fmt.Appendf(contents, "%02X", c)
		}
		contents = append(contents, "> '"...)
	}
	f.addPage(595, 842, "/Font << /Note << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >>", append(contents, " ET"...))
}

// appendWord stretches the word's glyphs, which are all as wide, to the length of its box.
func (f *File) appendWord(contents []byte, word Word, toPoints geometry.Transform) []byte {
	characters, corners := []rune(word.Text), toPoints.Quad(word.Corners())
	corner := func(i int) geometry.Point { return corners[(i+word.Quarters)&3] }
	top, end, start := corner(0), corner(2), corner(3)
	length, size := math.Hypot(end.X-start.X, end.Y-start.Y), math.Hypot(top.X-start.X, top.Y-start.Y)
	if len(characters) == 0 {
		return contents
	}
	length, size = max(length, 0.1), max(size, 1)
	stretch := length / (glyphWidth * size * float64(len(characters)))
	if slices.ContainsFunc(characters, sheet.IsRightToLeft) { // a PDF has them as they stand on the page
		slices.Reverse(characters)
	} else if word.HasSpace {
		characters = append(characters, ' ')
	}
	matrix := geometry.Translation(0, descent*size).Then(geometry.Rotation(90*float64(word.Quarters), geometry.Point{})).Then(geometry.Translation(start.X, start.Y))
	contents = fmt.Appendf(contents, "/Text %.2f Tf %.2f Tz %s Tm <", size, 100*stretch, operands(matrix))
	for _, c := range characters {
		contents = fmt.Appendf(contents, "%04X", f.font.codeOf(c))
	}
	return append(contents, "> Tj\n"...)
}

// addPicture stores a bilevel or flat picture without loss, and any other as a JPEG.
func (f *File) addPicture(from image.Image) (int, error) {
	const quality, longestJPEG = 85, 1<<16 - 1
	flat, size := picture.OverContrast(from), from.Bounds().Size()
	samples, channels := samplesOf(flat)
	space := map[int]string{1: "/DeviceGray", 3: "/DeviceRGB"}[channels]
	entries := fmt.Sprintf("/Type /XObject /Subtype /Image /Width %d /Height %d /BitsPerComponent 8 /ColorSpace %s", size.X, size.Y, space)
	repeats := 0
	for i := channels; i < len(samples); i++ {
		if samples[i] == samples[i-channels] {
			repeats++
		}
	}
	if 10*repeats > 9*len(samples) || max(size.X, size.Y) > longestJPEG {
		return f.addDeflated(entries, samples), nil
	}
	var encoded bytes.Buffer
	if from = flat; channels == 1 {
		from = &image.Gray{Pix: samples, Stride: size.X, Rect: image.Rectangle{Max: size}}
	}
	err := jpeg.Encode(&encoded, from, &jpeg.Options{Quality: quality})
	return f.addStream(entries+" /Filter /DCTDecode", encoded.Bytes()), err
}

// samplesOf gives one channel if the picture is grey, and else three.
func samplesOf(flat *image.RGBA) (samples []byte, channels int) {
	size := flat.Rect.Size()
	row := func(y int) []uint8 { return flat.Pix[y*flat.Stride:][:4*size.X] }
	channels = 1
	for y := 0; y < size.Y && channels == 1; y++ {
		for pixel := range slices.Chunk(row(y), 4) {
			if pixel[0] != pixel[1] || pixel[1] != pixel[2] {
				channels = 3
			}
		}
	}
	samples = make([]byte, 0, channels*size.X*size.Y)
	for y := range size.Y {
		for pixel := range slices.Chunk(row(y), 4) {
			samples = append(samples, pixel[:channels]...)
		}
	}
	return samples, channels
}
