package document

import (
	"image"

	"github.com/coracle-engine/coracle/go/document/internal/geometry"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// crop gives a picture whose bounds start at the origin. `toPicture` leads from the part to the whole, counted from its corner.
func crop(whole image.Image, toPicture geometry.Transform, part image.Rectangle) *image.RGBA {
	cropped, corner := image.NewRGBA(image.Rectangle{Max: part.Size()}), whole.Bounds().Min
	toWhole := geometry.Translation(float64(part.Min.X), float64(part.Min.Y)).Then(toPicture).Then(geometry.Translation(float64(corner.X), float64(corner.Y)))
	draw.Draw(cropped, cropped.Rect, image.White, image.Point{}, draw.Src)
	draw.ApproxBiLinear.Transform(cropped, f64.Aff3(toWhole.Inverse()), whole, whole.Bounds(), draw.Over, nil)
	return cropped
}
