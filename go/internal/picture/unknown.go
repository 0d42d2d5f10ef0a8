package picture

import (
	"regexp"

	"github.com/coracle-engine/coracle/go/paddle"
)

const useImageMagick = "convert it with ImageMagick: magick IN OUT.png"

// What people mistake for pictures that we read, by how the files begin.
var otherFormats = []struct {
	name, advice string
	start        *regexp.Regexp
}{
	{"a PDF document", "package pages reads that", regexp.MustCompile(`%PDF-`)},
	{"an AVIF picture", "import package heif, or " + useImageMagick, regexp.MustCompile(`(?s)^.{1,4}ftyp.*avi[fs]`)},
	{"a HEIC picture", "import package heif, or " + useImageMagick, regexp.MustCompile(`(?s)^.{1,4}ftyp(hei|hev|mif1|msf1)`)},
	{"a JPEG 2000 or JPEG XL picture", useImageMagick, regexp.MustCompile(`^\x00\x00\x00\x0c(jP|JXL)`)},
	{"a Netpbm picture", useImageMagick, regexp.MustCompile(`^P[1-7]\s`)},
	{"a DjVu document", "convert it with: ddjvu -format=pdf IN.djvu OUT.pdf", regexp.MustCompile(`^AT&TFORM`)},
	{"a ZIP archive or an office document", "unpack it, or save it as PDF", regexp.MustCompile(`^PK\x03\x04`)},
	{"an SVG drawing or a web page", "save it as PNG or PDF", regexp.MustCompile(`(?i)<(svg|html|!doctype|\?xml)`)},
	{"a Git LFS pointer", "fetch the picture with: git lfs pull", regexp.MustCompile(`^version https://git-lfs`)},
}

func unknownFormat(data []byte) error {
	if len(data) == 0 {
		return errorf(paddle.ErrBadInput, "the picture is empty")
	}
	for _, format := range otherFormats {
		if format.start.Match(data[:min(len(data), 64)]) {
			return errorf(paddle.ErrUnsupported, "it is %s; %s", format.name, format.advice)
		}
	}
	return errorf(paddle.ErrBadInput, "it is not a JPEG, PNG, WebP, BMP, TIFF or GIF picture, nor of another format that is known")
}
