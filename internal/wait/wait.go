// Package wait has the pause that a context cuts short.
package wait

import (
	"context"
	"time"
)

// For returns after d, or sooner if ctx ends, with the context's error.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
