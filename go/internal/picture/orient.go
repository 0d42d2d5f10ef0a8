package picture

import (
	"image"
	"image/draw"
)

// Orient turns and mirrors a picture by EXIF's number. Any but those from 2 to 8 leaves it as it is.
func Orient(picture image.Image, orientation int) image.Image {
	if orientation < 2 || orientation > 8 {
		return picture
	}
	from, isRGBA := picture.(*image.RGBA)
	if !isRGBA {
		from = image.NewRGBA(picture.Bounds())
		draw.Draw(from, from.Rect, picture, from.Rect.Min, draw.Src)
	}
	size, origin, across, down := from.Rect.Size(), 0, 4, from.Stride
	if orientation == 2 || orientation == 3 || orientation >= 7 {
		origin, across = (size.X-1)*4, -4
	}
	if orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7 {
		origin, down = origin+(size.Y-1)*down, -down
	}
	if orientation >= 5 {
		size, across, down = image.Pt(size.Y, size.X), down, across
	}
	to := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			*(*[4]uint8)(to.Pix[y*to.Stride+4*x:]) = [4]uint8(from.Pix[origin+y*down+x*across:])
		}
	}
	return to
}

// Turn turns a picture counter-clockwise by a multiple of 90 degrees.
func Turn(picture image.Image, degrees int) image.Image {
	return Orient(picture, [...]int{1, 8, 3, 6}[degrees/90&3])
}
