package picture

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

// after returns what follows the first n bytes, which may be nothing.
func after(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }

// segments gives the marker of each segment of a JPEG file before its pixels, and all that follows its length.
func segments(data []byte) iter.Seq2[byte, []byte] {
	return func(yield func(byte, []byte) bool) {
		for data = after(data, 2); len(data) > 4 && data[0] == 0xff && data[1] != 0xda; {
			if data[1] == 0xff { // a fill byte
				data = data[1:]
			} else if yield(data[1], data[4:]) {
				data = after(data, 2+uint64(binary.BigEndian.Uint16(data[2:])))
			} else {
				return
			}
		}
	}
}

func hasSegment(data []byte, markers ...byte) bool {
	for marker := range segments(data) {
		if slices.Contains(markers, marker) {
			return true
		}
	}
	return false
}

// chunkOf finds a chunk of a PNG or WebP file, or a JPEG segment that begins with the name. It runs on past its end.
func chunkOf(format string, data []byte, name string) []byte {
	switch format {
	case "jpeg":
		for _, segment := range segments(data) {
			if contents, found := bytes.CutPrefix(segment, []byte(name)); found {
				return contents
			}
		}
	case "png":
		for data = after(data, 8); len(data) > 8; data = after(data, 12+uint64(binary.BigEndian.Uint32(data))) {
			if string(data[4:8]) == name {
				return data[8:]
			}
		}
	case "webp":
		for data = after(data, 12); len(data) > 8; data = after(data, (9+uint64(binary.LittleEndian.Uint32(data[4:])))&^1) {
			if string(data[:4]) == name {
				return data[8:]
			}
		}
	}
	return nil
}

// orientationOf gives EXIF's number from 1 to 8. Data that is absent or damaged means upright.
func orientationOf(format string, data []byte) int {
	const marker = "Exif\x00\x00"
	if format == "avif" {
		return avifOrientation(data)
	}
	name := map[string]string{"jpeg": marker, "png": "eXIf", "webp": "EXIF"}[format]
	exif := bytes.TrimPrefix(chunkOf(format, data, name), []byte(marker))
	if len(exif) < 8 {
		return 1
	}
	d, err := firstDirectory(bytes.NewReader(exif), int64(len(exif)))
	if err != nil {
		return 1
	}
	return int(d.number(tagOrientation, 1))
}

// avifOrientation reads the boxes for a turn counter-clockwise and then a mirroring, which the decoder ignores.
func avifOrientation(data []byte) int {
	header, _, _ := bytes.Cut(data, []byte("mdat"))
	var quarters, mirroring byte
	if _, box, found := bytes.Cut(header, []byte("\x00\x00\x00\x09irot")); found && len(box) > 0 {
		quarters = box[0] & 3
	}
	if _, box, found := bytes.Cut(header, []byte("\x00\x00\x00\x09imir")); found && len(box) > 0 {
		mirroring = 1 + box[0]&1 // top and bottom, or left and right
	}
	return [3][4]int{{1, 8, 3, 6}, {4, 5, 2, 7}, {2, 7, 4, 5}}[mirroring][quarters]
}

const inchesToAMetre = 39.3701

func resolutionOf(format string, data []byte) float64 {
	if header := chunkOf(format, data, "JFIF\x00"); len(header) >= 5 {
		return float64(binary.BigEndian.Uint16(header[3:])) * map[byte]float64{1: 1, 2: 100 / inchesToAMetre}[header[2]]
	}
	if chunk := chunkOf(format, data, "pHYs"); len(chunk) >= 9 && chunk[8] == 1 {
		return float64(binary.BigEndian.Uint32(chunk)) / inchesToAMetre
	}
	return 0
}
