package hub

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

var (
	commit = strings.Repeat("ab", 20)
	files  = map[string][]byte{"inference.json": []byte("{}"), "inference.pdiparams": bytes.Repeat([]byte("weights "), 5000)}
)

// mockHub answers as the hub does: small files by a relative redirect, large ones by one to a store.
type mockHub struct {
	sync.Mutex
	ranges  []string                                      // asked of the store
	trouble func(http.ResponseWriter, *http.Request) bool // answers for the store, or gives false
}

func (m *mockHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := filepath.Base(r.URL.Path)
	data, large := files[name], name == "inference.pdiparams"
	switch {
	case strings.HasPrefix(r.URL.Path, "/store/"):
		m.Lock()
		defer m.Unlock()
		if large {
			if m.ranges = append(m.ranges, r.Header.Get("Range")); m.trouble != nil && m.trouble(w, r) {
				return
			}
		}
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data))))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	case !strings.HasPrefix(r.URL.Path, "/PaddlePaddle/Tiny/resolve/"):
		w.WriteHeader(http.StatusUnauthorized)
	case data == nil || large && !strings.Contains(r.URL.Path, commit):
		w.WriteHeader(http.StatusNotFound)
	default:
		if w.Header().Set("X-Repo-Commit", commit); large {
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(data)))
		}
		http.Redirect(w, r, "/store/"+name, http.StatusFound)
	}
}

// isolate gives the test empty caches, and none of the user's settings.
func isolate(t *testing.T) {
	for _, name := range []string{"HF_ENDPOINT", "HF_HUB_OFFLINE", "HF_TOKEN", "CORACLE_MODEL_SOURCE", "CORACLE_BOS_ENDPOINT"} {
		t.Setenv(name, "")
	}
	t.Setenv("CORACLE_CACHE", t.TempDir())
	t.Setenv("PADDLE_PDX_CACHE_HOME", t.TempDir())
}

func start(t *testing.T) (*mockHub, *Client) {
	mock := new(mockHub)
	server := httptest.NewServer(mock)
	t.Cleanup(server.Close)
	isolate(t)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	return mock, &Client{firstPause: time.Microsecond}
}

func checkFolder(t *testing.T, folder string, err error) {
	t.Helper()
	if err != nil {
		t.Errorf("the pull failed: %v", err)
		return
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(folder, name)); !bytes.Equal(got, want) {
			t.Errorf("%s has %d bytes, which are not the %d that were sent", name, len(got), len(want))
		}
	}
}

func TestCallersShareOneCopyThatWorksOffline(t *testing.T) {
	mock, _ := start(t)
	var group sync.WaitGroup
	for range 6 {
		group.Add(1)
		go func() {
			defer group.Done()
			folder, err := Pull(t.Context(), "Tiny")
			checkFolder(t, folder, err)
		}()
	}
	group.Wait()
	fixture.Equal(t, mock.ranges, []string{""}) // one download
	t.Setenv("HF_HUB_OFFLINE", "true")
	folder, err := new(Client).Pull(t.Context(), "PaddlePaddle/Tiny")
	checkFolder(t, folder, err)
	if _, err := Pull(t.Context(), "Other"); !errors.Is(err, ErrOffline) {
		t.Errorf("got %v", err)
	}
}

func TestADownloadGoesOnFromWhereItStopped(t *testing.T) {
	mock, client := start(t)
	mock.trouble = func(w http.ResponseWriter, r *http.Request) bool {
		if len(mock.ranges) > 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		_, _ = w.Write(files["inference.pdiparams"][:1000])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		return true
	}
	client.patience = time.Second
	_, err := client.Pull(t.Context(), "Tiny")
	fixture.FailsWith(t, err, "503")
	if _, err := (&Client{Offline: true}).Pull(t.Context(), "Tiny"); !errors.Is(err, ErrOffline) {
		t.Errorf("half a model is in the cache: %v", err)
	}
	mock.Lock()
	mock.ranges, mock.trouble = nil, nil
	mock.Unlock()
	var progress [2]int64
	client.Progress = func(done, total int64) { progress = [2]int64{done, total} }
	folder, err := client.Pull(t.Context(), "Tiny")
	checkFolder(t, folder, err)
	fixture.Equal(t, mock.ranges, []string{"bytes=1000-"})
	fixture.Equal(t, progress, [2]int64{40002, 40002})
}

func TestWrongBytesAreNeverKept(t *testing.T) {
	mock, client := start(t)
	mock.trouble = func(w http.ResponseWriter, _ *http.Request) bool {
		if len(mock.ranges) <= 3 {
			_, _ = w.Write(make([]byte, 50000))
		}
		return len(mock.ranges) <= 3
	}
	_, err := client.Pull(t.Context(), "Tiny")
	fixture.FailsWith(t, err, "inference.pdiparams: what arrived")
	folder, err := client.Pull(t.Context(), "Tiny")
	checkFolder(t, folder, err)
}

func TestNamesThatAreNoModels(t *testing.T) {
	_, client := start(t)
	if _, err := client.Pull(t.Context(), "Absent"); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
	for _, name := range []string{"", "..", "../Tiny", "Tiny?x", "a/b"} {
		_, err := client.Pull(t.Context(), name)
		fixture.FailsWith(t, err, fmt.Sprintf("%q is not the name of a model", name))
	}
}

func TestOneFileOfTheRealHub(t *testing.T) {
	if os.Getenv("CORACLE_TEST_HUB") == "" {
		t.Skip("CORACLE_TEST_HUB is not set, so huggingface.co is not asked")
	}
	t.Setenv("HF_TOKEN", "")
	client := new(Client)
	file := fixture.Must(client.describeOnHub(t.Context(), hubEndpoint+"/sentence-transformers/all-MiniLM-L6-v2", "main", "config.json"))(t)
	path := fixture.Write(t, "{", t.TempDir(), "begun")
	if err := client.fetch(t.Context(), file, path, func(int64) {}); err != nil {
		t.Fatalf("%+v: %v", file, err)
	}
	if file.hash == "" {
		t.Errorf("the hub gave no hash: %+v", file)
	}
	if file.version == "main" {
		t.Errorf("the hub gave no commit: %+v", file)
	}
}
