package vision

import (
	"bytes"
	"encoding/binary"
	"image"
)

// after returns what follows the first n bytes, which may be nothing.
func after(data []byte, n uint64) []byte { return data[min(n, uint64(len(data))):] }

// exifOf finds the TIFF structure that holds a file's EXIF data. It may run on past its end.
func exifOf(format string, data []byte) []byte {
	const marker = "Exif\x00\x00"
	switch format {
	case "tiff":
		return data
	case "jpeg":
		for data = data[2:]; len(data) > 4 && data[0] == 0xff && data[1] != 0xda; {
			if data[1] == 0xff { // a fill byte
				data = data[1:]
			} else if exif, found := bytes.CutPrefix(data[4:], []byte(marker)); found && data[1] == 0xe1 {
				return exif
			} else {
				data = after(data, 2+uint64(binary.BigEndian.Uint16(data[2:])))
			}
		}
	case "png":
		for data = after(data, 8); len(data) > 8; data = after(data, 12+uint64(binary.BigEndian.Uint32(data))) {
			if string(data[4:8]) == "eXIf" {
				return data[8:]
			}
		}
	case "webp":
		for data = after(data, 12); len(data) > 8; data = after(data, (9+uint64(binary.LittleEndian.Uint32(data[4:])))&^1) {
			if string(data[:4]) == "EXIF" {
				return bytes.TrimPrefix(data[8:], []byte(marker))
			}
		}
	}
	return nil
}

// orientation gives EXIF's number from 1 to 8. Data that is absent or damaged means upright.
func orientation(exif []byte) int {
	const tag, entrySize = 0x0112, 12
	if len(exif) < 8 {
		return 1
	}
	var order binary.ByteOrder = binary.LittleEndian
	if exif[0] == 'M' {
		order = binary.BigEndian
	}
	directory := after(exif, uint64(order.Uint32(exif[4:])))
	for i := 0; len(directory) >= 2+(i+1)*entrySize && i < int(order.Uint16(directory)); i++ {
		entry := directory[2+i*entrySize:]
		value := uint32(order.Uint16(entry[8:]))
		if order.Uint16(entry[2:]) == 4 { // a long, where a short is due
			value = order.Uint32(entry[8:])
		}
		if order.Uint16(entry) == tag && value >= 1 && value <= 8 {
			return int(value)
		}
	}
	return 1
}

func orient(picture image.Image, orientation int) image.Image {
	if orientation == 1 {
		return picture
	}
	from := overWhite(picture)
	size, origin, across, down := from.Rect.Size(), 0, 4, from.Stride
	if orientation == 2 || orientation == 3 || orientation >= 7 {
		origin, across = (size.X-1)*4, -4
	}
	if orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7 {
		origin, down = origin+(size.Y-1)*down, -down
	}
	if orientation >= 5 {
		size, across, down = image.Pt(size.Y, size.X), down, across
	}
	to := image.NewRGBA(image.Rectangle{Max: size})
	for y := range size.Y {
		for x := range size.X {
			*(*[4]uint8)(to.Pix[y*to.Stride+4*x:]) = [4]uint8(from.Pix[origin+y*down+x*across:])
		}
	}
	return to
}
