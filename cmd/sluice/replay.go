package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/cmd/sluice/internal/copier"
)

// Replaying is no flag of copy, where it would start over at every restart.
var replayCommand = subcommand{
	name:    "replay",
	summary: "Move a stopped group, so that its next copy starts somewhere else",
	usage:   routeUsage + " --from POSITION",
	define: func(flags *pflag.FlagSet) action {
		var route routeFlags
		route.define(flags)
		from := flags.String("from", "", "the `POSITION` to go on from: "+positionHelp+
			"; or current, to keep the position and let another table take the group over")
		route.defineAccess(flags)
		return func(ctx context.Context, stdout, _ io.Writer) error { return replay(ctx, &route, *from, stdout) }
	},
}

func replay(ctx context.Context, route *routeFlags, from string, stdout io.Writer) error {
	config, err := route.config()
	if err != nil {
		return err
	}
	move := (*copier.Job).Release
	if !strings.EqualFold(strings.TrimSpace(from), "current") {
		start, err := parsePosition("--from", from)
		if err != nil {
			return err
		}
		config.Consumer, move = append(config.Consumer, start), (*copier.Job).Rewind
	}
	job, err := copier.Open(ctx, config)
	if err != nil {
		return err
	}
	if err := errors.Join(move(job, ctx), job.Close()); err != nil {
		return err
	}
	fmt.Fprintf(stdout, "The next copy in group %q starts from %s. The rows in %q are as they were.\n", config.Group, from, config.Table)
	return nil
}
