package flux

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

// A PublishOption configures PublishOn: [Prefetch].
type PublishOption interface{ publishPrefetch() int }

// A FlatMapOption configures a stage that flattens streams: [Prefetch],
// [Concurrency], [Ordered] or [DelayErrors].
type FlatMapOption interface {
	flattening(operators.Flattening) operators.Flattening
}

// An AsyncOption configures a stage that makes concurrent calls: [Prefetch],
// [Unordered], [RetryItem] or [SkipIf].
type AsyncOption interface {
	calling(operators.Calling) operators.Calling
}

// A PrefetchOption is what [Prefetch] returns. It fits every stage that has a queue.
type PrefetchOption struct{ n int }

// Prefetch sets how many items a stage holds ahead of demand: in all for
// PublishOn, per inner stream for FlatMap, and beyond the concurrency for MapAsync.
func Prefetch(n int) PrefetchOption {
	check.Positive("Prefetch", "n", n)
	return PrefetchOption{n}
}

func (o PrefetchOption) publishPrefetch() int { return o.n }

func (o PrefetchOption) flattening(c operators.Flattening) operators.Flattening {
	c.Prefetch = o.n
	return c
}

func (o PrefetchOption) calling(c operators.Calling) operators.Calling {
	c.ReadAhead = o.n
	return c
}

type flatMapOption func(*operators.Flattening)

func (o flatMapOption) flattening(c operators.Flattening) operators.Flattening {
	o(&c)
	return c
}

// Concurrency sets how many inner streams run at a time.
func Concurrency(n int) FlatMapOption {
	check.Positive("Concurrency", "n", n)
	return flatMapOption(func(c *operators.Flattening) { c.Concurrency = n })
}

// Ordered emits the inner streams one after the other, though they run at once.
func Ordered() FlatMapOption {
	return flatMapOption(func(c *operators.Flattening) { c.Ordered = true })
}

// DelayErrors lets all other streams finish first, and then fails with the
// first 256 errors joined.
func DelayErrors() DelayErrorsOption { return DelayErrorsOption{} }

// A DelayErrorsOption is what [DelayErrors] returns.
type DelayErrorsOption struct{}

func (DelayErrorsOption) flattening(c operators.Flattening) operators.Flattening {
	c.DelayErrors = true
	return c
}

type asyncOption func(*operators.Calling)

func (o asyncOption) calling(c operators.Calling) operators.Calling {
	o(&c)
	return c
}

// Unordered emits results as they come, so that a slow call holds up no other.
func Unordered() AsyncOption { return asyncOption(func(c *operators.Calling) { c.Unordered = true }) }

const (
	defaultConcurrency   = 256
	defaultInnerPrefetch = 32
)

func flattening(name string, options []FlatMapOption) operators.Flattening {
	config := operators.Flattening{Name: name, Concurrency: defaultConcurrency, Prefetch: defaultInnerPrefetch}
	for _, option := range options {
		check.NotNil(name, "option", option != nil)
		config = option.flattening(config)
	}
	return config
}

// concatenating is flattening, one stream at a time.
func concatenating(name string, options []FlatMapOption) operators.Flattening {
	config := flattening(name, options)
	config.Concurrency, config.Ordered = 1, true
	return config
}

func calling(name string, n int, options []AsyncOption) operators.Calling {
	config := operators.Calling{Name: name, Concurrency: n}
	for _, option := range options {
		check.NotNil(name, "option", option != nil)
		config = option.calling(config)
	}
	return config
}
