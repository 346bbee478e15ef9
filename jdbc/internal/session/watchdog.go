package session

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// DefaultSilence is how long a connection may be silent before it is given up.
const DefaultSilence = 30 * time.Second

// looksPerSilence is how often in a row the server must show no sign of a statement.
const looksPerSilence = 3

// A watchdog tells a silent connection from a slow statement. No timeout could, so
// when an answer is late it asks the server, over another connection, whether the
// statement is at work. It finds that by a comment, which also passes through a pooler.
type watchdog struct {
	tag       string        // the comment that starts the session's statements
	exchanges atomic.Uint64 // counts their starts and ends, so it is odd during one
	patience  atomic.Int64  // multiplies the silence that is allowed
	cancel    context.CancelCauseFunc
	running   sync.WaitGroup
}

// mark gives the session its tag. Not every server can be marked, and an outage is left to the next statement.
func (s *Session) mark() {
	s.watchdog.tag = "/* sluice " + rand.Text()[:12] + " */"
	if s.settings.Mark != "" {
		_, err := s.run(s.watchdog.expand(s.settings.Mark))
		s.marked = err == nil
	}
}

func (w *watchdog) expand(statement string) string {
	return strings.ReplaceAll(statement, "{tag}", w.tag)
}

// start returns a context that ends with outer, or when the connection goes silent.
func (w *watchdog) start(outer context.Context, p Pool, settings dialect.Settings) context.Context {
	ctx, cancel := context.WithCancelCause(outer)
	w.cancel = cancel
	w.running.Go(func() {
		if w.awaitSilence(ctx, p, settings.AtWork) {
			w.cancel(fmt.Errorf("%w for %v, with no sign that the server is working on the statement", dialect.ErrSilent, p.Silence*time.Duration(max(w.patience.Load(), 1))))
			w.ask(outer, p, settings.Abandon)
		}
	})
	return ctx
}

// Allow lets the connection be silent for so many times as long as its pool does.
func (s *Session) Allow(times int) { s.watchdog.patience.Store(int64(times)) }

func (w *watchdog) stop() {
	if w.cancel != nil {
		w.cancel(nil)
		w.running.Wait()
	}
}

// awaitSilence reports false if ctx ends first.
func (w *watchdog) awaitSilence(ctx context.Context, p Pool, atWork string) bool {
	ticker := time.NewTicker(p.Silence / looksPerSilence)
	defer ticker.Stop()
	for last, misses := uint64(0), 0; misses < looksPerSilence*int(max(w.patience.Load(), 1)); {
		select {
		case <-ctx.Done():
			return false
		case <-ticker.C:
		}
		now := w.exchanges.Load()
		if misses++; now%2 == 0 || now != last || w.ask(ctx, p, atWork) || w.exchanges.Load() != now {
			misses = 0
		}
		last = now
	}
	return true
}

// ask runs a query about the session's statements, and reports whether it counted any.
func (w *watchdog) ask(ctx context.Context, p Pool, query string) bool {
	if query == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, p.Silence/looksPerSilence/2)
	defer cancel()
	s, err := p.borrow(ctx)
	if err != nil {
		return false
	}
	defer s.Close()
	var count int
	return s.Each(w.expand(query), nil, []any{&count}, nil) == nil && count > 0
}
