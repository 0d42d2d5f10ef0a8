package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	_ "github.com/coracle-engine/coracle/go/heif" // for what phones write
	"github.com/coracle-engine/coracle/go/internal/source"
	"github.com/coracle-engine/coracle/go/pages"
	"github.com/spf13/cobra"
)

// pageFlags say how files are opened.
type pageFlags struct {
	ranges   source.Ranges
	dpi      float64
	password string
}

func (f *pageFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.Var(&f.ranges, "pages", "the `PAGES` of each file to take, such as 2-5 or 1,3,7- (default: all)")
	flags.Float64Var(&f.dpi, "dpi", 0, "the resolution at which PDF pages are drawn (default: 200, or less for very large pages)")
	flags.StringVar(&f.password, "password", "", "the `PASSWORD` of encrypted PDFs (default: $CORACLE_PDF_PASSWORD)")
}

// spooled is a temporary file that goes when it is closed.
type spooled struct{ *os.File }

func (s spooled) Close() error {
	defer os.Remove(s.Name())
	return s.File.Close()
}

// spool copies a stream, since a PDF or TIFF is not read from front to back. It gives up at once when ctx ends.
func spool(ctx context.Context, open func() (io.ReadCloser, error)) (spooled, error) {
	file, err := os.CreateTemp("", "coracle-")
	if err != nil {
		return spooled{}, err
	}
	_ = os.Remove(file.Name()) // where an open file can be, nothing is left after a crash
	copied := make(chan error, 1)
	go func() {
		stream, err := open()
		if err == nil {
			defer stream.Close()
			if _, err = io.CopyN(file, stream, source.MaxStillBytes+1); err == nil {
				err = fmt.Errorf("it is over the limit of %d GiB for a pipe", source.MaxStillBytes>>30)
			}
		}
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != io.EOF {
		_ = spooled{file}.Close()
		return spooled{}, err
	}
	return spooled{file}, nil
}

type seekable interface {
	io.ReaderAt
	io.Seeker
	io.Closer
}

func openSeekable(command *cobra.Command, name string) (seekable, error) {
	if name == "-" {
		return spool(command.Context(), func() (io.ReadCloser, error) { return io.NopCloser(command.InOrStdin()), nil })
	}
	info, err := os.Stat(name)
	if err == nil && info.IsDir() {
		return nil, errors.New("no pictures can be read from this folder")
	} else if err == nil && !info.Mode().IsRegular() {
		return spool(command.Context(), func() (io.ReadCloser, error) { return os.Open(name) })
	}
	file, err := os.Open(name)
	return file, errors.Unwrap(err)
}

// open gives a file and the indexes of its chosen pages, of which there is at least one.
func (f *pageFlags) open(command *cobra.Command, name string) (*source.File, []int, error) {
	contents, err := openSeekable(command, name)
	if err != nil {
		return nil, nil, err
	}
	size, _ := contents.Seek(0, io.SeekEnd)
	password := cmp.Or(f.password, os.Getenv("CORACLE_PDF_PASSWORD"))
	file, err := source.Open(contents, size, contents, password, f.dpi)
	if err != nil {
		if _ = contents.Close(); errors.Is(err, pages.ErrPassword) && password == "" {
			err = fmt.Errorf("%s; give it with --password or CORACLE_PDF_PASSWORD", message(err))
		}
		return nil, nil, err
	}
	chosen, beyond := f.ranges.Indexes(file.Count())
	if chosen == nil {
		_ = file.Close()
		return nil, nil, fmt.Errorf("it ends at page %d, before --pages %s", file.Count(), &f.ranges)
	} else if beyond {
		warn(command, "%s ends at page %d", printable(name), file.Count())
	}
	return file, chosen, nil
}
