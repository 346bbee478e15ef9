package stream

// reader emits the items of a known source. It stays on the stack of Attach unless
// it has to wait for demand.
type reader[T any] struct {
	solo    *Solo
	run     *Run
	down    Down
	out     Out[T]
	src     Source[T]
	chunk   []T
	scratch []T
	read    int
}

func attachKnown[T any](src Source[T], run *Run, out Out[T], down Down) {
	r := reader[T]{solo: new(Solo), run: run, down: down, out: out, src: src}
	if down.OnSubscribe(r.solo); !r.turn() {
		waiting := new(r)
		r.solo.Await(run, func() bool { return waiting.turn() })
	}
}

func (r *reader[T]) turn[_ lazy]() (ended bool) {
	return r.solo.Turn(r.run, func() bool { return r.emit() }, r.down.OnEnd)
}

func (r *reader[T]) emit[_ lazy]() (done bool) {
	s := r.solo
	if value, isScalar := Value(r.src); isScalar {
		if done = s.Ready(); done {
			r.out.Send(value)
		}
		return done
	}
	for count := Known(r.src); len(r.chunk) > 0 || r.read < count; r.chunk = r.chunk[s.Taken:] {
		if !s.Ready() {
			return false
		}
		if len(r.chunk) == 0 {
			r.chunk = Chunk(r.src, r.read, int64(max(minChunk, count/16)), &r.scratch) // a longer one would not pay
			r.read += len(r.chunk)
		}
		if budget := s.requested.Less(s.used); budget > 1 || r.out.bulk != nil {
			s.Taken, s.Budget = 0, budget
			r.out.emit(r.chunk, &s.Cursor)
			s.used += budget - s.Budget
		} else {
			r.trickle()
		}
	}
	return true
}

// trickle emits from the chunk for as long as items are requested one at a time.
func (r *reader[T]) trickle[_ lazy]() {
	s, send := r.solo, r.out.Sender()
	for s.Taken = 0; s.Taken < len(r.chunk); {
		if s.requested.Load()-s.used != 1 || s.Stopped() {
			return
		}
		if s.Taken++; send(r.chunk[s.Taken-1]) {
			s.used++
		}
	}
}
