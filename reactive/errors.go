package reactive

import (
	"errors"
	"fmt"
	"runtime/debug"
)

var (
	// ErrOverflow ends a stream that got more items than it may hold.
	ErrOverflow = errors.New("sluice: overflow")
	// ErrInvalidRequest ends a stream whose subscriber requested less than one item.
	ErrInvalidRequest = errors.New("sluice: request must be positive (Reactive Streams rule 3.9)")
)

// A PanicError is a panic in user code, turned into the stream's error.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // of the goroutine that panicked
}

// Recovered wraps a non-nil result of recover. Call it in the deferred
// function, where the stack still shows the panic.
// A value that is a *PanicError already keeps its own stack.
func Recovered(value any) *PanicError {
	if earlier, ok := value.(*PanicError); ok && earlier != nil {
		return earlier
	}
	return &PanicError{Value: value, Stack: debug.Stack()}
}

func (e *PanicError) Error() string { return fmt.Sprintf("sluice: panic: %v", e.Value) }

// Unwrap returns the panic's value if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// Try calls fn and returns its error, or its panic as a [*PanicError].
func Try(fn func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Recovered(value)
		}
	}()
	return fn()
}
