package kafka_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.etcd.io/bbolt"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

var payload = bytes.Repeat([]byte("0123456789"), 15)

// plainGroup is the usual hand-written consumer. It marks each record after
// each, and stops after count.
type plainGroup struct {
	left atomic.Int64
	each func(*sarama.ConsumerMessage)
	stop context.CancelFunc
}

func (*plainGroup) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (*plainGroup) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (g *plainGroup) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		g.each(message)
		session.MarkMessage(message, "")
		if g.left.Add(-1) <= 0 {
			g.stop()
			break
		}
	}
	return nil
}

func (f *fixture) readByHand(count int64, each func(*sarama.ConsumerMessage)) {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial, config.Consumer.IsolationLevel = sarama.OffsetOldest, sarama.ReadCommitted
	config.Consumer.MaxWaitTime, config.ChannelBufferSize = 100*time.Millisecond, 4096
	group, err := sarama.NewConsumerGroup(f.Addrs, testenv.Name("group"), config)
	must(f.t, err)
	ctx, stop := context.WithCancel(f.t.Context())
	handler := &plainGroup{each: each, stop: stop}
	handler.left.Store(count)
	must(f.t, group.Consume(ctx, []string{f.topic}, handler))
	must(f.t, group.Close())
}

func (f *fixture) freshRecords() flux.Flux[kafka.Message] {
	return kafka.Consume(f.cluster(), testenv.Name("group"), f.topic, kafka.UntilEnd())
}

// A stopwatch times from the first record to the last, without joining and leaving.
type stopwatch struct {
	count int64
	seen  atomic.Int64
	began atomic.Pointer[time.Time]
	took  time.Duration
}

func (s *stopwatch) start() {
	if s.began.Load() == nil {
		s.began.CompareAndSwap(nil, new(time.Now()))
	}
}

func (s *stopwatch) lap() {
	if s.seen.Add(1) == s.count {
		s.took = time.Since(*s.began.Load())
	}
}

func (s *stopwatch) rate() float64 { return float64(s.count) / s.took.Seconds() }

// One op reads a million records of 150 bytes, from 4 partitions, both ways.
func BenchmarkConsume(b *testing.B) {
	const count = 1_000_000
	f := on(b, testenv.Kafka(b), 4)
	client := f.NewClient(b, kgo.ProducerBatchCompression(kgo.NoCompression()))
	for i := range int32(count) {
		client.Produce(b.Context(), &kgo.Record{Topic: f.topic, Partition: i % 4, Value: payload}, nil)
	}
	must(b, client.Flush(b.Context()))
	var ours, theirs float64
	for b.Loop() {
		sluice, hand := stopwatch{count: count}, stopwatch{count: count}
		f.readByHand(count, func(*sarama.ConsumerMessage) { hand.start(); hand.lap() })
		must(b, f.freshRecords().ForEach(b.Context(), func(m kafka.Message) error {
			sluice.start()
			m.Ack()
			sluice.lap()
			return nil
		}))
		ours, theirs = ours+sluice.rate(), theirs+hand.rate()
	}
	b.ReportMetric(ours/float64(b.N), "sluice-records/s")
	b.ReportMetric(theirs/float64(b.N), "hand-records/s")
}

// One partition, 1,000 keys and 5 ms of work a record: 256 workers against a
// sequential consumer. It fails if a key leaves its order.
func BenchmarkProcessByKey(b *testing.B) {
	const count, keys, sample = 100_000, 1000, 300
	for _, name := range []string{"keys in turn", "keys at random"} {
		b.Run(name, func(b *testing.B) {
			f := on(b, testenv.Kafka(b), 1)
			random := rand.New(rand.NewPCG(1, 1))
			records := make([]*kgo.Record, count)
			for i := range records {
				key := i % keys
				if name == "keys at random" {
					key = random.IntN(keys)
				}
				records[i] = &kgo.Record{Key: fmt.Append(nil, key), Value: payload}
			}
			f.Produce(b, f.topic, records...)
			work := func(watch *stopwatch) { watch.start(); time.Sleep(5 * time.Millisecond); watch.lap() }
			for b.Loop() {
				parallel, sequential := stopwatch{count: count}, stopwatch{count: sample}
				f.readByHand(sample, func(*sarama.ConsumerMessage) { work(&sequential) })
				order := sequence{next: map[string]int64{}}
				must(b, kafka.ProcessEach(b.Context(), f.freshRecords(), 256, kafka.ByKey, func(_ context.Context, r *kafka.Record) error {
					work(&parallel)
					return order.see(string(r.Key), r.Offset)
				}))
				b.ReportMetric(parallel.rate(), "records/s")
				b.ReportMetric(sequential.rate(), "sequential-records/s")
				b.ReportMetric(parallel.rate()/sequential.rate(), "speedup")
			}
		})
	}
}

// One op connects, writes size records idempotently and waits for them all.
func BenchmarkVersusProducer(b *testing.B) {
	for _, size := range []int{1000, 20_000} {
		records := make([]*kafka.Record, size)
		for i := range records {
			records[i] = &kafka.Record{Key: fmt.Append(nil, i), Value: payload}
		}
		b.Run(fmt.Sprintf("size=%d/sluice", size), func(b *testing.B) {
			producer := on(b, testenv.Kafka(b), 4).producer()
			b.ReportAllocs()
			for b.Loop() {
				must(b, producer.Write(b.Context(), flux.FromSlice(records)))
			}
		})
		b.Run(fmt.Sprintf("size=%d/hand", size), func(b *testing.B) {
			f := on(b, testenv.Kafka(b), 4)
			b.ReportAllocs()
			for b.Loop() {
				f.writeByHand(records)
			}
		})
	}
}

func (f *fixture) writeByHand(records []*kafka.Record) {
	config := sarama.NewConfig()
	config.Net.MaxOpenRequests = 1
	config.Producer.Idempotent, config.Producer.RequiredAcks = true, sarama.WaitForAll
	config.Producer.Partitioner = sarama.NewMurmur2Partitioner
	producer, err := sarama.NewAsyncProducer(f.Addrs, config)
	must(f.t, err)
	var failures sync.WaitGroup
	failures.Go(func() {
		for err := range producer.Errors() {
			f.t.Error(err)
		}
	})
	for _, record := range records {
		producer.Input() <- &sarama.ProducerMessage{Topic: f.topic, Key: sarama.ByteEncoder(record.Key), Value: sarama.ByteEncoder(record.Value)}
	}
	producer.AsyncClose()
	failures.Wait()
}

// One op stores size records durably and then removes them. By hand, that is
// the bare values in a bbolt bucket.
func BenchmarkVersusJournal(b *testing.B) {
	for _, size := range []int{100, 10_000} {
		records, offsets := make([]kafka.Record, size), make([]int64, size)
		for i := range records {
			records[i], offsets[i] = kafka.Record{Offset: int64(i), Value: payload}, int64(i)
		}
		b.Run(fmt.Sprintf("size=%d/sluice", size), func(b *testing.B) {
			journal := journalAt(b, journalPlaces(b)["file"])
			b.ReportAllocs()
			for b.Loop() {
				must(b, journal.Put(b.Context(), ack.Partition{}, records))
				must(b, journal.Remove(b.Context(), ack.Partition{}, offsets))
			}
		})
		b.Run(fmt.Sprintf("size=%d/hand", size), func(b *testing.B) {
			db, err := bbolt.Open(filepath.Join(b.TempDir(), "journal"), 0o600, &bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType})
			must(b, err)
			defer func() { must(b, db.Close()) }()
			forEach := func(change func(bucket *bbolt.Bucket, key []byte) error) {
				must(b, db.Update(func(tx *bbolt.Tx) error {
					bucket, err := tx.CreateBucketIfNotExists([]byte("records"))
					for i := 0; i < size && err == nil; i++ {
						bucket.FillPercent = 1
						err = change(bucket, binary.BigEndian.AppendUint64(nil, uint64(i)))
					}
					return err
				}))
			}
			b.ReportAllocs()
			for b.Loop() {
				forEach(func(bucket *bbolt.Bucket, key []byte) error { return bucket.Put(key, payload) })
				forEach((*bbolt.Bucket).Delete)
			}
		})
	}
}
