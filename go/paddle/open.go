package paddle

// #include "coracle.h"
import "C"

import (
	"io/fs"

	"github.com/coracle-engine/coracle/go/internal/archive"
	"github.com/coracle-engine/coracle/go/internal/native"
)

// Option changes how a model is opened.
type Option func(*native.Settings)

// Optimization is how much a model's graph is rewritten.
type Optimization int

// The levels of optimization.
const (
	OptimizeFull    Optimization = iota // the default
	OptimizeUnfused                     // vector kernels, but every operator stays a step of its own
	OptimizeNone                        // each operator as written, in its reference version: slow, for finding faults
)

// WithThreads sets how many threads one run may use. Results do not depend on it. The default, 0, is every core that
// the process may use. A run gives up cores that other runs need.
func WithThreads(threads int) Option { return func(s *native.Settings) { s.Threads = threads } }

// WithMemoryLimit makes a run fail with [ErrOutOfMemory] rather than hold more working memory than this.
// Weights are not counted, and runs that overlap each have the whole allowance. The default, 0, is three quarters of
// the machine's memory, or of the container's limit if that is less.
func WithMemoryLimit(bytes int64) Option { return func(s *native.Settings) { s.MemoryLimit = bytes } }

// WithOptimization sets how much the graph is rewritten.
func WithOptimization(level Optimization) Option {
	return func(s *native.Settings) { s.Optimization = int(level) }
}

// WithReducedPrecision makes convolutions and matmuls with constant weights multiply in 16-bit integers where that is
// faster, and in 8 bits where the model was quantised. Tensors stay float32. Without this option the environment variable
// CORACLE_PRECISION decides, by "reduced" or "float32"; the default is float32.
func WithReducedPrecision(reduced bool) Option {
	return func(s *native.Settings) {
		s.Precision = C.CORACLE_PRECISION_FLOAT32
		if reduced {
			s.Precision = C.CORACLE_PRECISION_REDUCED
		}
	}
}

// WithInstructionSet chooses the kernels: "avx512", "avx2", "sse2", "neon" or "portable"; or, adding kernels for reduced
// precision to one of those, "amx", "avx512_vnni", "avx_vnni" or "neon_dot". The default is the environment variable
// CORACLE_ISA if it is set, else the best that the CPU has.
func WithInstructionSet(name string) Option {
	return func(s *native.Settings) { s.InstructionSet = name }
}

func open(program, weights string, s native.Settings) (*C.coracle_model, error) {
	if s.FS == nil && weights == "" && archive.Is(program) {
		return openArchive(program, s)
	}
	native.CollectIfGrown()
	var arguments native.Arguments
	defer arguments.Unpin()
	options := (*C.coracle_options)(arguments.Options(s))
	var failure C.coracle_error
	var handle *C.coracle_model
	if s.FS != nil {
		files, count, err := arguments.Files(s.FS, program)
		if err != nil {
			return nil, errorf(ErrIO, "%v", err)
		}
		if arguments.Err == nil {
			handle = C.coracle_model_open_memory((*C.coracle_file)(files), C.size_t(count), options, &failure)
		}
	} else if program, weights := cText(&arguments, program), cText(&arguments, weights); arguments.Err == nil {
		handle = C.coracle_model_open_files(program, weights, options, &failure)
	}
	if arguments.Err != nil {
		return nil, errorf(ErrInvalidArgument, "%v", arguments.Err)
	}
	if handle == nil {
		return nil, errorFromC(&failure)
	}
	return handle, nil
}

func openArchive(path string, s native.Settings) (handle *C.coracle_model, err error) {
	if s.FS, err = archive.Read(path); err != nil {
		return nil, errorf(ErrBadModel, "%v", err)
	}
	handle, err = open(".", "", s)
	if failure, ok := err.(*Error); ok {
		failure.Message = path + ": " + failure.Message
	}
	return handle, err
}

func cText(arguments *native.Arguments, text string) *C.char { return (*C.char)(arguments.Text(text)) }

// Open loads a model from its folder, from its program file with the weights beside it, or from a tar file of its
// folder, which may be compressed with gzip. The format is told by content, and the files are not needed afterwards.
func Open(path string, options ...Option) (*Model, error) {
	return newModel(open(path, "", native.Apply(options)))
}

// OpenFiles loads a model from a program and a combined weights file of any names.
func OpenFiles(program, weights string, options ...Option) (*Model, error) {
	return newModel(open(program, weights, native.Apply(options)))
}

// OpenFS loads a model from the folder dir of a file system, such as an [embed.FS].
func OpenFS(fsys fs.FS, dir string, options ...Option) (*Model, error) {
	s := native.Apply(options)
	s.FS = fsys
	return newModel(open(dir, "", s))
}
