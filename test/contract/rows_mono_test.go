package contract

import (
	"context"
	"io"
	"log/slog"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
)

type receiver struct {
	*env
	left []int
}

func (r *receiver) Recv() (int, error) {
	if err := r.try(); err != nil {
		return 0, err
	}
	if len(r.left) == 0 {
		return 0, io.EOF
	}
	item := r.left[0]
	r.left = r.left[1:]
	return item, nil
}

func init() {
	row("flux.Value", func(*env) oneInt { return flux.Value(-1) })
	row("flux.NoValue", func(*env) oneInt { return flux.NoValue[int]() })
	row("flux.Failure", func(*env) oneInt { return flux.Failure[int](errUser) })
	for name, found := range map[string]bool{"found": true, "not found": false} {
		row("flux.CallOptional/"+name, func(e *env) oneInt {
			return flux.CallOptional(func(context.Context) (int, bool, error) { return -1, found, e.try() })
		})
	}
	row("flux.CallOn", func(e *env) oneInt {
		pool := scheduler.NewWorkerPool(1, 0, scheduler.Wait)
		return flux.CallOn(pool, func(ctx context.Context) (int, error) { return e.slow(ctx, -1) })
	})
	row("flux.FromCallback", func(e *env) oneInt {
		return flux.FromCallback(func(_ context.Context, p *flux.Promise[int]) {
			err := e.try()
			go p.Settle(-1, err)
		})
	})
	row("Promise.Mono", func(*env) oneInt {
		p := new(flux.Promise[int])
		go p.Complete(-1)
		return p.Mono()
	})
	row("flux.FromRecv", func(e *env) ints {
		return flux.FromRecv(func(context.Context) (*receiver, error) { return &receiver{e, madeUp(size)}, e.try() })
	})
	row("flux.DeferMono", func(e *env) oneInt {
		return flux.DeferMono(func(context.Context) oneInt { e.call(); return e.mono() })
	})
	row("flux.UsingMono", func(e *env) oneInt {
		return flux.UsingMono(
			func(context.Context) (int, error) { return -1, e.try() },
			func(int) oneInt { e.call(); return e.mono() },
			func(int, error) error { return e.try() })
	}, reduces)
	row("flux.FirstToSucceed", func(e *env) oneInt { return flux.FirstToSucceed(oneInt{}, e.mono()) })

	call := func(e *env) oneInt {
		return flux.Call(func(ctx context.Context) (int, error) { return e.slow(ctx, -1) })
	}
	row("Mono.Map", func(e *env) oneInt { return e.mono().Map(e.same) })
	row("Mono.TryMap", func(e *env) oneInt { return e.mono().TryMap(e.trySame) })
	row("Mono.Filter", func(e *env) oneInt { return e.mono().Filter(e.even) })
	row("Mono.FlatMap", func(e *env) oneInt { return e.mono().FlatMap(e.innerMono) })
	row("Mono.FlatMapMany", func(e *env) ints { return e.mono().FlatMapMany(e.inner) })
	row("Mono.Then", func(e *env) oneInt { return e.mono().Then(call(e)) }, reduces)
	row("Mono.ZipWith", func(e *env) flux.Mono[[]int] { return e.mono().ZipWith(flux.Value(-1), e.pair) }, stopsEarly)
	row("Mono.Into", func(e *env) oneInt {
		return flux.DeferMono(func(context.Context) oneInt {
			var v int
			return e.mono().Into(&v).Map(func(struct{}) int { return v })
		})
	})
	row("Mono.SwitchIfEmpty", func(e *env) oneInt { return e.mono().SwitchIfEmpty(flux.Value(-1)) })
	row("Mono.DefaultIfEmpty", func(e *env) oneInt { return e.mono().DefaultIfEmpty(-1) })
	row("Mono.Timeout", func(e *env) oneInt { return e.mono().Timeout(100 * tick) })
	row("Mono.Timeout/racing", func(e *env) oneInt { return e.mono().Timeout(2 * tick).OnErrorReturn(-1) }, lossy, recovers)
	row("Mono.Delay", func(e *env) oneInt { return e.mono().Delay(tick) })
	row("Mono.Retry", func(e *env) oneInt { return e.mono().Retry(2, flux.Backoff(tick, tick)) }, repeats, recovers)
	row("Mono.Repeat", func(e *env) ints { return call(e).Repeat(2) })
	row("Mono.OnErrorResume", func(e *env) oneInt { return e.mono().OnErrorResume(func(error) oneInt { return call(e) }) }, recovers)
	row("Mono.OnErrorReturn", func(e *env) oneInt { return e.mono().OnErrorReturn(-1) }, recovers)
	row("Mono.OnErrorMap", func(e *env) oneInt { return e.mono().OnErrorMap(func(err error) error { return err }) })
	row("Mono.Cache", func(e *env) oneInt { return e.mono().Cache() }, shared, absorbs)
	row("Mono.CacheFor", func(e *env) oneInt { return e.mono().CacheFor(tick) }, shared, absorbs)
	row("Mono.Name", func(e *env) oneInt { return e.mono().TryMap(e.trySame).Name("call") })
	row("Mono.Log", func(e *env) oneInt { return e.mono().Log("call", flux.LogTo(slog.New(slog.DiscardHandler))) })
	row("Mono.DoOnNext", func(e *env) oneInt { return e.mono().DoOnNext(e.see) })
	row("Mono.DoOnError", func(e *env) oneInt { return e.mono().DoOnError(func(error) { e.call() }) })
	row("Mono.DoFinally", func(e *env) oneInt { return e.mono().DoFinally(func(error) { e.call() }) }, reduces)
	row("Mono.PublishOn", func(e *env) oneInt { return e.mono().PublishOn(scheduler.Single()).Map(e.same) })
	row("Mono.SubscribeOn", func(e *env) oneInt { return e.mono().Map(e.same).SubscribeOn(scheduler.Single()) })

	var m oneInt
	rejects("flux.DeferMono", "fn", func(ints) { flux.DeferMono[int](nil) })
	rejects("flux.UsingMono", "acquire", func(ints) { flux.UsingMono[int, int](nil, nil, nil) })
	rejects("Mono.Map", "fn", func(ints) { m.Map[int](nil) })
	rejects("Mono.TryMap", "fn", func(ints) { m.TryMap[int](nil) })
	rejects("Mono.Filter", "keep", func(ints) { m.Filter(nil) })
	rejects("Mono.FlatMap", "fn", func(ints) { m.FlatMap[int](nil) })
	rejects("Mono.FlatMapMany", "fn", func(ints) { m.FlatMapMany[int](nil) })
	rejects("Mono.ZipWith", "fn", func(ints) { m.ZipWith[int, int](m, nil) })
	rejects("Mono.Into", "target", func(ints) { m.Into(nil) })
	rejects("Mono.CacheFor", "ttl", func(ints) { m.CacheFor(0) })
	rejects("Mono.OnErrorResume", "fn", func(ints) { m.OnErrorResume(nil) })
	rejects("Mono.OnErrorMap", "fn", func(ints) { m.OnErrorMap(nil) })
	rejects("Mono.DoOnNext", "fn", func(ints) { m.DoOnNext(nil) })
	rejects("Mono.DoOnError", "fn", func(ints) { m.DoOnError(nil) })
	rejects("Mono.DoFinally", "fn", func(ints) { m.DoFinally(nil) })
	rejects("flux.Failure", "err", func(ints) { flux.Failure[int](nil) })
	rejects("flux.CallOptional", "fn", func(ints) { flux.CallOptional[int](nil) })
	rejects("flux.CallOn", "pool", func(ints) { flux.CallOn[int](nil, nil) })
	rejects("flux.FromCallback", "start", func(ints) { flux.FromCallback[int](nil) })
	rejects("flux.FromRecv", "open", func(ints) { flux.FromRecv[int, *receiver](nil) })
}
