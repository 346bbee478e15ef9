package contract

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the random scenarios")
	rounds = flag.Int("rounds", 1, "how often to draw each set of scenarios")
)

// A subject is a row with its item type.
type subject[R any] struct {
	trait
	build func(*env) reactive.Publisher[R]
}

// A suite is the checks of one row.
type suite[R any] struct {
	*subject[R]
	t      *testing.T
	random *rand.Rand
	plain  *outcome // of a whole, synchronous input under unbounded demand
}

func (s *subject[R]) test(t *testing.T) {
	name := fnv.New64()
	name.Write([]byte(t.Name()))
	c := &suite[R]{subject: s, t: t, random: rand.New(rand.NewPCG(*seed, name.Sum64()))}
	c.plain = c.play(scenario{items: size, hook: true})
	c.streamRules()
	c.cold()
	c.bounded()
	c.prompt()
	for range *rounds {
		c.anyDemand()
		c.cancelled()
		c.failedInput()
		c.failedConsumer()
		c.failedFunctions()
	}
}

func (c *suite[R]) require(o *outcome, holds bool, format string, args ...any) {
	c.t.Helper()
	if !holds {
		c.t.Fatalf("%s\nscenario:  %+v\ndelivered: %v\nended:     %v, error %v\nused:      %v\ndiscarded: %v",
			fmt.Sprintf(format, args...), o.scenario, o.text, o.ended, o.err, o.used, o.discards)
	}
}

// play runs a scenario, and checks what must hold in all of them.
func (c *suite[R]) play(sc scenario) *outcome {
	c.t.Helper()
	o := c.run(c.t, sc)
	o.mu.Lock()
	defer o.mu.Unlock()
	c.require(o, o.broken == nil, "%v", o.broken)
	c.require(o, !o.late, "rule 6: a user function or the discard hook ran after the run was over")
	c.require(o, o.escaped == nil || sc.stop == panics, "rule 7: %v", o.escaped)
	unbalanced := o.balance(c.trait)
	c.require(o, unbalanced == nil, "%v", unbalanced)
	c.require(o, !slices.ContainsFunc(o.got, func(batch []int) bool { return batch != nil && len(batch) == 0 }) || c.has(reduces),
		"rule 9: an empty batch")
	if c.plain != nil && sc.items == size && !c.has(lossy|recovers|shared) {
		meant := c.plain.droppedOnPurpose()
		for _, item := range o.droppedOnPurpose() {
			c.require(o, slices.Contains(meant, item), "rule 3: item %d was dropped as if on purpose, unlike in a plain run", item)
		}
	}
	return o
}

// scenarios draws n scenarios for each kind of upstream, half of them with a hook.
func (c *suite[R]) scenarios(n int) (drawn []scenario) {
	for _, u := range upstreams {
		first := c.random.IntN(len(demands))
		for i := range n {
			drawn = append(drawn, scenario{
				upstream: u, items: size, hook: i%2 == 0, demand: demands[(first+i)%len(demands)], seed: c.random.Uint64(),
				downstream: downstreams[c.random.IntN(len(downstreams))], watched: c.random.IntN(8) == 0,
			})
		}
	}
	return drawn
}

func (c *suite[R]) hasInput() bool {
	return slices.ContainsFunc(c.plain.inputs, func(in *input) bool { return in.first == 0 })
}

// streamRules is rule 1.
func (c *suite[R]) streamRules() {
	var traits []fluxtest.Trait
	if c.has(lossy) {
		traits = append(traits, fluxtest.Lossy)
	}
	if c.has(endless) {
		traits = append(traits, fluxtest.Endless)
	}
	for _, u := range []upstream{async, pulled} {
		fluxtest.CheckPublisher(c.t, func() reactive.Publisher[R] {
			return c.build(newEnv(scenario{upstream: u, items: size}))
		}, traits...)
		if !c.hasInput() {
			break
		}
	}
}

// cold is rules 12 and 14.
func (c *suite[R]) cold() {
	synctest.Test(c.t, func(t *testing.T) {
		e := newEnv(scenario{items: size})
		f := flux.From(c.build(e)).Take(most)
		time.Sleep(time.Minute)
		if len(e.calls) > 0 || slices.ContainsFunc(e.inputs, func(in *input) bool { return len(in.script.Runs()) > 0 }) {
			t.Fatal("rule 14: something happened before the subscription")
		}
		if c.has(shared | endless) {
			return
		}
		first, err1 := f.ToSlice(t.Context())
		second, err2 := f.ToSlice(t.Context())
		same := len(first) == len(second) && (c.has(unordered) || fmt.Sprint(first) == fmt.Sprint(second))
		if !c.has(lossy) && (!same || (err1 == nil) != (err2 == nil)) {
			t.Fatalf("rule 14: the first subscription gave %v, %v and the second %v, %v", first, err1, second, err2)
		}
	})
}

// bounded is rule 2.
func (c *suite[R]) bounded() {
	const plenty = 1200 // more than any default prefetch and concurrency together
	if c.has(greedy|reduces) || !c.hasInput() {
		return
	}
	o := c.play(scenario{items: plenty, demand: justOne})
	for _, in := range o.inputs {
		c.require(o, len(in.script.Last().Emitted) < plenty, "rule 2: it read %d items to give one", plenty)
	}
}

// prompt is the end of rule 8: no item waits for others, or for the end.
func (c *suite[R]) prompt() {
	const few = 3
	if c.has(lossy|reduces) || !c.hasInput() || len(c.plain.got) != size {
		return
	}
	want := c.play(scenario{items: few})
	for _, u := range []upstream{scripted, async, hopped} {
		if o := c.play(scenario{upstream: u, items: few, end: silent}); len(want.got) == few {
			c.require(o, len(o.got) == few, "rule 8: items wait while the input is silent")
		}
	}
}

// sameAs compares the items of two runs, as far as the row's traits allow.
func (c *suite[R]) sameAs(want, o *outcome) {
	c.t.Helper()
	a, b := slices.Clone(want.text), slices.Clone(o.text)
	if c.has(unordered) {
		slices.Sort(a)
		slices.Sort(b)
	}
	n := min(len(a), most) // items may still come after a stop
	c.require(o, c.has(lossy) || len(b) >= n && slices.Equal(a[:n], b[:n]) && (want.stopped || len(b) == n), "want the items %v", want.text)
}

func (c *suite[R]) prefixOf(want, o *outcome) {
	c.t.Helper()
	n := min(len(o.text), most)
	c.require(o, c.has(lossy|unordered) || n <= len(want.text) && slices.Equal(o.text[:n], want.text[:n]), "want a prefix of %v", want.text)
}

// anyDemand is rules 1, 9 and 10: neither timing nor the path taken changes the result.
func (c *suite[R]) anyDemand() {
	empty := c.play(scenario{hook: true})
	for i, sc := range c.scenarios(4) {
		want := c.plain
		if i%7 == 6 {
			want, sc.items = empty, 0
		}
		if sc.demand.blocking() && c.has(endless) {
			sc.demand = all
		}
		o := c.play(sc)
		c.require(o, o.ended || o.stopped || c.has(endless), "rule 10: the run hangs")
		c.require(o, o.stopped || c.has(lossy) || (o.err == nil) == (want.err == nil), "want the error %v", want.err)
		c.sameAs(want, o)
	}
}

// cancelled is rules 3, 5 and 6, with cancellation racing the items.
func (c *suite[R]) cancelled() {
	for _, sc := range c.scenarios(5) {
		sc.hook = c.random.IntN(4) > 0
		sc.stop = []stop{inside, racingCancel, racingContext}[c.random.IntN(3)]
		sc.stopAt = c.random.IntN(min(len(c.plain.got), size)/2 + 1)
		if sc.stopAt == 0 && sc.stop == inside {
			sc.stopAt = 1
		}
		o := c.play(sc)
		c.prefixOf(c.plain, o)
		switch {
		case o.stopped || errors.Is(o.err, context.Canceled) || c.plain.err != nil || c.has(lossy):
		case o.ended: // it won the race, so it must be whole
			c.require(o, o.err == nil, "rule 5: want the context's error")
			c.sameAs(c.plain, o)
		default:
			c.require(o, sc.stop == racingCancel && !sc.demand.blocking() || sc.stop == inside && len(c.plain.got) == 0, "rule 5: the run outlives its context")
		}
	}
}

// failedConsumer is rule 7 for a panic downstream, which no operator may swallow.
func (c *suite[R]) failedConsumer() {
	for _, sc := range c.scenarios(1) {
		if len(c.plain.got) == 0 {
			return
		}
		sc.hook, sc.stop, sc.stopAt = c.random.IntN(4) > 0, panics, 1+c.random.IntN(min(len(c.plain.got), size))
		if sc.demand.blocking() && c.has(endless) {
			sc.demand = all
		}
		o := c.play(sc)
		if len(o.got) < sc.stopAt {
			continue
		}
		c.require(o, len(o.got) == sc.stopAt, "rule 7: an item came after the consumer panicked")
		if sc.demand == ranging {
			c.require(o, errors.Is(o.escaped, errStop), "rule 7: the panic of a loop's body must go on")
		} else {
			c.require(o, errors.Is(o.err, errStop), "rule 7: want the consumer's panic")
		}
	}
}

// failedInput is rule 4.
func (c *suite[R]) failedInput() {
	if !c.hasInput() {
		return
	}
	n := c.random.IntN(size)
	whole := c.play(scenario{items: n})
	for _, sc := range c.scenarios(2) {
		sc.items, sc.end = n, fails
		o := c.play(sc)
		if c.has(recovers) || o.stopped {
			continue
		}
		c.require(o, errors.Is(o.err, errInput) || o.ended && c.has(stopsEarly), "rule 4: want the input's error")
		if c.has(lossy|unordered|reduces|repeats) || o.inputs[0].count != whole.inputs[0].count {
			continue
		}
		c.prefixOf(whole, o)
		for _, missing := range whole.got[len(o.got):] {
			c.require(o, !slices.ContainsFunc(missing, fromMainInput), "rule 4: the error overtook %v", missing)
		}
	}
}

func fromMainInput(item int) bool { return 0 <= item && item < firstOther || item >= firstInner }

// failedFunctions is rules 4 and 7, for each user function.
func (c *suite[R]) failedFunctions() {
	sites := slices.SortedFunc(maps.Keys(c.plain.calls), func(a, b site) int { return a.line - b.line })
	for _, at := range sites {
		for _, sc := range c.scenarios(2) {
			sc.fault = fault{at, 1 + c.random.IntN(min(c.plain.calls[at], size)), !c.plain.fallible[at] || c.random.IntN(2) == 0}
			if sc.demand.blocking() && c.has(endless) {
				sc.demand = all
			}
			o := c.play(sc)
			if !o.struck || o.stopped || c.has(recovers) || c.has(stopsEarly|lossy) && o.ended && o.err == nil {
				continue
			}
			c.require(o, errors.Is(o.err, errUser), "want the function's error")
			panicked, ok := errors.AsType[*reactive.PanicError](o.err)
			c.require(o, ok == sc.fault.panics && (!ok || len(panicked.Stack) > 0), "rule 7: a panic, and only a panic, gives a PanicError")
			if !slices.ContainsFunc(c.plain.got, func(batch []int) bool { return len(batch) > 1 }) { // a batch may be cut short
				c.prefixOf(c.plain, o)
			}
		}
	}
}
