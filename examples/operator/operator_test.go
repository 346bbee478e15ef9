package operator_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/examples/operator"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/reactive"
)

func ExampleInBatches() {
	findNames := func(_ context.Context, ids []int) (names []string, _ error) {
		for _, id := range ids {
			names = append(names, fmt.Sprint("user", id))
		}
		return names, nil
	}
	names := flux.Range(1, 3).Transform(operator.InBatches(100, findNames))
	fmt.Println(names.ToSlice(context.Background()))
	// Output: [user1 user2 user3] <nil>
}

func even(n int) bool { return n%2 == 0 }

func ignore(int64) error { return nil }

func TestSieveKeepsTheRules(t *testing.T) {
	fluxtest.CheckPublisher(t, func() reactive.Publisher[int] { return operator.Sieve(flux.Range(0, 40), even, ignore) })
}

func TestSieveDiscardsWhatItDrops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fluxtest.Steps(operator.Sieve(flux.Range(0, 10), even, ignore)).
			Request(3).
			ExpectNext(0, 2, 4).
			Cancel().
			ExpectDiscards(reactive.Filtered, 1, 3).
			Verify(t)
	})
}

func TestTheLastReportJoinsTheResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		report := func(dropped int64) error { return fmt.Errorf("could not report %d", dropped) }
		_, err := operator.Sieve(flux.Range(0, 10), even, report).ToSlice(t.Context())
		if err == nil || err.Error() != "could not report 5" {
			t.Errorf("got %v", err)
		}
	})
}

func TestAPanicFailsTheStreamAndItsItem(t *testing.T) {
	var failed []int
	ctx := reactive.WithDiscard(t.Context(), func(n int, reason reactive.Reason) {
		if reason == reactive.Failed {
			failed = append(failed, n)
		}
	})
	_, err := operator.Sieve(flux.Range(7, 3), func(int) bool { panic("no") }, ignore).ToSlice(ctx)
	if _, ok := errors.AsType[*reactive.PanicError](err); !ok || fmt.Sprint(failed) != "[7]" {
		t.Errorf("got %v, and %v failed", err, failed)
	}
}
