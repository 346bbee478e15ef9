// Package stream is the protocol between Sluice's own stages, and the parts that
// operators are built from. It is Reactive Streams with three changes, which
// [Source.Subscribe] and [From] translate at the edges:
//
//   - Items and control travel apart. Items go to an [Out], and OnSubscribe and
//     OnEnd to a [Down]. A stage such as Map touches only the first, and so is
//     absent from the control path.
//   - Every subscription gets exactly one OnEnd, after its last item, even when
//     it was cancelled. Cancel stops the nearest emitter before its next item.
//     So a stage cleans up in OnEnd, where nothing races with it.
//   - An item may be refused, as by Filter. It then uses no demand.
//
// Requests are always positive. Whoever takes an item must deliver or discard it.
//
// An operator is one of four kinds:
//
//   - A step ([Mapped], [Filtered], or any [Func]) changes items and nothing else.
//   - A [Relay] passes items on at once, and also sees requests or the end.
//   - A [Solo] has all its items before it emits, and waits only for demand.
//   - A [Pump] holds items or has several inputs, and emits from a drain loop. It
//     reads each input through an [Inlet] or an [Upstream].
//
// Steps and relays do not recover from panics. The nearest emitter upstream does,
// once per drain, and its OnEnd carries the error down.
//
// An operator's work on one item is the closure that its method taker returns.
// The compiler inlines a closure that has one call site, so [TakeEach] makes one
// loop of it and [Out.Sender], and the same code serves the Out's function.
//
// The compiler inlines nothing inside the closures of a function that was itself
// inlined. So a small function that builds a per-item closure, and does not call
// [New], is marked go:noinline.
package stream
