package lab

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestAPauseStopsASleep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := newClock(), time.Now()
		time.AfterFunc(time.Second, func() { c.pause(true) })
		time.AfterFunc(time.Minute, func() { c.pause(false) })
		if err := c.sleep(t.Context(), 3*time.Second); err != nil {
			t.Fatal(err)
		}
		if took := time.Since(began); took != 62*time.Second || c.now() != 3*time.Second {
			t.Errorf("took %v, and %v on the lesson's clock", took, c.now())
		}
	})
}

func TestStepsPassEventsOneAtATimeInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClock()
		c.pause(true)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel() // frees the one left at the gate
		var passed []int
		for i := range 3 {
			go c.pass(ctx, func() { passed = append(passed, i) })
			synctest.Wait()
		}
		for _, want := range [][]int{{0}, {0, 1}} {
			if c.step(); !slices.Equal(passed, want) {
				t.Errorf("passed %v, want %v", passed, want)
			}
		}
	})
}

func TestAStepRunsTimeUpToTheNextEvent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClock()
		c.step()
		if err := c.sleep(t.Context(), time.Second); err != nil {
			t.Fatal(err)
		}
		c.pass(t.Context(), func() {})
		if time.Sleep(time.Hour); c.now() != time.Second {
			t.Errorf("the clock is at %v", c.now())
		}
	})
}
