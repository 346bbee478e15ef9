package kafka

import (
	"context"
	"sync"
)

// How many records a partition delivers before the next has its turn.
const (
	longTurn  = 2048
	shortTurn = 8 // when interleaving
)

// deliver hands records downstream, as far as there is demand and room in the
// window, until the run ends.
func (r *run) deliver() {
	r.out.OnRequest(func(int64) { r.wake() })
	defer context.AfterFunc(r.ending, r.closeAll)()
	turnLength := longTurn
	if r.interleave {
		turnLength = shortTurn
	}
	batch := make([]Message, 0, turnLength)
	var acked <-chan struct{}
	for turn := 0; r.ending.Err() == nil; {
		load := r.survey()
		asking := r.out.Requested() > 0
		if r.hasRoom(load) {
			r.room.open()
		}

		if free := r.maxInFlight - load.inFlight; asking && free > 0 && load.queued > 0 && r.deliverTurn(&turn, min(free, turnLength), batch) {
			acked = nil
			continue
		}
		full := load.inFlight >= r.maxInFlight || load.bytes >= r.maxBytes
		if full && acked == nil {
			acked = r.ledger.Changed.Arm()
			continue // an ack may have come just before
		}
		r.starved.Store(asking && full)
		select {
		case <-r.news:
		case <-acked:
		case <-r.ending.Done():
		}
		r.starved.Store(false)
		acked = nil
	}
}

// deliverTurn delivers up to limit records of the next partition that has any.
func (r *run) deliverTurn(turn *int, limit int, batch []Message) bool {
	r.delivering.Store(true)
	defer r.delivering.Store(false)
	partitions := r.partitions()
	for range partitions {
		*turn++
		p := partitions[*turn%len(partitions)]
		left := limit
		for left > 0 && !p.closed.Load() {
			sent := r.send(p, p.claim.Issue(batch, int(min(int64(left), r.out.Requested()))))
			if sent == 0 {
				break
			}
			left -= sent
		}
		if left < limit {
			return true
		}
	}
	return false
}

// send delivers batch until its partition closes, and puts the rest back.
func (r *run) send(p *partition, batch []Message) (sent int) {
	r.received.Add(int64(len(batch)))
	for sent < len(batch) && !p.closed.Load() {
		sent++
		if !r.out.Next(batch[sent-1]) {
			r.end()
			p.closed.Store(true)
		}
	}
	if rest := len(batch) - sent; rest > 0 {
		r.received.Add(int64(-rest))
		p.claim.Recall(rest)
	}
	clear(batch)
	return sent
}

func (r *run) closeAll() {
	for _, p := range r.partitions() {
		p.closed.Store(true)
	}
}

func (r *run) wake() {
	select {
	case r.news <- struct{}{}:
	default:
	}
}

// hasRoom reports whether to fetch. The first request starts the fetching,
// which then keeps a little ahead of demand.
func (r *run) hasRoom(load load) bool {
	return (r.interleave && r.journal == nil || load.queued <= r.maxInFlight/2) && load.bytes < r.maxBytes &&
		(r.received.Load() > 0 || r.out.Requested() > 0)
}

// awaitRoom reports whether there was room to fetch before ctx ended.
func (r *run) awaitRoom(ctx context.Context) bool {
	for ctx.Err() == nil {
		opened := r.room.next()
		if r.hasRoom(r.survey()) {
			return true
		}
		select {
		case <-opened:
		case <-ctx.Done():
		}
	}
	return false
}

// A gate wakes all who wait at it.
type gate struct {
	mu     sync.Mutex
	opened chan struct{}
}

// next returns a channel that the next call of open closes.
func (g *gate) next() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened == nil {
		g.opened = make(chan struct{})
	}
	return g.opened
}

func (g *gate) open() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened != nil {
		close(g.opened)
		g.opened = nil
	}
}
