package reactive

import (
	"context"
	"reflect"
)

// A Reason says why an item was not delivered.
type Reason uint8

// The reasons for a discard. The first two are drops on purpose.
const (
	Filtered  Reason = iota + 1 // a stage such as Filter chose to leave it out
	Overflow                    // an overflow strategy dropped it
	Cancelled                   // the run was cancelled while it was held
	Failed                      // the run failed on it, or while it was held
)

func (r Reason) String() string {
	return [...]string{"none", "filtered", "overflow", "cancelled", "failed"}[r]
}

// OnPurpose reports whether the pipeline meant to drop the item.
func (r Reason) OnPurpose() bool { return r == Filtered || r == Overflow }

// A Discardable item is told when it is discarded, with or without a hook.
type Discardable interface {
	Discarded(Reason)
}

// A Hook is the chain of discard functions of a run. Nil is the empty chain.
type Hook struct {
	accepts reflect.Type
	call    func(item any, reason Reason)
	next    *Hook
}

// NewHook returns a chain that calls fn for each discarded E, and then next.
// A slice counts as a batch, and fn gets each member, unless E is that slice's
// own type or the slice holds bytes.
func NewHook[E any](next *Hook, fn func(E, Reason)) *Hook {
	return &Hook{reflect.TypeFor[E](), func(item any, reason Reason) {
		typed, _ := item.(E) // a nil interface is an ordinary item
		fn(typed, reason)
	}, next}
}

type hookKey struct{}

// WithDiscard returns a context whose runs call fn for each E that they
// discard, on any goroutine, and then the hooks that ctx already has.
func WithDiscard[E any](ctx context.Context, fn func(E, Reason)) context.Context {
	return WithHook(ctx, NewHook(HookOf(ctx), fn))
}

// WithHook returns a context whose runs have exactly this chain.
func WithHook(ctx context.Context, hook *Hook) context.Context {
	return context.WithValue(ctx, hookKey{}, hook)
}

// HookOf returns the chain of the run that ctx belongs to.
func HookOf(ctx context.Context) *Hook {
	hook, _ := ctx.Value(hookKey{}).(*Hook)
	return hook
}

// A Discard accounts for items that will not be delivered. It is nil when
// nobody would notice, so call it through its methods.
type Discard[T any] func(T, Reason)

// Item discards one item.
func (d Discard[T]) Item(item T, reason Reason) {
	if d != nil {
		d(item, reason)
	}
}

// Items discards each of items.
//
//go:noinline
func (d Discard[T]) Items(items []T, reason Reason) {
	if d != nil {
		for _, item := range items {
			d(item, reason)
		}
	}
}

// DiscardOf returns the Discard of the run that ctx belongs to. Call it once
// per subscription.
func DiscardOf[T any](ctx context.Context) Discard[T] {
	return NewDiscard[T](HookOf(ctx), ScopeOf(ctx))
}

// NewDiscard returns a Discard that calls hook, and then the item's own
// Discarded method. A panic in either is reported to scope.
func NewDiscard[T any](hook *Hook, scope *Scope) Discard[T] {
	if hook == nil && !mayHoldType[T, Discardable]() {
		return nil
	}
	return func(item T, reason Reason) { discard(hook, scope, item, reason) }
}

func discard(hook *Hook, scope *Scope, item any, reason Reason) {
	for h := hook; h != nil; h = h.next {
		members(item, h.accepts, func(member any) {
			scope.Report(Try(func() error { h.call(member, reason); return nil }))
		})
	}
	scope.Report(Try(func() error { Settle(item, reason); return nil }))
}

// Settle tells a [Discardable] item, or each such member of a batch, that it
// was discarded. It calls no hook.
func Settle(item any, reason Reason) {
	members(item, discardable, func(member any) {
		if d, ok := member.(Discardable); ok {
			d.Discarded(reason)
		}
	})
}
