package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lessons"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/terminal"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/web"
	"github.com/sluice/sluice/cmd/sluice/internal/listen"
)

var learnCommand = subcommand{
	name:    "learn",
	summary: "Watch backpressure at work, in lessons that run the real runtime",
	usage:   "[LESSON] [--listen ADDR]",
	maxArgs: 1,
	define: func(flags *pflag.FlagSet) action {
		addr := flags.String("listen", "", "serve all lessons as a page at `ADDR`; a bare :PORT is on 127.0.0.1")
		return func(ctx context.Context, stdout, _ io.Writer) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			all, name := lessons.All(), strings.ToLower(strings.TrimSpace(flags.Arg(0)))
			i := slices.IndexFunc(all, func(l *lab.Lesson) bool { return l.Name == name })
			switch {
			case i < 0 && flags.NArg() > 0:
				return usagef("there is no such lesson; sluice learn lists them")
			case flags.Changed("listen"):
				listener, err := listen.Open(ctx, *addr)
				if err != nil {
					return err
				}
				fmt.Fprintf(stdout, "The lessons are at %s (Ctrl-C stops)\n", strings.TrimSuffix(listener.URL()+"#"+name, "#"))
				return web.New(all).Serve(ctx, listener)
			case i >= 0:
				return terminal.Play(ctx, os.Stdin, stdout, all[i])
			}
			terminal.List(stdout, all)
			fmt.Fprint(stdout, "\nsluice learn LESSON plays one here, and sluice learn --listen :8080 serves them all as a page.\n")
			return nil
		}
	},
}
