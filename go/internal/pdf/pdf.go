// Package pdf reads PDF files with PDFium, which runs as WebAssembly: it sees no other file.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"sync"

	"github.com/coracle-engine/coracle/go/internal/cache"
	"github.com/coracle-engine/coracle/go/paddle"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	failures "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
)

// MaxMemory is what PDFium may take for one document.
const MaxMemory = 1 << 30

// ErrPassword is the kind of the error for a password that is missing or wrong.
var ErrPassword = errors.New("the PDF needs a password")

func errorf(kind error, format string, arguments ...any) error {
	return &paddle.Error{Kind: kind, Message: fmt.Sprintf(format, arguments...)}
}

// pool compiles PDFium once in a process. That takes seconds, unless the cache has it.
var pool = sync.OnceValues(func() (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	runtime := wazero.NewRuntimeConfig().WithMemoryLimitPages(MaxMemory / wasmPage).WithDebugInfoEnabled(false)
	if folder, err := cache.Folder(); err == nil {
		if compiled, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "wasm-v1")); err == nil {
			runtime = runtime.WithCompilationCache(compiled)
		}
	}
	return webassembly.Init(webassembly.Config{MaxTotal: -1, RuntimeConfig: runtime, FSConfig: wazero.NewFSConfig(), Stdout: io.Discard, Stderr: io.Discard})
})

// Document serves one call at a time.
type Document struct {
	file     io.ReaderAt
	size     int64
	password string
	count    int
	form     enums.FPDF_FORMTYPE

	engine pdfium.Pdfium // nil after a failure, which may have left it in any state
	handle references.FPDF_DOCUMENT
	read   countingReader
}

// countingReader counts what PDFium reads, since it keeps most of that until the document is closed.
type countingReader struct {
	io.ReadSeeker
	count int
}

func (r *countingReader) Read(data []byte) (int, error) {
	n, err := r.ReadSeeker.Read(data)
	r.count += n
	return n, err
}

// Open reads only the file's index.
func Open(file io.ReaderAt, size int64, password string) (*Document, error) {
	d := &Document{file: file, size: size, password: password}
	r := &textReader{Document: d, err: d.start()}
	if r.err == nil {
		d.count = ask(r, d.engine.FPDF_GetPageCount, requests.FPDF_GetPageCount{Document: d.handle}).PageCount
		d.form = ask(r, d.engine.FPDF_GetFormType, requests.FPDF_GetFormType{Document: d.handle}).FormType
	}
	err := r.err
	if err == nil && d.count > 0 {
		return d, nil
	}
	d.Close()
	switch {
	case errors.Is(err, failures.ErrPassword) && password == "":
		return nil, errorf(ErrPassword, "the PDF is encrypted, and needs a password")
	case errors.Is(err, failures.ErrPassword):
		return nil, errorf(ErrPassword, "the password of the PDF is wrong")
	case errors.Is(err, failures.ErrSecurity):
		return nil, errorf(paddle.ErrUnsupported, "the PDF is encrypted by a certificate or a rights manager, and cannot be read")
	case err == nil:
		return nil, errorf(paddle.ErrBadInput, "the PDF has no pages")
	}
	return nil, errorf(paddle.ErrBadInput, "the PDF is damaged or cut short (%v)", err)
}

func (d *Document) start() error {
	engines, err := pool()
	if err == nil && d.engine == nil {
		d.engine, err = engines.GetInstanceWithContext(context.Background())
	}
	if err != nil {
		return err
	}
	d.read = countingReader{ReadSeeker: io.NewSectionReader(d.file, 0, d.size)}
	opened, err := d.engine.OpenDocument(&requests.OpenDocument{FileReader: &d.read, FileReaderSize: d.size, Password: &d.password})
	if err == nil {
		d.handle, d.read.count = opened.Document, 0
	}
	return err
}

// Close frees PDFium's memory. A later call would start it again.
func (d *Document) Close() {
	if d.engine != nil {
		_ = d.engine.Close()
		d.engine = nil
	}
}

// Count is the number of pages.
func (d *Document) Count() int { return d.count }

// use runs PDFium on a page. Now and then it opens the document afresh, so that memory does not grow with the pages.
func (d *Document) use(ctx context.Context, index int, work func(requests.Page) error) (err error) {
	const mostKept = 4 << 20
	if ctx.Err() != nil {
		return errorf(ctx.Err(), "%v", ctx.Err())
	}
	if d.engine != nil && d.read.count > mostKept {
		if _, err = d.engine.FPDF_CloseDocument(&requests.FPDF_CloseDocument{Document: d.handle}); err == nil {
			err = d.start()
		}
	} else if d.engine == nil {
		err = d.start()
	}
	if err == nil {
		err = work(requests.Page{ByIndex: &requests.PageByIndex{Document: d.handle, Index: index}})
	}
	if err == nil {
		return nil
	}
	d.Close()
	if ctx.Err() != nil {
		return errorf(ctx.Err(), "%v", ctx.Err())
	}
	return errorf(paddle.ErrBadInput, "the page is damaged, or needs over %d MiB (%.80v)", MaxMemory>>20, err)
}

// Inches gives a page's width and height as it is shown.
func (d *Document) Inches(index int) (width, height float64, err error) {
	const pointsToAnInch = 72
	err = d.use(context.Background(), index, func(requests.Page) error {
		size, err := d.engine.FPDF_GetPageSizeByIndex(&requests.FPDF_GetPageSizeByIndex{Document: d.handle, Index: index})
		if err != nil {
			return err
		}
		if width, height = size.Width/pointsToAnInch, size.Height/pointsToAnInch; !(width > 0 && height > 0 && width*height < math.MaxInt32) {
			return errors.New("it has no size")
		}
		return nil
	})
	return width, height, err
}
