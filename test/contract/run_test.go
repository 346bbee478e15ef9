package contract

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

// A scenario is one way to run a row. The zero value of each field is the plain case.
type scenario struct {
	upstream   upstream
	downstream downstream
	watched    bool
	items      int
	end        ending
	hook       bool
	demand     demand
	stop       stop
	stopAt     int // items delivered before the stop
	fault      fault
	seed       uint64
}

// The core takes a different path for each kind of upstream.
type upstream string

const (
	scripted upstream = ""
	async    upstream = "async"
	timed    upstream = "timed"
	pulled   upstream = "pulled"
	fused    upstream = "fused"
	hopped   upstream = "hopped"
	created  upstream = "created"
)

var upstreams = []upstream{scripted, async, timed, pulled, fused, hopped, created}

func (u upstream) native() bool { return u != scripted && u != async && u != timed }

type ending string

const (
	completes ending = ""
	fails     ending = "fails"
	silent    ending = "silent"
)

type demand string

const (
	all      demand = ""
	justOne  demand = "one item"
	inOnNext demand = "in OnNext"
	racing   demand = "from two goroutines"
	forEach  demand = "ForEach"
	ranging  demand = "range"
)

var demands = []demand{all, inOnNext, racing, forEach, ranging}

func (d demand) blocking() bool { return d == forEach || d == ranging }

type stop string

const (
	never         stop = ""
	inside        stop = "Cancel in OnNext, or break"
	racingCancel  stop = "Cancel from another goroutine"
	racingContext stop = "context"
	panics        stop = "the consumer panics"
)

// A fault makes one call of one user function fail.
type fault struct {
	site   site
	call   int
	panics bool
}

// most is the number of items after which a run is stopped in any case.
const most = 200

var errStop = errors.New("the consumer stopped")

// An outcome is what one run did.
type outcome struct {
	*env
	got     [][]int // the members of each item
	text    []string
	ended   bool
	err     error // of the stream and of its clean-up
	stopped bool  // by the consumer
	escaped error // the panic that left a range loop
	broken  error
}

// run plays a scenario in a bubble of its own.
func (s *subject[R]) run(t *testing.T, sc scenario) (o *outcome) {
	o = &outcome{env: newEnv(sc)}
	deadlock := reactive.Try(func() error {
		synctest.Test(t, func(*testing.T) { s.consume(o, behind(s.build(o.env), sc.downstream)) })
		return nil
	})
	if deadlock != nil {
		o.broken = errors.Join(o.broken, fmt.Errorf("rules 6 and 10: %w", deadlock))
	}
	return o
}

func (s *subject[R]) consume(o *outcome, p reactive.Publisher[R]) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if o.hook {
		ctx = reactive.WithDiscard(ctx, o.discarded)
	}
	if o.watched {
		ctx = reactive.WithObserver(ctx, watcher{})
	}
	c := &consumer[R]{outcome: o, cancelContext: cancel, due: make(chan struct{}), over: make(chan struct{})}
	if o.demand.blocking() {
		c.block(ctx, flux.From(p))
	} else {
		c.subscribe(ctx, p)
	}
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.broken = errors.Join(o.broken, o.inputsReleased())
	close(c.over)
	c.helpers.Wait()
	time.Sleep(time.Minute) // for anything that is still running to show itself
}

type consumer[R any] struct {
	*outcome
	cancelContext func()
	due, over     chan struct{}
	helpers       sync.WaitGroup
}

// race calls fn from another goroutine, about when the stop is due.
func (c *consumer[R]) race(fn func()) {
	if c.stopAt == 0 {
		close(c.due)
	}
	c.helpers.Go(func() {
		select {
		case <-c.due:
			fn()
		case <-c.over:
		}
	})
}

// take records an item, and reports whether the consumer should stop.
func (c *consumer[R]) take(item R) (stop bool) {
	c.got, c.text = append(c.got, members(item)), append(c.text, fmt.Sprint(item))
	if len(c.got) == c.stopAt {
		close(c.due)
	}
	if c.stop != never && len(c.got) >= c.stopAt {
		runtime.Gosched()
	}
	if c.stop == panics && len(c.got) >= c.stopAt {
		panic(errStop)
	}
	stop = len(c.got) >= most || c.stop == inside && len(c.got) >= c.stopAt
	c.stopped = c.stopped || stop
	return stop
}

func (c *consumer[R]) block(ctx context.Context, f flux.Flux[R]) {
	if c.stop == racingCancel || c.stop == racingContext {
		c.race(c.cancelContext)
	}
	ctx, cancel := context.WithTimeout(ctx, 24*time.Hour)
	defer cancel()
	if c.demand == forEach {
		c.err = f.ForEach(ctx, func(item R) error {
			if c.take(item) {
				return errStop
			}
			return nil
		})
	} else {
		c.escaped = reactive.Try(func() error {
			for item, err := range f.All(ctx) {
				if c.err = err; err != nil || c.take(item) {
					break
				}
			}
			return nil
		})
	}
	c.ended = !errors.Is(c.err, context.DeadlineExceeded)
}

func (c *consumer[R]) subscribe(ctx context.Context, p reactive.Publisher[R]) {
	scope := new(reactive.Scope)
	r := fluxtest.NewRecorder[R]()
	random := rand.New(rand.NewPCG(c.seed, 0))
	halt, halted := context.WithCancel(context.Background())
	defer halted()
	cancel := func() { r.Cancel(); halted() }
	r.Subscribed = func() {
		switch c.demand {
		case all:
			r.Request(reactive.Unbounded)
		case racing:
			for i := range uint64(2) {
				c.helpers.Go(func() { requestAtRandom(halt, r, rand.New(rand.NewPCG(c.seed, i))) })
			}
		default:
			r.Request(1)
		}
		switch c.stop {
		case racingCancel:
			c.race(cancel)
		case racingContext:
			c.race(c.cancelContext)
		}
	}
	r.Received = func(item R) {
		if c.take(item) {
			cancel()
		} else if c.demand == inOnNext {
			r.Request(1 + random.Int64N(2))
		}
	}
	p.Subscribe(reactive.WithScope(ctx, scope), r)
	if c.demand == justOne {
		time.Sleep(time.Minute)
	} else {
		r.Await(func() bool { return r.Ended() || halt.Err() != nil })
	}
	if !r.Ended() { // an end must release everything with no help from Cancel
		r.Cancel()
	}
	halted()
	// Without a blocking call, work may go on inside a Request or Cancel of ours.
	synctest.Wait()
	cleanUp := scope.Wait()
	synctest.Wait()
	c.ended, c.err, c.broken = r.Ended(), errors.Join(r.Err(), cleanUp), r.Violations()
}

func requestAtRandom[R any](halt context.Context, r *fluxtest.Recorder[R], random *rand.Rand) {
	for asked := int64(0); asked < most && !r.Ended() && halt.Err() == nil; {
		n := 1 + random.Int64N(3)
		asked += n
		r.Request(n)
		if random.IntN(4) > 0 && asked < size {
			runtime.Gosched()
			continue
		}
		select {
		case <-time.After(tick):
		case <-halt.Done():
		}
	}
}

// members returns the ints that an item is made of, or nil for another type.
func members(item any) []int {
	switch item := item.(type) {
	case int:
		return []int{item}
	case []int:
		return append([]int{}, item...)
	}
	return nil
}
