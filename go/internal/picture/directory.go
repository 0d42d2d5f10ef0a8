package picture

import (
	"encoding/binary"
	"errors"
	"io"
)

// The tags of TIFF that matter before decoding.
const (
	tagSubfileType    = 254
	tagWidth          = 256
	tagHeight         = 257
	tagBitsPerSample  = 258
	tagCompression    = 259
	tagPhotometric    = 262
	tagFillOrder      = 266
	tagStripOffsets   = 273
	tagOrientation    = 274
	tagSamples        = 277
	tagStripSizes     = 279
	tagResolution     = 282
	tagPlanar         = 284
	tagFaxOptions     = 292
	tagResolutionUnit = 296
	tagTileWidth      = 322
	tagTileHeight     = 323
	tagTileOffsets    = 324
	tagTileSizes      = 325
)

// directory is the table of tags that a TIFF file has for each page, and that EXIF data has too.
type directory struct {
	file    io.ReaderAt
	size    int64
	order   binary.ByteOrder
	offset  int64
	entries []byte
	next    int64
}

const entrySize = 12

var errOutside = errors.New("a directory or its data lies outside the file")

func firstDirectory(file io.ReaderAt, size int64) (*directory, error) {
	d := &directory{file: file, size: size, order: binary.LittleEndian}
	header, err := d.read(0, 8)
	if err != nil {
		return nil, err
	}
	if header[0] == 'M' {
		d.order = binary.BigEndian
	}
	return d.at(int64(d.order.Uint32(header[4:])))
}

func (d *directory) read(offset, count int64) ([]byte, error) {
	if offset+count > d.size {
		return nil, errOutside
	}
	data := make([]byte, count)
	if n, err := d.file.ReadAt(data, offset); n < len(data) {
		return nil, err
	}
	return data, nil
}

// at reads another directory of the same file.
func (d directory) at(offset int64) (*directory, error) {
	count, err := d.read(offset, 2)
	if err != nil {
		return nil, err
	}
	d.offset, d.next = offset, 0
	if d.entries, err = d.read(offset+2, int64(d.order.Uint16(count))*entrySize); err != nil {
		return nil, err
	}
	if link, err := d.read(offset+2+int64(len(d.entries)), 4); err == nil {
		d.next = int64(d.order.Uint32(link))
	}
	return &d, nil
}

// find gives the place of a tag's entry among the entries, or a negative number.
func (d *directory) find(tag uint16) int {
	for at := 0; at < len(d.entries); at += entrySize {
		if d.order.Uint16(d.entries[at:]) == tag {
			return at
		}
	}
	return -1
}

// numbers gives a tag's integers, and for each fraction two. They are nil if it is absent or damaged.
func (d *directory) numbers(tag uint16) (list []int64) {
	at := d.find(tag)
	if at < 0 {
		return nil
	}
	const short, long, fraction = 3, 4, 5
	kind, count, data := d.order.Uint16(d.entries[at+2:]), int64(d.order.Uint32(d.entries[at+4:])), d.entries[at+8:]
	size := count * map[uint16]int64{short: 2, long: 4, fraction: 8}[kind]
	if size > 4 {
		data, _ = d.read(int64(d.order.Uint32(data)), size)
	}
	for data = data[:min(size, int64(len(data)))]; len(data) > 0; {
		if kind == short {
			list, data = append(list, int64(d.order.Uint16(data))), data[2:]
		} else {
			list, data = append(list, int64(d.order.Uint32(data))), data[4:]
		}
	}
	return list
}

func (d *directory) number(tag uint16, fallback int64) int64 {
	return append(d.numbers(tag), fallback)[0]
}
