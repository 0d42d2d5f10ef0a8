package paddle_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/paddle"
)

func needOpenCL(t *testing.T) {
	if os.Getenv("CORACLE_TEST_ALL_OPENCL") == "" { // PoCL's optimiser would take minutes
		t.Setenv("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable")
		t.Setenv("POCL_WORK_GROUP_SPECIALIZATION", "0")
	}
	_, err := paddle.Open(fixture.Model("linear"), paddle.WithBackend("opencl:99"))
	fixture.FailsWith(t, err, "no OpenCL device")
	if errors.Is(err, paddle.ErrDevice) {
		t.Errorf("a device that is not there counts as one that failed: %v", err)
	}
	if len(paddle.Devices()) < 2 {
		if os.Getenv("CORACLE_EXPECT_OPENCL") != "" {
			t.Fatal("there is no OpenCL device")
		}
		t.Skip("there is no OpenCL device")
	}
	t.Setenv("CORACLE_CACHE", t.TempDir())
}

func TestConcurrentRunsOnOpenCL(t *testing.T) {
	needOpenCL(t)
	model := open(t, fixture.Model("linear"), paddle.WithBackend("opencl"))
	checkConcurrentRuns(t, model, func(i int) *paddle.Tensor { return noise(uint64(i), 1+50*i, 2) })
}

func TestCorpusOnOpenCL(t *testing.T) {
	needOpenCL(t)
	for _, name := range []string{"PP-OCRv6_tiny_det", "PP-OCRv5_mobile_rec", "BlazeFace_fluid"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := open(t, fixture.Corpus(t, "models", name), paddle.WithBackend("opencl"))
			checkCases(t, model, name)
			inputs := caseInputs(t, model, fixture.Must(filepath.Glob(fixture.Corpus(t, "cases", name, "*")))(t)[0])
			var onDevice, all float64
			for _, step := range fixture.Must(model.Profile(t.Context(), 1, inputs...))(t).Steps {
				if all += step.FLOPs; strings.HasPrefix(step.Description, "opencl_") {
					onDevice += step.FLOPs
				}
			}
			if t.Logf("%.1f%% of the arithmetic is on the device", 100*onDevice/all); !(onDevice > 0.95*all) {
				t.Fail()
			}
			placements := fixture.Must(model.Placements())(t)
			for _, p := range placements {
				if strings.HasSuffix(name, "_det") && p.Program != placements[0].Program {
					t.Errorf("%+v is not in the detector's one subgraph", p)
				}
			}
		})
	}
}
