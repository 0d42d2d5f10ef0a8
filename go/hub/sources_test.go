package hub

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coracle-engine/coracle/go/internal/fixture"
)

// world stands in for the network: it answers for every host, and opens no connection.
type world struct {
	serve  http.HandlerFunc
	tokens map[string]string // by each host that was asked
}

func (w *world) RoundTrip(r *http.Request) (*http.Response, error) {
	w.tokens[r.URL.Host] += r.Header.Get("Authorization")
	recorder := httptest.NewRecorder()
	w.serve(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func simulate(t *testing.T, serve http.HandlerFunc) (*world, *Client) {
	isolate(t)
	w := &world{serve, map[string]string{}}
	return w, &Client{HTTP: &http.Client{Transport: w}, firstPause: time.Microsecond}
}

const bosHost = "paddle-model-ecology.bj.bcebos.com"

func packedModel(t *testing.T, more ...tar.Header) []byte {
	return fixture.Tar(t, map[string][]byte{
		"Big_infer/inference.json": files["inference.json"], "Big_infer/inference.pdiparams": files["inference.pdiparams"], "._Big_infer.pdmodel": {1},
	}, more...)
}

// bothSources has Tiny on the hub, and Big as an archive.
func bothSources(packed []byte) http.HandlerFunc {
	sum := md5.Sum(packed)
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/Big_infer.tar"):
			w.Header().Set("Content-MD5", base64.StdEncoding.EncodeToString(sum[:]))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(packed))
		case strings.HasSuffix(r.URL.Path, ".tar"):
			w.WriteHeader(http.StatusNotFound)
		default:
			new(mockHub).ServeHTTP(w, r)
		}
	}
}

func TestWhatTheHubLacksComesFromBOSWithoutTheToken(t *testing.T) {
	for _, packed := range [][]byte{packedModel(t), fixture.Gzip(packedModel(t))} {
		network, client := simulate(t, bothSources(packed))
		t.Setenv("HF_TOKEN", "secret\n")
		folder, err := client.Pull(t.Context(), "Big")
		checkFolder(t, folder, err)
		fixture.Equal(t, folder, filepath.Join(os.Getenv("CORACLE_CACHE"), "models-v1", "PaddlePaddle", "Big"))
		fixture.Equal(t, network.tokens, map[string]string{"huggingface.co": "Bearer secret", bosHost: ""})
		if _, err := client.Pull(t.Context(), "Absent"); !errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "Absent_infer.tar") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAChoiceLeavesOneSource(t *testing.T) {
	for _, c := range []struct {
		choose func(*Client)
		host   string
		found  bool
	}{
		{func(c *Client) { c.Source = HuggingFace }, "huggingface.co", false},
		{func(c *Client) { c.Source = BOS }, bosHost, true},
		{func(*Client) { t.Setenv("CORACLE_MODEL_SOURCE", "BOS") }, bosHost, true},
		{func(*Client) { t.Setenv("HF_ENDPOINT", "http://mirror.test") }, "mirror.test", false},
		{func(c *Client) { c.Endpoint, c.BOSEndpoint = "http://mirror.test", "http://archives.test" }, "mirror.test", false},
		{func(*Client) { t.Setenv("CORACLE_BOS_ENDPOINT", "http://archives.test/") }, "archives.test", true},
	} {
		network, client := simulate(t, bothSources(packedModel(t)))
		c.choose(client)
		_, err := client.Pull(t.Context(), "Big")
		fixture.Equal(t, err == nil, c.found)
		fixture.Equal(t, network.tokens, map[string]string{c.host: ""})
	}
	network, client := simulate(t, http.NotFound)
	client.Source = "baidu"
	_, err := client.Pull(t.Context(), "Big")
	fixture.FailsWith(t, err, `"baidu" is not`)
	client.Source, client.Offline = BOS, true
	_, err = client.Pull(t.Context(), "Big")
	fixture.FailsWith(t, err, "switched off")
	fixture.Equal(t, len(network.tokens), 0)
}

func TestARedirectLeavesTheTokenBehind(t *testing.T) {
	network, client := simulate(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Host == "huggingface.co" && strings.HasPrefix(r.URL.Path, "/store/") {
			http.Redirect(w, r, "https://store.huggingface.co"+r.URL.Path, http.StatusFound)
		} else {
			new(mockHub).ServeHTTP(w, r)
		}
	})
	t.Setenv("HF_TOKEN", "secret")
	folder, err := client.Pull(t.Context(), "Tiny")
	checkFolder(t, folder, err)
	if token, asked := network.tokens["store.huggingface.co"]; !asked || token != "" {
		t.Errorf("the hosts got %v", network.tokens)
	}
}

func TestBadArchivesLeaveNothing(t *testing.T) {
	for part, packed := range map[string][]byte{
		"would lie outside":  packedModel(t, tar.Header{Name: "Big_infer/../../../../../escaped"}),
		`"/escaped" would`:   packedModel(t, tar.Header{Name: "/escaped"}),
		"is a link":          packedModel(t, tar.Header{Name: "Big_infer/up", Typeflag: tar.TypeSymlink, Linkname: ".."}),
		"limit of 8 GiB":     packedModel(t, tar.Header{Name: "Big_infer/huge", Size: 9 << 30}),
		"several models":     packedModel(t, tar.Header{Name: "Other/inference.pdmodel"}),
		"no inference model": fixture.Tar(t, map[string][]byte{"best.pdparams": {1}}),
		"or its weights":     fixture.Tar(t, map[string][]byte{"inference.json": {1}}),
		"unexpected EOF":     packedModel(t)[:9000],
	} {
		server := httptest.NewServer(bothSources(packed))
		isolate(t)
		_, err := (&Client{BOSEndpoint: server.URL}).Pull(t.Context(), "Big")
		server.Close()
		fixture.FailsWith(t, err, part)
		_ = fs.WalkDir(os.DirFS(filepath.Dir(os.Getenv("CORACLE_CACHE"))), ".", func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() && !strings.Contains(path, "/locks/") {
				t.Errorf("%s: %s is left", part, path)
			}
			return nil
		})
	}
}

func TestAnAnswerForAnotherRangeIsNotJoinedOn(t *testing.T) {
	packed, wasCut := packedModel(t), false
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && !wasCut {
			wasCut = true
			_, _ = w.Write(packed[:9000])
			return
		} else if r.Header.Get("Range") != "" {
			r.Header.Set("Range", "bytes=8899-")
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(packed))
	}))
	defer server.Close()
	isolate(t)
	folder, err := (&Client{BOSEndpoint: server.URL}).Pull(t.Context(), "Big")
	checkFolder(t, folder, err)
}

func TestAProxysPageIsNoModel(t *testing.T) {
	const signIn = "\n<!DOCTYPE html><title>Sign in</title>"
	for _, page := range [][2]string{{"text/html", "Sign in"}, {"application/octet-stream", signIn}, {"application/json", `{"error":"blocked"}`}} {
		for _, source := range []Source{HuggingFace, BOS} {
			_, client := simulate(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", page[0])
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(page[1]))
			})
			client.Source = source
			_, err := client.Pull(t.Context(), "Tiny")
			fixture.FailsWith(t, err, "a proxy")
		}
	}
	_, client := start(t)
	fixture.Write(t, signIn, os.Getenv("CORACLE_CACHE"), "models-v1", "PaddlePaddle", "Tiny", "inference.json")
	folder, err := client.Pull(t.Context(), "Tiny")
	checkFolder(t, folder, err)
}

func TestTheHubsReasonAndItsRateLimitAreFollowed(t *testing.T) {
	seconds := 55
	_, client := simulate(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("RateLimit", fmt.Sprintf(`"resolvers";r=0;t=%d`, seconds))
		w.Header().Set("X-Error-Message", "Too many \x1b[2J downloads")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	ctx, cancel := context.WithCancel(t.Context())
	var notice string
	client.Source, client.Notify = HuggingFace, func(message string) { notice = message; cancel() }
	_, err := client.Pull(ctx, "Tiny")
	fixture.FailsWith(t, err, "canceled")
	fixture.Contains(t, notice, "Trying again in 55s")
	seconds = 3600
	_, err = client.Pull(t.Context(), "Tiny")
	fixture.FailsWith(t, err, "Too many  [2J downloads; it asks for a wait of 1h0m0s")
}

func TestPaddleXsCopyIsUsedIfItIsWhole(t *testing.T) {
	isolate(t)
	home, client := t.TempDir(), &Client{Offline: true}
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv("PADDLE_PDX_CACHE_HOME", "")
	theirs := filepath.Join(home, ".paddlex", "official_models", "Tiny")
	fixture.Write(t, "{}", theirs, "inference.json")
	_, err := client.Pull(t.Context(), "Tiny")
	fixture.FailsWith(t, err, "not in the cache")
	fixture.Write(t, "weights", theirs, "inference.pdiparams")
	fixture.Equal(t, fixture.Must(client.Pull(t.Context(), "Tiny"))(t), theirs)
}
