// Package heif lets [vision.Decode], package pages and [image.Decode] read the HEIC and AVIF pictures that phones write.
// Import it for that effect:
//
//	import _ "github.com/coracle-engine/coracle/go/heif"
//
// The decoders are WebAssembly, which adds several megabytes to a program, and a second to its first such picture. They
// use the system's libheif and libavif instead where those are installed, unless the program is built with the tag nodynamic.
package heif

import (
	"image"

	_ "github.com/gen2brain/avif" // it registers itself
	"github.com/gen2brain/heic"
)

func init() {
	for _, brand := range []string{"heix", "hevc", "hevx", "heim", "heis", "mif1", "msf1"} { // "heic" is registered
		image.RegisterFormat("heic", "????ftyp"+brand, heic.Decode, heic.DecodeConfig)
	}
}
