package differential

import (
	"context"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
)

func init() {
	op("monoValue", "z", func(a node) ints { return flux.Value(a.n(0)).Flux() })
	op("monoFailure", "z", func(a node) ints { return flux.Failure[int](failure(a.n(0))).Flux() })
	op("monoNoValue", "", func(node) ints { return flux.NoValue[int]().Flux() })
	op("fromCallback", "z", func(a node) ints {
		return flux.FromCallback(func(_ context.Context, p *flux.Promise[int]) { p.Complete(a.n(0)) }).Flux()
	})
	op("monoMap", "nF", func(a node) ints {
		return a.mono(0).Filter(notMultipleOf(a.n(0))).Map(modulo(4)).TryMap(failOn(1)).Flux()
	})
	op("monoFlatMap", "FF", func(a node) ints {
		return a.mono(0).FlatMap(func(v int) flux.Mono[int] { return inner(a.in(1))(v).Next() }).Flux()
	})
	op("monoFlatMapMany", "FF", func(a node) ints { return a.mono(0).FlatMapMany(inner(a.in(1))) })
	op("monoThen", "FF", func(a node) ints { return a.mono(0).Then(a.mono(1)).Flux() })
	op("monoIfEmpty", "zFF", func(a node) ints { return a.mono(0).SwitchIfEmpty(a.mono(1)).DefaultIfEmpty(a.n(0)).Flux() })
	op("monoOnError", "zFF", func(a node) ints {
		return a.mono(0).OnErrorResume(func(error) flux.Mono[int] { return a.mono(1) }).OnErrorReturn(a.n(0)).Flux()
	})
	op("monoRetry", "nF", func(a node) ints {
		return a.mono(0).Retry(a.n(0)).OnErrorMap(func(error) error { return failure(a.n(0)) }).Flux()
	})
	op("monoRepeat", "nF", func(a node) ints { return a.mono(0).Repeat(a.n(0)) })
	op("monoSchedule", "F", func(a node) ints {
		return a.mono(0).SubscribeOn(scheduler.Single()).PublishOn(scheduler.Single()).Flux()
	})
	op("monoUsing", "F", func(a node) ints {
		return flux.UsingMono(func(context.Context) (int, error) { return 0, nil },
			func(int) flux.Mono[int] {
				return flux.DeferMono(func(context.Context) flux.Mono[int] { return a.mono(0) })
			},
			func(int, error) error { return nil }).Flux()
	})
	op("monoCache", "F", func(a node) ints {
		return flux.Defer(func(context.Context) ints { return a.mono(0).Cache().Repeat(1) })
	})
	op("monoZip", "PP", func(a node) ints { return timed(a.mono(0).ZipWith(a.mono(1), mix).Flux()) })
	op("monoFirstToSucceed", "PP", func(a node) ints { return timed(flux.FirstToSucceed(a.mono(0), a.mono(1)).Flux()) })
	op("monoDelay", "dP", func(a node) ints { return timed(a.mono(0).Delay(a.time(0)).Flux()) })
	op("monoTimeout", "dP", func(a node) ints { return timed(a.mono(0).Timeout(2 * a.time(0)).Flux()) })
}

func (a node) mono(i int) flux.Mono[int] { return a.in(i).Next() }
