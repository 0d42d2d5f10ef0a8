// Command ocr prints the lines of a picture. It downloads two official models the first time.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/coracle-engine/coracle/go/hub"
	"github.com/coracle-engine/coracle/go/vision"
)

func read(ctx context.Context, path string) (*vision.Page, error) {
	detector, err1 := hub.Pull(ctx, "PP-OCRv6_small_det") // downloaded once
	recognizer, err2 := hub.Pull(ctx, "PP-OCRv6_small_rec")
	picture, err3 := vision.ReadFile(path)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	ocr, err := vision.OpenOCR(vision.OCRConfig{Detector: detector, Recognizer: recognizer})
	if err != nil {
		return nil, err
	}
	defer ocr.Close()
	return ocr.Read(ctx, picture) // Lines, each with Text, Score and Box
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: ocr PICTURE")
	}
	page, err := read(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range page.Lines {
		fmt.Printf("%.2f %v %s\n", line.Score, line.Box, line.Text)
	}
}
