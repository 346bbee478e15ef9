package stream

// reader emits the items of a slice or a Range. It stays on the stack of Attach
// unless it has to wait for demand.
type reader[T any] struct {
	solo    *Solo
	run     *Run
	down    Down
	out     Out[T]
	chunk   []T
	rest    integers // they follow the chunk
	wanted  int64    // of them at a time
	scratch []int
}

// attachKnown subscribes to a source that has its items in itself. It is compiled
// for every element type, and needs a reader for int alone.
func attachKnown[T any](s *Source[T], run *Run, out *Out[T], down Down) {
	switch count := int(s.Traits.inline); count {
	case scalar:
		solo := new(Solo)
		if down.OnSubscribe(solo); !solo.sendOne(run, down, func() { out.Send(s.value) }) {
			held := new(heldValue[T])
			held.out, held.value = *out, s.value
			solo.awaitOne(run, down, func() { held.out.Send(held.value) })
		}
	case 0:
		readIntegers(run, &Out[int]{}, down, integers{})
	default:
		readIntegers(run, any(out).(*Out[int]), down, integers{*any(&s.value).(*int), count})
	}
}

type heldValue[T any] struct {
	out   Out[T]
	value T
}

//go:noinline
func (s *Solo) sendOne(run *Run, down Down, send func()) (ended bool) {
	return s.Turn(run, func() (done bool) {
		if done = s.Ready(); done {
			send()
		}
		return done
	}, down.OnEnd)
}

//go:noinline
func (s *Solo) awaitOne(run *Run, down Down, send func()) {
	s.Await(run, func() bool { return s.sendOne(run, down, send) })
}

//go:noinline
func readIntegers(run *Run, out *Out[int], down Down, all integers) { read(run, out, down, nil, all) }

// read subscribes to stored items, or to integers.
func read[T any](run *Run, out *Out[T], down Down, stored []T, computed integers) {
	var r reader[T]
	r.solo, r.run, r.down, r.out, r.chunk, r.rest = new(Solo), run, down, *out, stored, computed
	r.wanted = int64(max(minChunk, computed.count/16)) // a longer scratch would not pay
	if down.OnSubscribe(r.solo); !r.turn() {
		waiting := new(r)
		r.solo.Await(run, func() bool { return waiting.turn() })
	}
}

//go:noinline
func (r *reader[T]) turn[_ lazy]() (ended bool) {
	return r.solo.Turn(r.run, func() bool { return r.emit() }, r.down.OnEnd)
}

func (r *reader[T]) emit[_ lazy]() (done bool) {
	s := r.solo
	for ; len(r.chunk) > 0 || r.rest.count > 0; r.chunk = r.chunk[s.Taken:] {
		if !s.Ready() {
			return false
		}
		if len(r.chunk) == 0 {
			*any(&r.chunk).(*[]int) = r.rest.take(r.wanted, &r.scratch)
		}
		budget := s.requested.Less(s.used)
		if s.Taken, s.Budget = 0, budget; budget > 1 || r.out.bulk != nil {
			r.out.emit(r.chunk, &s.Cursor)
			s.used += budget - s.Budget
			continue
		}
		// Items that are requested one at a time are spared the way in and out of emit.
		for s.Taken < len(r.chunk) && s.requested.Load()-s.used == 1 && !s.Stopped() {
			if s.Taken++; r.out.Send(r.chunk[s.Taken-1]) {
				s.used++
			}
		}
	}
	return true
}
