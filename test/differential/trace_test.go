package differential

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

// horizon is longer than any pipeline takes.
const horizon = 1000 * 24 * time.Hour

// A tracer writes down the items of each step, then the end if it has come, then
// a slash. An end counts from the first step that leaves demand unused, since a
// publisher is free to learn of its end only when it is asked for more.
type tracer struct {
	*fluxtest.Recorder[int]

	mu          sync.Mutex
	words       []string
	demand      int64
	cancelAfter int
	oneByOne    bool
	over        bool
}

func trace(t *testing.T, pipeline node, script string) string {
	r := new(tracer)
	synctest.Test(t, func(t *testing.T) {
		r.Recorder = fluxtest.NewRecorder[int]()
		r.Received = r.received
		pipeline.build().Subscribe(context.Background(), r.Recorder)
		synctest.Wait()
		for step := range strings.FieldsSeq(script) {
			r.take(step)
			time.Sleep(horizon)
			synctest.Wait()
			r.endStep()
		}
		r.Cancel()
		if err := r.Violations(); err != nil {
			t.Errorf("%v: %v", pipeline, err)
		}
	})
	return strings.Join(r.words, " ")
}

func (r *tracer) locked(fn func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fn()
}

func (r *tracer) take(step string) {
	n, _ := strconv.Atoi(step[1:])
	switch step[0] {
	case 'r':
		r.request(int64(n))
	case 'u':
		r.request(reactive.Unbounded)
	case 'k':
		r.locked(func() { r.cancelAfter = n })
	case 'o':
		r.locked(func() { r.oneByOne = true })
		r.request(1)
	default:
		r.cancel()
	}
}

func (r *tracer) endStep() {
	r.locked(func() {
		if r.Ended() && r.demand > 0 && !r.over {
			r.words, r.over = append(r.words, endName(r.Err())), true
		}
		r.words = append(r.words, "/")
	})
}

func (r *tracer) request(n int64) {
	r.locked(func() { r.demand += min(n, reactive.Unbounded-r.demand) })
	r.Request(n)
}

func (r *tracer) cancel() {
	r.locked(func() { r.over = true })
	r.Cancel()
}

func (r *tracer) received(item int) {
	var last, again bool
	r.locked(func() {
		r.words = append(r.words, strconv.Itoa(item))
		r.demand--
		r.cancelAfter--
		last, again = r.cancelAfter == 0, r.oneByOne
	})
	if last {
		r.cancel()
	} else if again {
		r.request(1)
	}
}
