package main

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/cmd/sluice/internal/demo"
)

var demoCommand = subcommand{
	name:    "demo",
	summary: "Watch a copy under backpressure, on an embedded broker and SQLite",
	define: func(*pflag.FlagSet) action {
		return func(ctx context.Context, stdout, _ io.Writer) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			return demo.Run(ctx, stdout, demo.Standard)
		}
	},
}

// untilSignal ends the context at any signal that would else leave scratch files behind.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
}
