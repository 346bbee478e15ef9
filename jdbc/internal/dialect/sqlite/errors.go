package sqlite

import (
	"errors"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// driverError is the driver's error by its methods, so that the driver is not imported.
type driverError interface {
	error
	Code() int
}

// Classify implements [dialect.Dialect].
func (Dialect) Classify(err error) (dialect.Verdict, bool) {
	e, ok := errors.AsType[driverError](err)
	if !ok {
		return dialect.Verdict{}, false
	}
	return dialect.Verdict{Class: classOf(e.Code())}, true
}

func classOf(code int) dialect.Class {
	const (
		codeBusy, codeLocked, codeFull           = 5, 6, 13
		codeTooBig, codeConstraint, codeMismatch = 18, 19, 20
	)
	switch code & 0xff {
	case codeBusy, codeLocked: // also its answer to a deadlock
		return dialect.Conflict
	case codeFull:
		return dialect.Busy
	case codeTooBig, codeConstraint, codeMismatch:
		return dialect.Rejected
	}
	return dialect.Fatal
}
