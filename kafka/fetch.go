package kafka

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/IBM/sarama"
)

// Kafka counts a fetch in compressed bytes, and sarama unpacks all of it. So a
// partition's fetches start small, and follow what they turn out to unpack to.
const (
	leastFetchSize = 64 // the broker sends one whole batch in any case
	mostFetchSize  = 1 << 20
	leastResponse  = 16 << 10 // over all partitions
	mostUnpacked   = 4 << 20
)

// refill is how soon a partition that had enough queued is looked at again.
const refill = 10 * time.Millisecond

// fetchAll keeps a fetcher running for each leader. When one fails, the others
// go on for a moment, and then the partitions are shared out afresh.
func (s *session) fetchAll(ctx context.Context) {
	for ctx.Err() == nil && slices.ContainsFunc(s.owned, s.hasMore) {
		plan, replan := context.WithCancel(ctx)
		var fetchers sync.WaitGroup
		failed := func(err error) {
			if err != nil && ctx.Err() == nil {
				s.endure(err)
				pause(plan, 2*retryPause)
				replan()
			}
		}
		led := map[string][]*partition{}
		for _, p := range s.owned {
			leader, err := s.link.Leader(p.topic, p.partition)
			if err != nil {
				fetchers.Go(func() { failed(fmt.Errorf("kafka: find the leader of %v: %w", p.place, err)) })
				continue
			}
			led[leader.Addr()] = append(led[leader.Addr()], p)
		}
		for addr, partitions := range led {
			target := min(mostUnpacked, s.maxBytes/int64(4*len(led)))
			f := fetcher{s.run, partitions, target, target}
			if s.interleave {
				f.share /= int64(len(partitions))
			}
			fetchers.Go(func() { failed(f.fetchFrom(ctx, plan, addr)) })
		}
		fetchers.Wait()
		if plan.Err() != nil && ctx.Err() == nil {
			s.endure(s.link.RefreshMetadata(s.topics...))
		}
		replan()
	}
}

// A fetcher reads the partitions that one broker leads.
type fetcher struct {
	*run
	led    []*partition
	target int64 // what a fetch should unpack to
	share  int64 // and how much of that may be one partition's
}

// fetchFrom fetches until plan ends, or at once when ctx does. It has a
// connection of its own, so that no heartbeat or commit waits behind a long poll.
func (f fetcher) fetchFrom(ctx, plan context.Context, addr string) error {
	config := boundTo(ctx, f.endpoint.config)
	config.Net.ReadTimeout = f.fetchWait + 30*time.Second
	broker := sarama.NewBroker(addr)
	if err := broker.Open(config); err != nil {
		return err
	}
	defer func() { _ = broker.Close() }() // it fails only if the connection is gone already
	for {
		f.led = slices.DeleteFunc(f.led, func(p *partition) bool { return !f.hasMore(p) })
		if len(f.led) == 0 || !f.awaitRoom(plan) {
			return nil
		}
		request := f.request(config)
		if request == nil {
			pause(plan, refill)
			continue
		}
		response, err := broker.Fetch(request)
		if err == nil {
			err = asError(sarama.KError(response.ErrorCode))
		}
		if err != nil {
			return fmt.Errorf("kafka: fetch from broker %s: %w", addr, err)
		}
		var failures []error
		for _, p := range f.led {
			if block := response.GetBlock(p.topic, p.partition); block != nil {
				failures = append(failures, f.accept(ctx, p, block))
			}
		}
		f.wake()
		f.resize()
		f.led = append(f.led[1:], f.led[0]) // a journal's room goes to the first
		if i := slices.IndexFunc(failures, isFinal); i >= 0 {
			return failures[i]
		}
		if err := cmp.Or(failures...); err != nil {
			return err
		}
	}
}

// request returns the next fetch, or nil if all partitions have enough queued.
func (f fetcher) request(config *sarama.Config) *sarama.FetchRequest {
	request := &sarama.FetchRequest{
		Version: 10, SessionEpoch: -1, Isolation: config.Consumer.IsolationLevel,
		MinBytes: 1, MaxWaitTime: int32(f.fetchWait.Milliseconds()),
	}
	// sarama lists the partitions in random order, so each gets its turn to be
	// first, which is when the broker sends a batch of any size.
	for _, p := range f.led {
		if f.interleave && p.claim.Collect().Queued > min(readAhead, f.maxInFlight/2) {
			request.MaxWaitTime = min(request.MaxWaitTime, int32(refill.Milliseconds())) // it may soon run dry
			continue
		}
		request.AddBlock(p.topic, p.partition, p.next.Load(), p.fetchSize, -1)
		request.MaxBytes = max(request.MaxBytes, p.fetchSize, leastResponse)
		if !p.checked.Load() {
			request.MaxWaitTime = 0
		}
	}
	if request.MaxBytes == 0 {
		return nil
	}
	return request
}

// accept queues what a fetch brought for p.
func (f fetcher) accept(ctx context.Context, p *partition, block *sarama.FetchResponseBlock) error {
	if block.Err == sarama.ErrOffsetOutOfRange {
		return f.outOfRange(p)
	}
	from, limit := p.next.Load(), int64(math.MaxInt64)
	if f.untilEnd {
		limit = max(from, f.ends[p.place])
	}
	got, err := unpack(p.place, block, from, limit)
	if err != nil {
		return fmt.Errorf("kafka: fetch %v at offset %d: %w", p.place, from, err)
	}
	end := block.LastStableOffset
	if f.endpoint.config.Consumer.IsolationLevel == sarama.ReadUncommitted {
		end = block.HighWaterMarkOffset
	}
	p.end.Store(end)
	p.unpacked = got.bytes
	if f.journal != nil {
		if got.next, err = f.appendJournalled(ctx, p, got); err != nil {
			return err
		}
	} else {
		p.claim.Append(got.records, got.next, got.bytes)
	}
	p.next.Store(got.next)
	p.checked.Store(true)
	return nil
}

// resize fits each partition's next fetch to what the last one unpacked to.
func (f fetcher) resize() {
	var total int64
	for _, p := range f.led {
		total += p.unpacked
	}
	for _, p := range f.led {
		if p.unpacked == 0 {
			continue
		}
		size := int64(p.fetchSize)
		// A partition may have got little because its log ended, or because others
		// filled the response. Neither says that it could take more.
		most := size
		if p.next.Load() < p.end.Load() {
			most = max(size, min(4*size, size*f.target/total))
		}
		p.fetchSize = int32(max(leastFetchSize, min(size*f.share/p.unpacked, most, mostFetchSize)))
		p.unpacked = 0
	}
}
