package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var errNoFile = errors.New("the repository has no such file")

// passing marks a failure that another try may not meet.
type passing struct {
	error
	wait time.Duration // as long as the server asked for
}

func (p passing) Unwrap() error { return p.error }

// retry allows five tries in a row that get nowhere. Each is cut off if it stalls, unless it calls advance.
func (c *Client) retry(ctx context.Context, try func(ctx context.Context, advance func()) error) error {
	const tries, mostInAll = 5, 100
	patience := cmp.Or(c.patience, time.Minute)
	for failures, all := 0, 1; ; all++ {
		tryCtx, cancel := context.WithCancelCause(ctx)
		watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", patience)) })
		err := try(tryCtx, func() { failures = 0; watchdog.Reset(patience) })
		watchdog.Stop()
		cancel(nil)
		var failure passing
		if failures++; !errors.As(err, &failure) || failures == tries || all == mostInAll {
			return err
		}
		select {
		case <-time.After(max(cmp.Or(c.firstPause, time.Second/2)<<(failures-1), failure.wait)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) send(ctx context.Context, method, address string, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, err
	}
	if request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return nil, fmt.Errorf("the endpoint in %s must begin with https:// or http://", request.URL.Redacted())
	}
	request.Header.Set("User-Agent", "coracle")
	request.Header.Set("Accept-Encoding", "identity") // or sizes would be those of compressed files
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := *cmp.Or(c.HTTP, http.DefaultClient)
	if method == http.MethodHead { // a large file's hash is in the answer that redirects to its store
		client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
			if next.Response.Header.Get("X-Linked-Etag") != "" && next.Response.Header.Get("X-Linked-Size") != "" {
				return http.ErrUseLastResponse
			} else if len(via) >= 10 {
				return errors.New("too many redirects")
			}
			return nil
		}
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, passing{error: err}
	}
	if response.StatusCode < 400 {
		return response, nil
	}
	response.Body.Close()
	return nil, refusal(response)
}

func refusal(response *http.Response) error {
	answer := fmt.Errorf("%s answered %d %s", response.Request.URL.Host, response.StatusCode, http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case code == http.StatusNotFound && response.Header.Get("X-Error-Code") != "RepoNotFound":
		return fmt.Errorf("%w: %w", ErrNotFound, errNoFile)
	case code == http.StatusNotFound || code == http.StatusUnauthorized: // the hub does not admit which
		return fmt.Errorf("%w, or private (%v)", ErrNotFound, answer)
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return passing{answer, time.Duration(min(seconds, 60)) * time.Second}
	}
	return answer
}

// remoteFile is what the hub says of a file.
type remoteFile struct {
	name, address, commit string
	size                  int64
	hash                  string // SHA-256, or the SHA-1 of a Git blob; empty if the server gave neither
}

var hashPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (f *remoteFile) partName() string {
	return fmt.Sprintf("%s-%d-%s", f.name, f.size, cmp.Or(f.hash, f.commit))
}

func (c *Client) describe(ctx context.Context, repository, revision, name string) (*remoteFile, error) {
	endpoint := strings.TrimRight(cmp.Or(c.Endpoint, os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	file := &remoteFile{name: name, commit: revision, address: endpoint + "/" + repository + "/resolve/" + revision + "/" + name}
	err := c.retry(ctx, func(ctx context.Context, _ func()) error {
		response, err := c.send(ctx, http.MethodHead, file.address, 0)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if file.size, err = strconv.ParseInt(cmp.Or(response.Header.Get("X-Linked-Size"), response.Header.Get("Content-Length")), 10, 64); err != nil || file.size < 0 {
			return errors.New("the server does not give its size")
		}
		for ; response != nil; response = response.Request.Response { // back through the redirects, so that the hub's word wins
			if hash := strings.Trim(strings.TrimPrefix(cmp.Or(response.Header.Get("X-Linked-Etag"), response.Header.Get("ETag")), "W/"), `"`); hashPattern.MatchString(hash) {
				file.hash = hash
			}
			if commit := response.Header.Get("X-Repo-Commit"); hashPattern.MatchString(commit) {
				file.commit = commit
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	file.address = endpoint + "/" + repository + "/resolve/" + file.commit + "/" + name
	return file, nil
}

// fetch completes the file at path and checks it. A damaged one is fetched once more, from the start.
func (c *Client) fetch(ctx context.Context, file *remoteFile, path string, report func(done int64)) error {
	for range 2 {
		part, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		intact := false
		if err = c.retry(ctx, func(ctx context.Context, advance func()) error {
			return c.resume(ctx, file, part, func(done int64) { advance(); report(done) })
		}); err == nil {
			intact, err = file.matches(part)
		}
		if err = errors.Join(err, part.Sync(), part.Close()); err != nil {
			return fmt.Errorf("%s: %w", file.name, err)
		} else if intact {
			report(file.size)
			return nil
		}
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return fmt.Errorf("%s: what arrived does not have the size and hash that the hub gave", file.name)
}

func (c *Client) resume(ctx context.Context, file *remoteFile, part *os.File, report func(done int64)) error {
	done, err := part.Seek(0, io.SeekEnd)
	if err != nil || done >= file.size {
		return err
	}
	response, err := c.send(ctx, http.MethodGet, file.address, done)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPartialContent {
		done = 0
	}
	for buffer := make([]byte, 256<<10); done < file.size; {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), file.size-done)])
		if _, err := part.WriteAt(buffer[:n], done); err != nil {
			return err
		}
		if done += int64(n); n > 0 {
			report(done)
		}
		if readErr != nil && done < file.size {
			return passing{error: fmt.Errorf("the download stopped after %d of %d bytes: %w", done, file.size, readErr)}
		}
	}
	return nil
}

func (f *remoteFile) matches(part *os.File) (bool, error) {
	digest := sha256.New()
	if len(f.hash) == 2*sha1.Size {
		digest = sha1.New()
		fmt.Fprintf(digest, "blob %d\x00", f.size)
	}
	size, err := io.Copy(digest, io.NewSectionReader(part, 0, f.size+1))
	return size == f.size && (f.hash == "" || f.hash == hex.EncodeToString(digest.Sum(nil))), err
}
