package scheduler_test

import (
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
)

// A journal collects entries from any goroutine, and is also a log's writer.
type journal struct {
	mu      sync.Mutex
	entries []string
}

func (j *journal) add(entry ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, fmt.Sprint(entry...))
}

func (j *journal) Write(line []byte) (int, error) {
	j.add(string(line))
	return len(line), nil
}

func (j *journal) logger() scheduler.Option {
	return scheduler.Logger(slog.New(slog.NewTextHandler(j, nil)))
}

func (j *journal) all() []string {
	synctest.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.entries)
}

func (j *journal) want(t *testing.T, entries ...string) {
	t.Helper()
	if got := j.all(); !slices.Equal(got, entries) {
		t.Errorf("got %q, want %q", got, entries)
	}
}

func (j *journal) wantOne(t *testing.T, part string) {
	t.Helper()
	if got := j.all(); len(got) != 1 || !strings.Contains(got[0], part) {
		t.Errorf("got %q, want one entry with %q", got, part)
	}
}

// A bubble fails if a goroutine is left, so each test also shows that none idles.

func TestLimits(t *testing.T) {
	for limit, s := range map[int]scheduler.Scheduler{
		1: scheduler.Single(), 3: scheduler.Parallel(3), 10 * runtime.GOMAXPROCS(0): scheduler.BoundedElastic(),
	} {
		synctest.Test(t, func(t *testing.T) {
			var started journal
			for range 2*limit + 1 {
				s.Schedule(func(w scheduler.Worker) { started.add(w); time.Sleep(time.Second) })
			}
			for _, want := range []int{limit, 2 * limit, 2*limit + 1} {
				if got := len(started.all()); got != want {
					t.Errorf("limit %d: %d tasks have started, want %d", limit, got, want)
				}
				time.Sleep(time.Second)
			}
			if names := slices.Compact(slices.Sorted(slices.Values(started.all()))); len(names) != limit {
				t.Errorf("limit %d: workers %v", limit, names)
			}
		})
	}
}

func TestSingleKeepsOrderAndShowsContention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran journal
		s := scheduler.Single(scheduler.Named("db"))
		for i := range 3 {
			s.Schedule(func(w scheduler.Worker) { time.Sleep(time.Second); ran.add(i, w, w.Contended()) })
		}
		time.Sleep(time.Minute)
		ran.want(t, "0 db-1 true", "1 db-1 true", "2 db-1 false")
	})
}

func TestImmediateRunsInTheCall(t *testing.T) {
	ran := false
	scheduler.Immediate().Schedule(func(w scheduler.Worker) { ran = w.String() == "" && !w.Contended() })
	if !ran {
		t.Error("the task has not run on the zero Worker")
	}
}

func TestWorkerSurvivesItsTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran, log journal
		s := scheduler.EventLoops(1, log.logger()).Next()
		s.Schedule(func(scheduler.Worker) { panic("boom") })
		s.Schedule(func(scheduler.Worker) { runtime.Goexit() })
		s.Schedule(func(scheduler.Worker) { ran.add("next") })
		time.Sleep(time.Minute)
		ran.want(t, "next")
		log.wantOne(t, "boom")
	})
}

func TestKeyStaysOnItsLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loops := scheduler.EventLoops(4)
		seen := make([][]string, 200) // no lock: the race detector checks the pinning
		for round := range 3 {
			for key := range seen {
				loops.For(key).Schedule(func(w scheduler.Worker) { seen[key] = append(seen[key], fmt.Sprint(round, w)) })
			}
		}
		synctest.Wait()
		used := map[string]bool{}
		for key, got := range seen {
			loop := got[0][2:]
			if used[loop] = true; !slices.Equal(got, []string{"0 " + loop, "1 " + loop, "2 " + loop}) {
				t.Errorf("key %d ran as %q", key, got)
			}
		}
		if len(used) != 4 {
			t.Errorf("the keys used the loops %v", used)
		}
	})
}

func TestNextTakesLoopsInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran journal
		loops := scheduler.EventLoops(2, scheduler.Named("io"))
		for range 3 {
			loops.Next().Schedule(func(w scheduler.Worker) { ran.add(w) })
			synctest.Wait()
		}
		ran.want(t, "io-1", "io-2", "io-1")
	})
}

func TestBlockedLoopIsLoggedOnceWhileBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log journal
		loop := scheduler.EventLoops(1, scheduler.WarnAfter(time.Second), log.logger()).Next()
		for _, d := range []time.Duration{900 * time.Millisecond, 900 * time.Millisecond, time.Minute, 0} {
			loop.Schedule(func(scheduler.Worker) { time.Sleep(d) })
		}
		time.Sleep(2700 * time.Millisecond)
		log.want(t)
		time.Sleep(200 * time.Millisecond)
		log.wantOne(t, "loop=loop-1 for=1s waiting=1")
		time.Sleep(time.Hour)
		log.wantOne(t, "blocking")
	})
}

func TestBusyPipelineDoesNotBlockItsLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log journal
		loop := scheduler.EventLoops(1, log.logger()).Next()
		err := flux.Range(0, 100).PublishOn(loop).ForEach(t.Context(), func(int) error {
			time.Sleep(100 * time.Millisecond)
			return nil
		})
		if err != nil {
			t.Error(err)
		}
		log.want(t)
	})
}

// after schedules task on s as the last act of the task that runs on w.
func after(w scheduler.Worker, s scheduler.Scheduler, task func(scheduler.Worker)) {
	s.(interface {
		ScheduleAfter(scheduler.Worker, func(scheduler.Worker))
	}).ScheduleAfter(w, task)
}

func TestHandedOverTaskKeepsItsSchedulersLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran journal
		a, b := scheduler.Single(scheduler.Named("a")), scheduler.Single(scheduler.Named("b"))
		work := func(name string) func(scheduler.Worker) {
			return func(w scheduler.Worker) { ran.add(name, " on ", w); time.Sleep(time.Second) }
		}
		a.Schedule(func(w scheduler.Worker) { after(w, b, work("first")) })
		ran.want(t, "first on b-1")
		a.Schedule(func(w scheduler.Worker) { after(w, b, work("second")) })
		a.Schedule(work("free"))
		ran.want(t, "first on b-1", "free on a-1")
		time.Sleep(time.Minute)
		ran.want(t, "first on b-1", "free on a-1", "second on b-1")
	})
}

func TestHandedOverTaskWaitsForNoOther(t *testing.T) {
	for name, end := range map[string]func(){"return": func() {}, "panic": func() { panic("boom") }, "Goexit": runtime.Goexit} {
		synctest.Test(t, func(t *testing.T) {
			var ran, log journal
			a, b := scheduler.Single(log.logger()), scheduler.Single()
			a.Schedule(func(w scheduler.Worker) {
				a.Schedule(func(scheduler.Worker) { time.Sleep(time.Second) })
				after(w, b, func(scheduler.Worker) { ran.add(name) })
				end()
			})
			ran.want(t, name)
			time.Sleep(time.Minute)
		})
	}
}
