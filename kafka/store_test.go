package kafka_test

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/reactive"
)

// A memoryStore holds the offset of one partition.
type memoryStore struct {
	mu      sync.Mutex
	next    int64
	topicID string
}

func (s *memoryStore) Load(context.Context, []ack.Partition) ([]ack.Stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return []ack.Stored{{Next: s.next, TopicID: s.topicID}}, nil
}

func (s *memoryStore) Start(_ context.Context, _ ack.Destination, starts []ack.Start) error {
	if !s.compareAndSet(starts[0].Was.Next, starts[0].Next) {
		return ack.ErrMoved
	}
	return nil
}

func (s *memoryStore) Advance(_ context.Context, moves ack.Moves) error {
	for _, m := range moves {
		if !s.compareAndSet(m.From, m.To) {
			m.Lost()
		}
	}
	return nil
}

func (s *memoryStore) compareAndSet(from, to int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != from && s.next != to {
		return false
	}
	s.next = to
	return true
}

// write does what an exactly-once writer does with a batch.
func (s *memoryStore) write(batch []kafka.Message) {
	moves := ack.Begin(batch)
	_ = s.Advance(context.Background(), moves) // it cannot fail
	moves.End(true)
	ack.All(batch)
}

func (f *fixture) tapInto(store ack.OffsetStore, demand int64, options ...kafka.Option) *tap {
	return subscribe(ack.WithStore(patient(f.t), store), f.t, f.consumer(options...), demand)
}

func TestStoredOffsetIsTheTruth(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 6)
	f.wantToRead("0 1 2 3 4 5")
	store := &memoryStore{next: 2}
	p := f.tapInto(store, 4, kafka.UntilEnd())
	got := p.take(4)
	f.awaitCommit(0, 2)
	store.write(got[:2])
	reactive.Settle(got[2:], reactive.Filtered) // no row follows these
	must(t, p.result())
	if got[0].Value.Offset != 2 || store.next != 6 {
		t.Fatalf("read from %d, stored %d", got[0].Value.Offset, store.next)
	}
	f.wantCommitted(0, 6)
}

func TestLostCompareAndSetRestartsFromTheStore(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 6)
	store := &memoryStore{next: ack.NoOffset}
	p := f.tapInto(store, 2)
	got := p.take(2)
	store.compareAndSet(0, 4) // a zombie
	store.write(got)
	p.await("a new claim", func(s kafka.Stats) bool { return s.Rebalances == 2 })
	p.Request(1)
	if next := p.take(1)[0].Value; next.Offset != 4 {
		t.Fatal(next)
	}
}

func TestStopAfterAnEvictionFailsOnlyIfRecordsWillComeAgain(t *testing.T) {
	for name, want := range map[string]error{"exactly once": nil, "at least once": sarama.ErrUnknownMemberId} {
		t.Run(name, func(t *testing.T) {
			f := newFakeFixture(t, 1)
			f.fill(0, 3)
			var evicted atomic.Bool
			f.refuseCommits(kerr.UnknownMemberID, evicted.Load)
			var store ack.OffsetStore
			finish := ack.All[kafka.Message]
			if want == nil {
				memory := &memoryStore{next: ack.NoOffset}
				store, finish = memory, memory.write
			}
			p := f.tapInto(store, 3, kafka.CommitInterval(time.Hour))
			got := p.take(3)
			f.awaitCommit(0, 0)
			evicted.Store(true)
			finish(got)
			p.Stop()
			if err := p.result(); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			f.wantCommitted(0, 0)
		})
	}
}

func TestStoredOffsetOfAnEarlierTopicIsRefused(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 6)
	err := f.tapInto(&memoryStore{next: 2, topicID: "earlier"}, 1).result()
	wantError(t, err, "had id earlier", "rewind")
	if !errors.Is(err, kafka.ErrTopicRecreated) {
		t.Fatal(err)
	}
}

func TestDeadLetterTopic(t *testing.T) {
	f := newFixture(t, 1)
	letters := f.Topic(t, 1)
	f.ProduceValues(t, f.topic, "1")
	f.Produce(t, f.topic, &kgo.Record{Key: []byte("k"), Value: []byte("\xff{"), Headers: []kgo.RecordHeader{{Key: "own", Value: []byte("x")}}}, &kgo.Record{})
	c := f.consumer(kafka.UntilEnd(), kafka.DeadLetterTopic(letters))
	sum := 0
	must(t, c.Records().TryMap(kafka.JSON[int]).ForEach(patient(t), func(e ack.Envelope[int]) error {
		sum += e.Value
		e.Ack()
		return nil
	}))
	f.wantCommitted(0, 3)
	got := f.Read(t, letters, 2)
	headers := map[string]string{}
	for _, header := range got[0].Headers {
		headers[header.Key] = string(header.Value)
	}
	if string(got[0].Key) != "k" || string(got[0].Value) != "\xff{" || got[1].Value != nil || sum != 1 || c.Stats().DeadLetters != 2 ||
		headers["own"] != "x" || headers["sluice.topic"] != f.topic || headers["sluice.offset"] != "1" || headers["sluice.error"] == "" {
		t.Fatalf("%+v %v", got[0], headers)
	}
}

func TestOffsetStaysWhenTheDeadLetterFailsToo(t *testing.T) {
	f := newFixture(t, 1)
	f.ProduceValues(t, f.topic, "1", strings.Repeat("x", 5000), "3")
	c := f.consumer(kafka.DeadLetterTopic(f.Topic(t, 1, "max.message.bytes=1000")))
	err := c.Records().TryMap(kafka.JSON[int]).ForEach(patient(t), func(e ack.Envelope[int]) error { e.Ack(); return nil })
	wantError(t, err, "offset 1", "invalid character", "dead-lettering it failed too")
	f.wantCommitted(0, 1)
}

func TestTagsReachMembersThatAreRunning(t *testing.T) {
	f := newFixture(t, 2)
	first, second := f.tap(1), f.tap(1)
	first.awaitPartitions(1)
	second.awaitPartitions(1)
	must(t, first.Tag(f.topic, "seen"))
	testenv.Eventually(t, "the other to have the tag", func() bool { return second.Tagged(f.topic, "seen") })
	if second.Tagged("another topic", "seen") {
		t.Error("the tag is not the topic's own")
	}
}

// A lateStore moves an offset at once, and answers only when it is let go or called off.
type lateStore struct {
	*memoryStore
	moved, letGo chan struct{}
}

func (s lateStore) Advance(ctx context.Context, moves ack.Moves) error {
	err := s.memoryStore.Advance(ctx, moves)
	if moves[0].From == 0 && moves[0].To == 1 {
		close(s.moved)
		<-s.letGo
	}
	return cmp.Or(err, ctx.Err())
}

func TestStopWhileAnOffsetMovesLosesNoClaim(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 2)
	store := lateStore{&memoryStore{next: ack.NoOffset}, make(chan struct{}), make(chan struct{})}
	p := f.tapInto(store, 2)
	got := p.take(2)
	reactive.Settle(got[:1], reactive.Filtered)
	<-store.moved
	p.Stop()
	testenv.Eventually(t, "the stream to end", func() bool { return len(p.ended) > 0 })
	close(store.letGo)
	store.write(got[1:])
	must(t, p.result())
	f.wantCommitted(0, 2)
}
