package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// signature is a chunk that marks a PNG file as ours. It follows the header.
var signature = func() []byte {
	const chunk = "tEXtSoftware\x00Coracle"
	signed := append(binary.BigEndian.AppendUint32(nil, uint32(len(chunk)-4)), chunk...)
	return binary.BigEndian.AppendUint32(signed, crc32.ChecksumIEEE([]byte(chunk)))
}()

const pngHeaderSize = 33

// isOurs tells a PNG or PDF file that Coracle wrote.
func isOurs(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1<<10))
	return bytes.Index(start, signature) == pngHeaderSize || bytes.HasPrefix(start, []byte("%PDF-")) && bytes.Contains(start, []byte("<< /Producer (Coracle)"))
}

// stemOf is what the names of a file's results begin with.
func stemOf(file string) string {
	if file == "-" {
		return "stdin"
	}
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}

// pngWriter names and writes the pictures of one run. It replaces only those that an earlier run wrote.
type pngWriter struct {
	command *cobra.Command
	taken   map[string]bool // by this run, or by its inputs
}

func keyOf(path string) string {
	absolute, _ := filepath.Abs(path)
	return strings.ToLower(absolute)
}

func newPNGWriter(command *cobra.Command, inputs []string) *pngWriter {
	w := &pngWriter{command, map[string]bool{}}
	for _, input := range inputs {
		w.taken[keyOf(input)] = true
	}
	return w
}

// write gives the path that the picture got.
func (w *pngWriter) write(folder, stem string, picture image.Image) (string, error) {
	wanted := filepath.Join(folder, stem+".png")
	path, isForeign := wanted, false
	for n := 2; ; n++ {
		_, err := os.Lstat(path)
		if err == nil && !isOurs(path) {
			isForeign = isForeign || path == wanted
		} else if !w.taken[keyOf(path)] {
			break
		}
		path = filepath.Join(folder, fmt.Sprintf("%s-%d.png", stem, n))
	}
	if w.taken[keyOf(path)] = true; isForeign {
		warn(w.command, "%s is not Coracle's to replace, so it writes %s", printable(wanted), printable(path))
	}
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture); err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, slices.Insert(encoded.Bytes(), pngHeaderSize, signature...), 0o666)
}
