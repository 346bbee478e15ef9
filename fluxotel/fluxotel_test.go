package fluxotel_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxotel"
	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/scheduler"
)

// collect returns each series as its name and the values of its attributes, in
// the order of their keys.
func collect(t *testing.T, reader sdk.Reader) map[string]float64 {
	t.Helper()
	var data metricdata.ResourceMetrics
	must(t, reader.Collect(t.Context(), &data))
	manual, err := os.ReadFile("../docs/inspect.md")
	must(t, err)
	series := map[string]float64{}
	for _, m := range data.ScopeMetrics[0].Metrics {
		if !strings.Contains(string(manual), "`"+m.Name+"`") {
			t.Errorf("the manual lacks %s", m.Name)
		}
		addPoints[int64](series, m)
		addPoints[float64](series, m)
	}
	return series
}

func addPoints[N int64 | float64](series map[string]float64, m metricdata.Metrics) {
	sum, _ := m.Data.(metricdata.Sum[N])
	for _, point := range sum.DataPoints {
		key := m.Name
		for _, pair := range point.Attributes.ToSlice() {
			key += " " + pair.Value.AsString()
		}
		series[key] = float64(point.Value)
	}
}

func expect(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for key, value := range want {
		if found, ok := got[key]; !ok || found != value {
			t.Errorf("%s is %v (present: %v), want %v", key, found, ok, value)
		}
	}
}

func TestStagesOfAStalledPipeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, inspector := sdk.NewManualReader(), inspect.New()
		_, err := fluxotel.Stages(sdk.NewMeterProvider(sdk.WithReader(reader)), inspector)
		must(t, err)
		ctx, cancel := context.WithCancel(inspector.Watch(t.Context(), "p"))
		defer cancel()
		numbers := flux.Range(0, 100).
			Filter(func(n int) bool { return n > 2 }).
			Filter(func(n int) bool { return n > 4 }).
			PublishOn(scheduler.Parallel(1), flux.Prefetch(4))
		go func() { _ = numbers.ForEach(ctx, func(int) error { <-ctx.Done(); return nil }) }()
		time.Sleep(3 * time.Second)
		got := collect(t, reader)
		expect(t, got, map[string]float64{
			"sluice.stage.discarded filtered p 0.0.0.0 Filter":    3,
			"sluice.stage.discarded filtered p 0.0.0 Filter":      2,
			"sluice.stage.emitted p 0.0.0.0.0 Range":              9,
			"sluice.stage.demand p 0.0.0.0.0 Range":               0,
			"sluice.stage.received p 0.0 PublishOn":               4,
			"sluice.stage.queue.usage p 0.0 PublishOn":            4,
			"sluice.stage.queue.limit p 0.0 PublishOn":            4,
			"sluice.stage.stalled p 0.0 PublishOn":                0,
			"sluice.stage.stalled p 0 ForEach":                    1,
			"sluice.stage.time p 0 ForEach working":               3,
			"sluice.stage.time p 0.0 PublishOn waiting_for_items": 0,
		})
		if _, ok := got["sluice.stage.demand p 0.0 PublishOn"]; ok {
			t.Error("unbounded demand is reported as a number")
		}
	})
}

func TestConnectors(t *testing.T) {
	reader := sdk.NewManualReader()
	provider := sdk.NewMeterProvider(sdk.WithReader(reader))
	consumer, err := fluxotel.Consumer(provider, "g", func() kafka.Stats {
		return kafka.Stats{Received: 1, Lag: 2, InFlight: 3, Bytes: 4, Partitions: 5, Rebalances: 6, Commits: 7, CommitFailures: 8, DeadLetters: 9}
	})
	must(t, err)
	_, err = fluxotel.Writer(provider, "t", func() jdbc.Stats {
		return jdbc.Stats{Rows: 1, Deleted: 2, Batches: 3, Busy: 4 * time.Second, Retries: 5, BadRecords: 6, Held: 7}
	}, attribute.String("shard", "a"))
	must(t, err)
	expect(t, collect(t, reader), map[string]float64{
		"messaging.client.consumed.messages g poll kafka": 1, "sluice.kafka.lag g kafka": 2, "sluice.kafka.in_flight g kafka": 3,
		"sluice.kafka.memory.usage g kafka": 4, "sluice.kafka.partition.count g kafka": 5, "sluice.kafka.rebalances g kafka": 6,
		"sluice.kafka.commits g kafka": 7, "sluice.kafka.commits _OTHER g kafka": 8, "sluice.kafka.dead_letters g kafka": 9,
		"sluice.sql.rows t a": 1, "sluice.sql.deletes t a": 2, "sluice.sql.batches t a": 3, "sluice.sql.batch.time t a": 4,
		"sluice.sql.retries t a": 5, "sluice.sql.bad_records t a": 6, "sluice.sql.held t a": 7,
	})
	must(t, consumer.Unregister())
	if _, ok := collect(t, reader)["sluice.kafka.lag g kafka"]; ok {
		t.Error("the consumer is still reported")
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
