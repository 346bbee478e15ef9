package lessons

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/shop"
)

// A choice is one of the things that a lesson compares.
type choice[T any] struct {
	name  string
	value T
}

type (
	pipeline = func(context.Context, *lab.Lane) error
	program  = func(context.Context, *lab.Lab) error
)

const sideBySide = 4

func namesOf[T any](choices []choice[T]) (names []string) {
	for _, c := range choices {
		names = append(names, c.name)
	}
	return names
}

// oneOrFour is a knob that shows the first four choices, or any one of them alone.
func oneOrFour[T any](label string, choices []choice[T]) lab.Knob {
	knob := pick(label, 0, append([]string{"Side by side"}, namesOf(choices)...))
	knob.Name = "show"
	return knob
}

func shown[T any](l *lab.Lab, choices []choice[T]) []choice[T] {
	if n := l.Knob("show"); n > 0 {
		return choices[n-1 : n]
	}
	return choices[:min(len(choices), sideBySide)]
}

// compare runs a lane for each choice.
func compare[T any](choices []choice[T], run func(context.Context, *lab.Lane, T) error) program {
	return func(ctx context.Context, l *lab.Lab) error {
		for _, c := range shown(l, choices) {
			l.Lane(ctx, c.name, func(ctx context.Context, lane *lab.Lane) error { return run(ctx, lane, c.value) })
		}
		return l.Wait()
	}
}

func lanes(pipelines ...choice[pipeline]) program {
	return compare(pipelines, func(ctx context.Context, lane *lab.Lane, run pipeline) error { return run(ctx, lane) })
}

// inShop runs a consumer of one topic for each choice.
func inShop[T any](slow shop.Bottleneck, choices []choice[T], run func(context.Context, *shop.Process, T) error) program {
	return func(ctx context.Context, l *lab.Lab) error {
		s, err := shop.Open(ctx, l)
		if err != nil {
			return err
		}
		for _, c := range shown(l, choices) {
			s.Process(ctx, c.name, slow, func(ctx context.Context, p *shop.Process) error { return run(ctx, p, c.value) })
		}
		return s.Wait()
	}
}

// uneven returns a time that is mean on average.
func uneven(dice *rand.Rand, mean time.Duration) time.Duration {
	return mean/4 + time.Duration(dice.Int64N(int64(mean*3/2)))
}
