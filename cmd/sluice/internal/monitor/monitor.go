// Package monitor is what "sluice copy --listen" serves.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	sdk "go.opentelemetry.io/otel/sdk/metric"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
	"github.com/sluice/sluice/cmd/sluice/internal/copier"
	"github.com/sluice/sluice/cmd/sluice/internal/listen"
	"github.com/sluice/sluice/fluxotel"
	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// Start serves the job's pages until stop is called. Run the job with the context
// that it returns. Should the server fail later, the copy goes on without it.
func Start(ctx context.Context, addr string, job *copier.Job, log *slog.Logger) (watched context.Context, stop func(), err error) {
	inspector := inspect.New()
	metrics, err := metricsOf(job, inspector)
	if err != nil {
		return nil, nil, err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", inspector)
	routes.Handle("GET /metrics", metrics)
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if problem := problemOf(job.Stats(), inspector.Snapshot().Pipelines[0]); problem != "" {
			http.Error(w, console.Line(problem), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	listener, err := listen.Open(ctx, addr)
	if err != nil {
		return nil, nil, err
	}
	watched = inspector.Watch(ctx, "copy")
	log.Info("listening", "url", listener.URL())
	serving, cancel := context.WithCancel(ctx)
	var server sync.WaitGroup
	server.Go(func() {
		if err := listener.Serve(serving, routes); err != nil {
			log.Error("no longer listening", "error", err)
		}
	})
	return watched, func() { cancel(); server.Wait() }, nil
}

func metricsOf(job *copier.Job, inspector *inspect.Inspector) (http.Handler, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo(), exporter.WithoutTargetInfo())
	if err != nil {
		return nil, err
	}
	provider := sdk.NewMeterProvider(sdk.WithReader(reader))
	_, stagesErr := fluxotel.Stages(provider, inspector)
	_, sourceErr := fluxotel.Consumer(provider, job.Route().Group, func() kafka.Stats { return job.Stats().Source })
	_, sinkErr := fluxotel.Writer(provider, job.Route().Table, func() jdbc.Stats { return job.Stats().Sink })
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{}), errors.Join(stagesErr, sourceErr, sinkErr)
}

// problemOf says why a copy cannot move, or returns "". A source that stands
// still with no error is an idle topic or a spare member, which is healthy.
func problemOf(stats copier.Stats, pipeline inspect.Pipeline) string {
	switch {
	case stats.Sink.LastError != nil:
		return "retrying the database: " + stats.Sink.LastError.Error()
	case stats.Source.LastError != nil:
		return "retrying Kafka: " + stats.Source.LastError.Error()
	case pipeline.Stalled && pipeline.Stages[pipeline.Bottleneck].Feeds < 0:
		return pipeline.Explanation
	}
	return ""
}
