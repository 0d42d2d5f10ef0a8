package main

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

// expect runs the command line, whose output and error together must hold every part.
func expect(t *testing.T, succeeds bool, arguments []string, parts ...string) {
	t.Helper()
	var output strings.Builder
	command := rootCommand()
	command.SetOut(&output)
	command.SetErr(&output)
	command.SetArgs(arguments)
	if status := execute(t.Context(), command); (status == 0) != succeeds {
		t.Errorf("%v: want success %v, got status %d and:\n%s", arguments, succeeds, status, output.String())
	}
	for _, part := range parts {
		if !strings.Contains(output.String(), part) {
			t.Errorf("%v: want %q, got:\n%s", arguments, part, output.String())
		}
	}
}

func saved(t *testing.T, value any) string {
	path := filepath.Join(t.TempDir(), "a=b, c.npy")
	if err := buffer.FromTensor(fixture.Must(paddle.TensorOf(value))(t)).WriteFile(path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestInspect(t *testing.T) {
	expect(t, true, []string{"inspect", fixture.Model("linear")}, "Paddle 3 JSON", "x  float32  [?, 2]", "matmul")
	program := fixture.Must(os.ReadFile(fixture.Model("linear/inference.json")))(t)
	program = bytes.Replace(bytes.Replace(program, []byte("1.matmul"), []byte("1.fft"), 1), []byte("1.add"), []byte("3.mine"), 1)
	path := filepath.Join(t.TempDir(), "program")
	if err := os.WriteFile(path, program, 0o666); err != nil {
		t.Fatal(err)
	}
	expect(t, false, []string{"inspect", path}, "not supported", "unsupported operators: fft, mine")
	expect(t, false, []string{"inspect", path, "--json"}, `"name":"mine","reason":"there is no such operator here`, `"supported":false}`)
	expect(t, true, []string{"inspect", fixture.Model("linear"), "--json"}, `"inputs":[{"dtype":"float32","name":"x","shape":[-1,2]}]`, `"supported":true}`)
	expect(t, false, []string{"inspect"}, "usage")
}

func TestRun(t *testing.T) {
	folder, ids := filepath.Join(t.TempDir(), "new", "folder"), "ids="+saved(t, [][]int64{{2}, {1}})
	expect(t, true, []string{"run", fixture.Model("words"), "--input", ids, "--lod", "ids=0,2", "--output", folder, "--threads", "2", "--profile"},
		"1.npy", "GFLOP/s", "sequence_pool")
	if got := fixture.Must(buffer.ReadTensor(filepath.Join(folder, "1.npy")))(t).Value(); !reflect.DeepEqual(got, [][]float32{{6, 8}}) {
		t.Errorf("got %v", got)
	}
	expect(t, false, []string{"run", fixture.Model("linear"), "--input", ids}, `the model has "x"`)
	expect(t, false, []string{"run", fixture.Model("linear"), "--input", "x=" + saved(t, [][]float64{{1, 2}})}, "float64")
	expect(t, false, []string{"run", fixture.Model("linear"), "--input", "absent.npy"}, "absent.npy")
}

func TestBench(t *testing.T) {
	expect(t, true, []string{"bench", fixture.Model("linear"), "--shape", "x=7x2", "--runs", "2"}, "[7, 2]", "2 runs: median")
	expect(t, true, []string{"bench", fixture.Model("types")}, "int8  [1, 64]")
	expect(t, false, []string{"bench", fixture.Model("linear"), "--shape", "x=99999999999,2"}, "limit")
}

func TestPrecision(t *testing.T) {
	wide := fixture.WideModel(t)
	expect(t, false, []string{"run", wide, "--precision", "half"}, "choose from float32, reduced")
	model := fixture.Must(paddle.Open(wide, paddle.WithReducedPrecision(true)))(t)
	defer model.Close()
	if model.Precision() == "reduced" {
		expect(t, true, []string{"inspect", wide, "--precision", "reduced"}, "Precision: reduced; layers in int16: 1")
		expect(t, true, []string{"bench", wide, "--precision", "reduced", "--profile"}, "int16 1x1 96>96", "output y against float32: at most ")
	}
	t.Setenv("CORACLE_ISA", "portable")
	t.Setenv("CORACLE_PRECISION", "reduced")
	const declined = "Precision: float32: this instruction set has no kernels"
	expect(t, true, []string{"inspect", wide}, declined)
	fixture.UseToyCache(t)
	expect(t, true, []string{"ocr", fixture.Write(t, fixture.Page(), t.TempDir(), "page.png"), "--profile"}, declined)
	expect(t, true, []string{"bench", wide, "--profile"}, declined, "against float32: the same")
	expect(t, true, []string{"inspect", wide, "--precision", "float32"}, "Precision: float32\n")
}

func TestDistance(t *testing.T) {
	nan := float32(math.NaN())
	for _, c := range []struct {
		reduced, exact any
		want           string
	}{
		{[]float32{1, -3.5, nan, 0}, []float32{1, -4, nan, 0}, "at most 0.5, on average 0.12; its largest value is 4"},
		{[]float32{nan}, []float32{1}, "at most NaN, on average NaN; its largest value is 1"},
		{[][]int64{{1, 2}, {3, 4}}, [][]int64{{1, 2}, {3, 5}}, "1 of 4 elements differ"},
		{[]float32{1, 2}, []float32{1}, "its shape is [2], and in float32 [1]"},
	} {
		fixture.Equal(t, distance(fixture.Must(paddle.TensorOf(c.reduced))(t), fixture.Must(paddle.TensorOf(c.exact))(t)), c.want)
	}
}

func TestSubgraphs(t *testing.T) {
	expect(t, true, []string{"devices"}, "cpu ")
	expect(t, true, []string{"inspect", fixture.Model("detector"), "--backend", "cpu"}, "Subgraphs: 0", "1 x multiclass_nms3")
	expect(t, false, []string{"bench", fixture.Model("linear"), "--backend", "cuda"}, `no back end "cuda"`)
	if len(paddle.Devices()) > 1 {
		t.Setenv("CORACLE_CACHE", t.TempDir())
		expect(t, true, []string{"inspect", fixture.Model("ink_finder"), "--backend", "opencl", "--dot"}, "n0 -> n1;", "subgraph cluster_opencl_")
	}
}
