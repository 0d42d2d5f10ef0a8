package buffer_test

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func TestSlicesAndTensorsShareMemory(t *testing.T) {
	data := []int32{1, 2, 3, 4, 5, 6}
	b := fixture.Must(buffer.FromSlice(data, 2, 3))(t)
	again := buffer.FromTensor(fixture.Must(b.Tensor())(t))
	fixture.Equal(t, again.Resize(4), nil)
	if &fixture.Must(buffer.Slice[int32](again))(t)[3] != &data[3] {
		t.Error("the memory was copied")
	}
	fixture.Equal(t, again.Type(), buffer.TypeOf(paddle.Int32))
	fixture.Equal(t, again.Resize(3, 3), nil)
	fixture.Equal(t, len(again.Bytes()), 36)
	fixture.Equal(t, again.Shape(), []int{3, 3})
	_, wrongType := buffer.Slice[uint32](b)
	_, wrongCount := buffer.FromSlice(data, 7)
	_, noType := buffer.New(buffer.Type{Code: buffer.Handle, Bits: 8, Lanes: 1})
	_, outside := b.At(6)
	if i := slices.Index([]error{wrongType, wrongCount, noType, outside, b.Resize(-1), b.Resize(1<<39, 2)}, nil); i >= 0 {
		t.Errorf("mistake %d was accepted", i)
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
	read := fixture.Must(buffer.ReadFile(path))(t)
	fixture.Equal(t, read.Shape(), []int{1, 2})
	fixture.Equal(t, fixture.Must(buffer.As[float32](fixture.Must(read.At(1))(t)))(t), float32(-2.5))
	_, err := buffer.ReadTensor(path)
	if !errors.Is(err, paddle.ErrUnsupported) {
		t.Errorf("float16 as a tensor gives %v", err)
	}
	if fixture.Must(buffer.New(buffer.Type{Code: buffer.BFloat, Bits: 16, Lanes: 1}))(t).WriteFile(path) == nil {
		t.Error("bfloat16 was written, though .npy has no such type")
	}
}

func TestValuesKeepTheirTags(t *testing.T) {
	fixture.Equal(t, fixture.Must(buffer.As[int8](buffer.ValueOf(int8(-3))))(t), int8(-3))
	fixture.Equal(t, fixture.Must(buffer.As[string](buffer.ValueOf("a")))(t), "a")
	_, err := buffer.As[int64](buffer.ValueOf(int32(1)))
	fixture.FailsWith(t, err, "holds int32, and was read as int64")
}

func TestSettings(t *testing.T) {
	buffer.SetDeterministic(true)
	defer buffer.SetDeterministic(false)
	fixture.Equal(t, buffer.SetSeed(7), uint64(0))
	fixture.Equal(t, buffer.Seed(), uint64(7))
	fixture.Equal(t, buffer.SetSeed(0), uint64(7))
	fixture.Equal(t, buffer.Deterministic(), true)
}
