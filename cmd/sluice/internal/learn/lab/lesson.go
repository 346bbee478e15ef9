// Package lab is the bench on which a lesson runs: its knobs, a clock that can be
// paused and stepped, and an observer that turns the runtime's events into frames.
package lab

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// A Lesson is a program to watch, and the words that go with it.
type Lesson struct {
	Name, Title string
	// Summary says what the picture shows, and Try what to change.
	Summary, Try string
	Knobs        []Knob
	// LagUnit is what [LaneView.Lag] counts.
	LagUnit string
	// Goroutines and DrainLoop add those details to the picture.
	Goroutines, DrainLoop bool
	Crashes               bool
	// File is the name of the source file that holds Run, and Source its text.
	File, Source string `json:"-"`
	// Run starts the lanes, and returns [Lab.Wait].
	Run    func(context.Context, *Lab) error `json:"-"`
	Script Script                            `json:"-"`
}

// A Script is how a lesson is played when nobody is at the controls.
type Script struct {
	Length time.Duration
	// CrashAt is when to press the crash button, if ever.
	CrashAt time.Duration
	// Events prints every event, and else the figures once a second.
	Events bool
}

// The names of the knobs that the lab itself reads.
const (
	Rate  = "rate"  // items a second
	Delay = "delay" // milliseconds an item
)

// A Knob is a bounded whole number that the student can change.
type Knob struct {
	Name, Label, Unit       string
	Min, Max, Step, Default int
	// Choices names each value from 0 on, if the numbers mean nothing.
	Choices []string
	// Restarts is set if the value is read once, as the pipeline is assembled.
	Restarts bool
}

// Text returns a value as the student sees it.
func (k Knob) Text(value int) string {
	if k.Choices != nil {
		return k.Choices[value]
	}
	return fmt.Sprint(value, k.Unit)
}

// Settings holds values by the names of their knobs.
type Settings map[string]int

func (l *Lesson) check(settings Settings) error {
	for name, value := range settings {
		i := slices.IndexFunc(l.Knobs, func(k Knob) bool { return k.Name == name })
		if i < 0 {
			return fmt.Errorf("lesson %s has no setting %.40q", l.Name, name)
		}
		if k := l.Knobs[i]; value < k.Min || value > k.Max {
			return fmt.Errorf("%s must be from %d to %d, not %d", name, k.Min, k.Max, value)
		}
	}
	return nil
}
