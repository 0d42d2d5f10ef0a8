//go:build unix

package main

import (
	"bufio"
	"context"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

// With this variable set, the test program is the command.
func TestMain(m *testing.M) {
	if os.Getenv("CORACLE_TEST_AS_COMMAND") != "" {
		main()
		return
	}
	os.Setenv("HF_HUB_OFFLINE", "1") // a mistyped folder must not become a download
	os.Exit(m.Run())
}

func TestSIGTERMUnderLoadLosesNoRequest(t *testing.T) {
	command := exec.CommandContext(t.Context(), os.Args[0], "serve", "--model_dir", fixture.Model(""), "--http_port=0", "--drain-delay=200ms",
		"--token-file", fixture.Write(t, "\ufeffsecret\r\n", t.TempDir(), "token"))
	command.Env = append(os.Environ(), "CORACLE_TEST_AS_COMMAND=1")
	log := bufio.NewScanner(fixture.Must(command.StderrPipe())(t))
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	var record struct{ Msg, Address string }
	for record.Msg != "ready" {
		if !log.Scan() {
			t.Fatalf("the log ended early: %v", log.Err())
		}
		if err := json.Unmarshal(log.Bytes(), &record); err != nil {
			t.Fatalf("the log has %q: %v", log.Text(), err)
		}
	}
	if !strings.HasPrefix(record.Address, "127.0.0.1:") {
		t.Errorf("it listens on %s", record.Address)
	}
	var group sync.WaitGroup
	var answers atomic.Int64
	for range 16 {
		group.Add(1)
		go func() {
			defer group.Done()
			for client := (&http.Client{Transport: new(http.Transport)}); ; answers.Add(1) {
				request, _ := http.NewRequestWithContext(context.Background(), http.MethodPost, "http://"+record.Address+"/v1/models/counter:predict", strings.NewReader(`{"instances":[20000]}`))
				request.Header.Set("Authorization", "Bearer secret")
				response, err := client.Do(request)
				var text []byte
				if err == nil {
					text, err = io.ReadAll(response.Body)
				}
				// A connection that is made as the socket closes is reset by the system, before the server can accept it.
				if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET) {
					return
				} else if string(text) != `{"predictions":[20000]}` {
					t.Errorf("got %q and %v", text, err)
					return
				}
			}
		}()
	}
	logged := int64(0)
	for log.Scan() {
		if strings.Contains(log.Text(), `"msg":"request"`) {
			if logged++; logged == 30 {
				_ = command.Process.Signal(syscall.SIGTERM)
			}
		}
	}
	group.Wait()
	if err := command.Wait(); err != nil {
		t.Errorf("it ended with %v", err)
	}
	if logged != answers.Load() {
		t.Errorf("it took %d requests, and answered %d", logged, answers.Load())
	}
	if logged < 30+15 {
		t.Errorf("it took only %d requests", logged)
	}
}

func TestHelpDoesNotPromiseUnlimitedMemory(t *testing.T) {
	expect(t, true, []string{"serve", "--help"}, "0 is three quarters of the machine's or container's memory")
}

func TestServeRefusesToStartWrong(t *testing.T) {
	expect(t, false, []string{"serve"}, "--model_dir")
	expect(t, false, []string{"serve", t.TempDir(), "--http_port=0"}, "no model")
	t.Setenv("GOMEMLIMIT", "off") // or this process would get that limit
	expect(t, false, []string{"serve", fixture.Model("linear"), "--port=0", "--memory-budget=512"}, "leaves no room")
	expect(t, false, []string{"serve", "--det", fixture.Model("ink_finder"), "--http_port=0"}, "both needed")
	expect(t, false, []string{"serve", fixture.Model("linear"), "--token-file", fixture.Write(t, "\n", t.TempDir(), "token")}, "one token")
}

// launch gives what the log has said until the server was ready, and closes the log.
func launch(t *testing.T, arguments ...string) (said map[string]any) {
	command := exec.CommandContext(t.Context(), os.Args[0], append([]string{"serve", "--port=0"}, arguments...)...)
	command.Env = append(os.Environ(), "CORACLE_TEST_AS_COMMAND=1", "GOMEMLIMIT=")
	log := fixture.Must(command.StderrPipe())(t)
	defer log.Close()
	fixture.Equal(t, command.Start(), nil)
	t.Cleanup(func() { _ = command.Wait() })
	for records := json.NewDecoder(log); said["msg"] != "ready"; {
		if err := records.Decode(&said); err != nil {
			t.Fatalf("after %v: %v", said, err)
		}
	}
	return said
}

func TestKServesArgumentsTLSAndABrokenModel(t *testing.T) {
	issuer := httptest.NewUnstartedServer(nil) // for its certificate, and a client that trusts that
	issuer.EnableHTTP2 = true
	issuer.StartTLS()
	defer issuer.Close()
	own, folder := issuer.TLS.Certificates[0], t.TempDir()
	certificate := fixture.Write(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: own.Certificate[0]}), folder, "cert.pem")
	key := fixture.Write(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: fixture.Must(x509.MarshalPKCS8PrivateKey(own.PrivateKey))(t)}), folder, "key.pem")
	fixture.Copy(t, "linear", folder+"/sound")
	fixture.Write(t, "cut", fixture.Copy(t, "linear", folder+"/torn"), "inference.pdiparams")
	said := launch(t, "--model_dir", folder, "--grpc_port", "0", "--enable_grpc", "True", "--max_threads", "4", "--enable_predictor_health_check",
		"--ssl_certfile", certificate, "--ssl_keyfile", key, "--memory-budget", "1000Mi")
	fixture.Equal(t, said["go_memory_limit"], float64(600<<20))
	read := func(response *http.Response, err error) string {
		return string(fixture.Must(io.ReadAll(fixture.Must(response, err)(t).Body))(t))
	}
	address := fmt.Sprint("https://", said["address"])
	for range 3 { // each is logged, to a pipe that is closed
		fixture.Contains(t, read(issuer.Client().Post(address+"/v1/models/sound:predict", "", strings.NewReader(`{"instances":[[0,0]]}`))), "[[10.0,20.0,30.0]]")
	}
	fixture.Contains(t, read(issuer.Client().Get(address+"/v2/models/torn/ready")), "inference.pdiparams")
	const empty, isTrue = "\x00\x00\x00\x00\x00", "\x00\x00\x00\x00\x02\x08\x01"
	fixture.Equal(t, read(issuer.Client().Post(fmt.Sprint("https://", said["grpc_address"], "/inference.GRPCInferenceService/ServerReady"), "application/grpc", strings.NewReader(empty))), isTrue)
}
