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
