// Command stress starts a server with a memory budget, and loads it with all that takes memory, while one client behaves well.
// It fails if the process passes the budget, or that client is not served. It needs Linux, and is run from the clone.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

var (
	command  = flag.String("coracle", "build/coracle", "the command")
	models   = flag.String("models", "", "a folder with PP-OCRv6_tiny_det, PP-OCRv6_small_det and PP-OCRv6_small_rec")
	budget   = flag.Int("budget", 1024, "in MiB")
	pages    = flag.Int("pages", 200, "of the PDF, which is read to its end")
	duration = flag.Duration("for", 2*time.Minute, "the other loads last")
	rest     = flag.Duration("rest", time.Minute, "before the last measurement")
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type server struct {
	*exec.Cmd
	address string
}

func start(folder string) server {
	in := func(name string) string { return must(filepath.Abs(filepath.Join(*models, name))) }
	must(0, os.Symlink(in("PP-OCRv6_tiny_det"), filepath.Join(folder, "det")))
	must(0, os.Symlink(in("PP-OCRv6_small_rec"), filepath.Join(folder, "rec")))
	s := server{Cmd: exec.Command(*command, "serve", folder, "--port=0", fmt.Sprintf("--memory-budget=%dMiB", *budget), "--det", in("PP-OCRv6_small_det"), "--rec", in("PP-OCRv6_small_rec"))}
	output := must(s.StderrPipe())
	must(0, s.Start())
	var record struct{ Msg, Address string }
	for lines := bufio.NewScanner(output); record.Msg != "ready"; {
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &record) != nil {
			log.Fatalf("the server did not start: %s", lines.Text())
		}
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	s.address = record.Address
	return s
}

// memory gives a field of the process's status, in MiB.
func (s server) memory(field string) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid)))
	return must(strconv.Atoi(string(regexp.MustCompile(field + `:\s*(\d+)`).FindSubmatch(status)[1]))) >> 10
}

// post gives the outcome. It takes at most so many bytes of the answer, and then holds the connection for a while.
func (s server) post(path string, body []byte, most int64, hold time.Duration, headers ...string) string {
	request := must(http.NewRequest(http.MethodPost, "http://"+s.address+path, bytes.NewReader(body)))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "no answer"
	}
	defer response.Body.Close()
	end := new(tail)
	_, err = io.Copy(end, io.LimitReader(response.Body, most))
	switch {
	case response.StatusCode != http.StatusOK:
		time.Sleep(time.Second)
	case err != nil:
		return "cut off"
	case end.hasFailedPage:
		return "200 with a failed page"
	default:
		time.Sleep(hold)
	}
	return strconv.Itoa(response.StatusCode)
}

type tail struct{ hasFailedPage bool }

func (t *tail) Write(data []byte) (int, error) {
	t.hasFailedPage = t.hasFailedPage || bytes.Contains(data, []byte("could not be read"))
	return len(data), nil
}

func (s server) stall(ctx context.Context, sent int) string {
	connection := must(net.Dial("tcp", s.address))
	defer connection.Close()
	defer context.AfterFunc(ctx, func() { connection.Close() })()
	fmt.Fprintf(connection, "POST /v2/models/det/infer HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n\r\n%s", 60<<20, make([]byte, sent))
	line, _ := bufio.NewReader(connection).ReadString('\n')
	if time.Sleep(time.Second); line == "" {
		return "no answer"
	}
	return strings.Fields(line)[1]
}

type tally struct {
	sync.Mutex
	outcomes map[string]map[string]int
	slowest  map[string]time.Duration
}

func (t *tally) count(kind string, request func() string) string {
	start := time.Now()
	outcome := request()
	t.Lock()
	defer t.Unlock()
	if t.outcomes[kind] == nil {
		t.outcomes[kind] = map[string]int{}
	}
	t.outcomes[kind][outcome]++
	t.slowest[kind] = max(t.slowest[kind], time.Since(start))
	return outcome
}

const good, all = "well-behaved", 1 << 40

func load(s server) *tally {
	scan, pdf, huge := scanAt600DPI(), scannedPDF(*pages), hugeRequest(32)
	head, small := smallRequest()
	t := &tally{outcomes: map[string]map[string]int{}, slowest: map[string]time.Duration{}}
	ctx, stop := context.WithTimeout(context.Background(), *duration)
	defer stop()
	var isPDFRead atomic.Bool
	var group sync.WaitGroup
	repeat := func(clients int, kind string, request func() string) {
		for range clients {
			group.Add(1)
			go func() {
				defer group.Done()
				for ctx.Err() == nil || kind == good && !isPDFRead.Load() {
					t.count(kind, request)
				}
			}()
		}
	}
	repeat(1, good, func() string {
		return s.post("/v2/models/det/infer", small, all, 200*time.Millisecond, "Inference-Header-Content-Length", strconv.Itoa(head))
	})
	repeat(1, "huge JSON answer", func() string { return s.post("/v2/models/rec/infer", huge, all, 5*time.Second) })
	repeat(3, "slow reader", func() string { return s.post("/v2/models/rec/infer", huge, 1000, 15*time.Second) })
	repeat(8, "stalled at the start", func() string { return s.stall(ctx, 100) })
	repeat(4, "stalled halfway", func() string { return s.stall(ctx, 30<<20) })
	repeat(2, "600 dpi scan", func() string { return s.post("/ocr", scan, all, 10*time.Second) })
	tooLarge, tooHungry := make([]byte, 70<<20), hugeRequest(200)
	repeat(1, "needs too much", func() string { return s.post("/v2/models/rec/infer", tooHungry, all, 0) })
	repeat(4, "too large", func() string { return s.post("/ocr", tooLarge, all, 0) })
	for t.count("PDF", func() string { return s.post("/document", pdf, all, 0) }) == "429" {
	}
	isPDFRead.Store(true)
	group.Wait()
	return t
}

func main() {
	flag.Parse()
	folder := must(os.MkdirTemp("", "stress"))
	s := start(folder)
	idle := s.memory("VmRSS")
	t := load(s)
	time.Sleep(*rest)
	peak, after := s.memory("VmHWM"), s.memory("VmRSS")
	_, _ = s.Process.Kill(), os.RemoveAll(folder)
	for _, kind := range slices.Sorted(maps.Keys(t.outcomes)) {
		fmt.Printf("%-22s %v, the slowest in %.1f s\n", kind, t.outcomes[kind], t.slowest[kind].Seconds())
	}
	fmt.Printf("%d MiB idle, %d at the peak, %d after %v\n", idle, peak, after, *rest)
	if peak > *budget || after > idle+*budget/8 || len(t.outcomes[good]) != 1 || t.outcomes[good]["200"] == 0 || t.outcomes["PDF"]["200"] == 0 {
		log.Fatal("the server passed its budget, kept its memory, or failed a client that it should have served")
	}
}
