package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/wait"
	"github.com/sluice/sluice/kafka/internal/unpack"
)

// A Journal keeps records from before their offset is committed until they are
// acked. The packages filejournal and redisjournal have one each. Its methods
// are called from several goroutines, and again after a failure.
type Journal interface {
	// Put stores records durably, replacing any at the same offsets.
	Put(ctx context.Context, p ack.Partition, records []Record) error
	// Remove deletes the records at offsets, if they are there.
	Remove(ctx context.Context, p ack.Partition, offsets []int64) error
	// Load returns the records of a partition, in offset order.
	Load(ctx context.Context, p ack.Partition) ([]Record, error)
	// Shared reports whether all members of the group see this journal. Then a
	// partition's records pass to its next owner. Otherwise this process
	// finishes them, whoever owns the partition.
	Shared() bool
}

// ErrJournalFormat is wrapped by a [Journal] that finds data which it cannot
// read. That ends the stream, where any other failure is waited out.
var ErrJournalFormat = errors.New("kafka: the journal is not in a known format")

func journalError(action string, p place, err error) error {
	err = fmt.Errorf("kafka: %s the journal of %v: %w", action, p, err)
	if errors.Is(err, ErrJournalFormat) {
		return finalError{err}
	}
	return err
}

// replay returns a partition with its journalled records queued.
func (r *run) replay(ctx context.Context, at place) (*partition, error) {
	records, err := r.journal.Load(ctx, r.name(at))
	if err != nil {
		return nil, journalError("read", at, err)
	}
	p := r.newPartition(at, 0)
	for _, record := range records {
		enqueue(p, record)
		p.replayed = append(p.replayed, record.Offset)
	}
	return p, nil
}

func enqueue(p *partition, record Record) {
	p.claim.Append([]Record{record}, record.Offset+1, unpack.Size(&record))
}

// replayLocalJournal queues all that a local journal holds, since no other
// member will ever see it.
func (r *run) replayLocalJournal() {
	for _, at := range placesOf(r.original) {
		for !r.journal.Shared() && r.ending.Err() == nil {
			p, err := r.replay(r.ending, at)
			if err == nil {
				r.hold(p)
				break
			}
			r.endure(err)
			_ = wait.For(r.ending, retryPause)
		}
	}
}

// claimJournalled returns the session's partitions. Work goes on through a
// rebalance, except on those whose journal another member may have replayed.
func (s *session) claimJournalled(ctx context.Context, starts map[place]int64) (owned []*partition, err error) {
	if s.journal.Shared() {
		s.endure(s.trimJournal(ctx))
		unbroken := s.member.id == s.previous.id && s.member.generation <= s.previous.generation+1
		s.release(func(p *partition) bool {
			_, kept := starts[p.place]
			return !kept || !unbroken
		})
		s.previous = s.member
	}
	held := map[place]*partition{}
	for _, p := range s.partitions() {
		held[p.place] = p
	}
	for at, start := range starts {
		p := held[at]
		if p == nil {
			if p, err = s.replay(ctx, at); err != nil {
				return nil, err
			}
			s.hold(p)
		}
		p.next.Store(max(start, p.next.Load()))
		owned = append(owned, p)
	}
	return owned, nil
}

// appendJournalled journals and queues as much of h as the window takes, and
// returns the offset to fetch next.
func (r *run) appendJournalled(ctx context.Context, p *partition, h unpack.Haul) (next int64, err error) {
	// A crash between the journal and the commit leaves records in both.
	records := slices.DeleteFunc(h.Records, func(record Record) bool {
		_, replayed := slices.BinarySearch(p.replayed, record.Offset)
		return replayed
	})
	if room := max(0, r.maxInFlight-r.survey().queued); len(records) > room {
		records, h.Next = records[:room], records[room].Offset
	}
	if len(records) > 0 {
		if err := r.journal.Put(ctx, p.claim.Partition(), records); err != nil {
			return 0, journalError("write", p.place, err)
		}
	}
	for _, record := range records {
		enqueue(p, detach(record))
	}
	p.claim.Append(nil, h.Next, 0)
	return h.Next, nil
}

// detach copies a record's bytes, so that a slow one does not pin its whole haul.
func detach(record Record) Record {
	record.Key, record.Value = bytes.Clone(record.Key), bytes.Clone(record.Value)
	for i, header := range record.Headers {
		record.Headers[i] = Header{Key: bytes.Clone(header.Key), Value: bytes.Clone(header.Value)}
	}
	return record
}

// trimJournal removes the records that are done.
func (r *run) trimJournal(ctx context.Context) error {
	for _, p := range r.partitions() {
		p.claim.Collect()
		if p.finished = append(p.finished, p.claim.Finished()...); len(p.finished) == 0 {
			continue
		}
		if err := r.journal.Remove(ctx, p.claim.Partition(), p.finished); err != nil {
			return journalError("trim", p.place, err)
		}
		p.finished = nil
	}
	return nil
}

// finishJournal waits for the records in flight, and removes those that are done.
func (r *run) finishJournal() error {
	r.closeAll()
	r.drain(context.Background(), func(ctx context.Context) bool {
		r.endure(r.trimJournal(ctx))
		return false
	})
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), lastCommitTimeout)
	defer cancel()
	return persist(ctx, lastCommitTimeout, func() error { return r.trimJournal(ctx) })
}
