package kafka_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/reactive"
)

func TestMain(m *testing.M) {
	if os.Getenv(childSetting) != "" {
		os.Exit(runChild())
	}
	// These tests wait far more than they compute.
	_ = flag.Set("test.parallel", "16")
	// sarama's producer starts both whatever its config says: a process-wide
	// ticker, and after repeated failures a timer of ten seconds.
	goleak.VerifyTestMain(m,
		goleak.IgnoreAnyFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick"),
		goleak.IgnoreAnyFunction("github.com/eapache/go-resiliency/breaker.(*Breaker).timer"))
}

// A fixture is a topic and a group of its own.
type fixture struct {
	*testenv.Broker
	t            testing.TB
	topic, group string
}

func newFixture(t *testing.T, partitions int, settings ...string) *fixture {
	t.Parallel()
	return on(t, testenv.Kafka(t), partitions, settings...)
}

// newFakeFixture is on the embedded broker, for injecting faults.
func newFakeFixture(t *testing.T, partitions int) *fixture {
	t.Parallel()
	return on(t, testenv.FakeKafka(t), partitions)
}

func on(t testing.TB, b *testenv.Broker, partitions int, settings ...string) *fixture {
	return &fixture{b, t, b.Topic(t, partitions, settings...), testenv.Name("group")}
}

func (f *fixture) cluster() kafka.Cluster { return kafka.Cluster{Brokers: f.Addrs} }

func (f *fixture) consumer(options ...kafka.Option) *kafka.Consumer {
	f.t.Helper()
	c, err := kafka.NewConsumer(f.cluster(), f.group, []string{f.topic}, slices.Concat([]kafka.Option{
		kafka.SessionTimeout(6 * time.Second), kafka.Heartbeat(100 * time.Millisecond), kafka.FetchWait(100 * time.Millisecond),
		kafka.CommitInterval(50 * time.Millisecond), kafka.Logger(slog.New(slog.NewTextHandler(f.t.Output(), nil))),
	}, options)...)
	must(f.t, err)
	return c
}

// fill writes count records to a partition, with their numbers as values.
func (f *fixture) fill(partition int32, count int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(strconv.Itoa(i))}
	}
	f.Produce(f.t, f.topic, records...)
}

func (f *fixture) committed(partition int32) int64 {
	return f.Committed(f.t, f.group, f.topic, partition)
}

func (f *fixture) awaitCommit(partition int32, want int64) {
	f.t.Helper()
	testenv.Eventually(f.t, fmt.Sprint("offset ", want, " to be committed"), func() bool { return f.committed(partition) == want })
}

func (f *fixture) wantCommitted(partition int32, want int64) {
	f.t.Helper()
	if got := f.committed(partition); got != want {
		f.t.Fatalf("partition %d has offset %d committed, want %d", partition, got, want)
	}
}

// readToEnd acks all that is there, and returns the values.
func (f *fixture) readToEnd(options ...kafka.Option) (values []string, err error) {
	err = f.consumer(append(options, kafka.UntilEnd())...).Records().ForEach(patient(f.t), func(m kafka.Message) error {
		values = append(values, string(m.Value.Value))
		m.Ack()
		return nil
	})
	return values, err
}

func (f *fixture) wantToRead(want string, options ...kafka.Option) {
	f.t.Helper()
	values, err := f.readToEnd(options...)
	if got := strings.Join(values, " "); err != nil || got != want {
		f.t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

// patient returns a context that ends only if the test hangs.
func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
	t.Cleanup(cancel)
	return ctx
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("got error %v, want one line with %q", err, part)
		}
	}
}

// A tap is a subscriber that the test drives by hand.
type tap struct {
	reactive.Subscription
	*kafka.Consumer
	t        testing.TB
	messages chan kafka.Message
	ended    chan error
	scope    reactive.Scope
	cancel   context.CancelFunc
}

func subscribe(ctx context.Context, t testing.TB, c *kafka.Consumer, demand int64) *tap {
	p := &tap{Consumer: c, t: t, messages: make(chan kafka.Message, 1<<16), ended: make(chan error, 1)}
	ctx, p.cancel = context.WithCancel(reactive.WithScope(ctx, &p.scope))
	t.Cleanup(func() { p.cancel(); _ = p.scope.Wait() })
	c.Records().Subscribe(ctx, p)
	if demand > 0 {
		p.Request(demand)
	}
	return p
}

func (f *fixture) tap(demand int64, options ...kafka.Option) *tap {
	return subscribe(patient(f.t), f.t, f.consumer(options...), demand)
}

func (p *tap) OnSubscribe(s reactive.Subscription) { p.Subscription = s }
func (p *tap) OnNext(m kafka.Message)              { p.messages <- m }
func (p *tap) OnError(err error)                   { p.ended <- err }
func (p *tap) OnComplete()                         { p.ended <- nil }

func (p *tap) take(count int) (taken []kafka.Message) {
	p.t.Helper()
	for len(taken) < count {
		select {
		case m := <-p.messages:
			taken = append(taken, m)
		case err := <-p.ended:
			if p.ended <- err; len(p.messages) == 0 {
				p.t.Fatalf("the stream ended after %d of %d records: %v", len(taken), count, err)
			}
		}
	}
	return taken
}

// result waits for the run's end, as a blocking call would.
func (p *tap) result() error { return errors.Join(<-p.ended, p.scope.Wait()) }

func (p *tap) await(what string, holds func(kafka.Stats) bool) {
	p.t.Helper()
	testenv.Eventually(p.t, what, func() bool { return holds(p.Stats()) })
}

func (p *tap) awaitPartitions(count int) {
	p.t.Helper()
	p.await(fmt.Sprint(count, " partitions"), func(s kafka.Stats) bool { return s.Partitions == count })
}
