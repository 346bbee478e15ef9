package lab

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	framePeriod = 80 * time.Millisecond
	// maxEvents bounds a frame's events. The oldest are left out; no count is.
	maxEvents = 256
	// A run ends after maxPlay on its own clock, or maxLife with its pauses.
	maxPlay = 10 * time.Minute
	maxLife = time.Hour
)

// A Lab is one run of a lesson. Its methods are safe from any goroutine.
type Lab struct {
	lesson  *Lesson
	clock   *clock
	running sync.WaitGroup

	// mu also guards the lanes and their stages. The clock's lock is taken first.
	mu       sync.Mutex
	settings Settings
	lanes    []*Lane
	events   []Event
	crash    chan struct{}
}

// New prepares a run. Knobs that settings leaves out have their defaults.
func New(lesson *Lesson, settings Settings) (*Lab, error) {
	l := &Lab{lesson: lesson, clock: newClock(), settings: Settings{}, crash: make(chan struct{})}
	for _, knob := range lesson.Knobs {
		l.settings[knob.Name] = knob.Default
	}
	return l, l.Set(settings)
}

// Play runs the lesson, once, and yields frames until ctx ends, the loop is left or
// a frame says Ended. It returns when the lesson has stopped and cleaned up.
func (l *Lab) Play(ctx context.Context) iter.Seq2[Frame, error] {
	return func(yield func(Frame, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		var err error
		ended := make(chan struct{})
		go func() { defer close(ended); err = l.lesson.Run(ctx, l) }()
		defer func() { cancel(); <-ended }()
		for began, ticks := time.Now(), time.Tick(framePeriod); ; {
			var why string
			select {
			case <-ticks:
				if l.clock.now() > maxPlay || time.Since(began) > maxLife {
					why = "The lesson has reached its time limit."
				}
			case <-ended:
				if why = "Every pipeline has ended."; err != nil && ctx.Err() == nil {
					yield(Frame{}, fmt.Errorf("lesson %s: %w", l.lesson.Name, err))
					return
				}
			}
			if ctx.Err() != nil {
				return
			}
			frame := l.frame()
			if frame.Ended = why; !yield(frame, nil) || why != "" {
				return
			}
		}
	}
}

func (l *Lab) frame() Frame {
	frame := Frame{Seconds: l.clock.now().Seconds(), Paused: l.clock.isPaused()}
	l.mu.Lock()
	lanes := slices.Clone(l.lanes)
	frame.Events, l.events = l.events, nil
	l.mu.Unlock()
	for _, lane := range lanes {
		frame.Lanes = append(frame.Lanes, lane.view())
	}
	return frame
}

// Set turns knobs. It changes none if it refuses one.
func (l *Lab) Set(settings Settings) error {
	err := l.lesson.check(settings)
	if err == nil {
		l.locked(func() { maps.Copy(l.settings, settings) })
	}
	return err
}

// Knob returns a knob's value.
func (l *Lab) Knob(name string) (value int) {
	l.locked(func() { value = l.settings[name] })
	return value
}

// Pause stops or restarts the lesson's clock.
func (l *Lab) Pause(paused bool) { l.clock.pause(paused) }

// Step pauses the lesson after its next event.
func (l *Lab) Step() { l.clock.step() }

// Crash presses the crash button. It ends a pause, so that the effects show.
func (l *Lab) Crash() {
	l.locked(func() { close(l.crash); l.crash = make(chan struct{}) })
	l.Pause(false)
}

// NextCrash returns a channel that the next Crash closes.
func (l *Lab) NextCrash() (crash <-chan struct{}) {
	l.locked(func() { crash = l.crash })
	return crash
}

// Sleep waits on the lesson's clock, or until ctx ends.
func (l *Lab) Sleep(ctx context.Context, d time.Duration) error { return l.clock.sleep(ctx, d) }

// Now reads the lesson's clock.
func (l *Lab) Now() time.Duration { return l.clock.now() }

// Gap returns the time between items that the rate knob asks for.
func (l *Lab) Gap() time.Duration { return time.Second / time.Duration(max(1, l.Knob(Rate))) }

// Delay returns the time that the delay knob gives an item.
func (l *Lab) Delay() time.Duration { return time.Duration(l.Knob(Delay)) * time.Millisecond }

// Wait returns when all lanes have ended, with their failures.
func (l *Lab) Wait() (err error) {
	l.running.Wait()
	for _, lane := range l.lanes {
		err = errors.Join(err, lane.failure)
	}
	return err
}

func (l *Lab) locked(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}
