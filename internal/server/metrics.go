package server

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/streamgap/streamgap/handlers"
	"github.com/streamgap/streamgap/internal/version"
	"github.com/streamgap/streamgap/store"
)

// monitorHandler serves the two routes that watch a process, and no other.
func monitorHandler(web handlers.Config) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", web.Metrics)
	mux.Handle("GET /healthz", handlers.New(web))
	return mux
}

// metricsHandler adds the database's figures to those that the process's packages keep.
func metricsHandler(db *store.Store) http.Handler {
	own := prometheus.NewRegistry()
	own.MustRegister(databaseMetrics{db})
	return promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, own}, promhttp.HandlerOpts{})
}

var (
	buildInfo  = prometheus.NewDesc("streamgap_build_info", "The version, as a label.", []string{"version"}, nil)
	databaseUp = prometheus.NewDesc("streamgap_database_up", "Whether the database answers.", nil, nil)
	queuedRuns = prometheus.NewDesc("streamgap_queued_runs", "Runs that are not analysed yet, over all servers.", nil, nil)
	oldestRun  = prometheus.NewDesc("streamgap_oldest_queued_run_seconds", "Age of the oldest queued run.", nil, nil)
	traceJobs  = prometheus.NewDesc("streamgap_trace_jobs", "Unfinished jobs that load a trace, re-analyses included, over all servers.", nil, nil)
)

type databaseMetrics struct{ store *store.Store }

func (databaseMetrics) Describe(to chan<- *prometheus.Desc) {
	for _, metric := range []*prometheus.Desc{buildInfo, databaseUp, queuedRuns, oldestRun, traceJobs} {
		to <- metric
	}
}

func (m databaseMetrics) Collect(to chan<- prometheus.Metric) {
	gauge := func(metric *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, value, labels...)
	}
	gauge(buildInfo, 1, version.String())
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	backlog, err := m.store.Backlog(ctx)
	if err != nil {
		gauge(databaseUp, 0)
		return
	}
	gauge(databaseUp, 1)
	gauge(queuedRuns, float64(backlog.Runs))
	gauge(oldestRun, backlog.Oldest.Seconds())
	gauge(traceJobs, float64(backlog.Jobs))
}
