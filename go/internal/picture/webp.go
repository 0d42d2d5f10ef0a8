package picture

import (
	"bytes"
	"image"
	"io"

	"golang.org/x/image/vp8l"
	"golang.org/x/image/webp"
)

func isWebP(data []byte) bool {
	return len(data) >= 12 && string(data[:4]) == "RIFF" && string(data[8:12]) == "WEBP"
}

func (s *Still) openWebP() (err error) {
	s.format, s.decode = "webp", decodeLossy
	if chunkOf(s.format, s.data, "ANMF") != nil {
		return refuse("an animated WebP picture", "webp")
	}
	// Package webp refuses a lossless picture whose extended header says that it has transparency.
	if lossless := chunkOf(s.format, s.data, "VP8L"); lossless != nil {
		s.decode = func(io.Reader) (image.Image, error) { return vp8l.Decode(bytes.NewReader(lossless)) }
		s.config, err = vp8l.DecodeConfig(bytes.NewReader(lossless))
	} else {
		s.config, err = webp.DecodeConfig(bytes.NewReader(s.data))
	}
	if err != nil {
		return damaged(s.format, err)
	}
	return CheckSize(s.config.Width, s.config.Height)
}

// decodeLossy widens the levels, which run from 16 to 235 and which Go shows as if they were JPEG's.
func decodeLossy(r io.Reader) (image.Image, error) {
	picture, err := webp.Decode(r)
	planes, _ := picture.(*image.YCbCr)
	if withAlpha, ok := picture.(*image.NYCbCrA); ok {
		planes = &withAlpha.YCbCr
	}
	if planes == nil {
		return picture, err
	}
	for i, y := range planes.Y {
		planes.Y[i] = uint8(min(max(((int(y)-16)*255+109)/219, 0), 255))
	}
	for _, plane := range [][]uint8{planes.Cb, planes.Cr} {
		for i, c := range plane {
			plane[i] = uint8(min(max(((int(c)-128)*255+128*224+112)/224, 0), 255))
		}
	}
	return picture, nil
}
