package postgres

import (
	"errors"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// The drivers' errors, by their methods.
type (
	serverError interface {
		error
		SQLState() string
	}
	connectionError interface {
		error
		SafeToRetry() bool
	}
)

// Classify implements [dialect.Dialect].
func (Dialect) Classify(err error) (dialect.Verdict, bool) {
	if e, ok := errors.AsType[serverError](err); ok {
		return dialect.Verdict{Class: classOf(e.SQLState())}, true
	}
	_, closed := errors.AsType[connectionError](err)
	return dialect.Verdict{Class: dialect.Outage}, closed
}

func classOf(state string) dialect.Class {
	switch state {
	case "40001", "40P01":
		return dialect.Conflict
	case "55P03", "57014": // lock or statement timeout
		return dialect.Busy
	case "25006", "25P03", "25P04", "57P01", "57P02", "57P03", "57P05": // read-only, timed out, restarting
		return dialect.Outage
	case "21000", "54000", "54001", "P0001", "44000": // a key twice; too large or deep; a trigger's RAISE; a view's check
		return dialect.Rejected
	case "08P01": // a protocol violation would come again
		return dialect.Fatal
	}
	switch state[:min(2, len(state))] {
	case "08", "53":
		return dialect.Outage
	case "22", "23":
		return dialect.Rejected
	}
	return dialect.Fatal
}
