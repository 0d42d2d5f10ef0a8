package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/spf13/cobra"
)

const csvFormat = "csv"

// extensions has first the one that a format's files get.
var extensions = map[string][]string{
	"markdown": {".md", ".markdown"}, "json": {".json"}, "text": {".txt"}, "hocr": {".hocr", ".html"}, csvFormat: {".csv"}, "pdf": {".pdf"},
}

// destination is where documents go: to a file, to files in a folder, or with neither to standard output.
type destination struct {
	format, file, folder string
	isDevice             bool // the file is no regular one, so nothing goes beside it
	inputs               []string
	taken                map[string]bool
}

func (d *destination) isStandardOutput() bool { return d.folder == "" }

func (d *destination) savesPictures() bool {
	return !d.isStandardOutput() && !d.isDevice && (d.format == "markdown" || d.format == "json")
}

func (d *destination) needsImages() bool { return d.savesPictures() || d.format == "pdf" }

func (f *documentFlags) chooseDestination(command *cobra.Command, inputs []string) (*destination, error) {
	d := &destination{format: strings.ToLower(f.format), inputs: inputs, taken: map[string]bool{}}
	if f.json && cmp.Or(d.format, "json") != "json" {
		return nil, usageError{errors.New("--json cannot go with another --format")}
	} else if f.json {
		d.format = "json"
	}
	info, err := os.Stat(f.output)
	switch isFolder := err == nil && info.IsDir(); {
	case f.output == "" || f.output == "-":
	case isFolder || err != nil && (filepath.Ext(f.output) == "" || os.IsPathSeparator(f.output[len(f.output)-1])):
		d.folder = f.output
	default:
		d.folder, d.file, d.isDevice = filepath.Dir(f.output), f.output, err == nil && !info.Mode().IsRegular()
	}
	for format, known := range extensions {
		if slices.Contains(known, "."+d.format) || d.format == "" && slices.Contains(known, strings.ToLower(filepath.Ext(d.file))) {
			d.format = format
		}
	}
	if d.format == "" && filepath.Ext(d.file) != "" {
		return nil, usageError{fmt.Errorf("no format has the extension of %s; name one with --format", printable(d.file))}
	} else if d.format == csvFormat && f.output == "-" {
		return nil, usageError{errors.New("csv makes a file for each table, and cannot go to standard output")}
	}
	if d.format = cmp.Or(d.format, "markdown"); d.format == csvFormat {
		d.folder = cmp.Or(d.folder, ".")
	}
	switch {
	case extensions[d.format] == nil:
		return nil, usageError{fmt.Errorf("there is no --format %q; choose from markdown, json, text, hocr, csv, pdf", f.format)}
	case len(inputs) > 1 && (d.file != "" || d.isStandardOutput() && (d.format == "pdf" || d.format == "hocr")):
		return nil, usageError{errors.New("each input makes a file of its own, so --output must name a folder")}
	case d.isStandardOutput() && d.format == "pdf" && isTerminal(command.OutOrStdout()):
		return nil, usageError{errors.New("a PDF cannot be shown on a terminal; name a file with --output")}
	case d.isInput(d.file):
		return nil, fmt.Errorf("%s is an input, and is not replaced", printable(d.file))
	case d.isStandardOutput():
		return d, nil
	}
	return d, os.MkdirAll(d.folder, 0o777)
}

func (d *destination) isInput(path string) bool {
	return slices.ContainsFunc(d.inputs, func(input string) bool { return sameFile(input, path) })
}

// isForeign tells a file that is there already, and may well not be an earlier result: a PDF that we did not write, or other text
// beside its input. The file that the user named is theirs to replace.
func (r *result) isForeign(path string) bool {
	if _, err := os.Lstat(path); err != nil || path == r.file {
		return false
	} else if r.format == "pdf" {
		return !isOurs(path)
	}
	return sameFile(r.folder, filepath.Dir(r.name))
}

// create numbers a name that an input has, or a foreign file, or an earlier result of this run.
func (r *result) create(wanted string) (*os.File, error) {
	path, extension := wanted, filepath.Ext(wanted)
	for n := 2; !r.isDevice && (r.taken[keyOf(path)] || r.isInput(path) || r.isForeign(path)); n++ {
		path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
	if r.taken[keyOf(path)] = true; r.isForeign(wanted) {
		warn(r.batch.command, "%s is not replaced, so it writes %s", printable(wanted), printable(path))
	}
	return os.Create(path)
}

// result is the output for one input. Nothing is written before its first page.
type result struct {
	*destination
	batch            *batch
	name             string
	writer           *document.Writer
	opened           *os.File
	pictures, tables int
}

func (d *destination) resultOf(b *batch, name string) *result {
	return &result{destination: d, batch: b, name: name}
}

// Write is standard output, with the progress bar out of the way.
func (r *result) Write(data []byte) (int, error) { return len(data), r.batch.print(string(data)) }

func (r *result) path(suffix string) string {
	return cmp.Or(r.file, filepath.Join(r.folder, stemOf(r.name)+suffix+extensions[r.format][0]))
}

func (r *result) begin() (err error) {
	var to io.Writer = r
	if !r.isStandardOutput() {
		if r.opened, err = r.create(r.path("")); err != nil {
			return err
		}
		to, err = r.opened, r.batch.print(printable(r.opened.Name())+"\n")
	} else if len(r.inputs) > 1 && r.format == "text" {
		err = r.batch.print(fmt.Sprintf("==> %s <==\n", printable(r.name)))
	} else if len(r.inputs) > 1 && r.format == "markdown" {
		err = r.batch.print(fmt.Sprintf("\n<!-- file: %s -->\n\n", strings.ReplaceAll(printable(r.name), ">", "&gt;")))
	}
	if err == nil {
		r.writer, err = document.NewWriter(to, document.Format(r.format), r.name)
	}
	return err
}

func (r *result) add(at place, page *document.Page) (err error) {
	for i := 0; i < len(page.Blocks) && err == nil; i++ {
		if block := &page.Blocks[i]; block.Table != nil && r.format == csvFormat {
			err = r.saveTable(block.Table)
		} else if block.Kind == document.KindPicture && r.savesPictures() {
			r.pictures++
			block.File, err = r.batch.pngs.write(r.folder, fmt.Sprintf("%s-picture%d", stemOf(cmp.Or(r.file, at.name)), r.pictures), page.Crop(block.Box))
			block.File = filepath.Base(block.File)
		}
	}
	if err == nil && r.writer == nil && r.format != csvFormat {
		err = r.begin()
	}
	if err != nil || r.writer == nil {
		return err
	}
	return r.writer.Write(page)
}

func (r *result) saveTable(table *document.Table) error {
	r.tables++
	file, err := r.create(r.path(fmt.Sprintf("-table%d", r.tables)))
	if err != nil {
		return err
	}
	return cmp.Or(table.WriteCSV(file), file.Close(), r.batch.print(printable(file.Name())+"\n"))
}

func (r *result) close() (err error) {
	if r.format == csvFormat && r.tables == 0 {
		r.batch.warn(place{name: r.name}, []string{"no table was found"})
	}
	if r.writer != nil {
		err = r.writer.Close()
	}
	if r.opened != nil {
		err = cmp.Or(err, r.opened.Close())
	}
	return err
}
