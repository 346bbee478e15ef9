package operators

import (
	"cmp"
	"log/slog"
	"slices"

	"github.com/sluice/sluice/internal/stream"
	"github.com/sluice/sluice/reactive"
)

// Logging configures [Log].
type Logging struct {
	Logger *slog.Logger // nil for the default logger at the time of subscription
	Level  slog.Level   // of every signal but an error
}

// Log logs each signal, and the scheduler worker that items and the end come on.
func Log[T any](src Source[T], name string, config Logging) Source[T] {
	return stream.New("Log", src.Traits, func(run *stream.Run, out stream.Out[T], down stream.Down) {
		seated := *run
		if seated.Seat == nil {
			seated.Seat = new(stream.Seat)
		}
		seated.Seat.Wanted.Store(true)
		logger := cmp.Or(config.Logger, slog.Default())
		log := func(level slog.Level, signal, worker string, detail slog.Attr) {
			attrs := [...]slog.Attr{slog.String("stream", name), detail, slog.String("worker", worker)}
			used := slices.DeleteFunc(attrs[:], func(a slog.Attr) bool { return a.Key == "" || a.Key == "worker" && worker == "" })
			logger.LogAttrs(run.Ctx, level, signal, used...)
		}
		peeks := &Peeks[T]{
			Subscribe: func() { log(config.Level, "subscribe", "", slog.Attr{}) },
			Cancel:    func() { log(config.Level, "cancel", "", slog.Attr{}) },
			Request: func(n int64) {
				amount := slog.Int64("n", n)
				if n == reactive.Unbounded {
					amount = slog.String("n", "unbounded")
				}
				log(config.Level, "request", "", amount)
			},
			Next: func(item T) {
				if logger.Enabled(run.Ctx, config.Level) { // else the item would be boxed for nothing
					log(config.Level, "next", seated.Seat.Worker(), slog.Any("item", item))
				}
			},
			End: func(end error) error {
				if end == nil {
					log(config.Level, "complete", seated.Seat.Worker(), slog.Attr{})
				} else {
					log(max(config.Level, slog.LevelError), "error", seated.Seat.Worker(), slog.Any("error", end))
				}
				return end
			},
		}
		out, down = peeks.open(run, out, down)
		src.Attach(&seated, out, down)
	})
}
