package dialect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Class says what to do about an error of the database.
type Class uint8

// The classes. An error that a dialect does not know is Fatal.
const (
	Fatal    Class = iota // stop, at the first row that meets it
	Outage                // retry, on a new connection
	Conflict              // retry: the transaction lost against another
	Busy                  // retry: a lock or a resource is not free yet
	TimedOut              // retry, with fewer rows
	Rejected              // find the row: it is at fault
	Unready               // stop at the row: the table must be mended before it can take it
)

// Transient reports whether the same rows may pass later.
func (c Class) Transient() bool { return c == Outage || c == Conflict || c == Busy || c == TimedOut }

// OfOneRow reports whether the other rows of the transaction may pass without one.
func (c Class) OfOneRow() bool { return c == Rejected || c == Unready }

// A Verdict is what an error means.
type Verdict struct {
	Class  Class
	Advice string // what to mend, if the error does not say
	Cause  error  // if set, it says better than the error itself what is wrong
}

// Explain returns err in the verdict's words.
func (v Verdict) Explain(err error) error {
	switch {
	case v.Cause != nil:
		return v.Cause
	case v.Advice != "":
		return fmt.Errorf("%w: %s", err, v.Advice)
	}
	return err
}

// A Rule is one line of a dialect's table of errors.
type Rule[Code comparable] struct {
	Codes  []Code
	If     string // if set, the error's details must have this text too
	Class  Class
	Advice string
	Cause  error
}

// Judge returns the verdict of the first rule that matches an error's code and details.
func Judge[Code comparable](rules []Rule[Code], code Code, details string) Verdict {
	for _, r := range rules {
		if slices.Contains(r.Codes, code) && strings.Contains(details, r.If) {
			return Verdict{r.Class, r.Advice, r.Cause}
		}
	}
	return Verdict{}
}

// ErrOtherRow is the cause of a bad record that would have been written over another row.
var ErrOtherRow = errors.New("clashes with a row that has another primary key: they share a unique key, " +
	"or their keys differ only in case, accents or trailing spaces, which the column's collation ignores")

// ErrSilent is an outage: a connection that stays open, and no longer answers.
var ErrSilent = errors.New("the connection has been silent")

// Stop marks an error as Fatal, whatever it wraps.
func Stop(err error) error {
	if err == nil {
		return nil
	}
	return stopError{err}
}

// IsStop reports whether err, or an error that it wraps, came from [Stop].
func IsStop(err error) bool {
	_, stop := errors.AsType[stopError](err)
	return stop
}

type stopError struct{ error }

func (e stopError) Unwrap() error { return e.error }
