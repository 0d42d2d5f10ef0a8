package main

import (
	"debug/elf"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/internal/fixture"
)

func numbersIn(text string) (numbers []float64) {
	for _, word := range regexp.MustCompile(`[-\d.e]+`).FindAllString(text, -1) {
		number, _ := strconv.ParseFloat(word, 64)
		numbers = append(numbers, number)
	}
	return numbers
}

// outputsIn gives the numbers of a model's two outputs, whose files begin alike.
func outputsIn(t *testing.T, prefix string) []float64 {
	return numbersIn(fmt.Sprint(fixture.Must(buffer.ReadTensor(prefix+"0.npy"))(t).Value(), fixture.Must(buffer.ReadTensor(prefix+"1.npy"))(t).Value()))
}

func expectNumbers(t *testing.T, got, want []float64) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// reluOfLiteral is a program that gives relu(assign_value([-1, 2])).
const reluOfLiteral = `{"base_code":{"magic":"pir","version":3},"program":{"regions":[{"blocks":[{"ops":[
{"#":"1.assign_value","I":[],"O":[{"%":1,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[2]]}}],"A":[
	{"N":"shape","AT":{"#":"0.a_array","D":[{"#":"0.a_i32","D":2}]}},
	{"N":"dtype","AT":{"#":"1.a_dtype","D":"float32"}},
	{"N":"values","AT":{"#":"0.a_array","D":[{"#":"0.a_f64","D":-1.0},{"#":"0.a_f64","D":2.0}]}}]},
{"#":"1.relu","A":[],"I":[{"%":1}],"O":[{"%":2,"TT":{"#":"0.t_dtensor","D":[{"#":"0.t_f32"},[2]]}}]},
{"#":"1.fetch","A":[{"N":"name","AT":{"D":"y"}},{"N":"col","AT":{"D":0}}],"I":[{"%":2}],"O":[]}]}]}]}}`

// Kernels cannot be unregistered, so these tests run the command as a program of its own.
func TestPlugins(t *testing.T) {
	folder := t.TempDir()
	shell := func(t *testing.T, succeeds bool, part string, words ...string) {
		t.Helper()
		output, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput()
		if (err == nil) != succeeds {
			t.Fatalf("%v: want success %v, got %v and:\n%s", words, succeeds, err, output)
		}
		if !strings.Contains(string(output), part) {
			t.Fatalf("%v: want %q, got:\n%s", words, part, output)
		}
	}
	build := func(t *testing.T, source string, compiler ...string) string {
		library := filepath.Join(folder, filepath.Base(source)+".so")
		shell(t, true, "", append(compiler, "-shared", "-fPIC", source, "-o", library)...)
		return library
	}
	program, example := filepath.Join(folder, "coracle"), fixture.Path("examples", "custom")
	shell(t, true, "", "go", "build", "-o", program, ".")
	plugin := build(t, example+"/c/clipped_sum.c", "cc", "-I", fixture.Path("c", "include"))
	run := func(model string, flags ...string) []string {
		return append([]string{program, "run", example + model, "--input", example + "/model-json/x.npy", "--output", folder}, flags...)
	}

	for _, model := range []string{"/model-json", "/model-protobuf"} {
		shell(t, false, "unsupported operators: clipped_sum", run(model)...)
		shell(t, true, "clipped_sum", program, "inspect", example+model, "--plugin", plugin)
		shell(t, true, "int64", run(model, "--plugin", plugin, "--plugin", plugin)...)
		answers := outputsIn(t, example+model+"/answer-")
		expectNumbers(t, outputsIn(t, folder+"/"), answers)
		expectNumbers(t, numbersIn(string(fixture.Must(exec.Command("go", "run", example+"/go", example+model, example+model+"/x.npy").Output())(t))), answers)
		shell(t, false, "does not say in which order", run(model, "--plugin", plugin, "--kernel-order", "clipped_sum:::")...)
		shell(t, true, "", run(model, "--plugin", plugin, "--kernel-order", "clipped_sum::low,high:Out,Clipped")...)
	}
	shell(t, false, "registers no kernel", run("/model-json", "--plugin", build(t, fixture.Write(t, "int nothing;", folder, "empty.c"), "cc"))...)

	t.Run("started through ld.so", func(t *testing.T) {
		file, err := elf.Open(program)
		if err != nil {
			t.Skip("programs are not ELF here")
		}
		defer file.Close()
		loader := strings.TrimRight(string(fixture.Must(file.Section(".interp").Data())(t)), "\x00")
		shell(t, true, "int64", append([]string{loader}, run("/model-json", "--plugin", plugin)...)...)
	})

	t.Run("built with Paddle's headers", func(t *testing.T) {
		headers := os.Getenv("CORACLE_PADDLE_HEADERS")
		if headers == "" {
			t.Skip("CORACLE_PADDLE_HEADERS does not name the include folder of Paddle's wheel")
		}
		compiler := []string{"c++", "-std=c++17", "-w", "-I", headers, "-I", headers + "/third_party"}
		leaky := build(t, example+"/cpp/relu.cc", compiler...)
		shell(t, true, "relu (registered kernel)", run("/model-json", "--plugin", plugin, "--plugin", leaky, "--profile")...)
		// The model's formula, with a quarter of each negative number where relu has 0.
		var want []float64
		clipped := 0.0
		for i := range 12 {
			x, hidden := func(k int) float64 { return float64(k)*3/11 - 1.5 }, 0.0
			for k := range 4 {
				hidden += x(i/4*4+k) * (float64(4*k+i%4)*2/15 - 1)
			}
			sum := max(hidden, hidden/4) + x(i) + x(i)*x(i)
			if want = append(want, 2*min(max(sum, 0.25), 2)); want[i] != 2*sum {
				clipped++
			}
		}
		expectNumbers(t, outputsIn(t, folder+"/"), append(want, clipped))

		everyType := build(t, fixture.Path("tests", "api", "plugins", "every_type.cc"), compiler...)
		literal := []string{program, "run", fixture.Write(t, reluOfLiteral, folder, "literal.json"), "--plugin", everyType, "--output", folder}
		shell(t, true, "the kernel registered for relu is passed over", literal...)
		fixture.Equal(t, fixture.Must(buffer.ReadTensor(folder+"/0.npy"))(t).Value(), []float32{0, 20})
		shell(t, false, "the kernel called Scalar::to<float16>", append([]string{"env", "ASK_FOR_FLOAT16=1"}, literal...)...)
	})
}
