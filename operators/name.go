package operators

import (
	"errors"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/internal/stream"
)

// A StageError is a failure, with the name of the first named stage that it reached.
type StageError struct {
	Stage string
	Err   error
}

func (e *StageError) Error() string { return e.Stage + ": " + e.Err.Error() }

// Unwrap returns the failure itself.
func (e *StageError) Unwrap() error { return e.Err }

// Name renames src for observers, and makes its errors a [*StageError].
func Name[T any](src Source[T], name string) Source[T] {
	if name == "" {
		check.Fail("Name", "name", "must not be empty")
	}
	peeks := &Peeks[T]{End: func(end error) error {
		if _, named := errors.AsType[*StageError](end); named || end == nil {
			return end
		}
		return &StageError{name, end}
	}}
	return stream.Wrapped(src, name, peeks.open)
}
