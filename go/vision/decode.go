package vision

import (
	"image"
	"os"

	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/paddle"
)

// MaxPixels is the size of the largest picture that is accepted.
const MaxPixels = picture.MaxPixels

// Decode reads a JPEG, PNG, WebP, BMP, TIFF or GIF picture, told by content, and turns it as its EXIF data says. Of
// several frames or pages it gives the first; package pages gives every page, and reads PDF. Importing package heif adds
// HEIC and AVIF. A picture that declares more than [MaxPixels] is refused before it is decoded.
func Decode(data []byte) (image.Image, error) { return picture.Decode(data) }

// ReadFile is [Decode] for a file.
func ReadFile(path string) (image.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, errorf(paddle.ErrIO, "%v", err)
	}
	decoded, err := Decode(data)
	return decoded, within(path, err)
}

var checkSize, overWhite, overContrast = picture.CheckSize, picture.OverWhite, picture.OverContrast
