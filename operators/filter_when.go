package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// FilterWhen passes on each item for which the source that keep makes begins with true.
func FilterWhen[T any](src Source[T], keep func(T) Source[bool], config Flattening) Source[T] {
	check.NotNil(config.Name, "keep", keep != nil)
	traits := stream.Traits{Mode: min(src.Traits.Mode, stream.Pulled)}
	return stream.New(config.Name, traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		discard := stream.DiscardOf[T](run)
		Flatten(src, func(item T) (none Source[T]) {
			answer := keep(item)
			switch kept, isScalar := stream.Value(answer); {
			case !isScalar:
				return withheld(item, Find("Answer", answer, identity[bool], true), identity[bool])
			case kept:
				return stream.Scalar(item)
			}
			discard.Item(item, reactive.Filtered)
			return none
		}, config).Attach(run, out, down)
	})
}

// DelayUntil passes on each item when the source that fn makes of it has completed.
func DelayUntil[T, U any](src Source[T], fn func(T) Source[U], config Flattening) Source[T] {
	check.NotNil(config.Name, "fn", fn != nil)
	return Flatten(src, func(item T) Source[T] {
		trigger := fn(item)
		if stream.Known(trigger) >= 0 {
			return stream.Scalar(item)
		}
		return withheld(item, trigger, func(U) bool { return true })
	}, config)
}

// withheld emits item once signal has completed, unless keep refuses a signal.
func withheld[T, U any](item T, signal Source[U], keep func(U) bool) Source[T] {
	src := reduce("Withhold", signal, func(r *reducer[T]) stream.Out[U] {
		r.value, r.has, r.discard = item, true, stream.DiscardOf[T](r.Run)
		return stream.Func(func(value U) bool {
			if r.has && !keep(value) {
				r.discard.Item(r.take(), reactive.Filtered)
			}
			return true
		})
	})
	src.Traits = stream.Traits{} // Flatten may never attach a Sync source, and item would be lost
	return src
}
