package inspect_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

func TestNamesAMissingAck(t *testing.T) {
	broker := testenv.Kafka(t)
	topic := broker.Topic(t, 1)
	broker.ProduceValues(t, topic, strings.Split(strings.Repeat("x", 50), "")...)
	inspector := inspect.New()
	ctx, cancel := context.WithCancel(inspector.Watch(t.Context(), "orders"))
	defer cancel()
	done := make(chan error, 1)
	go func() {
		records := kafka.Consume(kafka.Cluster{Brokers: broker.Addrs}, testenv.Name("group"), topic, kafka.MaxInFlight(10))
		done <- records.ForEach(ctx, func(m kafka.Message) error {
			if m.Value.Offset != 5 {
				m.Ack()
			}
			return nil
		})
	}()
	var p inspect.Pipeline
	testenv.Eventually(t, "a stall for want of an ack", func() bool {
		p = inspector.Snapshot().Pipelines[0]
		return p.Stalled && strings.Contains(p.Explanation, "waits for an ack")
	})
	if p.Stages[p.Bottleneck].Name != "Kafka" || !strings.Contains(p.Explanation, "offset 5") {
		t.Errorf("got\n%v", p)
	}
	t.Log(p)
	if cancel(); !errors.Is(<-done, context.Canceled) {
		t.Error("the run was not cancelled")
	}
}
