package streams

import (
	"errors"
	"sync"
)

const (
	mainSize    = 1_000_000
	prefetch    = 256
	batchSize   = 100
	groups      = 16
	calls       = 8
	rails       = 2
	sources     = 4
	subscribers = 8
)

// wide is the 64-byte element.
type wide struct {
	id, amount int
	_          [6]int64
}

type point struct{ x, y float64 }

// input is a case's data, made before the timing starts. Input.java mirrors it.
type input struct {
	n     int
	ints  []int // 0 to n+1000, for libraries whose fastest source is a slice
	words []string
	wides []wide
}

func newInput(element string, n int) *input {
	in := &input{n: n}
	for i := range n + 1000 {
		in.ints = append(in.ints, i)
	}
	for i := range n {
		switch {
		case element == "struct":
			in.wides = append(in.wides, wide{id: i, amount: 7 * i})
		case element == "string" && i < 1024:
			in.words = append(in.words, word(i))
		case element == "string":
			in.words = append(in.words, in.words[i%1024])
		}
	}
	return in
}

func (in *input) span(start, count int) []int { return in.ints[start : start+count] }

func word(i int) string {
	letters := make([]byte, 3+i%8)
	for j := range letters {
		letters[j] = byte('a' + (i*7+j*j*11+i/26*j)%26)
	}
	return string(letters)
}

// tally is what a run delivered. The field order depends on the items' order.
type tally struct {
	_                 [64]byte // keeps the consumer's writes off its neighbours' cache lines
	count, sum, order int64
	_                 [64]byte
}

func (t *tally) add(v int) {
	t.count++
	t.sum += int64(v)
	t.order += t.sum
}

func (t *tally) addAll(batch []int) {
	for _, v := range batch {
		t.add(v)
	}
}

func (t *tally) merge(others []tally) {
	for i := range others {
		t.count += others[i].count
		t.sum += others[i].sum
		t.order += others[i].order
	}
}

// tallyEach runs a multicast's subscribers at once, and adds up what they got.
func tallyEach(total *tally, subscribe func(i int, own *tally) error) error {
	var tallies [subscribers]tally
	var errs [subscribers]error
	inShares(subscribers, subscribers, func(i, _ int) { errs[i] = subscribe(i, &tallies[i]) })
	total.merge(tallies[:])
	return errors.Join(errs[:]...)
}

// The user functions, the same for every contender.

func triple(v int) int          { return v * 3 }
func sixfold(v int) int         { return v * 6 }
func even(v int) bool           { return v&1 == 0 }
func plusSeven(v int) int       { return v + 7 }
func notFifth(v int) bool       { return v%5 != 0 }
func halve(v int) int           { return v >> 1 }
func toFloat(v int) float64     { return float64(v) * 0.5 }
func toPoint(x float64) point   { return point{x, x + 1} }
func toInt64(p point) int64     { return int64(p.x + p.y) }
func toInt(v int64) int         { return int(v) }
func plus(a, b int) int         { return a + b }
func xor(a, b int) int          { return a ^ b }
func groupOf(v int) int         { return v % groups }
func longWord(w string) bool    { return len(w) > 4 }
func credit(w wide) wide        { w.amount += w.id; return w }
func evenID(w wide) bool        { return w.id&1 == 0 }
func rareLetter(score int) bool { return score >= 5 }
func goodWord(score int) bool   { return score >= 20 }

// call is what the concurrent maps do: little, so that the runtime is what is timed.
func call(v int) int { return v*3 + 1 }

func firstHalf(w string) string {
	if w[0] < 'n' {
		return w
	}
	return "other"
}

var letterScores = [26]int{1, 3, 3, 2, 1, 4, 2, 4, 1, 8, 5, 1, 3, 1, 1, 3, 10, 1, 1, 1, 1, 4, 4, 8, 4, 10}

func letterScore(w string, i int) int { return letterScores[w[i]-'a'] }

// inShares splits 0 to n among producers that run at once. The caller is one of them.
func inShares(producers, n int, produce func(from, to int)) {
	share := n / producers
	var others sync.WaitGroup
	for p := 1; p < producers; p++ {
		others.Go(func() { produce(p*share, (p+1)*share) })
	}
	produce(0, share)
	others.Wait()
}
