package hub

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/coracle-engine/coracle/go/internal/archive"
)

// remoteFile is what a source says of a file.
type remoteFile struct {
	name, address string
	token         string // for the address's own host; may be empty
	version       string // the commit, or whatever else changes with the contents
	size          int64
	hash          string // SHA-256, the SHA-1 of a Git blob, or MD5; empty if the source gave none
}

func (f *remoteFile) partName() string {
	return fmt.Sprintf("%s-%d-%s", f.name, f.size, cmp.Or(f.hash, f.version))
}

var errWebPage = errors.New("a web page or a message came in the place of the file; a proxy or a network's sign-in page may be in the way")

func isWebPage(contentType string) bool {
	return strings.HasPrefix(contentType, "text/html") || strings.HasPrefix(contentType, "text/xml")
}

// contentTypeOf goes by a file's first bytes.
func contentTypeOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512))
	return http.DetectContentType([]byte(strings.TrimPrefix(string(head), "\ufeff")))
}

// isPlausible is the check of a file that has no hash: none is a web page, and weights and archives are not text.
func (f *remoteFile) isPlausible(path string) bool {
	contentType := contentTypeOf(path)
	if extension := filepath.Ext(f.name); extension == ".json" || extension == ".yml" {
		return !isWebPage(contentType)
	}
	return !strings.HasPrefix(contentType, "text/")
}

func (c *Client) fetchAll(ctx context.Context, files []*remoteFile, folder string) error {
	var done, total int64
	for _, file := range files {
		if file.size > archive.MaxBytes {
			return fmt.Errorf("%s has %d bytes, which is over the limit of %d GiB", file.name, file.size, archive.MaxBytes>>30)
		}
		total += file.size
	}
	for _, file := range files {
		err := c.fetch(ctx, file, filepath.Join(folder, file.partName()), func(n int64) {
			if c.Progress != nil {
				c.Progress(done+n, total)
			}
		})
		if err != nil {
			return fmt.Errorf("%s: %w", file.name, err)
		}
		done += file.size
	}
	return nil
}

// fetch completes the file at path and checks it. A damaged one is fetched once more, from the start.
func (c *Client) fetch(ctx context.Context, file *remoteFile, path string, report func(done int64)) (fault error) {
	for range 2 {
		part, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		intact := false
		if err = c.complete(ctx, file, part, report); err == nil {
			intact, err = file.matches(part)
		}
		switch err = errors.Join(err, part.Sync(), part.Close()); {
		case err != nil:
			return err
		case !intact:
			fault = errors.New("what arrived does not have the size and hash that the source gave")
		case file.hash == "" && !file.isPlausible(path):
			fault = errWebPage
		default:
			report(file.size)
			return nil
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return fault
}

// complete goes on for as long as a round of tries gets further than those before it.
func (c *Client) complete(ctx context.Context, file *remoteFile, part *os.File, report func(done int64)) error {
	var furthest int64
	for {
		before := furthest
		err := c.retry(ctx, func(ctx context.Context, advance func()) error {
			return c.resume(ctx, file, part, func(done int64) {
				furthest = max(furthest, done)
				advance()
				report(done)
			})
		})
		if err == nil || furthest == before || ctx.Err() != nil {
			return err
		}
	}
}

func (c *Client) resume(ctx context.Context, file *remoteFile, part *os.File, report func(done int64)) error {
	done, err := part.Seek(0, io.SeekEnd)
	if err != nil || done >= file.size {
		return backoff.Permanent(err)
	}
	response, err := c.send(ctx, http.MethodGet, file, done)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if file.hash == "" && isWebPage(response.Header.Get("Content-Type")) {
		return backoff.Permanent(errWebPage)
	}
	if response.StatusCode != http.StatusPartialContent {
		done = 0
	} else if sent := response.Header.Get("Content-Range"); !strings.HasPrefix(sent, fmt.Sprintf("bytes %d-", done)) {
		return errors.Join(fmt.Errorf("the server sent %q in the place of the bytes from %d", sent, done), part.Truncate(0))
	}
	for buffer := make([]byte, 256<<10); done < file.size; {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), file.size-done)])
		if _, err := part.WriteAt(buffer[:n], done); err != nil {
			return backoff.Permanent(err)
		}
		if done += int64(n); n > 0 {
			report(done)
		}
		if readErr != nil && done < file.size {
			return fmt.Errorf("the download stopped after %d of %d bytes: %w", done, file.size, readErr)
		}
	}
	return nil
}

func (f *remoteFile) matches(part *os.File) (bool, error) {
	digest := sha256.New()
	switch hex.DecodedLen(len(f.hash)) {
	case md5.Size:
		digest = md5.New()
	case sha1.Size:
		digest = sha1.New()
		fmt.Fprintf(digest, "blob %d\x00", f.size)
	}
	size, err := io.Copy(digest, io.NewSectionReader(part, 0, f.size+1))
	return size == f.size && (f.hash == "" || f.hash == hex.EncodeToString(digest.Sum(nil))), err
}
