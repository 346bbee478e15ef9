package flux_test

import (
	"context"
	"iter"
	"testing"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/sink"
)

// useCases are what a service adds to a plain pipeline: a context that can end,
// a range loop, limited demand, and a producer that pushes.
func useCases() []versus {
	ranged := func(assemble func(n int) ints) func(int) int {
		return func(n int) int { return summedSeq(assemble(n).All(context.Background())) }
	}
	rangedByHand := func(n int) int {
		return summedSeq(func(yield func(int, error) bool) {
			for v := 0; v < n && yield(user.double(v), nil); v++ {
			}
		})
	}
	pushed := func(stages func(ints) ints) func(int) int {
		return func(n int) int { return summed(stages(created(n))) }
	}
	received := func(consumer func(add adder) adder) func(int) int {
		return byHand(func(n int, add adder) {
			consume := consumer(add)
			for v := range rangeChan(n, 256) {
				_ = consume(v)
			}
		})
	}
	return []versus{
		{"ForEachUnderContext", underContext(func(ctx context.Context, n int, add adder) {
			_ = flux.Range(0, n).Map(user.double).ForEach(ctx, add)
		}), underContext(func(ctx context.Context, n int, add adder) {
			for v := 0; v < n && add(user.double(v)) == nil && ctx.Err() == nil; v++ {
			}
		}), 0},
		{"All", ranged(func(n int) ints { return flux.Range(0, n).Map(user.double) }), rangedByHand, 0},
		{"AllBehindFlatMap", ranged(func(n int) ints { return flux.Range(0, n).FlatMapMono(user.mono) }), rangedByHand, 0},
		{"AllBehindCreate", ranged(created), queuedByHand(256), 0},
		{"AllBehindShare", ranged(func(n int) ints { return flux.Range(0, n).Share() }), queuedByHand(256), 0},
		// An iterator that may have to pause must be pulled by hand too.
		{"FlatMapSeqLimited", onRange(func(f ints, _ int) ints { return f.FlatMapSeq(user.seq).LimitRate(32) }), byHand(func(n int, add adder) {
			next, stop := iter.Pull(func(yield func(int) bool) {
				for v := range n {
					user.seq(v)(yield)
				}
			})
			defer stop()
			for v, more := next(); more && add(v) == nil; v, more = next() {
			}
		}), 0},
		{"CreateFlatMap", pushed(func(f ints) ints { return f.FlatMapMono(user.mono) }), received(func(add adder) adder {
			return func(v int) error { return add(user.double(v)) }
		}), 0},
		{"CreateGroupBy", pushed(func(f ints) ints {
			return f.GroupBy(user.even).FlatMap(func(g flux.Group[bool, int]) ints { return g.Flux })
		}), received(func(add adder) adder {
			groups := map[bool]adder{false: newConsumer(add), true: newConsumer(add)}
			return func(v int) error { return groups[user.even(v)](v) }
		}), 0},
		{"CreateZip", pushed(func(f ints) ints { return flux.Zip(f, f, user.plus) }), byHand(func(n int, add adder) {
			other := rangeChan(n, 256)
			for v := range rangeChan(n, 256) {
				_ = add(user.plus(v, <-other))
			}
		}), 0},
	}
}

func created(n int) ints {
	return flux.Create(sink.Buffer(256), func(_ context.Context, s *sink.Sink[int]) error {
		for v := 0; v < n && s.Next(v); v++ {
		}
		return nil
	})
}

func underContext(loop func(ctx context.Context, n int, add adder)) func(int) int {
	return byHand(func(n int, add adder) {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		loop(ctx, n, add)
	})
}

// summedSeq is the checksum of a sequence, which neither side can inline.
//
//go:noinline
func summedSeq(items iter.Seq2[int, error]) (sum int) {
	for v, err := range items {
		if err != nil {
			panic(err)
		}
		sum += v
	}
	return sum
}

func BenchmarkVersusInUse(b *testing.B) { benchmarkVersus(b, useCases()) }

func TestUseCasesAgreeAndDoNotAllocate(t *testing.T) { testVersus(t, useCases()) }
