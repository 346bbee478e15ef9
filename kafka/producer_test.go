package kafka_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

func (f *fixture) producer(options ...kafka.ProducerOption) *kafka.Producer {
	p, err := kafka.NewProducer(f.cluster(), f.topic, options...)
	must(f.t, err)
	return p
}

func numbered(i int) *kafka.Record {
	return &kafka.Record{Key: fmt.Append(nil, "key ", i%50), Value: []byte(strconv.Itoa(i))}
}

func TestProducerPartitionsLikeJavaAndKeepsOrder(t *testing.T) {
	f := newFixture(t, 5)
	must(t, f.producer(kafka.MaxUnconfirmed(100, 1000)).Write(patient(t), flux.Range(0, 1000).Map(numbered)))
	java := kgo.StickyKeyPartitioner(nil).ForTopic(f.topic)
	last := map[int32]int{}
	for _, record := range f.Read(t, f.topic, 1000) {
		i, _ := strconv.Atoi(string(record.Value))
		if want := java.Partition(record, 5); int(record.Partition) != want || i < last[record.Partition] || record.ProducerID < 0 {
			t.Fatalf("%+v, want partition %d", record, want)
		}
		last[record.Partition] = i
	}
}

func TestProducerAsksOnlyAsBrokersConfirm(t *testing.T) {
	f := newFakeFixture(t, 1)
	f.Fake.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		return nil, nil, true // never answered
	})
	var emitted atomic.Int64
	ctx, cancel := context.WithCancel(patient(t))
	result := make(chan error)
	go func() {
		result <- f.producer(kafka.MaxUnconfirmed(20, 1<<20)).Write(ctx, flux.Range(0, 1000).Map(func(i int) *kafka.Record {
			emitted.Add(1)
			return numbered(i)
		}))
	}()
	testenv.Eventually(t, "the window to fill", func() bool { return emitted.Load() >= 20 })
	time.Sleep(100 * time.Millisecond)
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || emitted.Load() != 20 {
		t.Fatal(err, emitted.Load())
	}
}

func TestProducerSurvivesALostConnection(t *testing.T) {
	f := newFakeFixture(t, 1)
	var calls atomic.Int32
	f.Fake.ControlKey(int16(kmsg.Produce), func(kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		return nil, errors.New("cut"), calls.Add(1) == 3
	})
	must(t, f.producer(kafka.MaxUnconfirmed(50, 1<<20)).Write(patient(t), flux.Range(0, 500).Map(numbered)))
	for i, record := range f.Read(t, f.topic, 500) {
		if string(record.Value) != strconv.Itoa(i) {
			t.Fatalf("offset %d holds %s", i, record.Value)
		}
	}
}

func TestTopicToTopicAcksOnlyWhatIsConfirmed(t *testing.T) {
	from := newFakeFixture(t, 1)
	to := on(t, from.Broker, 1)
	from.fill(0, 100)
	must(t, to.producer().WriteAcked(patient(t), from.consumer(kafka.UntilEnd()).Records()))
	from.wantCommitted(0, 100)
	to.Read(t, to.topic, 100)

	from.fill(0, 5)
	from.Fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
		from.Fake.KeepControl()
		response := request.ResponseKind().(*kmsg.ProduceResponse)
		response.Topics = []kmsg.ProduceResponseTopic{{Topic: to.topic, Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: kerr.TopicAuthorizationFailed.Code}}}}
		return response, nil, true
	})
	wantError(t, to.producer().WriteAcked(patient(t), from.consumer().Records()), "not authorized")
	from.wantCommitted(0, 100)
}

func TestProducerWritesAllBeforeARecordThatIsTooLarge(t *testing.T) {
	f := newFixture(t, 1)
	records := flux.Just(numbered(0), &kafka.Record{Value: make([]byte, 2<<20)}, numbered(2))
	wantError(t, f.producer().Write(patient(t), records), "over the producer's limit")
	f.wantToRead("0")
}

// A lossyDialer's connections drop some of the brokers' answers to writes.
type lossyDialer struct{ writes *atomic.Int32 }

type lossyConn struct {
	net.Conn
	lossyDialer
	lose atomic.Bool
}

func (d lossyDialer) Dial(network, addr string) (net.Conn, error) {
	conn, err := net.Dial(network, addr)
	return &lossyConn{Conn: conn, lossyDialer: d}, err
}

func (c *lossyConn) Write(request []byte) (int, error) {
	if kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.Produce {
		n := c.writes.Add(1)
		c.lose.Store(n == 3 || n == 8 || n == 9)
	}
	return c.Conn.Write(request)
}

func (c *lossyConn) Read(answer []byte) (int, error) {
	n, err := c.Conn.Read(answer)
	if c.lose.Load() {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func TestProducerWritesOnceWhenAnAnswerIsLost(t *testing.T) {
	f := newFixture(t, 3)
	cluster, writes := f.cluster(), new(atomic.Int32)
	cluster.Configure = func(c *sarama.Config) { c.Net.Proxy.Enable, c.Net.Proxy.Dialer = true, lossyDialer{writes} }
	p, err := kafka.NewProducer(cluster, f.topic, kafka.MaxUnconfirmed(100, 1<<20))
	must(t, err)
	must(t, p.Write(patient(t), flux.Range(1, 2000).Map(numbered)))
	count, last := 0, map[int32]int{}
	must(t, f.consumer(kafka.UntilEnd()).Records().ForEach(patient(t), func(m kafka.Message) error {
		defer m.Ack()
		i, _ := strconv.Atoi(string(m.Value.Value))
		if count++; i <= last[m.Value.Partition] {
			return fmt.Errorf("%d came after %d", i, last[m.Value.Partition])
		}
		last[m.Value.Partition] = i
		return nil
	}))
	if count != 2000 || writes.Load() < 9 {
		t.Fatal(count, "records in", writes.Load(), "writes")
	}
}

func TestProducerAsASubscriber(t *testing.T) {
	f := newFixture(t, 1)
	s, err := f.producer().Subscriber(patient(t))
	must(t, err)
	failure := errors.New("upstream")
	flux.Concat(flux.Range(0, 3).Map(numbered), flux.Error[*kafka.Record](failure)).Subscribe(s.Context(), s)
	if err := s.Wait(); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	f.wantToRead("0 1 2")

	ctx, cancel := context.WithCancel(patient(t))
	unused, err := f.producer().AckedSubscriber(ctx)
	must(t, err)
	cancel()
	if err := unused.Wait(); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}
