package server_test

import (
	"bufio"
	"fmt"
	"net"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
	"github.com/coracle-engine/coracle/go/server"
)

// begin sends a request's head, and some of its body.
func (s site) begin(path string, size int, sent string, headers string) net.Conn {
	connection := fixture.Must(net.Dial("tcp", strings.Split(s.url, "/")[2]))(s.T)
	s.Cleanup(func() { connection.Close() })
	fmt.Fprintf(connection, "POST /ml%s HTTP/1.1\r\nHost: a\r\n%sContent-Length: %d\r\n\r\n%s", path, headers, size, sent)
	return connection
}

func statusOf(connection net.Conn) string {
	line, _ := bufio.NewReader(connection).ReadString('\n')
	return strings.TrimSpace(strings.TrimPrefix(line, "HTTP/1.1"))
}

func TestARefusalComesBeforeTheBody(t *testing.T) {
	s := start(t, server.Config{Workers: 1, Queue: 1, MaxBodyBytes: 8 << 20})
	fixture.Equal(t, statusOf(s.begin(linear, 9<<20, "", "")), "413 Request Entity Too Large")
	fixture.Equal(t, statusOf(s.begin(linear, 9<<20, strings.Repeat(" ", 9<<20), "")), "413 Request Entity Too Large")
	for range 2 {
		s.begin(counter, len(count("9000000000000000000")), count("9000000000000000000"), "")
	}
	s.await("coracle_requests_inside 2")
	fixture.Equal(t, statusOf(s.begin(linear, 8<<20, "", "")), "429 Too Many Requests")
}

func TestStalledUploadsGiveWay(t *testing.T) {
	s := start(t, server.Config{Workers: 1, Queue: 7, MaxBodyBytes: 1 << 20})
	var stalled []net.Conn
	for range 8 {
		stalled = append(stalled, s.begin(linear, 1<<20, strings.Repeat(" ", 1<<19), ""))
	}
	s.await("coracle_memory_held_bytes 8.388608e+06")
	for !strings.HasPrefix(s.ask(t.Context(), linear, input("[1,2]", `"data":[1,0]`)), "200") { // they count until they have been quiet for a moment
	}
	s.expect(200, "33.0", linear, input("[1,2]", `"data":[1,0]`)+strings.Repeat(" ", 1<<19))
	fixture.Equal(t, statusOf(stalled[0]), "408 Request Timeout")
}

func TestASmallBodyPassesLargeOnesThatHaveTheirWholeShare(t *testing.T) {
	const large = 4 << 20
	s := start(t, server.Config{MaxBodyBytes: large})
	var uploads []net.Conn
	for range 8 {
		uploads = append(uploads, s.begin(linear, large, strings.Repeat(" ", large/2), ""))
	}
	s.await("coracle_memory_held_bytes 3.3554432e+07")
	request := input("[1,2]", `"data":[1,0]`)
	s.expect(200, "33.0", linear, request+strings.Repeat(" ", 300<<10))
	for _, upload := range uploads { // none was cut for it
		fmt.Fprint(upload, request, strings.Repeat(" ", large/2-len(request)))
		fixture.Equal(t, statusOf(upload), "200 OK")
	}
}

func TestWorkThatCannotFitIsRefusedAndTheRestIsServed(t *testing.T) {
	debug.FreeOSMemory()
	s := start(t, server.Config{MemoryBudget: 512 << 20, MaxElements: 1 << 26})
	rows := func(count int) string { return zipped(strings.Repeat("\x00", 8*count)) }
	const binary = "Content-Type:[application/octet-stream]"
	s.withOCR()
	s.expect(413, "budget of 512 MiB", "/ocr?dpi=1000", string(fixture.PDF(612, 792, "", "")))
	s.expect(200, binary, linear, rows(1<<20), length, "0", "Content-Encoding", "gzip")
}

func TestManyDocumentsAtOnceLoseNoPage(t *testing.T) {
	debug.FreeOSMemory()
	s := start(t, server.Config{MemoryBudget: 512 << 20})
	s.withOCR()
	file, answers := read(t, "tests/fixtures/pages/three.pdf"), make(chan string)
	const clients = 24
	for range clients {
		go func() { answers <- s.ask(t.Context(), "/document?format=text&dpi=72", file) }()
	}
	for range clients {
		fixture.Contains(t, <-answers, "\fGB\n\fBR\n")
	}
}
