// Package inspect shows a running pipeline: per stage its demand, queue, items
// and discards, where its time goes, and which stage holds up the rest.
//
//	inspector := inspect.New()
//	http.Handle("/debug/sluice", inspector)
//	err := pipeline.ForEach(inspector.Watch(ctx, "orders"), save)
//
// Counts are exact. Times are sampled every 10 ms, while a watched run lives.
package inspect

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/reactive"
)

// maxStages bounds the memory of a pipeline that nests without end. Stages past
// it are counted together.
const maxStages = 1000

// An Inspector collects the figures of the runs that it watches. It needs no
// Close, and is safe from many goroutines.
type Inspector struct {
	captureItems bool

	mu        sync.Mutex
	pipelines []*node
	stages    int
	live      int // subscriptions that have not ended
	sampler   *time.Timer
	sampled   time.Time
}

// An Option configures an [Inspector].
type Option func(*Inspector)

// CaptureItems keeps the text of a recent item of each stage. Without it no
// item is looked at, since items may be secret.
func CaptureItems() Option { return func(i *Inspector) { i.captureItems = true } }

// New returns an Inspector that watches nothing yet.
func New(options ...Option) *Inspector {
	i := new(Inspector)
	for _, option := range options {
		option(i)
	}
	return i
}

// Watch returns a context whose runs are watched. Runs under one name count as
// one pipeline, as do the subscriptions to one stage, such as FlatMap's inner
// streams. So name the code, and not each request.
func (i *Inspector) Watch(ctx context.Context, name string) context.Context {
	i.mu.Lock()
	defer i.mu.Unlock()
	return reactive.WithObserver(ctx, root{i, i.nodeIn(&i.pipelines, name)})
}

// root is the Observer of a pipeline, whose stages are the ends of its runs.
type root struct {
	inspector *Inspector
	pipeline  *node
}

func (r root) Stage(name string) reactive.Probe { return r.inspector.open(r.pipeline, nil, name) }

// A node is a stage of a pipeline: the sum of its subscriptions. All but its
// discards is under the Inspector's lock.
type node struct {
	key, name string
	inputs    []*node
	live      []*probe

	subscriptions int64
	out           int64 // of the subscriptions that have ended
	discards      [reactive.Failed + 1]atomic.Int64
	capacity      int
	worker, item  string
	err           error

	spent  [states]time.Duration
	recent float64 // share of the last seconds that it was working
}

func (i *Inspector) nodeIn(siblings *[]*node, name string) *node {
	for _, n := range *siblings {
		if n.key == name {
			return n
		}
	}
	if i.stages >= maxStages && name != moreStages {
		return i.nodeIn(siblings, moreStages)
	}
	i.stages++
	n := &node{key: name, name: name}
	*siblings = append(*siblings, n)
	return n
}

const moreStages = "(more)"

func (i *Inspector) open(parent *node, downstream *probe, name string) *probe {
	i.mu.Lock()
	defer i.mu.Unlock()
	n := parent
	if parent.key != moreStages || downstream == nil {
		n = i.nodeIn(&parent.inputs, name)
	}
	p := &probe{inspector: i, node: n, downstream: downstream, moved: time.Now(), place: len(n.live)}
	p.wantsItem.Store(i.captureItems && n.item == "")
	n.live = append(n.live, p)
	n.subscriptions++
	if i.live++; i.live == 1 {
		i.startSampling()
	}
	return p
}

func (i *Inspector) close(p *probe, err error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	n := p.node
	last := n.live[len(n.live)-1]
	n.live[p.place], last.place = last, p.place
	n.live[len(n.live)-1] = nil
	n.live = n.live[:len(n.live)-1]
	n.out += p.emitted.Load()
	if err != context.Canceled { //nolint:errorlint // exactly this one means that downstream left
		n.err = err
	}
	if i.live--; i.live == 0 {
		i.sampler.Stop()
	}
}
