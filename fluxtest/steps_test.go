package fluxtest

import (
	"context"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/reactive"
)

func timed() *Script[int] { return upTo(2).Pause(time.Second).Next(2).Complete() }

// dropping discards 7 and 8 when it is subscribed to.
var dropping = publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
	reactive.DiscardOf[[]int](ctx).Item([]int{7, 8}, reactive.Overflow)
	upTo(0).Subscribe(ctx, s)
})

func TestStepsThatHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		Steps(timed()).
			ExpectNothingFor(time.Minute).
			Request(3).ExpectNext(0, 1).
			ExpectNothingFor(time.Second).
			ExpectCount(1).At(time.Minute + time.Second).
			ExpectComplete().
			Verify(t)
		Steps(dropping).ExpectDiscards(reactive.Overflow, 8, 7).Verify(t)

		byHand := NewScript[string](Async)
		Steps(byHand).
			Request(2).Then(func() { byHand.Next("a") }).ExpectNext("a").
			Request(1).Cancel().Then(func() { byHand.Next("b") }).
			Verify(t)
		want := Run[string]{Requests: []int64{2, 1}, Demand: 2, Emitted: []string{"a"}, Cancelled: true}
		if got := byHand.Last(); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		Steps(timed()).WithContext(ctx).ExpectError(context.DeadlineExceeded).At(time.Second).Verify(t)
	})
}

func TestStepsThatFail(t *testing.T) {
	failedCleanUp := publisherFunc(func(ctx context.Context, s reactive.Subscriber[int]) {
		reactive.ScopeOf(ctx).Report(errBoom)
		upTo(0).Subscribe(ctx, s)
	})
	for want, steps := range map[string]Verifier[int]{
		"got nothing for 1h":               Steps(timed()).ExpectNext(0),
		"after 3, got complete":            Steps(timed()).Request(9).ExpectCount(4),
		"got next 2 at 1s":                 Steps(timed()).Request(9).ExpectCount(2).ExpectNothingFor(time.Minute),
		"got next 0 at 0s":                 Steps(timed()).Request(9).ExpectNothingFor(0),
		"it came at 1s":                    Steps(timed()).Request(9).Wait(time.Minute).ExpectCount(3).At(0),
		"after the last step: got next 1":  Steps(timed()).Request(2).ExpectNext(0),
		"got error boom":                   Steps(upTo(0).Error(errBoom)).ExpectError(context.Canceled),
		"rule 1.1":                         Steps(upTo(1, IgnoreDemand)).ExpectNext(0),
		"no such discard":                  Steps(dropping).ExpectDiscards(reactive.Filtered, 7),
		"no step expects discard 8 (overf": Steps(dropping).ExpectDiscards(reactive.Overflow, 7),
		"boom\nexpected":                   Steps(failedCleanUp),
	} {
		synctest.Test(t, func(t *testing.T) {
			if err := steps.verify(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("want a failure with %q, got: %v", want, err)
			}
		})
	}
	if err := Steps(timed()).verify(); err == nil || !strings.Contains(err.Error(), "synctest.Test") {
		t.Errorf("outside a bubble, got: %v", err)
	}
}

func TestFailureShowsBothTimelines(t *testing.T) {
	const want = `step 4 (next 5): got next 2
expected:
    request 3
    next 0
    next 1
  > next 5
actual:
    0s       request 3
    0s       next 0
    0s       next 1
    1s       next 2
`
	synctest.Test(t, func(t *testing.T) {
		err := Steps(upTo(2).Pause(time.Second).Next(2)).Request(3).ExpectNext(0, 1, 5).verify()
		if err == nil || err.Error() != want {
			t.Errorf("got:\n%v\nwant:\n%s", err, want)
		}
	})
}
