package ack

import (
	"errors"
	"fmt"
	"time"
)

// A Record is an entry of a partitioned log, as its source read it. Key, Value
// and Headers share memory with the records beside it: do not change them, and copy
// what you keep after the ack.
type Record struct {
	Topic     string
	Partition int32
	Offset    int64
	Time      time.Time
	Key       []byte
	Value     []byte // nil in a tombstone, which differs from empty
	Headers   []Header
}

// A Header is a named value beside a record. Names may repeat.
type Header struct {
	Key   []byte
	Value []byte
}

// A RecordError is a failure that belongs to one record.
type RecordError struct {
	Topic     string
	Partition int32
	Offset    int64
	Err       error
}

func (e *RecordError) Error() string {
	return fmt.Sprintf("topic %s partition %d offset %d: %v", e.Topic, e.Partition, e.Offset, e.Err)
}

// Unwrap returns the cause.
func (e *RecordError) Unwrap() error { return e.Err }

type badError struct{ error }

func (e badError) Unwrap() error { return e.error }

// Bad marks err as the record's own fault, which no retry would mend. Only such
// errors of a lifted function are dead-lettered, so an outage never is. Bad
// returns nil for nil.
func Bad(err error) error {
	if err == nil {
		return nil
	}
	return badError{err}
}

// IsBad reports whether err, or an error that it wraps, came from [Bad].
func IsBad(err error) bool {
	_, bad := errors.AsType[badError](err)
	return bad
}
