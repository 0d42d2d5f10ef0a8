package paddle

// #include "coracle.h"
import "C"

import (
	"context"
	"unsafe"

	"github.com/coracle-engine/coracle/go/internal/native"
)

// session is a C session, with what it takes to call it without allocating.
type session struct {
	runner
	names     map[string]*C.char // the model's own
	arguments native.Arguments
	inputs    []C.coracle_tensor
}

func newSession(model *C.coracle_model, inputs []TensorInfo) (*session, error) {
	var failure C.coracle_error
	handle := C.coracle_session_create(model, &failure)
	if handle == nil {
		return nil, errorFromC(&failure)
	}
	s := &session{runner: newRunner(handle, int(C.coracle_model_output_count(model))), names: map[string]*C.char{}}
	for i, input := range inputs {
		s.names[input.Name] = C.coracle_model_input(model, C.size_t(i)).name
	}
	return s, nil
}

func (s *session) view(t *Tensor) C.coracle_tensor {
	arguments := &s.arguments
	view := C.coracle_tensor{
		name: s.names[t.name], dtype: C.coracle_dtype(t.dtype), rank: C.int32_t(len(t.shape)),
		data: native.Pinned(arguments, t.data), size: C.size_t(len(t.data)), lod_levels: C.size_t(len(t.lod)),
	}
	if view.name == nil && !t.namedByRun {
		view.name = cText(&s.arguments, t.name)
	}
	for i, extent := range t.shape {
		view.shape[i] = C.int64_t(extent)
	}
	levels := make([]C.coracle_lod_level, len(t.lod))
	for i, offsets := range t.lod {
		levels[i] = C.coracle_lod_level{offsets: (*C.size_t)(native.Pinned(arguments, offsets)), count: C.size_t(len(offsets))}
	}
	view.lod = (*C.coracle_lod_level)(native.Pinned(arguments, levels))
	return view
}

func (s *session) run(ctx context.Context, inputs []*Tensor) error {
	defer func() {
		clear(s.inputs) // or an idle session would keep the caller's slices alive
		s.inputs, s.arguments.Err = s.inputs[:0], nil
		s.arguments.Unpin()
	}()
	for i, input := range inputs {
		if input == nil {
			return errorf(ErrBadInput, "input %d is nil", i)
		}
		s.inputs = append(s.inputs, s.view(input))
	}
	if s.arguments.Err != nil {
		return errorf(ErrInvalidArgument, "%v", s.arguments.Err)
	}
	s.watcher.Start(ctx)
	defer s.watcher.Stop()
	if C.coracle_session_run(s.handle, unsafe.SliceData(s.inputs), C.size_t(len(s.inputs)), s.failure) != C.CORACLE_OK {
		return s.runError(ctx, s.failure)
	}
	return nil
}

func (s *session) outputBytes() (sum int64) {
	for index := range s.outputPins {
		sum += int64(C.coracle_session_output(s.handle, C.size_t(index)).size)
	}
	return sum
}

func (s *session) takeOutput(index int, to *Tensor) {
	from := C.coracle_session_output(s.handle, C.size_t(index))
	to.dtype, to.shape, to.lod = DType(from.dtype), appendShape(to.shape[:0], from), nil
	to.data = assigned(to.data, elementsOf(from), to.dtype)
	for _, level := range unsafe.Slice(from.lod, from.lod_levels) {
		to.lod = append(to.lod, append([]int{}, unsafe.Slice((*int)(unsafe.Pointer(level.offsets)), level.count)...))
	}
}
