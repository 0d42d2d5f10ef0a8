// Package picture decodes picture files. Each format has one decoder, which is somebody else's; what is here chooses it,
// guards it, and names what it cannot read.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/gif" // the formats that need no care
	"image/jpeg"
	_ "image/png"
	"io"
	"strings"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/jsummers/gobmp"
)

// MaxPixels is the size of the largest picture that is accepted.
const MaxPixels = 128_000_000

func errorf(kind error, format string, arguments ...any) error {
	return &paddle.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}

// refuse names a kind of file that its decoder does not read.
func refuse(kind, extension string) error {
	return errorf(paddle.ErrUnsupported, "it is %s, which cannot be read; convert it with ImageMagick: magick IN.%s OUT.png", kind, extension)
}

func damaged(format string, cause any) error {
	return errorf(paddle.ErrBadInput, "the %s picture is damaged, cut short or of a kind that cannot be read: %v", format, cause)
}

// CheckSize holds a picture to [MaxPixels].
func CheckSize(width, height int) error {
	if width < 1 || height < 1 {
		return errorf(paddle.ErrBadInput, "the picture has no pixels")
	}
	if width > MaxPixels/height {
		return errorf(paddle.ErrBadInput, "the picture is %d x %d, which is over the limit of %d megapixels", width, height, MaxPixels/1_000_000)
	}
	return nil
}

// Still is a file of one picture, whose header has been read.
type Still struct {
	data   []byte
	format string
	config image.Config
	decode func(io.Reader) (image.Image, error)
}

// guard turns a panic, which decoders have been known to raise on damaged files, into an error.
func guard(format *string, err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(*format, cause)
	}
}

func decodeRegistered(r io.Reader) (image.Image, error) {
	picture, _, err := image.Decode(r)
	return picture, err
}

// OpenStill takes any format but TIFF, told by content. That includes those which the program has registered.
func OpenStill(data []byte) (_ *Still, err error) {
	s := &Still{data: data, decode: decodeRegistered}
	defer guard(&s.format, &err)
	switch {
	case bytes.HasPrefix(data, []byte("BM")):
		s.format, s.decode = "bmp", gobmp.Decode
		s.config, err = gobmp.DecodeConfig(bytes.NewReader(data))
	case isWebP(data):
		return s, s.openWebP()
	default:
		s.config, s.format, err = image.DecodeConfig(bytes.NewReader(data))
	}
	if errors.Is(err, image.ErrFormat) {
		return nil, unknownFormat(data)
	} else if err != nil {
		return nil, s.explain(err)
	}
	return s, CheckSize(s.config.Width, s.config.Height)
}

func (s *Still) explain(err error) error {
	var unsupported jpeg.UnsupportedError
	switch {
	case s.format != "jpeg":
	case errors.Is(err, io.ErrUnexpectedEOF) || strings.Contains(err.Error(), "short Huffman data"):
		return errorf(paddle.ErrBadInput, "it is a JPEG picture that is cut short; save what there is of it with: magick IN.jpg OUT.png")
	case hasSegment(s.data, 0xc9, 0xca):
		return refuse("a JPEG picture with arithmetic coding", "jpg")
	case errors.As(err, &unsupported):
		return refuse("a JPEG picture with an unusual "+string(unsupported), "jpg")
	case hasSegment(s.data, 0xc2) && hasSegment(s.data, 0xdd):
		return refuse("a progressive JPEG picture with restart markers", "jpg")
	}
	return damaged(s.format, err)
}

// Size is that of the decoded picture, though it may be the other way round.
func (s *Still) Size() image.Point { return image.Pt(s.config.Width, s.config.Height) }

// Resolution is in pixels to an inch, or 0 if the file does not say.
func (s *Still) Resolution() float64 { return resolutionOf(s.format, s.data) }

// BytesOfAPixel is at most what decoding takes, with a copy that is laid over a background.
func (s *Still) BytesOfAPixel() int64 {
	const flat, coefficients, inWebAssembly = 4, 4, 12
	channels, size := int64(4), int64(1)
	switch s.config.ColorModel {
	case color.GrayModel:
		channels = 1
	case color.YCbCrModel:
		channels = 3
	case color.Gray16Model, color.RGBA64Model, color.NRGBA64Model:
		size = 2
	}
	bytes := channels * size
	if s.config.ColorModel != color.GrayModel {
		bytes += flat
	}
	if orientationOf(s.format, s.data) > 1 {
		bytes += 2 * flat
	}
	switch s.format {
	case "jpeg":
		if hasSegment(s.data, 0xc2) || channels == 4 {
			bytes += coefficients * channels
		}
	case "heic", "avif":
		bytes += inWebAssembly
	}
	return bytes
}

// Gaps names what [Still.Decode] leaves out.
func (s *Still) Gaps() []string {
	header, _, _ := bytes.Cut(s.data[:min(len(s.data), 1<<16)], []byte("mdat"))
	isAnimated := s.format == "gif" && bytes.Count(s.data, []byte("\x00\x21\xf9\x04")) > 1 || chunkOf(s.format, s.data, "acTL") != nil ||
		s.format == "avif" && bytes.Contains(header, []byte("avis"))
	shown := bytes.Count(header, []byte("infe\x02\x00\x00\x00")) // HEIF's items, but for hidden ones such as tiles
	for _, notPicture := range []string{"Exif", "mime", "thmb", "auxl"} {
		shown -= bytes.Count(header, []byte(notPicture))
	}
	if isAnimated || s.format == "heic" && shown > 1 && !bytes.Contains(header, []byte("grid")) {
		return []string{"it has several frames or pictures, and only the first is read"}
	}
	return nil
}

// Decode turns the picture as its EXIF data says. Of an animation it gives the first frame.
func (s *Still) Decode() (picture image.Image, err error) {
	defer guard(&s.format, &err)
	if picture, err = s.decode(bytes.NewReader(s.data)); err != nil {
		return nil, s.explain(err)
	}
	return Orient(picture, orientationOf(s.format, s.data)), nil
}

// Decode gives a file's picture, or its first page.
func Decode(data []byte) (image.Image, error) {
	if IsTIFF(data) {
		pages, err := OpenTIFF(bytes.NewReader(data), int64(len(data)), 1)
		if err != nil {
			return nil, err
		}
		return pages[0].Decode()
	}
	still, err := OpenStill(data)
	if err != nil {
		return nil, err
	}
	return still.Decode()
}
