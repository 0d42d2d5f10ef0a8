package server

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
	handler   http.Handler
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics(l *limiter) *metrics {
	registry := prometheus.NewRegistry()
	m := &metrics{
		promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
		prometheus.NewCounterVec(prometheus.CounterOpts{Name: "coracle_requests_total", Help: "Requests that have been answered."}, []string{"route", "model", "code"}),
		prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "coracle_request_duration_seconds", Help: "From the arrival of a request that succeeded to its answer.",
			Buckets: prometheus.ExponentialBuckets(0.001, 2, 17),
		}, []string{"route", "model"}),
	}
	gauge := func(name, help string, read func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	registry.MustRegister(m.requests, m.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		gauge("coracle_requests_inside", "Requests that are arriving, waiting, running or being answered.", l.inside),
		gauge("coracle_requests_running", "Requests that have a worker.", func() int { return len(l.turns) }))
	return m
}

func (m *metrics) record(route, model string, status int, took time.Duration) {
	m.requests.WithLabelValues(route, model, strconv.Itoa(status)).Inc()
	if status == http.StatusOK {
		m.durations.WithLabelValues(route, model).Observe(took.Seconds())
	}
}
