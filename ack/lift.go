package ack

import (
	"cmp"
	"context"

	"github.com/sluice/sluice/reactive"
)

// Map lifts fn over envelopes, for Flux.Map.
func Map[T, R any](fn func(T) R) func(Envelope[T]) Envelope[R] {
	mustHave(fn != nil, "Map")
	return func(e Envelope[T]) Envelope[R] { return e.With(fn(e.Value)) }
}

// Filter lifts keep over envelopes, for Flux.Filter.
func Filter[T any](keep func(T) bool) func(Envelope[T]) bool {
	mustHave(keep != nil, "Filter")
	return func(e Envelope[T]) bool { return keep(e.Value) }
}

// TryMap lifts fn over envelopes, for Flux.TryMap. An error marked [Bad]
// rejects the record, and the stream goes on if it is dead-lettered. Any other
// ends the stream, as a [*RecordError].
func TryMap[T, R any](fn func(T) (R, error)) func(Envelope[T]) (Envelope[R], error) {
	mustHave(fn != nil, "TryMap")
	return func(e Envelope[T]) (Envelope[R], error) {
		value, err := fn(e.Value)
		if err != nil {
			return Envelope[R]{}, e.failure(err)
		}
		return e.With(value), nil
	}
}

// MapAsync lifts fn over envelopes, for Flux.MapAsync and Flux.MapByKey, and
// treats errors as [TryMap] does. When a record's partition is lost, fn's
// context ends and the record is skipped.
func MapAsync[T, R any](fn func(context.Context, T) (R, error)) func(context.Context, Envelope[T]) (Envelope[R], error) {
	mustHave(fn != nil, "MapAsync")
	return func(ctx context.Context, e Envelope[T]) (Envelope[R], error) {
		if e.Fenced() {
			return Envelope[R]{}, e.failure(nil)
		}
		defer e.Working()()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(e.Context(), cancel)()
		value, err := fn(ctx, e.Value)
		if err != nil {
			return Envelope[R]{}, e.failure(err)
		}
		return e.With(value), nil
	}
}

// failure turns the error of a lifted function into that of its stage.
func (t Ticket) failure(err error) error {
	switch {
	case t.Fenced():
		return cmp.Or(t.GivenUp(), reactive.ErrSkip)
	case !IsBad(err):
		return t.Blame(err) // which still matches ErrSkip, if fn returned that
	}
	if err := t.Reject(err); err != nil {
		return err
	}
	return reactive.ErrSkip
}

// Split returns an envelope for each of parts, in place of e. The record is
// done when all of them are, and at once if there are none.
func Split[T, R any](e Envelope[T], parts []R) []Envelope[R] {
	if len(parts) == 0 {
		e.Discarded(reactive.Filtered)
	}
	out := make([]Envelope[R], len(parts))
	for i, part := range parts {
		out[i] = e.With(part)
	}
	return out
}

func mustHave(ok bool, name string) {
	if !ok {
		panic("ack." + name + ": the function is nil")
	}
}
