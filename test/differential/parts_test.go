package differential

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

// The functions that pipelines are made with. Each has a twin in Parts.java.

type ints = flux.Flux[int]

type failure int

func (f failure) Error() string { return strconv.Itoa(int(f)) }

func endName(err error) string {
	if err == nil {
		return "complete"
	}
	for name, known := range map[string]error{"empty": flux.ErrEmpty, "timeout": flux.ErrTimeout, "many": flux.ErrNotSingle, "overflow": reactive.ErrOverflow} {
		if errors.Is(err, known) {
			return "error:" + name
		}
	}
	if first, ok := errors.AsType[failure](err); ok {
		return "error:" + first.Error()
	}
	return "error:" + err.Error()
}

func mix(a, b int) int { return (a*31 + b) % 997 }

func digest(batch []int) int {
	sum := 7
	for _, v := range batch {
		sum = mix(sum, v)
	}
	return sum
}

func values(seed, count int) (items []int) {
	for i := range count {
		items = append(items, (seed+i*i/2)%10)
	}
	return items
}

func notMultipleOf(n int) func(int) bool { return func(v int) bool { return v%(n+1) != 0 } }

func modulo(n int) func(int) int { return func(v int) int { return v % (n + 1) } }

func byLastDigit(a, b int) int { return a%10 - b%10 }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func failOn(n int) func(int) (int, error) {
	return func(v int) (int, error) {
		if v%8 == n {
			return 0, failure(v)
		}
		return v, nil
	}
}

func inner(each ints) func(int) ints {
	return func(v int) ints {
		switch v % 5 {
		case 3:
			return flux.Just(v)
		case 4:
			return ints{}
		}
		return each.Map(func(x int) int { return mix(v, x) })
	}
}

// slowly waits for one to three units, and reports whether the run goes on.
func slowly(ctx context.Context, unit time.Duration, v int) bool {
	select {
	case <-time.After(unit * time.Duration(1+v%3)):
		return true
	case <-ctx.Done():
		return false
	}
}

func slowlyFailOn(unit time.Duration, n int) func(context.Context, int) (int, error) {
	return func(ctx context.Context, v int) (int, error) {
		if !slowly(ctx, unit, v) {
			return 0, ctx.Err()
		}
		return failOn(n)(v)
	}
}

// free asks for everything at once, so that what comes, and when, does not depend on demand.
func free(f ints) ints { return f.OnBackpressure(sink.Unbounded()) }

// timed is free, and mixes into each item the time since the subscription.
func timed(f ints) ints {
	return free(flux.Defer(func(context.Context) ints {
		start := time.Now()
		return f.Map(func(v int) int { return mix(v, int(time.Since(start).Milliseconds()%997)) })
	}))
}

// slowConsumer requests one item at a time, and takes a while over each.
func slowConsumer(f ints, unit time.Duration) ints {
	return timed(f.ConcatMap(func(v int) ints { return flux.Just(v).DelaySubscription(unit * time.Duration(1+v%3)) }))
}

func paced(unit time.Duration, seed, count, end int) ints {
	return flux.Create(sink.Unbounded(), func(ctx context.Context, s *sink.Sink[int]) error {
		for _, v := range values(seed, count) {
			if !slowly(ctx, unit, v) || !s.Next(v) {
				return nil
			}
		}
		if slowly(ctx, unit, 0) && end == 1 {
			return failure(seed)
		}
		return nil
	})
}

func numbered(f ints) ints { return f.Index(mix) }

// lasting never fails, and outlasts its partner in a zip.
func lasting(f ints) ints { return f.OnErrorComplete().ConcatWith(flux.Range(0, 1_000_000)) }
