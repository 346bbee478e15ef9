package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// Concat emits the items of each source in turn.
func Concat[T any](name string, sources ...Source[T]) Source[T] {
	if len(sources) == 0 {
		return Source[T]{}
	}
	traits := stream.Traits{Mode: stream.Sync}
	for _, src := range sources {
		traits.Mode, traits.Latest = min(traits.Mode, src.Traits.Mode), traits.Latest || src.Traits.Latest
	}
	c := &concat[T]{sources: sources}
	return c.node.Init(name, traits, c)
}

type concat[T any] struct {
	node    stream.Node[T]
	sources []Source[T]
}

func (c *concat[T]) Attach(run *stream.Run, out stream.Out[T], down stream.Down) {
	(&sequence[T]{next: c.sources[0], rest: c.sources[1:]}).start(run, out, down)
}

// Then discards the items of src as filtered, and goes on with next.
func Then[T, R any](name string, src Source[T], next Source[R]) Source[R] {
	return Concat(name, IgnoreElements[T, R](src), next)
}

// Merge emits the items of all sources, as [Flatten] does.
func Merge[T any](sources []Source[T], config Flattening) Source[T] {
	return Flatten(stream.Named(Range(0, len(sources)), ""), func(i int) Source[T] { return sources[i] }, config)
}

// MergeWith is [Merge] of all sources at once. It takes over the sources of those
// that it made itself, so that a chain which was built in a loop is one stage.
func MergeWith[T any](sources []Source[T], config Flattening) Source[T] {
	m := &merge[T]{sources: sources, config: config}
	return m.node.Init("", stream.Traits{Mode: stream.Pulled}, m)
}

type merge[T any] struct {
	node    stream.Node[T]
	sources []Source[T]
	config  Flattening
}

func (m *merge[T]) Attach(run *stream.Run, out stream.Out[T], down stream.Down) {
	all, config := m.appendTo(make([]Source[T], 0, len(m.sources))), m.config
	config.Concurrency = len(all)
	Merge(all, config).Attach(run, out, down)
}

func (m *merge[T]) appendTo(all []Source[T]) []Source[T] {
	for i := range m.sources {
		if nested, ok := stream.StageOf(&m.sources[i]).(*merge[T]); ok {
			all = nested.appendTo(all)
		} else {
			all = append(all, m.sources[i])
		}
	}
	return all
}

// SwitchIfEmpty goes on with other if src completes without an item.
func SwitchIfEmpty[T any](name string, src, other Source[T]) Source[T] {
	return fallBack(name, src, other.Traits.Mode, func(end error, emitted bool) (Source[T], bool) {
		return other, end == nil && !emitted
	})
}

// OnErrorResume goes on with the source that fn makes of src's error.
func OnErrorResume[T any](src Source[T], fn func(error) Source[T]) Source[T] {
	check.NotNil("OnErrorResume", "fn", fn != nil)
	return fallBack("OnErrorResume", src, stream.Free, func(end error, _ bool) (next Source[T], more bool) {
		if end == nil {
			return next, false
		}
		return fn(end), true
	})
}

// OnErrorReturn emits value in place of src's error, and completes.
func OnErrorReturn[T any](src Source[T], value T) Source[T] {
	return fallBack("OnErrorReturn", src, stream.Sync, func(end error, _ bool) (Source[T], bool) {
		return Just(value), end != nil
	})
}

// Materialize emits what item makes of each item, and then what last makes of
// the end, which is nil for completion.
func Materialize[T, S any](src Source[T], item func(T) S, last func(end error) S) Source[S] {
	return fallBack("Materialize", Map(src, item), stream.Sync, func(end error, _ bool) (Source[S], bool) {
		return Just(last(end)), true
	})
}

// fallBack follows src with at most one more source, whose mode is given.
func fallBack[T any](name string, src Source[T], mode stream.Mode, second plan[T]) Source[T] {
	traits := stream.Traits{Mode: min(src.Traits.Mode, mode), Latest: src.Traits.Latest}
	return stream.New(name, traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		asked := false
		follow(run, out, down, src, func(end error, emitted bool) (next Source[T], more bool) {
			if asked {
				return next, false
			}
			asked = true
			return second(end, emitted)
		})
	})
}

// Repeat subscribes to src again each time it completes, n times.
func Repeat[T any](src Source[T], n int) Source[T] {
	check.NotNegative("Repeat", "n", n)
	traits := stream.Traits{Mode: src.Traits.Mode, Latest: src.Traits.Latest}
	return stream.New("Repeat", traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		left := n
		follow(run, out, down, src, func(end error, _ bool) (Source[T], bool) {
			left--
			return src, end == nil && left >= 0
		})
	})
}
