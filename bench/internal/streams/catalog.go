// Package streams times the same workloads on Sluice and on its peers.
package streams

import (
	"context"
	"fmt"

	"github.com/sluice/sluice/bench/internal/results"
)

// A workload assembles a stream, runs it to its end and tallies its items.
type workload func(*input, *tally) error

// A contender is a Go library's version of the workloads that it can express.
type contender struct {
	name      string
	workloads map[string]workload
	// pushedHop passes what produce emits to consume on another goroutine, through 256 slots.
	pushedHop func(produce func(emit func(int64)), consume func(int64)) error
	// idleHop starts such a hop, which has nothing to pass until the context ends.
	idleHop func(context.Context)
}

// Hand-written code comes first: its result is the one that the others must match.
func goContenders() []contender {
	return []contender{handContender(), sluiceContender(), roContender(), rillContender()}
}

// A Case is one workload with one element type and size.
type Case struct {
	results.Case
	unordered bool
}

// key names the case's workload in every contender's table.
func (c Case) key() string {
	if c.Element == "int" {
		return c.Workload
	}
	return c.Workload + "/" + c.Element
}

func (c Case) of(element string) Case { c.Element = element; return c }
func (c Case) sized(n int) Case       { c.Size = n; return c }
func (c Case) anyOrder() Case         { c.unordered = true; return c }

func synchronous(name, about string) Case {
	return Case{Case: results.Case{Workload: name, About: about, Element: "int", Size: mainSize}}
}

func concurrent(name, about string) Case {
	c := synchronous(name, about)
	c.Concurrent = true
	return c
}

// Cases lists the matrix: every workload once, and a few at other sizes and
// element types. Where a peer takes microseconds an item, the size is smaller.
func Cases() []Case {
	chain2 := synchronous("chain2", "Map, Filter")
	chain5 := synchronous("chain5", "Map, Filter, Map, Filter, Map")
	hop := concurrent("hop-256", "SubscribeOn, then PublishOn with prefetch 256")
	cases := []Case{
		chain2, chain2.sized(1000), chain2.of("string"), chain2.of("struct"),
		chain5, chain5.sized(1000), chain5.sized(1),
		synchronous("retype", "four Maps: int to float, to struct, to int64, to int"),
		synchronous("flatmap-just", "FlatMap over Just").anyOrder(),
		synchronous("flatmap-2", "FlatMap over ranges of 2; the size counts inner items").anyOrder(),
		synchronous("flatmap-1000", "FlatMap over ranges of 1,000").anyOrder(),
		synchronous("concatmap", "ConcatMap over ranges of 10"),
		synchronous("zip", "Zip of two ranges; the size counts pairs"),
		synchronous("merge", "Merge of two ranges").anyOrder(),
		synchronous("buffer", "Buffer(100)"),
		synchronous("window", "Window(100), flattened again"),
		synchronous("groupby", "GroupBy into 16 groups, flattened again").anyOrder(),
		synchronous("scan", "Scan"),
		synchronous("request1", "Map, to a subscriber that requests one item at a time"),
		synchronous("one-item", "assembling and running Just, Map, Filter").sized(1),
		synchronous("words", "scoring words: two streams of each word's letters, joined and reduced").of("string").sized(1000).anyOrder(),

		concurrent("hop-2", "SubscribeOn, then PublishOn with prefetch 2").sized(1000),
		concurrent("hop-32", "SubscribeOn, then PublishOn with prefetch 32").sized(100_000),
		hop, hop.sized(1000), hop.sized(1), hop.of("string"), hop.of("struct"),
		concurrent("hop-mapped", "Map, then hop-256: items cross one at a time, where those of the other hops cross in runs"),
	}
	for _, strategy := range []struct {
		name, about string
		lossy       bool
	}{
		{"buffer", "Buffer(256)", false},
		{"unbounded", "Unbounded", false},
		{"error", "Error, with room for all items", false},
		{"latest", "Latest", true},
		{"drop", "Drop", true},
		{"dropoldest", "DropOldest(256)", true},
	} {
		for _, producers := range []int{1, 4} {
			c := concurrent(createName(strategy.name, producers),
				fmt.Sprintf("Create under %s, then PublishOn with prefetch 256; producers: %d", strategy.about, producers))
			c.Lossy, c.unordered = strategy.lossy, producers > 1
			cases = append(cases, c)
		}
	}
	return append(cases,
		concurrent("mapasync-ordered", "MapAsync with 8 calls at once; on the JVM, a task for each call").sized(100_000),
		concurrent("mapasync-unordered", "the same, unordered").sized(100_000).anyOrder(),
		concurrent("map-parallel", "Map on two parallel rails; in rill and by hand, on two workers").anyOrder(),
		concurrent("merge-async", "merging 4 ranges, each on a worker").anyOrder(),
		concurrent("multicast", "one range to 8 subscribers, each behind a hop; the size counts source items").sized(100_000),
		concurrent("buffertimeout", "BufferTimeout(100, 1 s)"),
	)
}

func createName(strategy string, producers int) string {
	return fmt.Sprintf("create-%s-%d", strategy, producers)
}
