package kafka_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func TestReadsSeveralTopicsInOrderAndCommits(t *testing.T) {
	f := newFixture(t, 3)
	other := on(t, f.Broker, 1)
	f.fill(0, 3000)
	f.fill(2, 10)
	other.fill(0, 5)
	c, err := kafka.NewConsumer(f.cluster(), f.group, []string{f.topic, " " + other.topic, f.topic}, kafka.UntilEnd(), kafka.MaxInFlight(100))
	must(t, err)
	next := map[string]int64{}
	must(t, c.Records().Buffer(7).ForEach(patient(t), func(batch []kafka.Message) error {
		for _, m := range batch {
			place := fmt.Sprint(m.Value.Topic, m.Value.Partition)
			if m.Value.Offset != next[place] || string(m.Value.Value) != strconv.Itoa(int(next[place])) {
				return fmt.Errorf("got %+v, want offset %d", m.Value, next[place])
			}
			next[place]++
		}
		ack.All(batch)
		return nil
	}))
	f.wantCommitted(0, 3000)
	f.wantCommitted(1, 0)
	f.wantCommitted(2, 10)
	if s := c.Stats(); s.Received != 3015 || s.Done != 3015 || s.Lag != 0 || s.Commits == 0 {
		t.Fatalf("%+v", s)
	}
	f.wantToRead("")
}

func TestRecordKeepsItsParts(t *testing.T) {
	f := newFixture(t, 1)
	stamp := time.Now().Truncate(time.Millisecond)
	f.Produce(t, f.topic,
		&kgo.Record{Key: []byte("k"), Timestamp: stamp, Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("v")}}},
		&kgo.Record{Value: []byte{}})
	got := f.tap(2).take(2)
	tombstone, empty := got[0].Value, got[1].Value
	if tombstone.Value != nil || string(tombstone.Key) != "k" || !tombstone.Time.Equal(stamp) || string(tombstone.Headers[0].Value) != "v" {
		t.Errorf("%+v", tombstone)
	}
	if empty.Value == nil || empty.Key != nil {
		t.Errorf("%#v", empty)
	}
}

func TestFailedRecordComesAgainThoughALaterOneSucceeded(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 7)
	p := f.tap(7)
	got := p.take(7)
	ack.All(got[:5])
	got[5].Discarded(reactive.Failed)
	got[6].Ack()
	p.cancel()
	if err := p.result(); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	f.wantToRead("5 6")
}

func TestSubscribersErrorCommitsAllBeforeIt(t *testing.T) {
	f := newFixture(t, 1)
	f.ProduceValues(t, f.topic, "1", "2", "x", "4")
	err := f.consumer().Records().TryMap(kafka.JSON[int]).Buffer(10).ForEach(patient(t), func(batch []ack.Envelope[int]) error {
		ack.All(batch)
		return nil
	})
	wantError(t, err, f.topic+" partition 0 offset 2", "invalid character")
	f.wantCommitted(0, 2)
}

func TestTakeCommitsWhatItTook(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 10)
	must(t, f.consumer().Records().Take(3).ForEach(patient(t), func(m kafka.Message) error { m.Ack(); return nil }))
	f.wantCommitted(0, 3)
}

func TestFanOutWaitsForEveryCopy(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 3)
	var held kafka.Message
	copies := 0
	err := f.consumer(kafka.UntilEnd(), kafka.AckTimeout(300*time.Millisecond)).Records().
		Filter(ack.Filter(func(r *kafka.Record) bool { return r.Offset != 0 })).
		ConcatMap(func(m kafka.Message) flux.Flux[kafka.Message] { return flux.Just(m, m, m) }).
		ForEach(patient(t), func(m kafka.Message) error {
			if copies++; copies == 6 {
				held = m
				return nil
			}
			m.Ack()
			m.Ack()
			return nil
		})
	if !errors.Is(err, kafka.ErrNeverAcked) || held.Value.Offset != 2 {
		t.Fatal(err)
	}
	f.wantCommitted(0, 2)
}

func TestDeliveryFollowsDemandAndWindow(t *testing.T) {
	f := newFixture(t, 2)
	f.fill(0, 50)
	f.fill(1, 50)
	p := f.tap(0, kafka.MaxInFlight(10))
	p.await("a commit", func(s kafka.Stats) bool { return s.Commits > 0 })
	if s := p.Stats(); s.Bytes != 0 || s.Lag != 100 {
		t.Fatalf("before any request: %+v", s)
	}
	p.Request(3)
	got := p.take(3)
	p.Request(100)
	got = append(got, p.take(7)...)
	if s := p.Stats(); s.Received != 10 || s.InFlight != 10 {
		t.Fatalf("with the window full: %+v", s)
	}
	ack.All(got)
	for range 90 {
		p.take(1)[0].Ack()
	}
}

func TestStalledSinkBoundsACompressedBacklog(t *testing.T) {
	f := newFixture(t, 12)
	client := f.NewClient(t, kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.ProducerBatchMaxBytes(128<<10))
	value := bytes.Repeat([]byte("sluice "), 3000)
	var records []*kgo.Record
	for i := range int32(2000) { // 42 MB
		records = append(records, &kgo.Record{Topic: f.topic, Partition: i % 12, Value: value})
	}
	must(t, client.ProduceSync(t.Context(), records...).FirstErr())

	const limit = 2 << 20
	p := f.tap(reactive.Unbounded, kafka.MaxBytes(limit))
	p.await("the window to fill", func(s kafka.Stats) bool { return s.Bytes >= limit && s.Queued == 0 })
	for range records {
		if s := p.Stats(); s.Bytes > 4*limit {
			t.Fatalf("%+v", s)
		}
		p.take(1)[0].Ack()
	}
}

func TestNeverAckedRecordIsNamed(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 50)
	err := f.consumer(kafka.MaxInFlight(10), kafka.AckTimeout(200*time.Millisecond)).Records().ForEach(patient(t), func(m kafka.Message) error {
		if m.Value.Offset != 4 {
			m.Ack()
		}
		return nil
	})
	wantError(t, err, "partition 0 offset 4", "never acked")
	f.wantCommitted(0, 4)
}

func TestSlowSubscriberIsNotTakenForAForgetfulOne(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 6)
	const timeout = 100 * time.Millisecond
	p := f.tap(3, kafka.MaxInFlight(3), kafka.AckTimeout(timeout))
	got := p.take(3)
	time.Sleep(4 * timeout) // full, and not asking
	done := got[0].Working()
	p.Request(3)
	time.Sleep(4 * timeout) // full and asking, but at work
	ack.All(got)
	done()
	ack.All(p.take(3))
	p.Stop()
	must(t, p.result())
}

func TestStopWaitsForRecordsInFlight(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 10)
	p := f.tap(4, kafka.CommitInterval(time.Hour))
	got := p.take(4)
	p.Stop()
	must(t, <-p.ended)
	time.Sleep(time.Second) // longer than a cancelled run would wait
	ack.All(got)
	must(t, p.scope.Wait())
	f.wantCommitted(0, 4)
}

func TestStartOptionsAndRewind(t *testing.T) {
	f := newFixture(t, 1)
	noon := time.Now().Add(-time.Hour)
	for i := range 3 {
		f.Produce(t, f.topic, &kgo.Record{Value: []byte(strconv.Itoa(i)), Timestamp: noon.Add(time.Duration(i) * time.Minute)})
	}
	f.wantToRead("", kafka.StartAtNewest())
	f.ProduceValues(t, f.topic, "3")
	f.wantToRead("3", kafka.StartAtNewest())
	must(t, f.consumer(kafka.StartAt(noon.Add(90*time.Second))).Rewind(t.Context()))
	f.wantToRead("2 3")

	f.group += "-time"
	f.wantToRead("1 2 3", kafka.StartAt(noon.Add(time.Second)))
	f.group += "-future"
	f.wantToRead("", kafka.StartAt(noon.Add(48*time.Hour)))

	f.tap(1).awaitPartitions(1)
	wantError(t, f.consumer().Rewind(t.Context()), "has members")
}

func TestWrongSetupIsReportedInOneLine(t *testing.T) {
	f := newFixture(t, 1)
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, silent.Close()) })
	for want, records := range map[string]flux.Flux[kafka.Message]{
		"connection refused":          kafka.Consume(kafka.Brokers(testenv.ClosedPort(t)), f.group, f.topic),
		"no answer in time":           kafka.Consume(kafka.Brokers(silent.Addr().String()), f.group, f.topic),
		`topic "typo" does not exist`: kafka.Consume(f.cluster(), f.group, "typo"),
		`dead letters: kafka: topic`:  kafka.Consume(f.cluster(), f.group, f.topic, kafka.DeadLetterTopic("typo")),
		"refuses a session timeout":   kafka.Consume(f.cluster(), f.group, f.topic, kafka.SessionTimeout(30*time.Millisecond), kafka.FetchWait(time.Millisecond)),
	} {
		_, err := records.ToSlice(patient(t))
		wantError(t, err, want)
	}
}

func TestOptionsAreChecked(t *testing.T) {
	cluster := kafka.Brokers(" a:1, b ")
	handler := kafka.DeadLetter(func(context.Context, *kafka.Record, error) error { return nil })
	for want, options := range map[string][]kafka.Option{
		"half of the session timeout": {kafka.SessionTimeout(6 * time.Second), kafka.Heartbeat(4 * time.Second)},
		"fetch wait (1m0s)":           {kafka.FetchWait(time.Minute)},
		"commit interval must be":     {kafka.CommitInterval(0)},
		"records in flight":           {kafka.MaxInFlight(0)},
		"bytes in flight":             {kafka.MaxBytes(-1)},
		"not both":                    {handler, kafka.DeadLetterTopic("d")},
		"is also read":                {kafka.DeadLetterTopic("t")},
	} {
		_, err := kafka.NewConsumer(cluster, "g", []string{"t"}, options...)
		wantError(t, err, want)
	}
	for want, change := range map[string]func(*kafka.Cluster){
		"no broker":         func(c *kafka.Cluster) { c.Brokers = nil },
		"no scheme":         func(c *kafka.Cluster) { c.Brokers = []string{"PLAINTEXT://a:1"} },
		"needs a mechanism": func(c *kafka.Cluster) { c.SASL.User = "u" },
		`"gssapi" is not`:   func(c *kafka.Cluster) { c.SASL.Mechanism = "gssapi" },
		"is not supported": func(c *kafka.Cluster) {
			c.Configure = func(config *sarama.Config) {
				config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky()}
			}
		},
	} {
		changed := cluster
		change(&changed)
		_, err := kafka.NewConsumer(changed, "g", []string{"t"})
		wantError(t, err, want)
	}
	cluster.SASL.Password = "hunter2"
	if text := fmt.Sprintf("%v %+v %#v", cluster, cluster, cluster); bytes.Contains([]byte(text), []byte("hunter2")) {
		t.Error(text)
	}
}

func TestWrongAdvertisedAddressIsReported(t *testing.T) {
	f := newFakeFixture(t, 1)
	closed := netip.MustParseAddrPort(testenv.ClosedPort(t))
	f.Fake.ControlKey(int16(kmsg.Metadata), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		response := request.ResponseKind().(*kmsg.MetadataResponse)
		response.Brokers = []kmsg.MetadataResponseBroker{{Host: closed.Addr().String(), Port: int32(closed.Port())}}
		response.Topics = []kmsg.MetadataResponseTopic{{Topic: &f.topic}}
		return response, nil, request.GetVersion() <= 11 // the test's own client asks in a later version
	})
	_, err := f.readToEnd()
	wantError(t, err, "advertised.listeners", closed.String())
}

func TestSharedRecordWaitsForBothBranches(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 5)
	shared := f.consumer(kafka.UntilEnd(), kafka.AckTimeout(300*time.Millisecond)).Records().Publish().RefCount(2)
	results := make(chan error)
	for _, forgotten := range []int64{-1, 3} {
		go func() {
			results <- shared.ForEach(patient(t), func(m kafka.Message) error {
				if m.Value.Offset != forgotten {
					m.Ack()
					m.Ack()
				}
				return nil
			})
		}()
	}
	if err := errors.Join(<-results, <-results); !errors.Is(err, kafka.ErrNeverAcked) {
		t.Fatal(err)
	}
	f.wantCommitted(0, 3)
}

func TestRecordsDroppedByAStrategyAreDone(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 500)
	c := f.consumer(kafka.UntilEnd())
	seen := 0
	must(t, c.Records().OnBackpressure(sink.Latest()).PublishOn(scheduler.Single()).ForEach(patient(t), func(m kafka.Message) error {
		for c.Stats().Received < 500 {
			time.Sleep(time.Millisecond)
		}
		seen++
		m.Ack()
		return nil
	}))
	if f.wantCommitted(0, 500); seen == 500 {
		t.Fatal("nothing was dropped")
	}
}

func TestLoginInABrokerAddressIsNotShown(t *testing.T) {
	_, err := kafka.NewConsumer(kafka.Brokers("ann:hunter2@127.0.0.1:1"), "g", []string{"t"})
	if wantError(t, err, "SASL"); strings.Contains(err.Error(), "hunter2") {
		t.Fatal(err)
	}
}
