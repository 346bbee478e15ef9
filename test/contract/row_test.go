package contract

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
)

type (
	ints    = flux.Flux[int]
	batches = flux.Flux[[]int]
	oneInt  = flux.Mono[int]
)

// A trait says how an operator differs from the plainest kind, which gives the
// same items in the same order whatever the timing, holds a bounded number of
// them, and passes errors on. Each trait turns off only what cannot hold.
type trait uint

const (
	unordered  trait = 1 << iota // the order depends on timing, and an error cancels work in flight
	lossy                        // which items come, or how they are grouped, depends on timing
	reduces                      // output waits for completion, and an error drops it
	stopsEarly                   // it may end before its input does
	recovers                     // it may swallow an error or a panic
	greedy                       // it may read all of its input with little or no demand
	absorbs                      // items may vanish into a result, with no discard
	copies                       // an item may come out, or be discarded, more than once
	repeats                      // it may subscribe to an input more than once
	shared                       // its upstream is a run of its own, which subscribers share
	endless                      // it may never end
)

func (t trait) has(any trait) bool { return t&any != 0 }

type entry struct {
	name string
	test func(*testing.T)
}

var rows, rejections []entry

// row adds an operator to the suite. The name is "flux.Range" for a function,
// "Map" for a method of Flux and "Mono.Map" for one of another type, with an
// optional "/variant". The stream's items are ints or batches of them; those
// that the row makes up itself must be negative.
func row[R any, P reactive.Publisher[R]](name string, build func(*env) P, traits ...trait) {
	s := &subject[R]{build: func(e *env) reactive.Publisher[R] { return build(e) }}
	for _, t := range traits {
		s.trait |= t
	}
	rows = append(rows, entry{name, s.test})
}

// rejects adds a call with a bad argument, which must panic with a message that
// names the operator and the argument (rule 13).
func rejects(name, argument string, assemble func(f ints)) {
	rejections = append(rejections, entry{name + "/" + argument, func(t *testing.T) {
		operator := name[strings.LastIndex(name, ".")+1:]
		defer func() {
			message := fmt.Sprint(recover())
			before, after, found := strings.Cut(message, operator)
			if !found || !strings.Contains(before+after, argument) {
				t.Errorf("want a panic that names %s and %s, got: %s", operator, argument, message)
			}
		}()
		assemble(flux.Range(0, 1))
	}})
}

func TestContract(t *testing.T) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			r.test(t)
		})
	}
}

func TestBadArguments(t *testing.T) {
	for _, r := range rejections {
		t.Run(r.name, r.test)
	}
}
