package picture

import (
	"cmp"
	"compress/zlib"
	"errors"
	"image"
	"image/jpeg"
	"io"
	"math/bits"
	"slices"

	"golang.org/x/image/tiff/lzw"
)

// block is a strip or a tile.
type block struct{ offset, size int64 }

// mendedPage shows the decoder a page as it expects one. Bits that a file stores lowest first are reversed. JPEG data is
// labelled RGB, which is what the JPEG decoder makes of YCbCr. The width is that of whole tiles.
type mendedPage struct {
	io.ReaderAt
	reversed  []block // in order
	entriesAt int64
	entries   []byte
}

func (m *mendedPage) ReadAt(data []byte, offset int64) (int, error) {
	n, err := m.ReaderAt.ReadAt(data, offset)
	first, _ := slices.BinarySearchFunc(m.reversed, offset+1, func(b block, at int64) int { return cmp.Compare(b.offset+b.size, at) })
	for _, b := range m.reversed[first:] {
		if b.offset >= offset+int64(n) {
			break
		}
		for at := max(b.offset, offset); at < min(b.offset+b.size, offset+int64(n)); at++ {
			data[at-offset] = bits.Reverse8(data[at-offset])
		}
	}
	if at := m.entriesAt - offset; at >= 0 && at < int64(n) {
		copy(data[at:n], m.entries)
	}
	return n, err
}

func (d *directory) blocks() (blocks []block, err error) {
	offsets, sizes := d.numbers(tagStripOffsets), d.numbers(tagStripSizes)
	if d.find(tagTileWidth) >= 0 {
		offsets, sizes = d.numbers(tagTileOffsets), d.numbers(tagTileSizes)
	}
	for at := 0; at < len(d.entries); at += entrySize { // the decoder allocates whatever a tag declares
		if int64(d.order.Uint32(d.entries[at+4:])) > d.size {
			return nil, errOutside
		}
	}
	for i := range min(len(offsets), len(sizes)) {
		if offsets[i]+sizes[i] > d.size {
			return nil, errOutside
		}
		blocks = append(blocks, block{offsets[i], sizes[i]})
	}
	slices.SortFunc(blocks, func(a, b block) int { return cmp.Compare(a.offset, b.offset) })
	return blocks, nil
}

func (d *directory) mended(blocks []block) *mendedPage {
	m, compression := &mendedPage{ReaderAt: d.file, entriesAt: d.offset + 2, entries: slices.Clone(d.entries)}, d.number(tagCompression, 1)
	replace := func(tag uint16, value int64) {
		const long = 4
		entry := m.entries[d.find(tag):]
		d.order.PutUint16(entry[2:], long)
		d.order.PutUint32(entry[4:], 1)
		d.order.PutUint32(entry[8:], uint32(value))
	}
	knowsOrder := slices.Contains([]int64{compressionFax3, compressionFax4, compressionJPEG, compressionOldJPEG}, compression)
	if d.number(tagFillOrder, 1) == 2 && !knowsOrder {
		m.reversed = blocks
	}
	if compression == compressionJPEG && d.number(tagPhotometric, 0) == photometricYCbCr {
		replace(tagPhotometric, photometricRGB)
	}
	if tile := d.number(tagTileWidth, 0); tile > 0 {
		replace(tagWidth, (d.number(tagWidth, 0)+tile-1)/tile*tile)
	}
	return m
}

// checkGrowth refuses a block that would grow far past its page. The decoder takes in whatever comes, so any block that
// could do harm is first expanded into nothing.
func (d *directory) checkGrowth(file io.ReaderAt, blocks []block) error {
	const harmless, bestRatio = 64 << 20, 3000
	size := d.imageSize()
	tile := image.Pt(int(min(d.number(tagTileWidth, 0), MaxPixels)), int(min(d.number(tagTileHeight, 0), MaxPixels)))
	pixels := max(int64(size.X)*int64(size.Y), 1<<20)
	if int64(tile.X)*int64(max(tile.Y, size.Y)) > 4*pixels {
		return errors.New("its tiles are far larger than it is")
	}
	allowed := 8*pixels + harmless
	for _, b := range blocks {
		var expanded io.Reader
		stored := io.NewSectionReader(file, b.offset, b.size)
		switch compression := d.number(tagCompression, 1); {
		case compression == compressionJPEG || compression == compressionOldJPEG:
			if config, err := jpeg.DecodeConfig(stored); err != nil || int64(config.Width)*int64(config.Height) > 4*pixels {
				return cmp.Or(err, errors.New("a part of it is far larger than it is"))
			}
		case b.size*bestRatio <= allowed:
		case compression == compressionLZW:
			expanded = lzw.NewReader(stored, lzw.MSB, 8)
		case compression == compressionDeflate || compression == compressionOldDeflate:
			if reader, err := zlib.NewReader(stored); err == nil {
				expanded = reader
			}
		}
		if expanded != nil {
			if _, err := io.CopyN(io.Discard, expanded, allowed); err == nil {
				return errors.New("a part of it is far larger than it is")
			}
		}
	}
	return nil
}
