package buffer_test

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func TestSlicesAndTensorsShareMemory(t *testing.T) {
	data := []int32{1, 2, 3, 4, 5, 6}
	b := fixture.Must(buffer.FromSlice(data, 2, 3))(t)
	again := buffer.FromTensor(fixture.Must(b.Tensor())(t))
	if err := again.Resize(4); err != nil || &fixture.Must(buffer.Slice[int32](again))(t)[3] != &data[3] || again.Type() != buffer.TypeOf(paddle.Int32) {
		t.Error("the memory was copied", err)
	}
	if err := again.Resize(3, 3); err != nil || len(again.Bytes()) != 36 || !slices.Equal(again.Shape(), []int{3, 3}) {
		t.Error("it did not grow", err)
	}
	_, wrongType := buffer.Slice[uint32](b)
	_, wrongCount := buffer.FromSlice(data, 7)
	_, noType := buffer.New(buffer.Type{Code: buffer.Handle, Bits: 8, Lanes: 1})
	_, outside := b.At(6)
	if slices.Contains([]error{wrongType, wrongCount, noType, outside, b.Resize(-1), b.Resize(1<<39, 2)}, nil) {
		t.Error("a mistake was accepted")
	}
}

func TestTypesBeyondAModels(t *testing.T) {
	for want, got := range map[buffer.Code]buffer.Type{
		buffer.Int: buffer.TypeFor[int16](), buffer.Uint: buffer.TypeFor[uint64](), buffer.Complex: buffer.TypeFor[complex128](), buffer.Bool: buffer.TypeFor[bool](),
	} {
		if got.Code != want {
			t.Errorf("%v has code %d", got.String(), got.Code)
		}
	}
	path := filepath.Join(t.TempDir(), "half.npy")
	half := fixture.Must(buffer.New(buffer.Type{Code: buffer.Float, Bits: 16, Lanes: 2}, 1))(t)
	copy(half.Bytes(), []byte{0, 0, 0, 0xc1})
	if err := half.WriteFile(path); err != nil {
		t.Fatal(err)
	}
	if read := fixture.Must(buffer.ReadFile(path))(t); !slices.Equal(read.Shape(), []int{1, 2}) || fixture.Must(buffer.As[float32](fixture.Must(read.At(1))(t)))(t) != -2.5 {
		t.Errorf("read %v", read)
	}
	_, err := buffer.ReadTensor(path)
	if !errors.Is(err, paddle.ErrUnsupported) || fixture.Must(buffer.New(buffer.Type{Code: buffer.BFloat, Bits: 16, Lanes: 1}))(t).WriteFile(path) == nil {
		t.Errorf("got %v", err)
	}
}

func TestValuesKeepTheirTags(t *testing.T) {
	if fixture.Must(buffer.As[int8](buffer.ValueOf(int8(-3))))(t) != -3 || fixture.Must(buffer.As[string](buffer.ValueOf("a")))(t) != "a" {
		t.Error("a value changed")
	}
	if _, err := buffer.As[int64](buffer.ValueOf(int32(1))); err == nil || !strings.Contains(err.Error(), "holds int32, and was read as int64") {
		t.Errorf("got %v", err)
	}
}

func TestSettings(t *testing.T) {
	buffer.SetDeterministic(true)
	defer buffer.SetDeterministic(false)
	if buffer.SetSeed(7) != 0 || buffer.Seed() != 7 || buffer.SetSeed(0) != 7 || !buffer.Deterministic() {
		t.Error("a setting was lost")
	}
}
