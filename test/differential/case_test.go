package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A node is an operator with its numbers and inputs, written as "take( 3 range( 0 9 ) )".
type node struct {
	name    string
	numbers []int
	inputs  []node
}

func (a node) String() string {
	words := []string{a.name + "("}
	for _, n := range a.numbers {
		words = append(words, strconv.Itoa(n))
	}
	for _, input := range a.inputs {
		words = append(words, input.String())
	}
	return strings.Join(append(words, ")"), " ")
}

func parse(words []string) (a node, rest []string) {
	a.name, rest = strings.TrimSuffix(words[0], "("), words[1:]
	for rest[0] != ")" {
		if n, err := strconv.Atoi(rest[0]); err == nil {
			a.numbers, rest = append(a.numbers, n), rest[1:]
		} else {
			var input node
			input, rest = parse(rest)
			a.inputs = append(a.inputs, input)
		}
	}
	return a, rest[1:]
}

func (a node) n(i int) int              { return a.numbers[i] }
func (a node) time(i int) time.Duration { return time.Duration(a.n(i)) * time.Millisecond }
func (a node) in(i int) ints            { return a.inputs[i].build() }
func (a node) build() ints              { return operators[a.name].build(a) }

func (a node) count(uses map[string]int) {
	uses[a.name]++
	for _, input := range a.inputs {
		input.count(uses)
	}
}

// An operator's shape has a letter for each argument:
//
//	n  a number from 1 to 4
//	z  a number from 0 to 7
//	d  a duration, so random that no two timers fire together
//	F  any pipeline
//	P  a pipeline that signals only at times of its own, one item at a time
type operator struct {
	shape string
	build func(node) ints
}

var operators = map[string]operator{}

func op(name, shape string, build func(a node) ints) { operators[name] = operator{shape, build} }

type generator struct {
	*rand.Rand
	sources, stages []string
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for name, o := range operators {
		if strings.ContainsAny(o.shape, "FP") {
			g.stages = append(g.stages, name)
		} else {
			g.sources = append(g.sources, name)
		}
	}
	slices.Sort(g.stages)
	slices.Sort(g.sources)
	return g
}

func (g *generator) pick(names ...string) string { return names[g.IntN(len(names))] }

func (g *generator) pipeline(depth int) node {
	switch {
	case depth > 0 && g.IntN(8) == 0:
		return g.node("failOn", depth)
	case depth > 0:
		return g.node(g.pick(g.stages...), depth)
	case g.IntN(2) == 0:
		return g.node(g.pick("range", "values", "valuesThenError"), 0)
	}
	return g.node(g.pick(g.sources...), 0)
}

func (g *generator) node(name string, depth int) node {
	a := node{name: name}
	for _, kind := range operators[name].shape {
		switch kind {
		case 'n':
			a.numbers = append(a.numbers, 1+g.IntN(4))
		case 'z':
			a.numbers = append(a.numbers, g.IntN(8))
		case 'd':
			a.numbers = append(a.numbers, 10_000_000+g.IntN(30_000_000))
		case 'F':
			a.inputs = append(a.inputs, g.pipeline(depth-1))
			depth = min(depth, 1+g.IntN(2)) // later inputs are small
		case 'P':
			a.inputs = append(a.inputs, g.node("paced", 0))
		}
	}
	return a
}

// script returns the subscriber's steps. Time runs out after each.
//
//	rN  request N        u   request without bound
//	c   cancel           kN  cancel inside the Nth OnNext from now
//	o   request 1, and 1 more inside each OnNext
func (g *generator) script() string {
	var steps []string
	for range g.IntN(4) {
		steps = append(steps, fmt.Sprint("r", 1+g.IntN(4)))
	}
	return strings.Join(append(steps, g.pick("u", "u", "o", "o", "r1 c r3", fmt.Sprintf("k%d u", 1+g.IntN(4)))), " ")
}

// cases returns n lines of a pipeline, a tab and a script. Each operator takes
// its turn at the top.
func (g *generator) cases(n int) (lines []string) {
	names := slices.Concat(g.sources, g.stages)
	for i := range n {
		lines = append(lines, g.node(names[i%len(names)], 1+g.IntN(4)).String()+"\t"+g.script())
	}
	return lines
}
