package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/coracle-engine/coracle/go/document"
	"github.com/coracle-engine/coracle/go/internal/canvas"
	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/coracle-engine/coracle/go/pages"
	"github.com/coracle-engine/coracle/go/vision"
	"github.com/spf13/cobra"
)

const defaultTableRecognizer = "SLANet_plus"

// structureFlags are what document and serve share.
type structureFlags struct{ table, layout string }

func (f *structureFlags) register(command *cobra.Command, table string) {
	command.Flags().StringVar(&f.table, "table", table, "the `MODEL` that is asked about tables whose grid is not clear, or \"\" for none")
	command.Flags().StringVar(&f.layout, "layout", "", "a `MODEL` that proposes blocks, such as PP-DocLayout-M")
}

// lazy opens a model when it is first used, so that one which no page needs is not even downloaded.
type lazy[Model io.Closer] struct {
	get    func() (Model, error)
	opened io.Closer
}

func openLazily[Model io.Closer](open func() (Model, error)) *lazy[Model] {
	l := &lazy[Model]{}
	l.get = sync.OnceValues(func() (Model, error) {
		model, err := open()
		if err != nil {
			return model, modelError{err}
		}
		l.opened = model
		return model, nil
	})
	return l
}

func (l *lazy[Model]) Close() {
	if l.opened != nil {
		_ = l.opened.Close()
	}
}

// modelError is a model's failure to open, which no later page would get past.
type modelError struct{ error }

func (e modelError) Error() string {
	return "a model that it needs cannot be opened: " + message(e.error)
}
func (e modelError) Unwrap() error { return e.error }

type lazyOCR struct{ *lazy[*vision.OCR] }

func (l lazyOCR) ReadWith(ctx context.Context, picture image.Image, options vision.ReadOptions) (*vision.Page, error) {
	ocr, err := l.get()
	if err != nil {
		return nil, err
	}
	return ocr.ReadWith(ctx, picture, options)
}

type lazyTables struct {
	*lazy[*vision.TableRecognizer]
}

func (l lazyTables) Cells(ctx context.Context, picture image.Image) ([]vision.TableCell, error) {
	tables, err := l.get()
	if err != nil {
		return nil, err
	}
	return tables.Cells(ctx, picture)
}

func openLocated[Model any](command *cobra.Command, name string, open func(string, ...paddle.Option) (Model, error), options []paddle.Option) (model Model, err error) {
	if name, err = locate(command, name); err != nil {
		return model, err
	}
	return open(name, options...)
}

type documentFlags struct {
	pictureFlags
	pipeline       pipelineFlags
	structure      structureFlags
	converter      document.Converter
	format, output string
}

func documentCommand() *cobra.Command {
	var f documentFlags
	command := &cobra.Command{
		Use:   "document PICTURE...",
		Short: "Turn pictures and PDFs into Markdown, tables or searchable PDF",
		Long:  "Turn pictures and PDFs into Markdown, tables or searchable PDF.\n\n" + picturesHelp,
		RunE:  f.run,
	}
	f.register(command)
	f.pipeline.register(command, defaultDetector, defaultRecognizer)
	f.structure.register(command, defaultTableRecognizer)
	flags := command.Flags()
	flags.Lookup("json").Usage = "the same as --format json"
	flags.StringVar(&f.format, "format", "", "markdown, json, text, hocr, csv (a file for each table) or pdf (default: by the extension of --output, else markdown)")
	flags.StringVarP(&f.output, "output", "o", "", "write to this file, or to files in this folder, and save pictures beside them (`PATH`)")
	flags.BoolVar(&f.converter.ForceOCR, "force-ocr", false, "read a PDF's pages by OCR even where they have text")
	flags.IntVar(&f.converter.Options.MaxLines, "max-lines", 0, "read only so many lines of a page by OCR (default: all)")
	flags.IntVar(&f.converter.Workers, "workers", 2, "how many pages are worked on at once, all but one of them in OCR")
	return command
}

func (f *documentFlags) run(command *cobra.Command, arguments []string) error {
	if err := f.pipeline.settle(command); err != nil {
		return err
	} else if f.converter.Options.MaxLines < 0 || f.converter.Workers < 1 {
		return usageError{errors.New("--max-lines may not be negative, and --workers must be at least 1")}
	}
	files, err := listPictures(command, arguments, f.drawing.folder, f.output)
	if err != nil {
		return err
	}
	to, err := f.chooseDestination(command, files)
	if err != nil {
		return err
	}
	if err := f.drawing.prepare(command); err != nil {
		return err
	}
	ocr := lazyOCR{openLazily(func() (*vision.OCR, error) {
		collectOften()
		debug.FreeOSMemory() // what starting PDFium left in Go's heap, which the networks cannot reuse
		return f.pipeline.open(command, f.options())
	})}
	defer ocr.Close()
	f.converter.OCR, f.converter.KeepImages = ocr, to.needsImages() || f.drawing.folder != ""
	if f.structure.table != "" {
		tables := lazyTables{openLazily(func() (*vision.TableRecognizer, error) {
			return openLocated(command, f.structure.table, vision.OpenTableRecognizer, f.options())
		})}
		defer tables.Close()
		f.converter.Tables = tables
	}
	if f.structure.layout != "" {
		layout, err := openLocated(command, f.structure.layout, vision.OpenDetector, f.options())
		if err != nil {
			return err
		}
		defer layout.Close()
		f.converter.Layout = layout
	}
	b := newBatch(command, &f.pages, files, to.format == string(document.JSON) && to.isStandardOutput())
	return b.run(func(name string, file *source.File, indexes []int) error {
		return f.convert(b, to, name, file, indexes)
	})
}

// convert leaves a well-formed document of the pages so far, whatever stops it.
func (f *documentFlags) convert(b *batch, to *destination, name string, file *source.File, indexes []int) (err error) {
	result := to.resultOf(b, name)
	defer func() { err = cmp.Or(err, result.close()) }()
	for page, failure := range f.converter.Pages(b.command.Context(), (*pages.File)(file), indexes...) {
		at := place{name, file, page.Number - 1}
		if errors.As(failure, new(modelError)) || failure != nil && b.command.Context().Err() != nil {
			if page.Error += "; the run ended here"; result.writer != nil {
				_ = result.writer.Write(page)
			}
			return fmt.Errorf("%v: %w", at, failure)
		}
		b.warn(at, page.Warnings)
		if err := result.add(at, page); err != nil {
			return err
		}
		if failure == nil {
			failure = f.drawing.write(b, at, page.Image, func(c *canvas.Canvas) { drawBlocks(c, page) })
		}
		if err := b.count(at, failure); err != nil {
			return err
		}
	}
	return nil
}

// drawBlocks numbers the blocks in reading order, with a colour for each kind.
func drawBlocks(c *canvas.Canvas, page *document.Page) {
	colours := []document.Kind{document.KindParagraph, document.KindHeading, document.KindTable, document.KindPicture}
	for i, block := range page.Blocks {
		colour := slices.Index(colours, block.Kind)
		if block.Kind == document.KindTitle {
			colour = slices.Index(colours, document.KindHeading)
		} else if colour < 0 {
			colour = len(colours)
		}
		if block.Table != nil {
			for _, cell := range block.Table.Cells {
				c.Outline(page.Corners(cell.Box), colour)
			}
		}
		c.Box(page.Corners(block.Box), colour, i, fmt.Sprintf("%d %s", i+1, strings.ReplaceAll(string(block.Kind), "_", " ")))
	}
}

// collectOften keeps few dead pictures in Go's heap. Beside OCR that takes no time worth counting.
func collectOften() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}
}
