package vision

import (
	"bytes"
	"errors"
	"image"
	_ "image/gif" // the formats that Decode reads
	_ "image/jpeg"
	_ "image/png"
	"os"
	"regexp"

	"github.com/coracle-engine/coracle/go/paddle"
	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// MaxPixels is the size of the largest picture that is accepted.
const MaxPixels = 128_000_000

// What people mistake for pictures that we read, by how the files begin.
var otherFormats = []struct {
	name  string
	start *regexp.Regexp
}{
	{"a PDF document", regexp.MustCompile(`%PDF-`)},
	{"an AVIF picture", regexp.MustCompile(`(?s)^.{1,4}ftyp.*avi[fs]`)},
	{"a HEIC picture", regexp.MustCompile(`(?s)^.{1,4}ftyp(hei|hev|mif1|msf1)`)},
	{"a JPEG 2000 or JPEG XL picture", regexp.MustCompile(`^\x00\x00\x00\x0c(jP|JXL)`)},
	{"an SVG drawing or a web page", regexp.MustCompile(`(?i)<(svg|html|!doctype|\?xml)`)},
	{"a Git LFS pointer", regexp.MustCompile(`^version https://git-lfs`)},
}

func unknownFormat(data []byte) error {
	const accepted = "JPEG, PNG, WebP, BMP, TIFF or GIF"
	if len(data) == 0 {
		return errorf(paddle.ErrBadInput, "the picture is empty")
	}
	for _, format := range otherFormats {
		if format.start.Match(data[:min(len(data), 64)]) {
			return errorf(paddle.ErrUnsupported, "it is %s; convert it to %s", format.name, accepted)
		}
	}
	return errorf(paddle.ErrBadInput, "it is not a %s picture", accepted)
}

func checkSize(width, height int) error {
	if width < 1 || height < 1 {
		return errorf(paddle.ErrBadInput, "the picture has no pixels")
	}
	if width > MaxPixels/height {
		return errorf(paddle.ErrBadInput, "the picture is %d x %d, which is over the limit of %d megapixels", width, height, MaxPixels/1_000_000)
	}
	return nil
}

// Decode reads a JPEG, PNG, WebP, BMP, TIFF or GIF picture, told by content, and turns it as its EXIF data says. Of
// several frames or pages it gives the first. One that declares more than [MaxPixels] is refused before it is decoded.
func Decode(data []byte) (picture image.Image, err error) {
	defer func() {
		if cause := recover(); cause != nil { // decoders have been known to panic on damaged files
			picture, err = nil, errorf(paddle.ErrBadInput, "the picture is damaged: %v", cause)
		}
	}()
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) {
		return nil, unknownFormat(data)
	}
	if err == nil {
		if err := checkSize(config.Width, config.Height); err != nil {
			return nil, err
		}
		picture, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, errorf(paddle.ErrBadInput, "the %s picture is damaged, cut short or of a kind that cannot be read: %v", format, err)
	}
	if format == "webp" {
		widenRange(picture)
	}
	return orient(picture, orientation(exifOf(format, data))), nil
}

// widenRange mends a lossy WebP picture, whose levels run from 16 to 235 and which Go shows as if they were JPEG's.
func widenRange(picture image.Image) {
	planes, _ := picture.(*image.YCbCr)
	if withAlpha, ok := picture.(*image.NYCbCrA); ok {
		planes = &withAlpha.YCbCr
	}
	if planes == nil {
		return
	}
	for i, y := range planes.Y {
		planes.Y[i] = uint8(min(max(((int(y)-16)*255+109)/219, 0), 255))
	}
	for _, plane := range [][]uint8{planes.Cb, planes.Cr} {
		for i, c := range plane {
			plane[i] = uint8(min(max(((int(c)-128)*255+128*224+112)/224, 0), 255))
		}
	}
}

// ReadFile is [Decode] for a file.
func ReadFile(path string) (image.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	picture, err := Decode(data)
	return picture, within(path, err)
}
