package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/internal/learn/lab"
	"github.com/sluice/sluice/internal/learn/lessons"
	"github.com/sluice/sluice/internal/learn/terminal"
	"github.com/sluice/sluice/internal/learn/web"
)

var learnCommand = subcommand{
	name:    "learn",
	summary: "Watch backpressure at work, in lessons that run the real runtime",
	usage:   "[LESSON] [--listen ADDR]",
	maxArgs: 1,
	define: func(flags *pflag.FlagSet) action {
		listen := flags.String("listen", "", "serve all lessons as a page at `ADDR`; a bare :PORT is on 127.0.0.1")
		return func(ctx context.Context, stdout, _ io.Writer) error {
			ctx, stop := untilSignal(ctx)
			defer stop()
			all, name := lessons.All(), strings.ToLower(strings.TrimSpace(flags.Arg(0)))
			i := slices.IndexFunc(all, func(l *lab.Lesson) bool { return l.Name == name })
			switch {
			case i < 0 && flags.NArg() > 0:
				return usageError{fmt.Errorf("there is no lesson %.40q; sluice learn lists them", name)}
			case flags.Changed("listen"):
				if name != "" {
					name = "#" + name
				}
				return web.Serve(ctx, *listen, all, func(url string) { fmt.Fprintf(stdout, "The lessons are at %s%s (Ctrl-C stops)\n", url, name) })
			case i >= 0:
				return terminal.Play(ctx, os.Stdin, stdout, all[i])
			}
			terminal.List(stdout, all)
			fmt.Fprint(stdout, "\nsluice learn LESSON plays one here, and sluice learn --listen :8080 serves them all as a page.\n")
			return nil
		}
	},
}
