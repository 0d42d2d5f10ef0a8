package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"io"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/hhrutter/tiff"
)

// IsTIFF tells by a file's first four bytes.
func IsTIFF(start []byte) bool {
	return slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(start[:min(len(start), 4)]))
}

// TIFFPage is one page of a file that stays open.
type TIFFPage struct {
	first  *directory
	offset int64
	broken error // why its directory could not be reached
}

// OpenTIFF lists up to `most` pages, and leaves out their thumbnails. If a file is cut short, its last page fails to decode.
func OpenTIFF(file io.ReaderAt, size int64, most int) (pages []TIFFPage, err error) {
	var version [2]byte
	if _, _ = file.ReadAt(version[:], 2); bytes.ContainsRune(version[:], '+') {
		return nil, refuseTIFF("a BigTIFF picture")
	}
	first, err := firstDirectory(file, size)
	if err != nil {
		return nil, damaged("tiff", err)
	}
	met := map[int64]bool{}
	for d := first; len(pages) < most; {
		met[d.offset] = true
		if isThumbnail := d.number(tagSubfileType, 0)&1 != 0; !isThumbnail {
			pages = append(pages, TIFFPage{first: first, offset: d.offset})
		}
		if d.next == 0 || met[d.next] {
			break
		} else if len(met) > 4*most+16 {
			return nil, damaged("tiff", "it has too many thumbnails")
		}
		if d, err = d.at(d.next); err != nil {
			return append(pages, TIFFPage{broken: damaged("tiff", err)}), nil
		}
	}
	if pages == nil {
		pages = append(pages, TIFFPage{first: first, offset: first.offset})
	}
	return pages, nil
}

// BytesOfAPixel is as [Still.BytesOfAPixel]. A strip, which may be the whole page, is held beside the picture.
func (p TIFFPage) BytesOfAPixel() int64 {
	const flat = 4
	d, err := p.directory()
	if err != nil {
		return 0
	}
	samples, size := int64(min(d.number(tagSamples, 1), 8)), int64(min(d.number(tagBitsPerSample, 1), 64)+7)/8
	bytes := 2 * samples * size
	if samples > 1 || size > 1 {
		bytes += flat*size + flat
	}
	if d.number(tagOrientation, 1) > 1 {
		bytes += 2 * flat
	}
	return bytes
}

func refuseTIFF(kind string) error {
	return errorf(paddle.ErrUnsupported, "it is %s, which cannot be read; convert it with ImageMagick: magick IN.tif -colorspace sRGB -type TrueColor -depth 8 -compress lzw OUT.tif", kind)
}

func (p TIFFPage) directory() (*directory, error) {
	if p.broken != nil {
		return nil, p.broken
	}
	d, err := p.first.at(p.offset)
	if err != nil {
		return nil, damaged("tiff", err)
	}
	return d, CheckSize(d.imageSize().X, d.imageSize().Y)
}

func (d *directory) imageSize() image.Point {
	return image.Pt(int(min(d.number(tagWidth, 0), 1<<31-1)), int(min(d.number(tagHeight, 0), 1<<31-1)))
}

// Measure gives the size in pixels, and the pixels to an inch or 0.
func (p TIFFPage) Measure() (size image.Point, resolution float64, err error) {
	d, err := p.directory()
	if err != nil {
		return size, 0, err
	}
	if fraction := d.numbers(tagResolution); len(fraction) == 2 && fraction[1] > 0 {
		resolution = float64(fraction[0]) / float64(fraction[1]) * map[int64]float64{2: 1, 3: 100 / inchesToAMetre}[d.number(tagResolutionUnit, 2)]
	}
	return d.imageSize(), resolution, nil
}

// Values of tagCompression and tagPhotometric.
const (
	compressionFax3, compressionFax4, compressionLZW, compressionJPEG = 3, 4, 5, 7
	compressionDeflate, compressionOldDeflate, compressionOldJPEG     = 8, 32946, 6
	photometricBlackIsZero, photometricRGB, photometricYCbCr          = 1, 2, 6
)

// unreadableKind names what the decoder does not read, or would misread.
func (d *directory) unreadableKind() string {
	compression, depth := d.number(tagCompression, 1), d.number(tagBitsPerSample, 1)
	compressions := map[int64]string{2: "CCITT run-length", 34712: "JPEG 2000", 34925: "LZMA", 50000: "Zstandard", 50001: "WebP", 34661: "JBIG"}
	switch photometric := d.number(tagPhotometric, 0); {
	case compressions[compression] != "":
		return "a TIFF picture with " + compressions[compression] + " compression"
	case compression == compressionFax3 && d.number(tagFaxOptions, 0)&1 != 0:
		return "a TIFF fax with two-dimensional Group 3 coding"
	case d.number(tagPlanar, 1) == 2 && d.number(tagSamples, 1) > 1:
		return "a planar TIFF picture, with its colours apart"
	case photometric < photometricRGB && d.number(tagSamples, 1) > 1:
		return "a grey TIFF picture with transparency"
	case photometric > photometricYCbCr || photometric == photometricYCbCr && compression != compressionJPEG:
		return "a TIFF picture in YCbCr, Lab or a camera's raw colours"
	case depth != 1 && depth != 8 && depth != 16:
		return fmt.Sprintf("a TIFF picture of %d bits to a sample", depth)
	}
	return ""
}

// finish cuts off the padding of tiles. It also inverts a fax that says that 0 is black, which the decoder ignores.
func (d *directory) finish(picture image.Image) image.Image {
	compression := d.number(tagCompression, 1)
	isFax := compression == compressionFax3 || compression == compressionFax4
	if gray, ok := picture.(*image.Gray); ok && isFax && d.number(tagPhotometric, 0) == photometricBlackIsZero {
		for i := range gray.Pix {
			gray.Pix[i] ^= 0xff
		}
	}
	return picture.(interface {
		SubImage(image.Rectangle) image.Image
	}).SubImage(image.Rectangle{Max: d.imageSize()})
}

// Decode turns the page as its orientation tag says.
func (p TIFFPage) Decode() (picture image.Image, err error) {
	format := "tiff"
	defer guard(&format, &err)
	d, err := p.directory()
	if err != nil {
		return nil, err
	}
	if kind := d.unreadableKind(); kind != "" {
		return nil, refuseTIFF(kind)
	}
	blocks, err := d.blocks()
	file := io.NewSectionReader(d.mended(blocks), 0, d.size)
	if err == nil {
		err = d.checkGrowth(file, blocks)
	}
	if err == nil {
		picture, err = tiff.DecodeAt(file, d.offset)
	}
	var unsupported tiff.UnsupportedError
	var unsupportedJPEG jpeg.UnsupportedError
	switch {
	case err == nil:
		return Orient(d.finish(picture), int(d.number(tagOrientation, 1))), nil
	case errors.As(err, &unsupported):
		return nil, refuseTIFF("a TIFF picture with an unusual " + string(unsupported))
	case errors.As(err, &unsupportedJPEG):
		return nil, refuseTIFF("a TIFF picture with JPEG data of an unusual kind")
	case d.number(tagCompression, 1) == compressionFax3:
		return nil, refuseTIFF("a TIFF fax with Group 3 coding whose rows are padded or unmarked")
	}
	return nil, damaged(format, err)
}
