// Command load sends a server binary tensors from many clients, each with an input of its own, and checks every answer
// against the same model run in this process. With no address it only times the model in process.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/coracle-engine/coracle/go/buffer"
	"github.com/coracle-engine/coracle/go/paddle"
)

var (
	folder   = flag.String("model", "", "the folder of a model that takes one picture")
	address  = flag.String("url", "", "its infer route")
	side     = flag.Int("side", 640, "of the picture")
	clients  = flag.Int("clients", 64, "each of which sends its next request when it has an answer")
	rate     = flag.Float64("rate", 0, "send this many requests a second instead, whatever comes back")
	slack    = flag.Float64("slack", 0, "how far an element may be off; Coracle's own server must give the same bits")
	duration = flag.Duration("for", time.Minute, "how long")
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

type client struct {
	input *paddle.Tensor
	want  []float32
}

// picture has bars in places of its own, which a text detector answers.
func picture(seed int) *paddle.Tensor {
	random, pixels := rand.New(rand.NewPCG(uint64(seed), 1)), make([]float32, 3**side**side)
	for range 40 {
		x, y := random.IntN(*side-100), random.IntN(*side-16)
		for i := range 100 * 16 {
			ink := float32(i%100/3%2*-4 + 2)
			for plane := range 3 {
				pixels[(plane**side+y+i/100)**side+x+i%100] = ink
			}
		}
	}
	return must(paddle.NewTensor(pixels, 1, 3, *side, *side))
}

type tally struct {
	sync.Mutex
	outcomes map[string]int
	times    []float64
}

func (c *client) ask(sender *http.Client, head []byte) string {
	request := must(http.NewRequest(http.MethodPost, *address, io.MultiReader(bytes.NewReader(head), bytes.NewReader(c.input.Bytes()))))
	request.ContentLength = int64(len(head) + len(c.input.Bytes()))
	request.Header.Set("Inference-Header-Content-Length", strconv.Itoa(len(head)))
	request.Header.Set("Content-Type", "application/octet-stream")
	response, err := sender.Do(request)
	if err != nil {
		return "no answer"
	}
	defer response.Body.Close()
	skipped, _ := strconv.ParseInt(response.Header.Get("Inference-Header-Content-Length"), 10, 64)
	if response.StatusCode != http.StatusOK {
		_, _ = io.Copy(io.Discard, response.Body)
		return response.Status
	}
	got := make([]float32, len(c.want))
	_, _ = io.CopyN(io.Discard, response.Body, skipped)
	_, err = io.ReadFull(response.Body, must(buffer.FromSlice(got, len(got))).Bytes())
	if err != nil || !slices.EqualFunc(got, c.want, func(a, b float32) bool { return math.Abs(float64(a-b)) <= *slack }) {
		return "wrong"
	}
	return "right"
}

func (t *tally) time(work func() string) {
	start := time.Now()
	outcome := work()
	t.Lock()
	defer t.Unlock()
	if t.outcomes[outcome]++; outcome == "right" {
		t.times = append(t.times, time.Since(start).Seconds())
	}
}

func makeClients(model *paddle.Model) []client {
	all := make([]client, *clients)
	for i := range all {
		all[i].input = picture(i)
		all[i].want = must(paddle.Data[float32](must(model.Run(context.Background(), all[i].input))[0]))
		if i > 0 && slices.EqualFunc(all[i].want, all[i-1].want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.5 }) {
			log.Fatal("two clients' answers cannot be told apart")
		}
	}
	return all
}

func main() {
	flag.Parse()
	model := must(paddle.Open(*folder))
	all, t := makeClients(model), tally{outcomes: map[string]int{}}
	head := must(json.Marshal(map[string]any{"parameters": map[string]any{"binary_data_output": true}, "inputs": []any{map[string]any{
		"name": model.Inputs()[0].Name, "datatype": "FP32", "shape": all[0].input.Shape(), "parameters": map[string]any{"binary_data_size": len(all[0].input.Bytes())},
	}}}))
	sender, outputs := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}, make([]*paddle.Tensor, len(model.Outputs()))
	var group sync.WaitGroup
	start := time.Now()
	for i := 0; time.Since(start) < *duration && (*address == "" || *rate > 0 || i < len(all)); i++ {
		c := &all[i%len(all)]
		if *address == "" {
			t.time(func() string { return must("right", model.RunInto(context.Background(), outputs, c.input)) })
			continue
		} else if *rate > 0 {
			time.Sleep(time.Until(start.Add(time.Duration(float64(i) / *rate * 1e9))))
		}
		group.Add(1)
		go func() {
			defer group.Done()
			for again := true; again; again = *rate == 0 && time.Since(start) < *duration {
				t.time(func() string { return c.ask(sender, head) })
			}
		}()
	}
	group.Wait()
	if slices.Sort(t.times); len(t.times) == 0 {
		log.Fatal(t.outcomes)
	}
	fmt.Printf("%.1f a second, median %.3f s, p99 %.3f s, %v\n", float64(len(t.times))/time.Since(start).Seconds(), t.times[len(t.times)/2], t.times[len(t.times)*99/100], t.outcomes)
}
