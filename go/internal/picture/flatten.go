package picture

import (
	"image"
	"image/draw"
)

// OverWhite gives the picture as it looks on white paper. It may share the picture's memory.
func OverWhite(picture image.Image) *image.RGBA {
	return flatten(picture, func(*image.RGBA) uint8 { return 255 })
}

// OverContrast lays the picture over a background on which its ink shows. It may share the picture's memory.
func OverContrast(picture image.Image) *image.RGBA { return flatten(picture, contrastingLevel) }

func flatten(picture image.Image, background func(*image.RGBA) uint8) *image.RGBA {
	if same, ok := picture.(*image.RGBA); ok && same.Opaque() {
		return same
	}
	if same, ok := picture.(*image.NRGBA); ok && same.Opaque() {
		return (*image.RGBA)(same)
	}
	flat := image.NewRGBA(picture.Bounds())
	draw.Draw(flat, flat.Rect, picture, flat.Rect.Min, draw.Src)
	if flat.Opaque() {
		return flat
	}
	level := int(background(flat))
	for i := 0; i < len(flat.Pix); i += 4 {
		if pixel := (*[4]uint8)(flat.Pix[i:]); pixel[3] != 255 {
			behind := uint8(int(255-pixel[3]) * level / 255)
			*pixel = [4]uint8{pixel[0] + behind, pixel[1] + behind, pixel[2] + behind, 255}
		}
	}
	return flat
}

// contrastingLevel looks at the pixels where the picture becomes opaque, since only those will touch the background.
// It is white for dark ink, black for pale ink, and grey if there is more than a trace of both.
func contrastingLevel(picture *image.RGBA) uint8 {
	var pale, dark int
	for i := 8; i < len(picture.Pix); i += 4 {
		pixel, alphaBefore := picture.Pix[i:i+4], int(picture.Pix[i-5])
		if alpha := int(pixel[3]); alpha <= 2*alphaBefore+32 {
			continue
		} else if brightness := (3*int(pixel[0]) + 6*int(pixel[1]) + int(pixel[2])) * 255 / (10 * alpha); brightness > 170 {
			pale++
		} else if brightness < 85 {
			dark++
		}
	}
	switch {
	case pale <= dark/100:
		return 255
	case dark <= pale/100:
		return 0
	}
	return 128
}
