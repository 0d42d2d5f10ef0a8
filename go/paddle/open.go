package paddle

// #include "coracle.h"
import "C"

import (
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"unsafe"
)

// Option changes how a model is opened.
type Option func(*settings)

type settings struct {
	threads        int
	memoryLimit    int64
	optimization   Optimization
	instructionSet string
	describeOnly   bool
}

// Optimization is how much a model's graph is rewritten.
type Optimization int

// The levels of optimization.
const (
	OptimizeFull    Optimization = iota // the default
	OptimizeUnfused                     // vector kernels, but every operator stays a step of its own
	OptimizeNone                        // each operator as written, in its plain version: slow, for finding faults
)

// WithThreads sets how many threads one run may use. Results do not depend on it. The default, 0, is every core that
// the process may use. A run gives up cores that other runs need.
func WithThreads(threads int) Option { return func(s *settings) { s.threads = threads } }

// WithMemoryLimit makes a run fail with [ErrOutOfMemory] rather than hold more working memory than this.
// Weights are not counted, and runs that overlap each have the whole allowance.
func WithMemoryLimit(bytes int64) Option { return func(s *settings) { s.memoryLimit = bytes } }

// WithOptimization sets how much the graph is rewritten.
func WithOptimization(level Optimization) Option { return func(s *settings) { s.optimization = level } }

// WithInstructionSet chooses the kernels: "avx512", "avx2", "sse2", "neon" or "portable". The default is the
// environment variable CORACLE_ISA if it is set, else the best that the CPU has.
func WithInstructionSet(name string) Option { return func(s *settings) { s.instructionSet = name } }

// cArguments keeps the Go memory behind the arguments of a C call in place, and notes text that C cannot take.
type cArguments struct {
	runtime.Pinner
	err error
}

func (a *cArguments) text(s string) *C.char {
	if s == "" {
		return nil
	}
	if strings.ContainsRune(s, 0) {
		a.err = errorf(ErrInvalidArgument, "%q holds a NUL", s)
	}
	return (*C.char)(pinned(&a.Pinner, append([]byte(s), 0)))
}

func pinned[T any](pinner *runtime.Pinner, slice []T) unsafe.Pointer {
	if len(slice) == 0 {
		return nil
	}
	pinner.Pin(&slice[0])
	return unsafe.Pointer(&slice[0])
}

// source is a model's paths, or else its files.
type source struct {
	program, weights string
	files            map[string][]byte
}

func (from source) open(options []Option) (*C.coracle_model, error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	if s.threads < 0 || s.memoryLimit < 0 {
		return nil, errorf(ErrInvalidArgument, "the number of threads or the memory limit is negative")
	}
	var arguments cArguments
	defer arguments.Unpin()
	c := C.coracle_options{
		struct_size: C.sizeof_coracle_options, threads: C.int32_t(min(s.threads, 1<<20)),
		optimization: C.coracle_optimization(s.optimization), memory_limit: C.size_t(s.memoryLimit),
		instruction_set: arguments.text(s.instructionSet), describe_only: C.bool(s.describeOnly),
	}
	program, weights := arguments.text(from.program), arguments.text(from.weights)
	var files []C.coracle_file
	for name, data := range from.files {
		files = append(files, C.coracle_file{name: arguments.text(name), data: pinned(&arguments.Pinner, data), size: C.size_t(len(data))})
	}
	if arguments.err != nil {
		return nil, arguments.err
	}
	var failure C.coracle_error
	var handle *C.coracle_model
	if len(files) > 0 {
		handle = C.coracle_model_open_memory(&files[0], C.size_t(len(files)), &c, &failure)
	} else {
		handle = C.coracle_model_open_files(program, weights, &c, &failure)
	}
	if handle == nil {
		return nil, errorFromC(&failure)
	}
	return handle, nil
}

// Open loads a model from its folder, or from its program file with the weights beside it. The format is told by
// content, and the files are not needed afterwards.
func Open(path string, options ...Option) (*Model, error) {
	return newModel(source{program: path}.open(options))
}

// OpenFiles loads a model from a program and a combined weights file of any names.
func OpenFiles(program, weights string, options ...Option) (*Model, error) {
	return newModel(source{program: program, weights: weights}.open(options))
}

// OpenFS loads a model from the folder dir of a file system, such as an [embed.FS].
func OpenFS(fsys fs.FS, dir string, options ...Option) (*Model, error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, errorf(ErrIO, "%v", err)
	}
	// Without a combined weights file, any file may be a weight.
	combined := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return path.Ext(e.Name()) == ".pdiparams" })
	files := map[string][]byte{}
	for _, entry := range entries {
		if entry.IsDir() || combined && !slices.Contains([]string{".pdiparams", ".pdmodel", ".json", ""}, path.Ext(entry.Name())) {
			continue
		}
		if files[entry.Name()], err = fs.ReadFile(fsys, path.Join(dir, entry.Name())); err != nil {
			return nil, errorf(ErrIO, "%v", err)
		}
	}
	if len(files) == 0 {
		return nil, errorf(ErrIO, "no model in %s: it has no files", dir)
	}
	return newModel(source{files: files}.open(options))
}
