package npy

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func file(header, data string) []byte {
	return []byte(magic + "\x01\x00" + string(rune(len(header))) + "\x00" + header + data)
}

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.npy")
	for _, value := range []any{float32(1), [][]float64{{1, 2}}, []int64{-1}, []int32{}, []int8{-1}, []uint8{200}, []bool{true}} {
		if err := WriteFile(path, fixture.Must(paddle.TensorOf(value))(t)); err != nil {
			t.Fatal(err)
		}
		if got := fixture.Must(ReadFile(path))(t).Value(); !reflect.DeepEqual(got, value) {
			t.Errorf("got %v, want %v", got, value)
		}
	}
}

func TestColumnMajorAndBigEndian(t *testing.T) {
	data := "\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x02\x00\x00\x00\x05\x00\x00\x00\x03\x00\x00\x00\x06"
	got := fixture.Must(Decode(file("{'descr': '>i4', 'fortran_order': True, 'shape': (2L, 3L), }", data)))(t).Value()
	if !reflect.DeepEqual(got, [][]int32{{1, 2, 3}, {4, 5, 6}}) {
		t.Errorf("got %v", got)
	}
}

func TestRefusals(t *testing.T) {
	for message, contents := range map[string][]byte{
		"not a .npy":  []byte("1.0, 2.0, 3.0, 4.0"),
		".npz":        []byte("PK\x03\x04"),
		"its header":  file("{'descr': '<f4', ", "")[:20],
		"cut short":   file("{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999999999999999,), }", "1234"),
		`type "f2"`:   file("{'descr': '<f2', 'fortran_order': False, 'shape': (1,), }", "12"),
		"plain array": file("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,), }", "1234"),
	} {
		if _, err := Decode(contents); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, want a message with %q", err, message)
		}
	}
}
