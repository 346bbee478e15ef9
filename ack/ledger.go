package ack

import (
	"context"
	"sync/atomic"
)

// A Ledger is what the claims of one run of a source have in common. Make it
// with [NewLedger], and set its first three fields before the first claim.
type Ledger struct {
	// DeadLetter stores a rejected record. Without it, rejections are errors.
	DeadLetter func(ctx context.Context, record *Record, cause error) error
	// Store holds the offsets if delivery is exactly once, and is nil otherwise.
	Store OffsetStore
	// Journalled makes claims collect a done record wherever it stands, since a
	// journal remembers those before it. Append then takes one record at a time.
	Journalled bool
	// Fail ends the source. It does not block.
	Fail func(error)
	// Changed rings when a record is settled or a claim is fenced.
	Changed *Bell

	working atomic.Int64
	worked  atomic.Bool
	gaveUp  atomic.Bool
	rest    func() // bound once, so that Working allocates nothing
}

// Worked reports whether anybody has been [Ticket.Working] since the last call.
func (l *Ledger) Worked() bool { return l.worked.Swap(false) || l.working.Load() > 0 }

// NewLedger returns a ledger that reports misuse to fail.
func NewLedger(fail func(error)) *Ledger {
	l := &Ledger{Fail: fail, Changed: NewBell()}
	l.rest = func() {
		l.worked.Store(true)
		l.working.Add(-1)
	}
	return l
}

// A Bell wakes one goroutine. Ringing costs one load while nobody listens.
type Bell struct {
	armed atomic.Bool
	rung  chan struct{}
}

// NewBell returns a bell that is not armed.
func NewBell() *Bell { return &Bell{rung: make(chan struct{}, 1)} }

// Arm returns a channel that receives after the next Ring, and maybe sooner.
// Arm first, then check the condition, then wait.
func (b *Bell) Arm() <-chan struct{} {
	b.armed.Store(true)
	return b.rung
}

// Ring wakes the listener if the bell is armed, and disarms it.
func (b *Bell) Ring() {
	if b != nil && b.armed.Load() && b.armed.Swap(false) {
		select {
		case b.rung <- struct{}{}:
		default:
		}
	}
}
