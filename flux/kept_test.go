package flux_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

// A stage whose input has its loop leaves a panic to upstream, which must bring it back.
func TestPanicReturnsFromAnyUpstream(t *testing.T) {
	boom := func(int) int { panic("boom") }
	failed := flux.Error[int](errUpstream)
	upstreams := map[string]ints{
		"Take":           flux.Range(0, 9).Take(1),
		"Fold":           flux.Range(0, 9).Fold(0, user.plus).Flux(),
		"partial Buffer": flux.Range(0, 2).Buffer(3).Map(lastOf),
		"BufferUntil":    flux.Range(0, 9).BufferUntil(user.even).Map(lastOf),
		"OnErrorResume":  flux.Range(0, 9).OnErrorResume(func(error) ints { return flux.Empty[int]() }),
		"OnErrorReturn":  failed.OnErrorReturn(1),
		"DefaultIfEmpty": flux.Empty[int]().DefaultIfEmpty(1),
		"PublishOn":      flux.Range(0, 9).PublishOn(scheduler.Single()),
		"Share":          flux.Range(0, 9).Share(),
		"FlatMap":        flux.Range(0, 9).FlatMap(func(v int) ints { return flux.Range(v, 2).Map(unchanged) }),
	}
	stages := map[string]func(ints) ints{
		"rule":          func(f ints) ints { return f.BufferUntilChanged(boom).Map(lastOf) },
		"BufferUntil":   func(f ints) ints { return f.BufferUntil(user.always).Map(lastOf).Map(boom) },
		"Timeout":       func(f ints) ints { return f.Timeout(time.Hour).Map(boom) },
		"RateLimit":     func(f ints) ints { return f.RateLimit(9, time.Hour).Map(boom) },
		"DelayElements": func(f ints) ints { return f.DelayElements(0).Map(boom) },
		"SwitchMap":     func(f ints) ints { return f.SwitchMap(justIt).Map(boom) },
		"CombineLatest": func(f ints) ints { return flux.CombineLatest(flux.Just(1), f, user.plus).Map(boom) },
	}
	for first, upstream := range upstreams {
		for second, stage := range stages {
			_, err := stage(upstream).ToSlice(context.Background())
			if _, ok := errors.AsType[*reactive.PanicError](err); !ok {
				t.Errorf("%s, then %s: got %v, want a panic", first, second, err)
			}
		}
	}
}
