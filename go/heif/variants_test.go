package heif_test

import (
	"errors"
	"image"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/coracle-engine/coracle/go/heif"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/internal/picture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
)

func meanDifference(a, b image.Image) float64 {
	if a.Bounds() != b.Bounds() {
		return math.Inf(1)
	}
	first, second, total := picture.OverWhite(a), picture.OverWhite(b), 0.0
	for i := range 4 * first.Rect.Dx() * first.Rect.Dy() {
		x, y := i%(4*first.Rect.Dx()), i/(4*first.Rect.Dx())
		total += math.Abs(float64(first.Pix[y*first.Stride+x]) - float64(second.Pix[y*second.Stride+x]))
	}
	return total / float64(3*first.Rect.Dx()*first.Rect.Dy())
}

// The folder is made by scripts/picture_variants.sh.
func TestVariantsAreReadRightOrRefusedByName(t *testing.T) {
	folder := os.Getenv("CORACLE_VARIANTS")
	if folder == "" {
		t.Skip("CORACLE_VARIANTS is not set")
	}
	files, read := fixture.Must(filepath.Glob(filepath.Join(folder, "*.*")))(t), 0
	for _, file := range files {
		decoded, err := vision.ReadFile(file)
		if errors.Is(err, paddle.ErrUnsupported) && strings.Contains(err.Error(), "magick IN") {
			t.Log(err)
		} else if err != nil {
			t.Error(err)
		} else if off := meanDifference(decoded, fixture.Must(vision.ReadFile(filepath.Join(folder, "expected", filepath.Base(file)+".png")))(t)); off > 4 {
			t.Errorf("%s is off by %.1f levels", file, off)
		} else {
			read++
		}
	}
	if t.Logf("%d of %d are read", read, len(files)); read < 100 {
		t.Error("under 100 are read")
	}
}
