package lessons

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/internal/testenv"
)

func TestMain(m *testing.M) {
	// sarama's metrics can start one ticker for the whole process.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick"))
}

// play runs a lesson until enough says so, and returns the last frame with all events.
func play(t *testing.T, name string, settings lab.Settings, enough func(*lab.Lab, lab.Frame) bool) (last lab.Frame) {
	t.Helper()
	lessons := All()
	lesson := lessons[slices.IndexFunc(lessons, func(l *lab.Lesson) bool { return l.Name == name })]
	l, err := lab.New(lesson, settings)
	if err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	if lesson.Crashes { // it runs in real time, so turn a hang into a failure
		limited, cancel := context.WithTimeout(ctx, testenv.Patience)
		defer cancel()
		ctx = limited
	}
	for frame, err := range l.Play(ctx) {
		if err != nil {
			t.Fatal(err)
		}
		frame.Events = append(last.Events, frame.Events...)
		if last = frame; enough(l, frame) || frame.Ended != "" {
			return last
		}
	}
	t.Fatalf("gave up at %+v", last.Lanes)
	return last
}

// after plays a lesson for some seconds of virtual time.
func after(t *testing.T, seconds float64, name string, settings lab.Settings) (frame lab.Frame) {
	synctest.Test(t, func(t *testing.T) {
		frame = play(t, name, settings, func(_ *lab.Lab, f lab.Frame) bool { return f.Seconds >= seconds })
	})
	return frame
}

func figure(lane lab.LaneView, name string) int {
	if i := slices.IndexFunc(lane.Figures, func(f lab.Figure) bool { return f.Name == name }); i >= 0 {
		return lane.Figures[i].Value
	}
	return -1
}

// claims checks what a lesson's words tell the student.
func claims(t *testing.T, frame lab.Frame, holds map[string]bool) {
	t.Helper()
	for claim, held := range holds {
		if !held {
			t.Errorf("not true: %s\n%+v", claim, frame.Lanes)
		}
	}
}

func TestDemand(t *testing.T) {
	frame := after(t, 30, "demand", lab.Settings{"prefetch": 3})
	wanted := 0
	for _, event := range frame.Events {
		if event.Kind == lab.Requested && event.Item == "+3" {
			wanted += 3
		} else if event.Kind == lab.Emitted {
			wanted--
		}
		if wanted < 0 || wanted > 3 {
			t.Fatalf("demand is %d after %+v", wanted, event)
		}
	}
	done := figure(frame.Lanes[0], "done")
	claims(t, frame, map[string]bool{"the reader asks again": done > 40, "the producer waits": figure(frame.Lanes[0], "made") <= done+3+8+1})
}

func TestOverflow(t *testing.T) {
	frame := after(t, 30, "overflow", nil)
	unbounded, buffer, latest, drop := frame.Lanes[0], frame.Lanes[1], frame.Lanes[2], frame.Lanes[3]
	claims(t, frame, map[string]bool{
		"Unbounded spends memory and falls behind": unbounded.Memory > 100*lab.ItemBytes && unbounded.Lag > 15,
		"Buffer slows the producer":                figure(buffer, "made") < 75 && unbounded.Origin == "producer" && figure(buffer, "dropped") == 0,
		"Latest loses items to stay current":       figure(latest, "dropped") > 100 && latest.Lag < 1.5,
		"so does Drop":                             figure(drop, "dropped") > 100 && drop.Lag < 1.5,
		"Latest goes stale behind a queue":         after(t, 30, "overflow", lab.Settings{"prefetch": 16}).Lanes[2].Lag > 3,
	})
}

func TestUnboundedIsBounded(t *testing.T) {
	frame := after(t, 60, "overflow", lab.Settings{"show": 1, lab.Rate: 50, lab.Delay: 2000})
	if lane := frame.Lanes[0]; frame.Ended == "" || !strings.Contains(lane.Note, "out of memory") || figure(lane, "made") > 1100 {
		t.Errorf("ended with %q: %+v", frame.Ended, lane)
	}
}

func TestARunHasATimeLimit(t *testing.T) {
	if frame := after(t, 700, "demand", nil); !strings.Contains(frame.Ended, "time limit") {
		t.Errorf("ended with %q at %g s", frame.Ended, frame.Seconds)
	}
}

func TestDrainDeliversAMissedItem(t *testing.T) {
	offeredBy, missed, repeated, handedOver := map[string]string{}, false, false, false
	frame := after(t, 5, "drain", nil)
	for _, e := range frame.Events {
		if !strings.HasPrefix(e.By, "goroutine") {
			continue
		}
		missed = missed || strings.HasSuffix(e.Text, "WIP is 2")
		repeated = repeated || missed && strings.Contains(e.Text, "goes round again")
		if e.Kind == lab.Made {
			offeredBy[e.Item] = e.By
		}
		handedOver = handedOver || repeated && e.Kind == lab.Emitted && offeredBy[e.Item] != e.By
	}
	claims(t, frame, map[string]bool{"a mark is left, the owner goes round again, and it delivers the other's item": handedOver})
}

func TestSchedulers(t *testing.T) {
	frame := after(t, 30, "schedulers", nil)
	for i, want := range []string{"caller caller", "reader-1 reader-1", "writer-1 writer-1", "reader-1 writer-1"} {
		if stages := frame.Lanes[i].Stages; stages[0].By+" "+stages[len(stages)-1].By != want {
			t.Errorf("the ends ran on %+v, want %s", stages, want)
		}
	}
	inTurn := figure(frame.Lanes[0], "done")
	claims(t, frame, map[string]bool{
		"with both, they overlap":               figure(frame.Lanes[3], "done") > inTurn*3/2,
		"with a prefetch of 1, they take turns": figure(after(t, 30, "schedulers", lab.Settings{"prefetch": 1}).Lanes[3], "done") <= inTurn+1,
	})
}

func TestCalls(t *testing.T) {
	frame := after(t, 30, "calls", nil)
	pool, async, all, settled := frame.Lanes[0], frame.Lanes[1], frame.Lanes[2], frame.Lanes[3]
	claims(t, frame, map[string]bool{
		"the pool turns requests away":        figure(pool, "dropped") > 50 && figure(pool, "done") <= 30*3*10/12,
		"asynchronous calls keep up":          figure(async, "dropped") == 0 && figure(async, "done") > 165,
		"AwaitAll gives up at once":           figure(all, "values") == 0 && figure(all, "ms") == 1200,
		"AwaitSettled keeps the rest":         figure(settled, "values") == 2 && figure(settled, "ms") == 2400,
		"a pool of rate times delay keeps up": figure(after(t, 30, "calls", lab.Settings{"workers": 8}).Lanes[0], "dropped") == 0,
	})
}

// crashUntil crashes whenever each lane has stored some more rows, until harm shows.
// A crash that comes just after a commit does none.
func crashUntil(harmed func([]lab.LaneView) bool) func(*lab.Lab, lab.Frame) bool {
	rows := map[string]int{}
	written := func(lane lab.LaneView) int { return figure(lane, "stored") + figure(lane, "repeated") }
	return func(l *lab.Lab, frame lab.Frame) bool {
		if len(frame.Lanes) < 2 || slices.ContainsFunc(frame.Lanes, func(lane lab.LaneView) bool { return written(lane) < rows[lane.Name]+8 }) {
			return false
		}
		if len(rows) > 0 && harmed(frame.Lanes) {
			return true
		}
		for _, lane := range frame.Lanes {
			rows[lane.Name] = written(lane)
		}
		l.Crash()
		return false
	}
}

func TestPolling(t *testing.T) {
	t.Parallel()
	peak := map[int]int{}
	harmed := crashUntil(func(lanes []lab.LaneView) bool {
		return peak[0] > 40 && figure(lanes[0], "lost") > 0 && figure(lanes[1], "lost") > 0 && figure(lanes[2], "repeated") > 0
	})
	frame := play(t, "polling", lab.Settings{lab.Rate: 50, lab.Delay: 150}, func(l *lab.Lab, frame lab.Frame) bool {
		for i, lane := range frame.Lanes {
			peak[i] = max(peak[i], lane.Memory/lab.ItemBytes)
		}
		return harmed(l, frame)
	})
	claims(t, frame, map[string]bool{
		"polling on demand bounds memory":       max(peak[1], peak[2], peak[3]) < 32,
		"committing after the write loses none": figure(frame.Lanes[2], "lost") == 0,
		"offsets in the transaction do neither": figure(frame.Lanes[3], "lost") == 0 && figure(frame.Lanes[3], "repeated") == 0,
	})
}

func TestWorkersRecoverInKeyOrder(t *testing.T) {
	t.Parallel()
	aheadOfWork, crashes := false, crashUntil(func(lanes []lab.LaneView) bool { return figure(lanes[0], "repeated") > 0 })
	recovered := false
	frame := play(t, "workers", lab.Settings{lab.Delay: 200}, func(l *lab.Lab, frame lab.Frame) bool {
		if len(frame.Lanes) < 2 {
			return false
		}
		aheadOfWork = aheadOfWork || slices.ContainsFunc(frame.Lanes[1].Cells, func(c lab.Cell) bool {
			return c.Committed && c.Journalled && c.State == lab.Working
		})
		// Record 4 is slow. Its offset is committed before the first crash, so only the journal can bring it back.
		recovered = recovered || aheadOfWork && crashes(l, frame)
		cells := frame.Lanes[1].Cells
		return recovered && (cells[0].Label != "0" || cells[4].State == lab.Done)
	})
	claims(t, frame, map[string]bool{
		"each key stays in order": figure(frame.Lanes[0], "out of key order") == 0 && figure(frame.Lanes[1], "out of key order") == 0,
	})
}

func TestUnorderedWorkersOvertake(t *testing.T) {
	t.Parallel()
	frame := play(t, "workers", lab.Settings{lab.Delay: 100, "strategy": 2}, func(_ *lab.Lab, frame lab.Frame) bool {
		return len(frame.Lanes) > 0 && figure(frame.Lanes[0], "out of key order") > 0
	})
	claims(t, frame, map[string]bool{"nothing repeats without a crash": figure(frame.Lanes[0], "repeated") == 0})
}

func TestAPausedLessonEndsAndCleansUp(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	play(t, "polling", lab.Settings{lab.Delay: 50}, func(l *lab.Lab, frame lab.Frame) bool {
		if len(frame.Lanes) > 0 && figure(frame.Lanes[0], "stored") > 0 {
			l.Pause(true)
		}
		return frame.Paused
	})
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left %v behind (%v)", left, err)
	}
}
