package contract

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

type publisherFunc func(context.Context, reactive.Subscriber[int])

func (f publisherFunc) Subscribe(ctx context.Context, s reactive.Subscriber[int]) { f(ctx, s) }

// The books are only worth keeping if they can come out wrong.
func TestBooksCatchBrokenOperators(t *testing.T) {
	for want, build := range map[string]func(*env) ints{
		"rule 3: item 1 was neither delivered nor discarded": func(e *env) ints {
			return e.in().ConcatMap(func(v int) ints { return flux.Range(v, 1-v%2) })
		},
		"rule 3: item 0 was emitted 1 times and accounted for 2 times": func(e *env) ints {
			return e.in().DoOnNext(func(v int) { e.discarded(v, reactive.Filtered) })
		},
		"rule 5: an input was neither ended nor cancelled": func(e *env) ints {
			return flux.From(publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
				e.other()
				e.inputs[0].script.Subscribe(context.Background(), fluxtest.NewRecorder[int]())
				e.in().Subscribe(ctx, s)
			}))
		},
		"rules 6 and 10": func(e *env) ints {
			return e.in().DoOnNext(func(int) { go func() { <-make(chan int) }() })
		},
	} {
		s := &subject[int]{build: func(e *env) reactive.Publisher[int] { return build(e) }}
		o := s.run(t, scenario{items: size, hook: true})
		if got := fmt.Sprint(o.broken, o.balance(0)); !strings.Contains(got, want) {
			t.Errorf("want %q, got: %s", want, got)
		}
	}
}
