package vision_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"os"
	"path/filepath"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/vision"
)

func refused(t *testing.T, err, kind error, part string) {
	t.Helper()
	var ours *paddle.Error
	fixture.FailsWith(t, err, part)
	if !errors.As(err, &ours) {
		t.Errorf("the error is a %T", err)
	}
	if !errors.Is(err, kind) {
		t.Errorf("%q is not of the kind %q", err, kind)
	}
}

func TestEveryFormOfAPictureLooksTheSame(t *testing.T) {
	files := fixture.Must(filepath.Glob(fixture.Path("tests/fixtures/pictures/*")))(t)
	if len(files) < 20 {
		t.Fatal("the pictures are missing")
	}
	for _, file := range files {
		picture := fixture.Must(vision.ReadFile(file))(t)
		if picture.Bounds() != image.Rect(0, 0, 64, 32) {
			t.Fatalf("%s has the bounds %v", file, picture.Bounds())
		}
		for i, want := range [][3]int{{200, 30, 30}, {30, 200, 30}, {30, 30, 200}, {255, 255, 255}} {
			r, g, b, a := picture.At(16+i%2*32, 8+i/2*16).RGBA()
			for c, got := range []uint32{r, g, b} {
				if off := int((got+0xffff-a)>>8) - want[c]; off < -4 || off > 4 {
					t.Fatalf("%s: quarter %d is off by %d", file, i, off)
				}
			}
		}
		whole := fixture.Must(os.ReadFile(file))(t)
		for size := 0; size < len(whole); size += 7 {
			if _, err := vision.Decode(whole[:size]); err != nil && !errors.Is(err, paddle.ErrBadInput) {
				t.Errorf("%s cut to %d bytes: %v", file, size, err)
			}
		}
	}
}

func TestWhatIsNoPictureIsNamed(t *testing.T) {
	for start, name := range map[string]string{"%PDF-1.7\n": "PDF", "\x00\x00\x00\x18ftypheic\x00\x00": "HEIC", "\x00\x00\x00\x1cftypavif": "AVIF"} {
		_, err := vision.Decode([]byte(start))
		refused(t, err, paddle.ErrUnsupported, name)
	}
	_, err := vision.ReadFile(fixture.Path("go.mod"))
	refused(t, err, paddle.ErrBadInput, "go.mod: it is not a JPEG")

	huge := bytes.Clone(fixture.Page())
	binary.BigEndian.PutUint32(huge[20:], vision.MaxPixels/256+1)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	_, err = vision.Decode(huge)
	refused(t, err, paddle.ErrBadInput, "256 x 500001, which is over the limit of 128 megapixels")
}
