package pages_test

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"os"
	"slices"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/pages"
)

func path(name string) string { return fixture.Path("tests", "fixtures", "pages", name) }

func TestEachPageIsItsOwnPicture(t *testing.T) {
	for name, scale := range map[string]int{"three.tiff": 1, "three.pdf": 2, "locked.pdf": 2} {
		var file *pages.File = fixture.Must(pages.Open(path(name), pages.Options{Password: "tide", DPI: 144}))(t)
		fixture.Equal(t, file.PageCount(), 3)
		for _, index := range []int{2, 0, 1} {
			picture := fixture.Must(file.Page(t.Context(), index))(t).Image
			r, g, b, _ := picture.At(36*scale, 32*scale).RGBA()
			if picture.Bounds() != image.Rect(0, 0, 160*scale, 64*scale) || []uint32{r, g, b}[index] < 0xf000 || r+g+b > 0x11000 {
				t.Errorf("%s at %d has the bounds %v, and begins with %x %x %x", name, index, picture.Bounds(), r, g, b)
			}
		}
		_, err := file.Page(t.Context(), 3)
		fixture.Equal(t, errors.Is(err, paddle.ErrInvalidArgument), true)
		fixture.Equal(t, errors.Join(file.Close(), file.Close()), nil)
		_, err = file.Page(t.Context(), 0)
		fixture.FailsWith(t, err, "")
	}
}

func TestAPDFStaysUsableAfterAFailure(t *testing.T) {
	for _, password := range []string{"", "ebb"} {
		_, err := pages.Open(path("locked.pdf"), pages.Options{Password: password})
		fixture.Equal(t, errors.Is(err, pages.ErrPassword), true)
	}
	file := fixture.Must(pages.Open(path("three.pdf"), pages.Options{}))(t)
	defer file.Close()
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := file.Page(ended, 0)
	fixture.Equal(t, errors.Is(err, context.Canceled), true)
	fixture.Equal(t, fixture.Must(file.Page(t.Context(), 1))(t).Image.Bounds().Dx(), 444)
}

func TestAPageShowsItsFieldsOrSaysWhatItLacks(t *testing.T) {
	draw := func(side int, annotations string) *pages.Page {
		data := fixture.PDF(side, side, "", annotations)
		file := fixture.Must(pages.New(bytes.NewReader(data), int64(len(data)), pages.Options{}))(t)
		defer file.Close()
		return fixture.Must(file.Page(t.Context(), 0))(t)
	}
	fixture.Equal(t, draw(72, "").Warnings, []string{"it is blank, or else its contents are damaged"})
	fixture.Contains(t, draw(4000, "").Warnings[0], "drawn at 72 dpi")
	fixture.Equal(t, draw(72, "/Subtype /Widget /FT /Tx /T (name) /V (Jo) /DA (/Helv 12 Tf) /Rect [9 9 60 30] /F 4").Warnings, []string(nil))
}

// greyTIFF has so many pages, which all declare a side and share one strip of compressed zeros.
func greyTIFF(count int, side, zeros uint32) []byte {
	var strip bytes.Buffer
	packer := zlib.NewWriter(&strip)
	_, _ = packer.Write(make([]byte, zeros))
	_ = packer.Close()
	order := binary.LittleEndian
	file := slices.Concat([]byte("II*\x00"), order.AppendUint32(nil, uint32(8+strip.Len())), strip.Bytes())
	for page := range count {
		file = order.AppendUint16(file, 7)
		for _, tag := range [][2]uint32{{256, side}, {257, side}, {258, 8}, {259, 8}, {262, 1}, {273, 8}, {279, uint32(strip.Len())}} {
			file = order.AppendUint32(order.AppendUint32(order.AppendUint32(file, 4<<16|tag[0]), 1), tag[1])
		}
		file = order.AppendUint32(file, uint32((len(file)+4)*min(count-1-page, 1)))
	}
	return file
}

func firstPage(data []byte) error {
	file, err := pages.New(bytes.NewReader(data), int64(len(data)), pages.Options{})
	if err == nil {
		defer file.Close()
		_, err = file.Page(context.Background(), 0)
	}
	return err
}

func TestLimitsHoldBeforeDecoding(t *testing.T) {
	fixture.Equal(t, firstPage(greyTIFF(pages.MaxPages, 8, 64)), nil)
	fixture.FailsWith(t, firstPage(greyTIFF(pages.MaxPages+1, 8, 64)), "more pages than the limit of 10000")
	fixture.FailsWith(t, firstPage(greyTIFF(1, 20_000, 64)), "over the limit of 128 megapixels")
	fixture.FailsWith(t, firstPage(greyTIFF(1, 8, 80<<20)), "far larger")
}

func FuzzPictures(f *testing.F) {
	f.Add(greyTIFF(2, 8, 64))
	for _, name := range []string{
		"pages/three.tiff", "pages/three.pdf", "pictures/exif-6.webp", "pictures/palette.bmp", "pictures/palette.gif", "pictures/exif-6.jpg", "pictures/exif-6.png",
	} {
		f.Add(fixture.Must(os.ReadFile(fixture.Path("tests", "fixtures", name)))(f))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := firstPage(data); err != nil && !errors.As(err, new(*paddle.Error)) {
			t.Errorf("the error %v is a %T", err, err)
		}
	})
}
