package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"
)

var errNoFile = errors.New("there is no such file")

// longestWait is a little over the five minutes in which Hugging Face counts requests.
const longestWait = 330 * time.Second

// retry allows five tries. Each is cut off if it stalls, unless it calls advance.
func (c *Client) retry(ctx context.Context, try func(ctx context.Context, advance func()) error) error {
	patience := cmp.Or(c.patience, time.Minute)
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = cmp.Or(c.firstPause, time.Second/2), 2
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		watchdog := time.AfterFunc(patience, func() { cancel(fmt.Errorf("the server sent nothing for %v", patience)) })
		defer watchdog.Stop()
		return struct{}{}, try(ctx, func() { watchdog.Reset(patience) })
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(5), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, pause time.Duration) {
		if pause >= time.Second {
			c.notify("Trying again in %v: %v", pause.Round(time.Second), err)
		}
	}))
	return err
}

// checkRedirect keeps the token from every other host and port, even those that net/http would trust with it.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	answer := next.Response.Header
	if next.Method == http.MethodHead && answer.Get("X-Linked-Etag") != "" && answer.Get("X-Linked-Size") != "" {
		return http.ErrUseLastResponse // a large file's hash is in the answer that redirects to its store
	} else if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	return nil
}

// send asks for a file from an offset on. An error that another try cannot mend is a [backoff.PermanentError].
func (c *Client) send(ctx context.Context, method string, file *remoteFile, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, file.address, nil)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	if request.URL.Scheme != "https" && request.URL.Scheme != "http" {
		return nil, backoff.Permanent(fmt.Errorf("the endpoint in %s must begin with https:// or http://", request.URL.Redacted()))
	}
	request.Header.Set("User-Agent", "coracle")
	request.Header.Set("Accept-Encoding", "identity") // or sizes would be those of compressed files
	if file.token != "" {
		request.Header.Set("Authorization", "Bearer "+file.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := *cmp.Or(c.HTTP, http.DefaultClient)
	usersCheck := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if err := checkRedirect(next, via); err != nil || usersCheck == nil || method == http.MethodHead {
			return err
		}
		return usersCheck(next, via)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	} else if response.StatusCode >= 400 {
		response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

// head learns a file's size, and returns the answer for its other headers.
func (c *Client) head(ctx context.Context, file *remoteFile) (response *http.Response, err error) {
	if err := c.retry(ctx, func(ctx context.Context, _ func()) (err error) {
		response, err = c.send(ctx, http.MethodHead, file, 0)
		return err
	}); err != nil {
		return nil, err
	}
	response.Body.Close()
	if response.StatusCode == http.StatusOK && isWebPage(response.Header.Get("Content-Type")) {
		return nil, errWebPage
	}
	file.size, err = strconv.ParseInt(cmp.Or(response.Header.Get("X-Linked-Size"), response.Header.Get("Content-Length")), 10, 64)
	if err != nil || file.size < 0 {
		return nil, errors.New("the server does not give its size")
	}
	return response, nil
}

func refusal(response *http.Response) error {
	code := response.StatusCode
	answer := fmt.Errorf("%s answered %d %s", response.Request.URL.Host, code, http.StatusText(code))
	if reason := response.Header.Get("X-Error-Message"); reason != "" {
		printable := strings.FieldsFunc(reason, func(r rune) bool { return !unicode.IsPrint(r) })
		answer = fmt.Errorf("%w: %.300s", answer, strings.Join(printable, " "))
	}
	switch {
	case code == http.StatusNotFound && response.Header.Get("X-Error-Code") != "RepoNotFound":
		return backoff.Permanent(fmt.Errorf("%w: %w (%v)", ErrNotFound, errNoFile, answer))
	case code == http.StatusNotFound || code == http.StatusUnauthorized: // the hub does not admit which
		return backoff.Permanent(fmt.Errorf("%w, or private (%v)", ErrNotFound, answer))
	case code != http.StatusTooManyRequests && code != http.StatusRequestTimeout && code < 500:
		return backoff.Permanent(answer)
	}
	switch wait := waitAskedBy(response); {
	case wait > longestWait:
		return backoff.Permanent(fmt.Errorf("%w; it asks for a wait of %v", answer, wait))
	case wait > 0:
		return fmt.Errorf("%w (%w)", answer, &backoff.RetryAfterError{Duration: wait})
	}
	return answer
}

// rateLimitReset finds the seconds in a header such as `"resolvers";r=0;t=55`.
var rateLimitReset = regexp.MustCompile(`;\s*t=(\d+)`)

func waitAskedBy(response *http.Response) time.Duration {
	asked := response.Header.Get("Retry-After")
	if date, err := http.ParseTime(asked); err == nil {
		return time.Until(date).Round(time.Second)
	}
	if reset := rateLimitReset.FindStringSubmatch(response.Header.Get("RateLimit")); asked == "" && reset != nil && response.StatusCode == http.StatusTooManyRequests {
		asked = reset[1]
	}
	seconds, _ := strconv.ParseUint(asked, 10, 32)
	return time.Duration(seconds) * time.Second
}
