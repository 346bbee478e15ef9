// Package check refuses bad arguments at assembly, naming operator and argument.
package check

import "fmt"

// Positive panics unless value is above zero.
func Positive[N ~int | ~int64](operator, argument string, value N) {
	if value <= 0 {
		Fail(operator, argument, fmt.Sprintf("must be positive, got %v", value))
	}
}

// NotNegative panics if value is below zero.
func NotNegative[N ~int | ~int64](operator, argument string, value N) {
	if value < 0 {
		Fail(operator, argument, fmt.Sprintf("must not be negative, got %v", value))
	}
}

// NotNil panics unless present, which the caller writes as `argument != nil`.
func NotNil(operator, argument string, present bool) {
	if !present {
		Fail(operator, argument, "must not be nil")
	}
}

// Fail panics with what is wrong with an argument.
func Fail(operator, argument, problem string) {
	panic("sluice: " + operator + ": " + argument + " " + problem)
}
