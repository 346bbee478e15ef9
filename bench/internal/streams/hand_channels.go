package streams

import (
	"context"
	"sync"
	"time"
)

func channelWorkloads() map[string]workload {
	hop := func(slots int) workload {
		return func(in *input, t *tally) error { return tallyChan(sendRange(1, in.n, slots), t) }
	}
	workloads := map[string]workload{
		"hop-2": hop(2), "hop-32": hop(32), "hop-256": hop(256),
		"hop-mapped": func(in *input, t *tally) error {
			return tallyChan(filled(prefetch, func(ch chan int) {
				for v := range in.n {
					ch <- triple(v)
				}
			}), t)
		},
		"hop-256/string": func(in *input, t *tally) error {
			for w := range sendAll(in.words) {
				t.add(len(w))
			}
			return nil
		},
		"hop-256/struct": func(in *input, t *tally) error {
			for w := range sendAll(in.wides) {
				t.add(w.amount)
			}
			return nil
		},
		"mapasync-ordered":   orderedPool,
		"mapasync-unordered": unorderedPool(calls),
		"map-parallel":       unorderedPool(rails),
		"merge-async":        func(in *input, t *tally) error { return tallyChan(sendRange(sources, in.n, prefetch), t) },
		"multicast":          fanOut,
		"buffertimeout":      timedBatches,
	}
	for _, producers := range []int{1, 4} {
		workloads[createName("buffer", producers)] = func(in *input, t *tally) error {
			return tallyChan(sendRange(producers, in.n, prefetch), t)
		}
		workloads[createName("drop", producers)] = lossyChannel(producers, prefetch, false)
		workloads[createName("dropoldest", producers)] = lossyChannel(producers, prefetch, true)
		workloads[createName("latest", producers)] = lossyChannel(producers, 1, true)
	}
	return workloads
}

// filled returns a channel that another goroutine fills and closes.
func filled[T any](slots int, fill func(chan T)) <-chan T {
	ch := make(chan T, slots)
	go func() {
		defer close(ch)
		fill(ch)
	}()
	return ch
}

func sendRange(producers, n, slots int) <-chan int {
	return filled(slots, func(ch chan int) {
		inShares(producers, n, func(from, to int) {
			for v := from; v < to; v++ {
				ch <- v
			}
		})
	})
}

func sendAll[T any](items []T) <-chan T {
	return filled(prefetch, func(ch chan T) {
		for _, item := range items {
			ch <- item
		}
	})
}

func tallyChan(ch <-chan int, t *tally) error {
	for v := range ch {
		t.add(v)
	}
	return nil
}

func lossyChannel(producers, slots int, evict bool) workload {
	offer := func(ch chan int, v int) {
		for {
			select {
			case ch <- v:
				return
			default:
			}
			if !evict {
				return
			}
			select {
			case <-ch:
			default:
			}
		}
	}
	return func(in *input, t *tally) error {
		return tallyChan(filled(slots, func(ch chan int) {
			inShares(producers, in.n, func(from, to int) {
				for v := from; v < to; v++ {
					offer(ch, v)
				}
			})
		}), t)
	}
}

func unorderedPool(workers int) workload {
	return func(in *input, t *tally) error {
		jobs := sendRange(1, in.n, prefetch)
		return tallyChan(filled(prefetch, func(out chan int) {
			inShares(workers, workers, func(int, int) {
				for v := range jobs {
					out <- call(v)
				}
			})
		}), t)
	}
}

// orderedPool queues a reply channel for each job, and reads the replies in that order.
func orderedPool(in *input, t *tally) error {
	type job struct {
		v     int
		reply chan int
	}
	jobs := make(chan job, prefetch)
	for range calls {
		go func() {
			for j := range jobs {
				j.reply <- call(j.v)
			}
		}()
	}
	replies := filled(prefetch, func(replies chan chan int) {
		defer close(jobs)
		for v := range in.n {
			reply := make(chan int, 1)
			jobs <- job{v, reply}
			replies <- reply
		}
	})
	for reply := range replies {
		t.add(<-reply)
	}
	return nil
}

func fanOut(in *input, t *tally) error {
	var tallies [subscribers]tally
	var channels [subscribers]chan int
	var readers sync.WaitGroup
	for i := range channels {
		channels[i] = make(chan int, prefetch)
		readers.Go(func() { _ = tallyChan(channels[i], &tallies[i]) })
	}
	for v := range in.n {
		for _, ch := range channels {
			ch <- v
		}
	}
	for _, ch := range channels {
		close(ch)
	}
	readers.Wait()
	t.merge(tallies[:])
	return nil
}

func timedBatches(in *input, t *tally) error {
	items := sendRange(1, in.n, prefetch)
	timer := time.NewTimer(time.Second)
	defer timer.Stop()
	for first := range items {
		batch := append(make([]int, 0, batchSize), first)
		timer.Reset(time.Second)
		for open := true; open && len(batch) < batchSize; {
			var v int
			select {
			case v, open = <-items:
			case <-timer.C:
				open = false
			}
			if open {
				batch = append(batch, v)
			}
		}
		t.addAll(batch)
	}
	return nil
}

func channelPushedHop(produce func(emit func(int64)), consume func(int64)) error {
	for v := range filled(prefetch, func(ch chan int64) { produce(func(v int64) { ch <- v }) }) {
		consume(v)
	}
	return nil
}

func channelIdleHop(ctx context.Context) {
	ch := filled(prefetch, func(chan int64) { <-ctx.Done() })
	go func() {
		for range ch {
		}
	}()
}
