package kafka_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

func (f *fixture) fillKeyed(count, keys int) {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Key: fmt.Append(nil, i%keys), Value: fmt.Append(nil, i)}
	}
	f.Produce(f.t, f.topic, records...)
}

// A sequence checks that offsets only grow within each lane.
type sequence struct {
	mu   sync.Mutex
	next map[string]int64
}

func (s *sequence) see(lane string, offset int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset < s.next[lane] {
		return fmt.Errorf("lane %s got offset %d after %d", lane, offset, s.next[lane]-1)
	}
	s.next[lane] = offset + 1
	return nil
}

// await returns when done is closed, or with the error of a test that hangs.
func await(ctx context.Context, done <-chan struct{}) error {
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestSlowRecordHoldsUpOnlyItsLane(t *testing.T) {
	t.Parallel()
	for ordering, unhindered := range map[kafka.Ordering]int64{kafka.ByKey: 450, kafka.Unordered: 499} {
		f := on(t, testenv.Kafka(t), 1)
		f.fillKeyed(500, 10)
		order, others := sequence{next: map[string]int64{}}, make(chan struct{})
		var finished atomic.Int64
		must(t, kafka.ProcessEach(patient(t), f.consumer(kafka.UntilEnd()).Records(), 4, ordering, func(ctx context.Context, r *kafka.Record) error {
			if r.Offset == 0 {
				if err := await(ctx, others); err != nil {
					return err
				}
			} else if finished.Add(1) == unhindered {
				close(others)
			}
			if ordering == kafka.Unordered {
				return nil
			}
			return order.see(string(r.Key), r.Offset)
		}))
		f.wantCommitted(0, 500)
	}
}

// Each partition's backlog is longer than the window, and still all run at once.
func TestPartitionsRunSideBySide(t *testing.T) {
	f := newFixture(t, 3)
	for partition := range int32(3) {
		f.fill(partition, 3000)
	}
	order, progress := sequence{next: map[string]int64{}}, [3]atomic.Int64{}
	must(t, kafka.ProcessEach(patient(t), f.consumer(kafka.UntilEnd()).Records(), 3, kafka.ByPartition, func(_ context.Context, r *kafka.Record) error {
		progress[r.Partition].Store(r.Offset)
		if min(progress[0].Load(), progress[1].Load(), progress[2].Load()) == 0 && r.Offset > 0 {
			if r.Offset == 2999 {
				return fmt.Errorf("partition %d ended before another had begun", r.Partition)
			}
			time.Sleep(5 * time.Millisecond)
		}
		return order.see(fmt.Sprint(r.Partition), r.Offset)
	}))
	f.wantCommitted(2, 3000)
}
