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
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/wait"
	"github.com/sluice/sluice/kafka/internal/unpack"
)

// Kafka counts a fetch in compressed bytes, so its size follows what the last one
// unpacked to. That is for fairness and for few round trips: memory is bounded by
// unpacking only as there is room.
const (
	leastResponse = 16 << 10 // the broker sends one whole batch in any case
	mostUnpacked  = 4 << 20
	// A fetch is spread over this many partitions, so that several writers have work.
	usualSpread = 4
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
				_ = wait.For(plan, 2*retryPause)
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
			f := newFetcher(s.run, partitions, min(mostUnpacked, s.maxBytes/int64(4*len(led))))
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
	led     []*partition // those that have waited longest come first
	byPlace map[place]*partition
	target  int64 // what a fetch should unpack to
	size    int64 // and so its size as the broker counts
	spread  int64 // how many partitions share the latest

	packed, unpacked int64 // of the latest fetch
}

func newFetcher(r *run, led []*partition, target int64) *fetcher {
	f := &fetcher{run: r, led: led, byPlace: map[place]*partition{}, target: target, size: leastResponse}
	for _, p := range led {
		f.byPlace[p.place] = p
	}
	return f
}

// fetchFrom fetches until plan ends, or at once when ctx does. It has a
// connection of its own, so that no heartbeat or commit waits behind a long poll.
func (f *fetcher) fetchFrom(ctx, plan context.Context, addr string) error {
	failed := func(err error) error { return fmt.Errorf("kafka: fetch from broker %s: %w", addr, err) }
	line, err := openLine(ctx, f.endpoint.config, addr)
	if err != nil {
		return failed(err)
	}
	defer line.close()
	for {
		f.led = slices.DeleteFunc(f.led, func(p *partition) bool { return !f.hasMore(p) })
		if len(f.led) == 0 || !f.awaitRoom(plan) {
			return nil
		}
		request := f.request()
		if request == nil {
			_ = wait.For(plan, refill)
			continue
		}
		response, err := line.fetch(request)
		if err != nil {
			return failed(err)
		}
		if err := f.acceptAll(ctx, plan, response); err != nil {
			return err
		}
		f.resize()
		if response.ThrottleMillis > 0 {
			_ = wait.For(plan, time.Duration(response.ThrottleMillis)*time.Millisecond)
		}
	}
}

// request returns the next fetch, or nil if all partitions have enough queued.
func (f *fetcher) request() *kmsg.FetchRequest {
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = int8(f.endpoint.config.Consumer.IsolationLevel)
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, int32(f.size), int32(f.fetchWait.Milliseconds())
	var asked []*partition
	var behind int64
	for _, p := range f.led {
		if f.interleave && p.claim.Collect().Queued > min(readAhead, f.maxInFlight/2) {
			request.MaxWaitMillis = min(request.MaxWaitMillis, int32(refill.Milliseconds())) // it may soon run dry
			continue
		}
		asked = append(asked, p)
		if !p.checked.Load() {
			request.MaxWaitMillis = 0
			behind++
		} else if p.next.Load() < p.end.Load() {
			behind++
		}
	}
	if len(asked) == 0 {
		return nil
	}
	if f.spread = min(max(behind, 1), usualSpread); f.interleave {
		f.spread = int64(len(f.led))
	}
	// The broker fills its answer in this order, and gives the first a batch of any size.
	for _, p := range asked {
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != p.topic {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: p.topic})
		}
		part, topic := kmsg.NewFetchRequestTopicPartition(), &request.Topics[len(request.Topics)-1]
		part.Partition, part.FetchOffset = p.partition, p.next.Load()
		part.PartitionMaxBytes = int32(max(f.size/f.spread, min(p.batchSize, f.size), 1))
		topic.Partitions = append(topic.Partitions, part)
	}
	return request
}

// acceptAll queues what a fetch brought, which waits for room until plan ends.
func (f *fetcher) acceptAll(ctx, plan context.Context, response *kmsg.FetchResponse) error {
	var failures []error
	brought := map[*partition]*kmsg.FetchResponseTopicPartition{}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			part := &topic.Partitions[i]
			if p := f.byPlace[place{topic.Topic, part.Partition}]; p != nil {
				failures = append(failures, f.note(p, part))
				if part.ErrorCode == 0 && len(part.RecordBatches) > 0 {
					brought[p] = part
				}
			}
		}
	}
	var waiting, served []*partition
	for _, p := range f.led {
		from := p.next.Load()
		if part := brought[p]; part != nil {
			failures = append(failures, f.accept(ctx, plan, p, part))
		}
		if p.next.Load() == from {
			waiting = append(waiting, p)
		} else {
			served = append(served, p)
		}
	}
	f.led = slices.Concat(waiting, served)
	f.wake()
	if i := slices.IndexFunc(failures, isFinal); i >= 0 {
		return failures[i]
	}
	return cmp.Or(failures...)
}

// note keeps what a fetch says of p's log.
func (f *fetcher) note(p *partition, part *kmsg.FetchResponseTopicPartition) error {
	if code := sarama.KError(part.ErrorCode); code == sarama.ErrOffsetOutOfRange {
		return f.outOfRange(p)
	} else if code != sarama.ErrNoError {
		return fetchError(p, code)
	}
	end := part.LastStableOffset
	if f.endpoint.config.Consumer.IsolationLevel == sarama.ReadUncommitted {
		end = part.HighWatermark
	}
	p.end.Store(end)
	p.checked.Store(true)
	return nil
}

func fetchError(p *partition, cause error) error {
	return fmt.Errorf("kafka: fetch %v at offset %d: %w", p.place, p.next.Load(), cause)
}

// accept unpacks and queues p's part of a fetch, as there is room. What lies far
// beyond p's share is left for a later fetch, so that the others get their turn.
func (f *fetcher) accept(ctx, plan context.Context, p *partition, part *kmsg.FetchResponseTopicPartition) error {
	limit := int64(math.MaxInt64)
	if f.untilEnd {
		limit = f.ends[p.place]
	}
	reader := f.readers.Get().(*unpack.Reader)
	defer f.readers.Put(reader)
	reader.Start(p.topic, part, p.next.Load(), limit)
	for share := 2*f.target/f.spread + 1; reader.More() && (share > 0 || reader.InBatch()) && f.awaitRoom(plan); {
		haul, err := reader.Next(share)
		if err != nil {
			return fetchError(p, finalError{err})
		}
		share -= haul.Bytes
		f.unpacked += haul.Bytes
		next := haul.Next
		if f.journal == nil {
			p.claim.Append(haul.Records, next, haul.Bytes)
		} else if next, err = f.appendJournalled(ctx, p, haul); err != nil {
			return err
		}
		p.next.Store(next)
		if f.wake(); next < haul.Next {
			break // the journal's window is full
		}
	}
	f.packed += reader.Packed()
	p.batchSize = reader.BatchSize()
	return nil
}

// resize fits the next fetch to how the last one unpacked.
func (f *fetcher) resize() {
	if f.packed > 0 {
		f.size = max(leastResponse, f.target*f.packed/max(f.unpacked, f.packed))
	}
	f.packed, f.unpacked = 0, 0
}
