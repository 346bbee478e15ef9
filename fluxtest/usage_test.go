package fluxtest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

func TestBatchWaitsForDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		input := fluxtest.NewScript[int]().Next(1, 2).Pause(time.Minute).Next(3)

		fluxtest.Steps(flux.From(input).BufferTimeout(10, time.Second)).
			Request(1).
			ExpectNext([]int{1, 2}).At(time.Second).
			ExpectNothingFor(time.Hour).
			Cancel().
			ExpectDiscards(reactive.Cancelled, 3).
			Verify(t)

		if !input.Last().Cancelled {
			t.Error("the cancellation did not reach the input")
		}
	})
}

func TestPipelineKeepsTheRules(t *testing.T) {
	fluxtest.CheckPublisher(t, func() reactive.Publisher[int] { return flux.Range(0, 20).LimitRate(3) })
}
