package explore

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// A branch is a point where more than one thread could run.
type branch struct {
	options []int
	taken   int
}

// A search walks the tree of executions depth first, running each from the start.
type search struct {
	path  []branch
	depth int
}

// choose returns the index of the option that this execution takes.
func (s *search) choose(options []int) int {
	if len(options) == 1 {
		return 0
	}
	if s.depth == len(s.path) {
		s.path = append(s.path, branch{options: slices.Clone(options)})
	}
	b := s.path[s.depth]
	if !slices.Equal(b.options, options) {
		panic("explore: the case does not do the same on each call")
	}
	s.depth++
	return b.taken
}

// next moves to the next execution, and reports whether there is one.
func (s *search) next() bool {
	for s.depth = 0; len(s.path) > 0; s.path = s.path[:len(s.path)-1] {
		last := &s.path[len(s.path)-1]
		if last.taken++; last.taken < len(last.options) {
			return true
		}
	}
	return false
}

// All runs every interleaving of c, and returns the number of executions and
// the first failure. It skips interleavings that differ only in the order of
// operations that commute, by Godefroid's sleep sets, so state that threads
// share for the check's sake must be atomic too.
func All(c Case) (executions int, err error) {
	var s search
	var awake []int
	for more := true; more && err == nil; more = s.next() {
		var asleep []int // threads whose next step an earlier execution has covered from here
		covered := false
		executions++
		err = execute(c, func(x *execution, enabled []int) int {
			awake = slices.DeleteFunc(append(awake[:0], enabled...), func(id int) bool { return slices.Contains(asleep, id) })
			if covered = covered || len(awake) == 0; covered {
				return enabled[0]
			}
			i := s.choose(awake)
			taken := x.threads[awake[i]].pending
			asleep = slices.DeleteFunc(append(asleep, awake[:i]...), func(id int) bool {
				return !x.threads[id].pending.commutes(taken)
			})
			return awake[i]
		})
	}
	return executions, err
}

// Preempted runs every interleaving of c in which threads that could go on are
// interrupted at most limit times in all.
func Preempted(limit int, c Case) (executions int, err error) {
	var s search
	for more := true; more && err == nil; more = s.next() {
		last, left := -1, limit
		executions++
		err = execute(c, func(_ *execution, enabled []int) int {
			canGoOn := slices.Contains(enabled, last)
			if canGoOn && left == 0 {
				return last
			}
			id := enabled[s.choose(enabled)]
			if canGoOn && id != last {
				left--
			}
			last = id
			return id
		})
	}
	return executions, err
}

// Seeded runs the one interleaving of c that seed stands for.
func Seeded(seed uint64, c Case) error {
	random := rand.New(rand.NewPCG(seed, 0))
	// Some faults need many switches, and others one thread that stalls for long.
	last, odds := -1, 1<<random.IntN(7)
	err := execute(c, func(_ *execution, enabled []int) int {
		if !slices.Contains(enabled, last) || random.IntN(odds) == 0 {
			last = enabled[random.IntN(len(enabled))]
		}
		return last
	})
	if err != nil {
		return fmt.Errorf("seed %d: %w", seed, err)
	}
	return nil
}
