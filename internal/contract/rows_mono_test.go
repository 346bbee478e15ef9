package contract

import (
	"context"
	"io"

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

	rejects("flux.Failure", "err", func(ints) { flux.Failure[int](nil) })
	rejects("flux.CallOptional", "fn", func(ints) { flux.CallOptional[int](nil) })
	rejects("flux.CallOn", "pool", func(ints) { flux.CallOn[int](nil, nil) })
	rejects("flux.FromCallback", "start", func(ints) { flux.FromCallback[int](nil) })
	rejects("flux.FromRecv", "open", func(ints) { flux.FromRecv[int, *receiver](nil) })
}
