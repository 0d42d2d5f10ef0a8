// Package sources makes the Go tool see Coracle's C files, which lie outside the package that compiles them.
//
// Embedding them means that an edit causes a rebuild and that "go mod vendor" copies them. Nothing reads the
// variable, so the linker drops the text. Programs have no reason to import this package.
package sources

import "embed"

//go:embed api backends base buffer exec fused graph image include kernels load ocr ops partition passes plugin tensor
var _ embed.FS
