package kafka

import (
	"context"
	"fmt"
	"hash/maphash"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
)

// An Ordering says which records [Process] must handle one after the other.
type Ordering uint8

// The orderings, from the strictest.
const (
	ByPartition Ordering = iota + 1
	ByKey                // records without a key have no order
	Unordered
)

// readAhead is how far Process looks past slow keys, unless flux.Prefetch says otherwise.
const readAhead = 1024

// Process calls fn on up to workers records at once, however few partitions
// there are, and emits the results in envelopes that are still to be acked. A
// slow key holds up no other until its records fill the window: workers plus
// 1,024, or plus [flux.Prefetch]. Errors are treated as [ack.MapAsync] says.
func Process[T, R any](
	records flux.Flux[ack.Envelope[T]], workers int, ordering Ordering,
	fn func(context.Context, T) (R, error), options ...flux.AsyncOption,
) flux.Flux[ack.Envelope[R]] {
	options = append([]flux.AsyncOption{flux.Prefetch(readAhead)}, options...)
	switch ordering {
	case ByPartition:
		return flux.From(interleaved[ack.Envelope[T]]{records}).MapByKey(workers, ack.Envelope[T].Claim, ack.MapAsync(fn), options...)
	case ByKey:
		seed := maphash.MakeSeed()
		key := func(e ack.Envelope[T]) uint64 { return hashKey(seed, e.Origin()) }
		return records.MapByKey(workers, key, ack.MapAsync(fn), options...)
	case Unordered:
		return records.MapAsync(workers, ack.MapAsync(fn), append(options, flux.Unordered())...)
	}
	panic(fmt.Sprintf("kafka.Process: ordering %d is not ByPartition, ByKey or Unordered", ordering))
}

// ProcessEach is [Process] as the end of a pipeline. It acks each record for
// which fn returns nil, and blocks until the stream ends.
func ProcessEach[T any](
	ctx context.Context, records flux.Flux[ack.Envelope[T]], workers int, ordering Ordering,
	fn func(context.Context, T) error, options ...flux.AsyncOption,
) error {
	if fn == nil {
		panic("kafka.ProcessEach: fn is nil")
	}
	call := func(ctx context.Context, value T) (struct{}, error) { return struct{}{}, fn(ctx, value) }
	return Process(records, workers, ordering, call, options...).ForEach(ack.Promise(ctx), func(e ack.Envelope[struct{}]) error {
		e.Ack()
		return nil
	})
}

// hashKey spares a copy of each key. Two keys that collide only take turns.
func hashKey(seed maphash.Seed, record *Record) uint64 {
	if record == nil || record.Key == nil {
		return maphash.Comparable(seed, record)
	}
	return maphash.Bytes(seed, record.Key)
}

// interleaved asks the consumer upstream to mix its partitions finely. It
// usually delivers long runs of one, which suit a batching writer, but would
// leave all workers but one idle.
type interleaved[T any] struct{ reactive.Publisher[T] }

type interleaveKey struct{}

func (p interleaved[T]) Subscribe(ctx context.Context, s reactive.Subscriber[T]) {
	p.Publisher.Subscribe(context.WithValue(ctx, interleaveKey{}, true), s)
}
