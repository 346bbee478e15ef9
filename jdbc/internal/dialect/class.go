package dialect

import "errors"

// A Class says what to do about an error of the database.
type Class uint8

// The classes. An error that a dialect does not know is Fatal.
const (
	Fatal    Class = iota // stop: neither time nor another record will help
	Outage                // retry, on a new connection
	Conflict              // retry: the transaction lost against another
	Busy                  // retry: a lock was not freed in time
	Rejected              // a row is at fault
)

// Transient reports whether the same transaction may pass later.
func (c Class) Transient() bool { return c == Outage || c == Conflict || c == Busy }

// A Verdict is what an error means.
type Verdict struct {
	Class Class
	Cause error // if set, it says better than the error itself what is wrong
}

// ErrOtherRow is the cause of a bad record that would have been written over another row.
var ErrOtherRow = errors.New("clashes with a row that has another primary key: they share a unique key, " +
	"or their keys differ only in case, accents or trailing spaces, which the column's collation ignores")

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
