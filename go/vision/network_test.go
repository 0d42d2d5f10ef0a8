package vision

import (
	"errors"
	"image"
	"io/fs"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func TestPreprocessingUsesTheChosenInstructionSet(t *testing.T) {
	t.Setenv("CORACLE_ISA", "none") // so that whatever takes the default fails
	var n network
	fixture.Equal(t, n.open(&folder{model: fixture.Model("never_turned")}, nil, nil, []paddle.Option{paddle.WithInstructionSet("portable")}), nil)
	defer n.model.Close()
	_, _, err := n.run(t.Context(), image.NewGray(image.Rect(0, 0, 8, 8)))
	fixture.Equal(t, err, nil)
}

func TestAMissingModelDoesNotExist(t *testing.T) {
	_, err := OpenClassifier("nowhere")
	fixture.Equal(t, errors.Is(err, fs.ErrNotExist), true)
	_, err = OpenOCR(OCRConfig{Detector: t.TempDir(), Recognizer: fixture.Model("colour_reader")})
	fixture.Equal(t, errors.Is(err, fs.ErrNotExist), true)
}
