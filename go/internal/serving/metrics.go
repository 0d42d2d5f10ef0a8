package serving

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are labelled only with our own routes and the names of served models, so clients cannot multiply them.
type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(c *Core) (*metrics, http.Handler) {
	registry := prometheus.NewRegistry()
	m := &metrics{
		prometheus.NewCounterVec(prometheus.CounterOpts{Name: "coracle_requests_total", Help: "Requests that have been answered."}, []string{"route", "model", "code"}),
		prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "coracle_request_duration_seconds", Help: "From the arrival of a request that succeeded to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 17),
		}, []string{"route", "model"}),
	}
	gauge := func(name, help string, read func() int64) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	registry.MustRegister(m.requests, m.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge("coracle_requests_inside", "Requests that are arriving, waiting, running or being answered.", func() int64 { return int64(c.queue.inside()) }),
		gauge("coracle_requests_running", "Requests that have a worker.", func() int64 { return int64(len(c.queue.turns)) }),
		gauge("coracle_memory_budget_bytes", "The budget of the process.", func() int64 { return c.MemoryBudget }),
		gauge("coracle_memory_held_bytes", "Bodies, pictures, answers, and working memory that is in use or kept.", func() int64 { return c.memory.main.Used() + c.memory.spare.Used() }))
	return m, promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

func (m *metrics) record(route, model string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, model, strconv.Itoa(status)).Inc()
	if status == http.StatusOK {
		m.durations.WithLabelValues(route, model).Observe(took.Seconds())
	}
}
