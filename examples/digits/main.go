// Digits reads a row of handwritten digits with a small network that is embedded in the program.
//
// The digits and the training data are from MNIST, by LeCun, Cortes and Burges (CC BY-SA 3.0).
package main

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"log"
	"slices"

	"github.com/coracle-engine/coracle/go/paddle"
)

//go:embed model
var files embed.FS

//go:embed digits.png
var picture []byte

const side = 28

func brightness(row image.Image, x, y int) float32 {
	return float32(color.GrayModel.Convert(row.At(x, y)).(color.Gray).Y) / 255
}

func draw(row image.Image) {
	for y := 4; y < side-2; y += 2 {
		for x := 0; x < row.Bounds().Dx(); x += 2 {
			fmt.Print(string(" .+#"[int(brightness(row, x, y)*3.9)]))
		}
		fmt.Println()
	}
}

func read(row image.Image) (string, error) {
	model, err := paddle.OpenFS(files, "model")
	if err != nil {
		return "", err
	}
	defer model.Close()

	count := row.Bounds().Dx() / side
	pixels := make([]float32, count*side*side)
	for i := range pixels {
		pixels[i] = brightness(row, i/(side*side)*side+i%side, i/side%side)
	}
	input, err := paddle.NewTensor(pixels, count, 1, side, side)
	if err != nil {
		return "", err
	}
	outputs, err := model.Run(context.Background(), input)
	if err != nil {
		return "", err
	}
	scores, err := paddle.Data[float32](outputs[0])
	text := ""
	for digit := range slices.Chunk(scores, 10) {
		text += fmt.Sprint(slices.Index(digit, slices.Max(digit)))
	}
	return text, err
}

func main() {
	row, err := png.Decode(bytes.NewReader(picture))
	if err != nil {
		log.Fatal(err)
	}
	text, err := read(row)
	if err != nil {
		log.Fatal(err)
	}
	draw(row)
	fmt.Println("Coracle reads:", text)
}
