// Package native holds what the packages that call the engine share: options, pinned arguments, and pools of handles.
package native

// #cgo CFLAGS: -std=c11 -D_GNU_SOURCE -I${SRCDIR}/../../../c -I${SRCDIR}/../../../c/include
// #include "coracle.h"
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	_ "github.com/coracle-engine/coracle/go/internal/engine" // the C behind the header
)

// Settings are what the options of a model have set.
type Settings struct {
	Threads        int
	MemoryLimit    int64
	Optimization   int
	Precision      int // a coracle_precision
	InstructionSet string
	Backend        string
	DescribeOnly   bool
	FS             fs.FS // in which paths lie, or nil for the operating system's
}

// Apply gives the settings that the options make.
func Apply[O ~func(*Settings)](options []O) (s Settings) {
	for _, option := range options {
		option(&s)
	}
	return s
}

// Arguments keeps the Go memory behind the arguments of a C call in place until Unpin.
type Arguments struct {
	runtime.Pinner
	Err error // about an argument that C cannot take
}

// Pinned returns the address of the slice's elements, or nil if it has none.
func Pinned[T any](a *Arguments, slice []T) unsafe.Pointer {
	if len(slice) == 0 {
		return nil
	}
	a.Pin(&slice[0])
	return unsafe.Pointer(&slice[0])
}

// Text returns a C string, or nil for an empty one.
func (a *Arguments) Text(s string) unsafe.Pointer {
	if s == "" {
		return nil
	}
	if strings.ContainsRune(s, 0) {
		a.Err = fmt.Errorf("%q holds a NUL", s)
	}
	return Pinned(a, append([]byte(s), 0))
}

// Texts returns an array of C strings.
func (a *Arguments) Texts(texts []string) unsafe.Pointer {
	var joined []byte
	for _, s := range texts {
		if strings.ContainsRune(s, 0) {
			a.Err = fmt.Errorf("%q holds a NUL", s)
		}
		joined = append(append(joined, s...), 0)
	}
	Pinned(a, joined)
	pointers := make([]*byte, len(texts))
	for i, s := range texts {
		pointers[i], joined = &joined[0], joined[len(s)+1:]
	}
	return Pinned(a, pointers)
}

// Options returns a coracle_options.
func (a *Arguments) Options(s Settings) unsafe.Pointer {
	if s.Threads < 0 {
		a.Err = errors.New("the number of threads is negative")
	} else if s.MemoryLimit < 0 {
		a.Err = errors.New("the memory limit is negative")
	}
	return Pinned(a, []C.coracle_options{{
		struct_size: C.sizeof_coracle_options, threads: C.int32_t(min(s.Threads, 1<<20)),
		optimization: C.coracle_optimization(s.Optimization), memory_limit: C.size_t(s.MemoryLimit),
		instruction_set: (*C.char)(a.Text(s.InstructionSet)), describe_only: C.bool(s.DescribeOnly),
		backend: (*C.char)(a.Text(s.Backend)), precision: C.coracle_precision(s.Precision),
	}})
}

// Files reads the model in a folder, and returns an array of coracle_file.
func (a *Arguments) Files(fsys fs.FS, dir string) (array unsafe.Pointer, count int, err error) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return nil, 0, err
	}
	// Without a combined weights file, any file may be a weight.
	combined := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return path.Ext(e.Name()) == ".pdiparams" })
	var files []C.coracle_file
	for _, entry := range entries {
		if info, err := fs.Stat(fsys, path.Join(dir, entry.Name())); err == nil && !info.Mode().IsRegular() {
			continue // a folder or a pipe, or a link to one
		}
		if combined && !slices.Contains([]string{".pdiparams", ".pdmodel", ".json", ""}, path.Ext(entry.Name())) {
			continue
		}
		data, err := fs.ReadFile(fsys, path.Join(dir, entry.Name()))
		if err != nil {
			return nil, 0, err
		}
		files = append(files, C.coracle_file{name: (*C.char)(a.Text(entry.Name())), data: Pinned(a, data), size: C.size_t(len(data))})
	}
	if len(files) == 0 {
		return nil, 0, fmt.Errorf("no model in %s, which has no files: %w", dir, fs.ErrNotExist)
	}
	return Pinned(a, files), len(files), nil
}

// Cores returns how many cores the process may use.
func Cores() int { return int(C.coracle_cpu_count()) }

// Version returns the engine's.
func Version() string { return C.GoString(C.coracle_version()) }
