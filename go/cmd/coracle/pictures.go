package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

const picturesHelp = "A PICTURE is a file, a folder of them, or - for standard input, which is also the default.\n" +
	"A bad picture is reported, the rest go on, and the exit status is 1."

// pictureFlags are what the commands that take pictures share.
type pictureFlags struct {
	engineFlags
	json, profile bool
	drawInto      string
}

func (f *pictureFlags) register(command *cobra.Command) {
	f.engineFlags.register(command)
	command.Flags().BoolVar(&f.json, "json", false, "print one JSON object for each picture, on a line of its own")
	command.Flags().StringVar(&f.drawInto, "draw", "", "write each picture, with the results on it, as a PNG file in `DIR`")
}

// answer is what a command makes of one picture.
type answer struct {
	fields      map[string]any
	text        []string
	draw        func(*canvas.Canvas)
	networkTime time.Duration
}

var pictureExtensions = strings.Fields(".jpg .jpeg .png .webp .bmp .tif .tiff .gif .heic .heif .avif .pdf")

// looksLikePicture also takes formats that we cannot read, so that they are reported and not passed over.
func looksLikePicture(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	} else if slices.Contains(pictureExtensions, strings.ToLower(filepath.Ext(path))) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _, err = image.DecodeConfig(file)
	return err == nil
}

func sameFile(a, b string) bool {
	first, aErr := os.Stat(a)
	second, bErr := os.Stat(b)
	return aErr == nil && bErr == nil && os.SameFile(first, second)
}

// listPictures replaces each folder by the pictures in and below it, hidden ones and earlier drawings aside.
func (f *pictureFlags) listPictures(command *cobra.Command, arguments []string) (files []string, err error) {
	if len(arguments) == 0 && isTerminal(command.InOrStdin()) {
		return nil, usage(command)
	} else if len(arguments) == 0 {
		return []string{"-"}, nil
	}
	for _, argument := range arguments {
		before := len(files)
		if info, err := os.Stat(argument); err == nil && info.IsDir() {
			_ = fs.WalkDir(os.DirFS(argument), ".", func(name string, entry fs.DirEntry, err error) error {
				path := filepath.Join(argument, name)
				hidden := name != "." && (entry.Name()[0] == '.' || entry.IsDir() && sameFile(path, f.drawInto))
				if err != nil || !hidden && looksLikePicture(path) {
					files = append(files, path)
				} else if hidden && entry.IsDir() {
					return fs.SkipDir
				}
				return nil
			})
		}
		if len(files) == before { // what is wrong with it is said in its turn
			files = append(files, argument)
		}
	}
	return files, nil
}

func readPicture(command *cobra.Command, file string) (image.Image, error) {
	const mostBytes = 1 << 30
	source := command.InOrStdin()
	if file != "-" {
		opened, err := os.Open(file)
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer opened.Close()
		if info, err := opened.Stat(); err == nil && info.IsDir() {
			return nil, errors.New("no pictures can be read from this folder")
		}
		source = opened
	}
	data, err := io.ReadAll(io.LimitReader(source, mostBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > mostBytes {
		return nil, errors.New("it is over the limit of 1 GiB")
	}
	return vision.Decode(data)
}

// batch is one command's way through its pictures.
type batch struct {
	*pictureFlags
	command *cobra.Command
	files   []string
	taken   map[string]bool // names that a drawing must not have
}

func (b *batch) drawingPath(file string) string {
	if b.taken == nil {
		b.taken = map[string]bool{}
		for _, input := range b.files {
			if sameFile(filepath.Dir(input), b.drawInto) {
				b.taken[strings.ToLower(filepath.Base(input))] = true
			}
		}
	}
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	if file == "-" {
		stem = "stdin"
	}
	name := stem + ".png"
	for n := 2; b.taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprintf("%s-%d.png", stem, n)
	}
	b.taken[strings.ToLower(name)] = true
	return filepath.Join(b.drawInto, name)
}

// do gives what is to be printed, which after a failure may be nothing.
func (b *batch) do(file string, process func(image.Image) (*answer, error)) (string, error) {
	start := time.Now()
	picture, err := readPicture(b.command, file)
	if err != nil {
		return "", err
	}
	decoding := time.Since(start)
	a, err := process(picture)
	if err != nil {
		return "", err
	}
	if b.profile {
		fmt.Fprintf(b.command.ErrOrStderr(), "%s: decoding %.1f ms, networks %.1f ms, the rest %.1f ms\n", printable(file),
			decoding.Seconds()*1e3, a.networkTime.Seconds()*1e3, (time.Since(start)-decoding-a.networkTime).Seconds()*1e3)
	}
	var output strings.Builder
	if a.fields["file"] = file; b.json {
		encoder := json.NewEncoder(&output)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(a.fields)
	} else {
		if len(b.files) > 1 {
			fmt.Fprintf(&output, "==> %s <==\n", printable(file))
		}
		for _, line := range a.text {
			fmt.Fprintln(&output, line)
		}
	}
	if err == nil && b.drawInto != "" {
		c := canvas.New(picture)
		a.draw(c)
		err = c.Save(b.drawingPath(file))
	}
	return output.String(), err
}

func (f *pictureFlags) each(command *cobra.Command, files []string, process func(image.Image) (*answer, error)) error {
	if f.drawInto != "" {
		if err := os.MkdirAll(f.drawInto, 0o777); err != nil {
			return err
		}
	}
	b, bar, failures := &batch{pictureFlags: f, command: command, files: files}, newBar(command.ErrOrStderr(), int64(len(files))), 0
	for _, file := range files {
		output, err := b.do(file, process)
		_ = bar.Clear()
		if interrupted := command.Context().Err(); interrupted != nil {
			return interrupted
		}
		if _, err := io.WriteString(command.OutOrStdout(), output); err != nil {
			return err
		}
		if err != nil {
			if err = fmt.Errorf("%s: %s", printable(file), message(err)); len(files) == 1 {
				return err
			}
			fmt.Fprintln(command.ErrOrStderr(), "coracle:", err)
			failures++
		}
		if len(files) > 1 {
			_ = bar.Add(1)
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d pictures failed", failures, len(files))
	}
	return nil
}
