package contract

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

// tick is the unit of time. Timed inputs pause for whole ticks, so a row whose
// durations are whole ticks has its timers race with items.
const tick = time.Second

// Every item is an int that tells where it came from.
const (
	size       = 24 // items in an input, unless the scenario says otherwise
	firstOther = 100_000
	firstOwn   = 9_000_000
	firstInner = 10_000_000
)

var (
	errInput = errors.New("the input failed")
	errUser  = errors.New("a user function failed")
)

// An env gives a row its inputs and user functions, and keeps the books of one run.
type env struct {
	scenario

	mu       sync.Mutex
	inputs   []*input
	others   int
	calls    map[site]int
	fallible map[site]bool
	struck   bool // the scenario's fault has happened
	closed   bool // the run is over
	late     bool // a user function or the hook ran after that
	used     []int
	discards map[int][]reactive.Reason
}

// A site is a user function, known by its place in the source.
type site struct {
	file string
	line int
}

// An input is the items from first up to first+count.
type input struct {
	first, count int
	script       *fluxtest.Script[int] // nil for a source of Sluice's own
}

func newEnv(s scenario) *env {
	return &env{scenario: s, calls: map[site]int{}, fallible: map[site]bool{}, discards: map[int][]reactive.Reason{}}
}

// in is the main input: 0, 1, 2 and so on. It is the one that fails or falls silent.
func (e *env) in() ints { return e.input(0, e.items, e.end) }

// mono is the main input, cut to at most one item.
func (e *env) mono() oneInt {
	if e.end != completes {
		return oneInt(e.input(0, 0, e.end))
	}
	return oneInt(e.input(0, min(e.items, 1), completes))
}

// other is a further input, with other items on each call. It completes.
func (e *env) other() ints {
	e.mu.Lock()
	e.others++
	first := e.others * firstOther
	e.mu.Unlock()
	return e.input(first, size, completes)
}

// own returns n items for a source to emit in order, which the suite then accounts for.
func (e *env) own(n int) (items []int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.inputs = append(e.inputs, &input{first: firstOwn, count: n})
	for i := range n {
		items = append(items, firstOwn+i)
	}
	return items
}

func (e *env) input(first, count int, end ending) ints {
	in := &input{first: first, count: count}
	native := e.upstream.native() && end == completes
	if !native {
		in.script = e.script(first, count, end)
	}
	e.mu.Lock()
	e.inputs = append(e.inputs, in)
	e.mu.Unlock()

	f := flux.Range(first, count)
	switch {
	case !native:
		f = flux.From(in.script)
	case e.upstream == created:
		f = flux.Create(sink.Buffer(3), func(_ context.Context, s *sink.Sink[int]) error {
			for i := 0; i < count && s.Next(first+i); i++ {
			}
			return nil
		})
	}
	switch e.upstream {
	case fused:
		return f.Map(func(v int) int { return v }).Filter(func(int) bool { return true })
	case hopped:
		return f.PublishOn(scheduler.Parallel(2), flux.Prefetch(4))
	}
	return f
}

func (e *env) script(first, count int, end ending) *fluxtest.Script[int] {
	var mode fluxtest.Mode
	if e.upstream == async || e.upstream == timed {
		mode = fluxtest.Async
	}
	s := fluxtest.NewScript[int](mode)
	random := rand.New(rand.NewPCG(e.seed, uint64(first)))
	for i := range count + 1 {
		if e.upstream == timed && random.IntN(3) == 0 {
			s.Pause(time.Duration(1+random.IntN(3)) * tick)
		}
		if i < count {
			s.Next(first + i)
		}
	}
	switch end {
	case completes:
		s.Complete()
	case fails:
		s.Error(errInput)
	}
	return s
}

// call goes first in every user function. The suite makes each one panic in turn.
func (e *env) call() { _ = e.enter(false) }

// try is call for a function that returns an error, which must be this one.
func (e *env) try() error { return e.enter(true) }

func (e *env) enter(fallible bool) error {
	var at site
	_, at.file, at.line, _ = runtime.Caller(2)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.late = e.late || e.closed
	e.calls[at]++
	e.fallible[at] = fallible
	if e.fault.site != at || e.fault.call != e.calls[at] {
		return nil
	}
	e.struck = true
	if e.fault.panics {
		panic(errUser)
	}
	return errUser
}

// use accounts for items that a user function has turned into something else.
func (e *env) use(items ...int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.used = append(e.used, items...)
}

func (e *env) discarded(item int, reason reactive.Reason) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.late = e.late || e.closed
	e.discards[item] = append(e.discards[item], reason)
}

// Ready-made user functions.

func (e *env) same(v int) int  { e.call(); return v }
func (e *env) see(int)         { e.call() }
func (e *env) even(v int) bool { e.call(); return v%2 == 0 }
func (e *env) key(v int) int   { e.call(); return v % 3 }

func (e *env) trySame(v int) (int, error) { return v, e.try() }

// below holds for the first n items of the main input.
func (e *env) below(n int) func(int) bool { return func(v int) bool { e.call(); return v < n } }

// fold uses up v, and gives a made-up accumulator.
func (e *env) fold(_, v int) int { e.call(); e.use(v); return -1 }

// pair keeps both items, as a batch.
func (e *env) pair(a, b int) []int { e.call(); return []int{a, b} }

// slow gives v back after up to two ticks, so that later calls overtake earlier ones.
func (e *env) slow(ctx context.Context, v int) (int, error) {
	select {
	case <-time.After(time.Duration(2-v%3) * tick):
		return v, e.try()
	case <-ctx.Done():
		return v, ctx.Err()
	}
}

// inner uses up v, and gives a stream of up to three new items.
func (e *env) inner(v int) ints {
	e.call()
	e.use(v)
	return e.input(firstInner+4*v, (v+1)%4, completes)
}

// innerMono uses up v, and gives one new item.
func (e *env) innerMono(v int) oneInt {
	e.call()
	e.use(v)
	return oneInt(e.input(firstInner+4*v, 1, completes))
}
