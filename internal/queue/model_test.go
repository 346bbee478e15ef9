package queue

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Random operations, in bursts that cross every ring size, against a slice.
func TestQueuesMatchASlice(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var spsc SPSC[int]
		var fifo FIFO[int]
		var model []int
		next := 0
		for range 200 {
			n := 1 + random.IntN(1<<random.IntN(14))
			switch random.IntN(4) {
			case 0:
				spsc.Push(next)
				fifo.Push(next)
				model, next = append(model, next), next+1
			case 1:
				for range n {
					model, next = append(model, next), next+1
				}
				fifo.PushAll(model[len(model)-n:])
				spsc.PushAll(model[len(model)-n:])
			case 2:
				if got, ok := spsc.Pop(); ok != (len(model) > 0) || ok && (got != model[0] || fifo.Pop() != got) {
					t.Fatalf("seed %d: Pop gave %d, %t", seed, got, ok)
				}
				model = model[min(1, len(model)):]
			default:
				n = min(n, len(model))
				var got []int
				for len(got) < n {
					run := spsc.Peek()
					run = run[:min(len(run), n-len(got))]
					got = append(got, run...)
					spsc.Drop(run)
				}
				if !slices.Equal(got, model[:n]) || !slices.Equal(fifo.PopTo(nil, n), got) {
					t.Fatalf("seed %d: a run of %d differs", seed, n)
				}
				model = model[n:]
			}
			if spsc.Len() != len(model) || fifo.Len() != len(model) {
				t.Fatalf("seed %d: lengths %d and %d, want %d", seed, spsc.Len(), fifo.Len(), len(model))
			}
		}
	}
}

func TestChainMatchesASlice(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		var chain Chain[int]
		var model []int
		next := 0
		for range 60 {
			n, operation := random.IntN(3*maxRing), random.IntN(3)
			if operation == 0 {
				if n = min(n, len(model)); !slices.Equal(chain.PopTo(nil, n), model[:n]) {
					t.Fatalf("seed %d: a run of %d differs", seed, n)
				}
				model, n = model[n:], 0
			}
			for ; n > 0; n, next = n-1, next+1 {
				if model = append(model, next); operation == 1 && len(model) > 1 {
					if got := chain.Shift(next); got != model[0] {
						t.Fatalf("seed %d: Shift gave %d, want %d", seed, got, model[0])
					}
					model = model[1:]
				} else if !chain.TryPush(next) {
					chain.Push(next)
				}
			}
			if chain.Len() != len(model) {
				t.Fatalf("seed %d: length %d, want %d", seed, chain.Len(), len(model))
			}
		}
	}
}
