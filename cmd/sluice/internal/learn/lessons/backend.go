package lessons

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/flux"
)

var errStock = errors.New("stock is down")

// backEnd is a service that takes the delay knob's time, however many call it.
func backEnd(ctx context.Context, lane *lab.Lane, r request) error {
	return answer(ctx, lane, r.String(), lane.Delay(), nil)
}

func answer(ctx context.Context, lane *lab.Lane, call string, after time.Duration, failure error) error {
	lane.Mark(call, lab.Working)
	state := lab.Done
	if err := lane.Sleep(ctx, after); err != nil {
		state, failure = lab.Cancelled, err
	} else if failure != nil {
		state = lab.Failed
	}
	lane.Mark(call, state)
	return failure
}

// pages builds a page from three services, again and again. The second one fails.
func pages(await func(context.Context, monos) (int, error)) pipeline {
	return func(ctx context.Context, lane *lab.Lane) error {
		service := func(name string, after time.Duration, failure error) flux.Mono[string] {
			return flux.Call(func(ctx context.Context) (string, error) { return name, answer(ctx, lane, name, after, failure) })
		}
		lane.Amend(showPage(0, 0))
		for {
			began, delay := lane.Now(), lane.Delay()
			n, failure := await(ctx, monos{
				service("price", delay/2, nil), service("stock", delay, errStock), service("reviews", 2*delay, nil),
			})
			took := lane.Now() - began
			if ctx.Err() == nil {
				lane.Say("error: %v", failure)
				lane.Amend(showPage(n, took))
			}
			// Both lanes start each round together.
			if err := lane.Sleep(ctx, 2*delay+1500*time.Millisecond-took); err != nil {
				return err
			}
		}
	}
}

func showPage(values int, took time.Duration) func(*lab.LaneView) {
	return func(view *lab.LaneView) {
		view.Lag = took.Seconds()
		view.Figures = []lab.Figure{{Name: "values", Value: values}, {Name: "ms", Value: int(took.Milliseconds())}}
		end := &view.Stages[len(view.Stages)-1]
		end.Queued, end.Items = 0, nil // a value has no payload, so it is no part of the memory
	}
}
