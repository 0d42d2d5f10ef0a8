//go:build !cgo

package paddle

// The missing name is the message: the engine is C.
var _ = coracle_needs_CGO_ENABLED_1_and_a_C_compiler_such_as_gcc_or_clang
