package kafka_test

import (
	"crypto/rand"
	"runtime"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

// Random records make the fetches large, and the next of that size holds all the zeros.
func TestMemoryStaysBoundedWhenCompressionJumps(t *testing.T) {
	const recordBytes, random, zeros, limit = 100_000, 80, 1200, 8 << 20
	f := on(t, testenv.Kafka(t), 1) // not parallel, as it weighs the heap
	func() {
		producer := f.NewClient(t, kgo.ProducerBatchCompression(kgo.ZstdCompression()), kgo.DefaultProduceTopic(f.topic))
		defer producer.Close()
		records, zero := make([]*kgo.Record, random+zeros), make([]byte, recordBytes)
		for i := range records {
			if records[i] = kgo.SliceRecord(zero); i < random {
				records[i].Value = make([]byte, recordBytes)
				_, _ = rand.Read(records[i].Value) // it never fails
			}
		}
		must(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	}()
	heap := func() int64 {
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before := heap()
	c := f.consumer(kafka.UntilEnd(), kafka.MaxBytes(limit))
	var count, held, grown int64
	must(t, c.Records().ForEach(patient(t), func(m kafka.Message) error {
		if held = max(held, c.Stats().Bytes); count%200 == 100 {
			grown = max(grown, heap()-before)
		}
		count++
		m.Ack()
		return nil
	}))
	if count != random+zeros || held > limit+2<<20 || grown > 5*limit {
		t.Fatalf("read %d records, holding up to %d MiB, and the heap grew by %d MiB", count, held>>20, grown>>20)
	}
}

// Each has more than a fetch, and the first records must not all be of one.
func TestBacklogsTakeTurns(t *testing.T) {
	const partitions, each = 6, 3000
	f := newFixture(t, partitions)
	producer := f.NewClient(t, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchMaxBytes(16<<10))
	records := make([]*kgo.Record, partitions*each)
	for i := range records {
		records[i] = &kgo.Record{Topic: f.topic, Partition: int32(i / each), Value: make([]byte, 100)}
	}
	must(t, producer.ProduceSync(t.Context(), records...).FirstErr())
	seen := map[int32]bool{}
	p := f.tap(each, kafka.MaxBytes(512<<10))
	for range each {
		m := p.take(1)[0]
		seen[m.Value.Partition] = true
		m.Ack()
	}
	if len(seen) != partitions {
		t.Fatalf("the first records are of the partitions %v", seen)
	}
}
