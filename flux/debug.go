package flux

import (
	"log/slog"

	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/operators"
)

// A LogOption configures Log: [LogTo] or [LogLevel].
type LogOption func(*operators.Logging)

// LogTo sets the logger, in place of [slog.Default].
func LogTo(logger *slog.Logger) LogOption {
	check.NotNil("LogTo", "logger", logger != nil)
	return func(c *operators.Logging) { c.Logger = logger }
}

// LogLevel sets the level, in place of Info. An error is logged at Error or above.
func LogLevel(level slog.Level) LogOption { return func(c *operators.Logging) { c.Level = level } }

// Log logs each signal that passes, under name: subscribe, request, next,
// complete, error and cancel. Items and the end also show the scheduler worker
// that they come on. It passes demand on and holds nothing.
func (f Flux[T]) Log[_ Lazy](name string, options ...LogOption) Flux[T] {
	var config operators.Logging
	for _, option := range options {
		check.NotNil("Log", "option", option != nil)
		option(&config)
	}
	return Flux[T]{operators.Log(f.src, name, config)}
}

// A StageError is a failure, with the name of the first named stage that it reached.
type StageError = operators.StageError

// Name names the stage before it. An observer shows that name, and an error from
// there or from an unnamed stage upstream becomes a [*StageError], which still
// matches with [errors.Is]. It passes demand on and holds nothing.
func (f Flux[T]) Name[_ Lazy](name string) Flux[T] { return Flux[T]{operators.Name(f.src, name)} }
