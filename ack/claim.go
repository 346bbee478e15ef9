package ack

import (
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
)

// A Partition names what a claim is on.
type Partition struct {
	Cluster   string // empty if the brokers give no id
	Group     string
	Topic     string
	TopicID   string // changes when the topic is recreated; empty if the broker has none
	Partition int32
}

// A Claim is one spell of owning a partition. It queues the records that the
// source has read, issues their tickets, and knows how far they are done. A
// partition that is lost and regained gets a new claim. Its methods are safe
// from any goroutine.
type Claim struct {
	ledger    *Ledger
	partition Partition
	ctx       context.Context
	cancel    context.CancelFunc
	fenced    atomic.Bool
	writer    atomic.Pointer[Bell] // of the Order that owns the claim

	moving sync.Mutex // held while the stored offset may change
	stored atomic.Int64

	mu       sync.Mutex
	runs     []run // those with a record that is not yet collected
	head     int64 // index of the first record that is not done
	issued   int64 // index of the first record that has no ticket
	appended int64 // index that the next record will get
	end      int64 // the offset after all that was appended
	bytes    int64
	done     int64   // records that are collected
	finished []int64 // their offsets, in a journalled claim, until they are taken
}

// A run is the records of one Append, which share their memory.
type run struct {
	entries []entry
	bytes   int64
}

// Claim starts a claim at an offset. With a [Ledger.Store], that is the stored
// one. The claim's context has the values of ctx, and ends only when it is fenced.
func (l *Ledger) Claim(ctx context.Context, partition Partition, start int64) *Claim {
	c := &Claim{ledger: l, partition: partition, end: start}
	c.ctx, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	c.stored.Store(start)
	return c
}

// Partition returns what the claim is on.
func (c *Claim) Partition() Partition { return c.partition }

// Store returns the store that holds the claim's offset, or nil unless
// delivery is exactly once. A nil claim has none.
func (c *Claim) Store() OffsetStore {
	if c == nil {
		return nil
	}
	return c.ledger.Store
}

// Append queues records, in offset order, and keeps the slice. They hold on to
// bytes of memory, and next is the offset to read after them. With no records,
// it passes over a gap in the log.
func (c *Claim) Append(records []Record, next, bytes int64) {
	entries := make([]entry, len(records))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Fenced() {
		return
	}
	for i := range entries {
		e := &entries[i]
		e.entry, e.claim, e.record = e, c, &records[i]
		e.offset, e.index = records[i].Offset, c.appended+int64(i)
		e.state.Store(1)
	}
	if len(entries) > 0 {
		c.runs = append(c.runs, run{entries, bytes})
		c.appended += int64(len(entries))
		c.bytes += bytes
	}
	c.end = next
}

// Issue appends up to limit queued records to out, each with its first ticket.
func (c *Claim) Issue(out []Envelope[*Record], limit int) []Envelope[*Record] {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Fenced() {
		return out
	}
	from := c.issued
	c.issued = min(c.appended, from+int64(limit))
	for e := range c.between(from, c.issued) {
		out = append(out, Envelope[*Record]{e.record, Ticket{cell: &e.cell}})
	}
	return out
}

// Recall puts the n records that were issued last back in the queue. Their
// envelopes must not have been used.
func (c *Claim) Recall(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.issued -= int64(n)
}

// between yields the entries with an index in [from, to). The caller holds mu.
func (c *Claim) between(from, to int64) func(func(*entry) bool) {
	return func(yield func(*entry) bool) {
		first := sort.Search(len(c.runs), func(i int) bool { return c.runs[i].end() > from })
		for _, r := range c.runs[first:] {
			for i := max(0, from-r.entries[0].index); i < int64(len(r.entries)); i++ {
				if e := &r.entries[i]; e.index >= to || !yield(e) {
					return
				}
			}
		}
	}
}

func (r run) end() int64 { return r.entries[0].index + int64(len(r.entries)) }

// Progress is the state of a claim at one moment.
type Progress struct {
	Position  int64 // all before this offset is done
	Done      int64 // records collected
	InFlight  int   // records issued and not collected
	Queued    int   // records that are not yet issued
	Bytes     int64 // memory of the records in flight and queued
	Abandoned bool  // a cancel or an error dropped the record at Position
}

// Collect forgets the records before the first that is not done, and returns
// the claim's progress. Once the claim is fenced, that stays as it was.
func (c *Claim) Collect() Progress {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.Fenced():
	case c.ledger.Journalled:
		c.collectAnywhere()
	default:
		c.collectPrefix()
	}
	p := Progress{
		Position: c.end, Done: c.done, Bytes: c.bytes,
		InFlight: int(c.issued - c.done), Queued: int(c.appended - c.issued),
	}
	for e := range c.between(c.head, c.appended) {
		p.Position, p.Abandoned = e.offset, e.state.Load()&abandoned != 0
		break
	}
	return p
}

func (c *Claim) collectPrefix() {
	for e := range c.between(c.head, c.issued) {
		if !isDone(e.state.Load()) {
			break
		}
		c.head++
	}
	c.done = c.head
	for len(c.runs) > 0 && c.runs[0].end() <= c.head {
		c.bytes -= c.runs[0].bytes
		c.runs[0] = run{}
		c.runs = c.runs[1:]
	}
}

func (c *Claim) collectAnywhere() {
	c.runs = slices.DeleteFunc(c.runs, func(r run) bool {
		e := &r.entries[0]
		if !isDone(e.state.Load()) {
			return false
		}
		c.done++
		c.bytes -= r.bytes
		c.finished = append(c.finished, e.offset)
		return true
	})
}

// Finished returns the offsets that a journalled claim has collected since the
// last call.
func (c *Claim) Finished() []int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	offsets := c.finished
	c.finished = nil
	return offsets
}

// Fence ends the claim: later acks change nothing, and its context ends.
func (c *Claim) Fence() {
	c.mu.Lock()
	c.fenced.Store(true)
	c.runs = slices.Clone(c.runs[:min(1, len(c.runs))]) // a stray ticket must not pin the rest
	c.mu.Unlock()
	c.cancel()
	c.changed()
}

// Fenced reports whether the claim has ended.
func (c *Claim) Fenced() bool { return c.fenced.Load() }

func (c *Claim) changed() {
	if c != nil {
		c.ledger.Changed.Ring()
		c.writer.Load().Ring()
	}
}
