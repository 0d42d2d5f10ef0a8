package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"strings"

	"github.com/coracle-engine/coracle/go/document"
	files "github.com/coracle-engine/coracle/go/pages"
)

// a4 has the sample document at its top.
func a4(dpi int) image.Image {
	file := must(files.Open("docs/document.pdf", files.Options{DPI: float64(dpi)}))
	defer file.Close()
	page := image.NewRGBA(image.Rect(0, 0, 827*dpi/100, 1169*dpi/100))
	draw.Draw(page, page.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(page, page.Rect, must(file.Page(context.Background(), 0)).Image, image.Point{}, draw.Src)
	return page
}

func scanAt600DPI() []byte {
	var file bytes.Buffer
	must(0, jpeg.Encode(&file, a4(600), nil))
	return file.Bytes()
}

func scannedPDF(count int) []byte {
	const dpi = 100
	var file bytes.Buffer
	w, picture := must(document.NewWriter(&file, document.PDF, "")), a4(dpi)
	for range count {
		size := picture.Bounds().Size()
		must(0, w.Write(&document.Page{Width: size.X, Height: size.Y, DPI: dpi, ToPicture: [6]float64{1, 0, 0, 0, 1, 0}, Image: picture}))
	}
	must(0, w.Close())
	return file.Bytes()
}

// hugeRequest has 90 KiB of JSON for each line, which the recognizer answers with 750,000 numbers.
func hugeRequest(lines int) []byte {
	const width = 320
	return fmt.Appendf(nil, `{"inputs":[{"name":"x","datatype":"FP32","shape":[%d,3,48,%d],"data":[0%s]}]}`, lines, width, strings.Repeat(",0", lines*3*48*width-1))
}

// smallRequest also gives the length of its JSON.
func smallRequest() (int, []byte) {
	const size = 4 * 3 * 640 * 640
	head := fmt.Appendf(nil, `{"parameters":{"binary_data_output":true},"inputs":[{"name":"x","datatype":"FP32","shape":[1,3,640,640],"parameters":{"binary_data_size":%d}}]}`, size)
	return len(head), append(head, make([]byte, size)...)
}
