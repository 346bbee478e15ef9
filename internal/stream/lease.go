package stream

import "github.com/sluice/sluice/reactive"

// A Through is a [Bulk] that queues items for a pump. Whoever owns that pump's
// loop may pass items through it instead, and those use no demand.
type Through[T any] interface {
	// Onward returns the pump, and where it emits.
	Onward() (*Pump, *Out[T])
	// Clear reports whether an item would overtake none. Owner only.
	Clear() bool
}

// A Lease keeps a pump's loop from one item to the next, which saves two atomic
// writes for each. Its holder must End it before it signals that pump otherwise.
// It also recovers from its readers' panics, so that no item needs a defer.
type Lease struct {
	pump    *Pump
	passing bool       // an item is going through pump
	sending *portState // an item is going to this subscriber
}

// End frees the loop, if one is held.
func (l *Lease) End() {
	if l.pump != nil {
		l.end()
	}
}

func (l *Lease) end() {
	pump := l.pump
	l.pump = nil
	pump.Disown()
}

// Close is End as a deferred call. It recovers only from a panic downstream,
// which fails the pump or the port.
func (l *Lease) Close() {
	if port := l.sending; port != nil {
		l.sending = nil
		port.fail(recover())
	} else if l.passing {
		l.passing = false
		if value := recover(); value != nil {
			l.pump.panicked(reactive.Recovered(value))
		} else {
			l.pump.Finish(ErrGoexit)
		}
	}
	l.End()
}

// take holds the loop of pump, unless that is busy.
func (l *Lease) take(pump *Pump) bool {
	if l.End(); !pump.TryOwn() {
		return false
	}
	l.pump = pump
	return true
}

// Lend delivers item, for an owner that has deferred the lease's Close. If it
// cannot, it reports false, and Send is the way.
func (p *Port[T]) Lend(l *Lease, item T) (delivered bool) {
	if !p.Ready() {
		return false
	}
	pump := p.onward.pump
	if pump == nil {
		l.End()
		l.sending = &p.portState
		if p.out.Sender()(item) {
			p.used++
		}
		l.sending = nil
		return true
	}
	if !p.clear || l.pump != pump {
		if l.pump != pump && !l.take(pump) || !p.clear && !p.out.bulk.(Through[T]).Clear() {
			return false
		}
		p.clear = true
	}
	if !pump.Ready() {
		return false
	}
	l.passing = true
	if p.onward.out.Sender()(item) {
		pump.used++
	}
	if l.passing = false; pump.Missed() {
		l.end()
	}
	return true
}

// passRun sends what it can of items past the subscriber's queue, and sets Taken.
func (p *Port[T]) passRun(items []T) {
	pump := p.onward.pump
	if pump == nil || !pump.TryOwn() {
		return
	}
	defer pump.Disown()
	if p.out.bulk.(Through[T]).Clear() {
		defer func() { p.Taken = pump.Taken }()
		Emit(pump, p.onward.out, items[:min(len(items), chunkSize)])
	}
}
