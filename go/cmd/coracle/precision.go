package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/internal/native"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/spf13/cobra"
)

// precisionFlag is empty unless it was given, so that the environment may decide.
type precisionFlag string

func (p *precisionFlag) String() string { return string(*p) }

func (p *precisionFlag) Type() string { return "NAME" }

func (p *precisionFlag) Set(name string) error {
	if name != "float32" && name != "reduced" {
		return errors.New("choose from float32, reduced")
	}
	*p = precisionFlag(name)
	return nil
}

// printPrecision says what the model computes in, and how many of its layers are narrower than float32.
func printPrecision(out io.Writer, model *paddle.Model) error {
	placements, err := model.Placements()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Precision: %s", model.Precision())
	for _, width := range []string{"int16", "int8"} {
		layers := 0
		for _, placement := range placements {
			layers += strings.Count(placement.Description, width+" ")
		}
		if layers > 0 {
			fmt.Fprintf(out, "; layers in %s: %d", width, layers)
		}
	}
	fmt.Fprintln(out)
	return nil
}

// noteDeclinedPrecision says so if the model would not get the reduced precision that was asked for.
func noteDeclinedPrecision(command *cobra.Command, name string, options []paddle.Option) error {
	path, err := locate(command, name)
	if err != nil {
		return err
	}
	model, err := paddle.Open(path, append(options, func(s *native.Settings) { s.DescribeOnly = true })...)
	if err != nil {
		return err
	}
	defer model.Close()
	if precision := model.Precision(); precision != "float32" && precision != "reduced" {
		fmt.Fprintln(command.ErrOrStderr(), "Precision:", precision)
	}
	return nil
}

// distance tells how far an output is from the same one in float32.
func distance(reduced, exact *paddle.Tensor) string {
	if !slices.Equal(reduced.Shape(), exact.Shape()) {
		return fmt.Sprintf("its shape is %s, and in float32 %s", shapeText(reduced.Shape()), shapeText(exact.Shape()))
	}
	if exactReals, err := paddle.Data[float32](exact); err == nil {
		reducedReals, _ := paddle.Data[float32](reduced)
		return realDistance(reducedReals, exactReals)
	}
	if exactReals, err := paddle.Data[float64](exact); err == nil {
		reducedReals, _ := paddle.Data[float64](reduced)
		return realDistance(reducedReals, exactReals)
	}
	differing, count := countDiffering(reflect.ValueOf(reduced.Value()), reflect.ValueOf(exact.Value()))
	return fmt.Sprintf("%d of %d elements differ", differing, count)
}

func realDistance[T float32 | float64](reduced, exact []T) string {
	var worst, total, largest float64
	for i := range exact {
		got, want := float64(reduced[i]), float64(exact[i])
		if !math.IsNaN(want) && !math.IsInf(want, 0) {
			largest = max(largest, math.Abs(want))
		}
		if got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
			worst, total = max(worst, math.Abs(got-want)), total+math.Abs(got-want)
		}
	}
	if worst == 0 {
		return "the same"
	}
	return fmt.Sprintf("at most %.2g, on average %.2g; its largest value is %.3g", worst, total/float64(len(exact)), largest)
}

// countDiffering takes nested slices of one shape.
func countDiffering(a, b reflect.Value) (differing, count int) {
	if a.Kind() != reflect.Slice {
		if a.Equal(b) {
			return 0, 1
		}
		return 1, 1
	}
	for i := range a.Len() {
		d, n := countDiffering(a.Index(i), b.Index(i))
		differing, count = differing+d, count+n
	}
	return differing, count
}
