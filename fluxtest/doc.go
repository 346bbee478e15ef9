// Package fluxtest tests publishers and subscribers in the virtual time of
// [testing/synctest].
//
//   - [Steps] drives one run step by step, and shows the expected and the actual
//     timeline when they differ.
//   - A [Script] is an upstream that emits what a test tells it to, records the
//     demand that it gets, and breaks rules on request.
//   - A [Recorder] is a downstream that keeps every signal, and notes each rule
//     that its publisher breaks.
//   - [CheckPublisher] and [CheckSubscriber] test an implementation against the
//     rules of Reactive Streams 1.0.4.
//
// Call Steps.Verify inside synctest.Test. The two checks make their own bubbles.
package fluxtest

import (
	"fmt"
	"time"
)

// patience is the virtual time after which a silent publisher counts as stuck.
const patience = time.Hour

// A Violation is a broken rule.
type Violation struct {
	Rule string // its number in Reactive Streams 1.0.4, or a name for one of Sluice's own
	What string
}

func (v *Violation) Error() string { return "rule " + v.Rule + ": " + v.What }

func violation(rule, format string, args ...any) error {
	return &Violation{rule, fmt.Sprintf(format, args...)}
}
