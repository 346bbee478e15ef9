package flux_test

import (
	"errors"
	"iter"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

func thrice(v int) iter.Seq[int] { return slices.Values([]int{v, v, v}) }

// Package initialisation, cgo callbacks and GUI loops all run locked to a thread.
func TestFlatMapSeqGoesOnFromALockedThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	got, err := flux.Range(0, 2).FlatMapSeq(thrice).PublishOn(scheduler.Single(), flux.Prefetch(2)).ToSlice(t.Context())
	if want := []int{0, 0, 0, 1, 1, 1}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func brokenSeq(func(int) bool) { panic(errUpstream) }

func TestFlatMapSeqKeepsThePanicsStackUnderLimitedDemand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := flux.Just(1).FlatMapSeq(func(int) iter.Seq[int] { return brokenSeq }).Take(5).ToSlice(t.Context())
		panicked, ok := errors.AsType[*reactive.PanicError](err)
		if !ok || panicked.Value != errUpstream || !strings.Contains(string(panicked.Stack), "brokenSeq") { //nolint:errorlint // the very value
			t.Errorf("got %#v", err)
		}
	})
}

func TestFlatMapSeqLeavesTheBodyOfARangeOnItsGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen, stack := 0, make([]byte, 1<<16)
		for _, err := range flux.Range(0, 9).FlatMapSeq(thrice).Take(5).All(t.Context()) {
			if seen++; err != nil || !strings.Contains(string(stack[:runtime.Stack(stack, false)]), "testing.tRunner") {
				t.Errorf("item %d came on another goroutine, or with the error %v", seen, err)
			}
		}
		if seen != 5 {
			t.Errorf("got %d items, want 5", seen)
		}
	})
}
