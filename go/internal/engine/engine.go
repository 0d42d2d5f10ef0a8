// Package engine compiles Coracle's C sources under cgo. The packages that call them import it for that alone.
//
// cgo compiles only the files of a package's own folder, so each C folder is forwarded by one small unit here.
//
// Under -asan all blocks come from the heap, where the sanitizer can guard and find them, and optimising would only make
// the build slow.
package engine

//go:generate go run ../generate

// #cgo CFLAGS: -std=c11 -O2 -g0 -D_GNU_SOURCE -fvisibility=hidden -I${SRCDIR}/../../../c -I${SRCDIR}/../../../c/include
// #cgo asan CFLAGS: -DCR_SANITIZED -O0
// #cgo LDFLAGS: -lm
// #cgo linux LDFLAGS: -ldl
// #cgo windows LDFLAGS: -static -lpthread
import "C"

import _ "github.com/coracle-engine/coracle/c" // so that edits to the C are noticed
