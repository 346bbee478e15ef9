package operators

import (
	"math"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Zip emits fn's result for the first items of a and b, then for the second, and
// so on until either ends. A prefetch of zero means the default.
func Zip[A, B, R any](a Source[A], b Source[B], fn func(A, B) R, prefetch int) Source[R] {
	check.NotNil("Zip", "fn", fn != nil)
	return zipping(modeOf(a.Traits, b.Traits), prefetch, func(p *stream.Pump, stage *stream.Lockstep) (inputs, func(int) R) {
		in := new(struct { // one allocation for all
			a   feed[A]
			b   feed[B]
			all [2]input
		})
		in.all = [...]input{in.a.openLeg(p, stage, a, prefetch), in.b.openLeg(p, stage, b, prefetch)}
		return in.all[:], func(i int) R { return fn(in.a.run[i], in.b.run[i]) }
	})
}

// Zip3 is [Zip] for three sources.
func Zip3[A, B, C, R any](a Source[A], b Source[B], c Source[C], fn func(A, B, C) R, prefetch int) Source[R] {
	check.NotNil("Zip3", "fn", fn != nil)
	return zipping(modeOf(a.Traits, b.Traits, c.Traits), prefetch, func(p *stream.Pump, stage *stream.Lockstep) (inputs, func(int) R) {
		in := new(struct {
			a   feed[A]
			b   feed[B]
			c   feed[C]
			all [3]input
		})
		in.all = [...]input{in.a.openLeg(p, stage, a, prefetch), in.b.openLeg(p, stage, b, prefetch), in.c.openLeg(p, stage, c, prefetch)}
		return in.all[:], func(i int) R { return fn(in.a.run[i], in.b.run[i], in.c.run[i]) }
	})
}

// ZipAll is [Zip] for any number of sources, and emits a new slice for each row.
func ZipAll[T any, S ~[]T](sources []Source[T], prefetch int) Source[S] {
	if len(sources) == 0 {
		return Source[S]{}
	}
	return zipping(modeOfAll(sources), prefetch, func(p *stream.Pump, stage *stream.Lockstep) (inputs, func(int) S) {
		feeds, all := openAll(p, stage, sources, prefetch)
		return all, func(i int) S {
			row := make(S, len(feeds))
			for column := range feeds {
				row[column] = feeds[column].run[i]
			}
			return row
		}
	})
}

func openAll[T any](p *stream.Pump, stage *stream.Lockstep, sources []Source[T], prefetch int) ([]feed[T], inputs) {
	feeds, all := make([]feed[T], len(sources)), make(inputs, len(sources))
	for i, src := range sources {
		all[i] = feeds[i].openLeg(p, stage, src, prefetch)
	}
	return feeds, all
}

func zipping[R any](traits stream.Traits, prefetch int, open func(*stream.Pump, *stream.Lockstep) (inputs, func(row int) R)) Source[R] {
	return stream.New("Zip", traits, func(run *stream.Run, out stream.Out[R], down stream.Down) {
		z := &zip[R]{out: out}
		z.Init(run, down, z)
		z.inputs, z.combine = open(&z.Pump, &z.lockstep)
		z.gauge(run, prefetch)
		z.start()
	})
}

type zip[R any] struct {
	stream.Pump
	inputs
	lockstep stream.Lockstep
	combine  func(row int) R
	out      stream.Out[R]
	gate     input  // the last queued input, until it is underway
	rest     inputs // those after it, until they are attached
}

// start subscribes to the inputs in their order. It leaves the loop free meanwhile,
// so that the items of the last queued one flow at once. The loop attaches the rest.
func (z *zip[R]) start() {
	n := len(z.inputs)
	for n > 0 && !z.inputs[n-1].isQueued() {
		n--
	}
	if n == 0 {
		z.StartAfter(z.attach)
		return
	}
	z.gate, z.rest = z.inputs[n-1], z.inputs[n:]
	z.Start()
	z.Attaching(z.inputs[:n].attach)
}

func (z *zip[R]) attachRest() {
	rest := z.rest
	z.gate, z.rest = nil, nil
	rest.attach()
}

func (z *zip[R]) Release(reason reactive.Reason) {
	z.attachRest()
	z.inputs.Release(reason)
}

func (z *zip[R]) Drain() {
	if z.gate != nil {
		if !z.gate.underway() {
			return // a slow Sync input would now hold up the subscription to another
		}
		z.attachRest()
	}
	for !z.Stopped() {
		rows, over := math.MaxInt, false
		var failure error
		var awaited *stream.Leg
		for _, in := range z.inputs {
			n := in.available()
			if rows = min(rows, n); n > 0 {
				continue
			}
			if ended, end := in.ended(); ended && failure == nil {
				over, failure = true, end
			} else if awaited == nil && z.Ready() {
				awaited = in.asLeg()
			}
		}
		if over {
			z.Finish(failure)
		}
		if z.lockstep.Await(awaited); rows == 0 || !z.Ready() {
			return
		}
		z.emit(rows)
	}
}

func (z *zip[R]) emit(rows int) {
	row := 0
	defer func() { // the items of a row whose function panics are still held
		for _, in := range z.inputs {
			in.take(row)
		}
	}()
	for row < rows && z.Ready() {
		result := z.combine(row)
		row++
		z.Spend(z.out.Sender()(result))
	}
}
