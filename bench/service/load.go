//go:build unix

package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	tick  = 5 * time.Millisecond
	grace = 10 * time.Second // for the last answers
)

// A trial is one contender under one load.
type trial struct {
	name, contender    string
	calls, limit, rate int
	duration           time.Duration
}

// A load sends requests on a fixed schedule, whatever the answers, and times each
// from when it was due. So a service that stalls cannot hide it. A request that is
// neither served nor shed has failed.
type load struct {
	address     string
	answer      []byte
	from, until time.Time // the measured stretch
	offered     int

	mu        sync.Mutex
	latencies []time.Duration // of the requests that were served
	shed      int
}

func (t trial) run(backEnd string) string {
	s := startService(t, backEnd)
	defer s.stop()
	from := time.Now().Add(warmUp)
	l := &load{address: s.address, from: from, until: from.Add(t.duration)}
	l.answer = fmt.Appendf(nil, "[%s%s]\n", strings.Repeat(partJSON+",", t.calls-1), partJSON)
	var offering sync.WaitGroup
	offering.Go(func() { l.offer(t.rate) })

	time.Sleep(time.Until(from))
	first := s.usage()
	last, peaks := first, [3]uint64{}
	for sample, samples := 0, 30; sample < samples; sample++ {
		time.Sleep(time.Until(from.Add(t.duration * time.Duration(sample+1) / time.Duration(samples))))
		last = s.usage()
		third := &peaks[sample*3/samples]
		*third = max(*third, last.Memory>>20)
	}
	offering.Wait()

	served, seconds := len(l.latencies), t.duration.Seconds()
	if served == 0 {
		return t.name + "\tserved nothing"
	}
	slices.Sort(l.latencies)
	return fmt.Sprintf("%s\t%d\t%d\t%.0f\t%.0f\t%d\t%.3f s\t%.3f s\t%.1f µs\t%d B\t%d MiB\t%d MiB",
		t.name, t.limit, t.rate, float64(served)/seconds, float64(l.shed)/seconds, l.offered-served-l.shed,
		l.latencies[served/2].Seconds(), l.latencies[served*99/100].Seconds(),
		(last.CPU-first.CPU).Seconds()*1e6/float64(served), (last.Allocated-first.Allocated)/uint64(served), last.Stacks>>20, peaks)
}

func (l *load) offer(rate int) {
	s := &sender{load: l, work: make(chan time.Time)}
	defer s.finish()
	for i, start := 0, l.from.Add(-warmUp); ; i++ {
		due := start.Add(time.Duration(i) * time.Second / time.Duration(rate))
		if !due.Before(l.until) {
			return
		}
		if wait := time.Until(due); wait > 0 {
			time.Sleep(max(wait, tick))
		}
		if !due.Before(l.from) {
			l.offered++
		}
		s.send(due)
	}
}

func (l *load) record(due time.Time, status string, body []byte) {
	if due.Before(l.from) {
		return
	}
	latency := time.Since(due)
	l.mu.Lock()
	defer l.mu.Unlock()
	if status == "200" && bytes.Equal(body, l.answer) {
		l.latencies = append(l.latencies, latency)
	} else if status == "503" {
		l.shed++
	}
}
