package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestMoreCallersThanWorkersGetTheirOwnAnswers(t *testing.T) {
	workers, err := newService("../digits/model", 2)
	if err != nil {
		t.Fatal(err)
	}
	expect := func(body []byte, status int, text string) {
		response := httptest.NewRecorder()
		workers.ServeHTTP(response, httptest.NewRequest("POST", "/digits", bytes.NewReader(body)))
		if response.Code != status || response.Body.String() != text+"\n" {
			t.Errorf("got %d %q, want %d %q", response.Code, response.Body, status, text)
		}
	}
	one := make([]byte, side*side)
	for y := 4; y < 24; y++ {
		one[y*side+13], one[y*side+14] = 255, 255
	}
	var callers sync.WaitGroup
	for count := 1; count <= 8; count++ {
		callers.Add(1)
		go func() {
			defer callers.Done()
			expect(one[:count], http.StatusBadRequest, "send 1 to 256 pictures of 784 bytes")
			expect(bytes.Repeat(one, count), http.StatusOK, strings.Repeat("1", count))
		}()
	}
	callers.Wait()
}
