package hub_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/coracle-engine/coracle/go/hub"
)

// A client with a source asks no other. Here both are a mirror that has no models.
func ExampleSource() {
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.URL.Path)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer mirror.Close()
	cache, _ := os.MkdirTemp("", "coracle")
	defer os.RemoveAll(cache)
	for _, source := range []hub.Source{hub.HuggingFace, hub.BOS} {
		client := hub.Client{Source: source, Endpoint: mirror.URL, BOSEndpoint: mirror.URL, Cache: cache}
		_, err := client.Pull(context.Background(), "Absent")
		fmt.Println(errors.Is(err, hub.ErrNotFound))
	}
	// Output:
	// /PaddlePaddle/Absent/resolve/main/inference.json
	// true
	// /Absent_infer.tar
	// true
}
