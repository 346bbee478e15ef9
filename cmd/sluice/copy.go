package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/pflag"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
	"github.com/sluice/sluice/cmd/sluice/internal/copier"
	"github.com/sluice/sluice/cmd/sluice/internal/monitor"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

var copyCommand = subcommand{
	name:    "copy",
	summary: "Copy JSON records from Kafka into an existing SQL table",
	usage:   routeUsage + " [FLAGS]",
	define: func(flags *pflag.FlagSet) action {
		c := new(copyFlags)
		c.define(flags)
		return c.run
	},
}

type copyFlags struct {
	route                                          routeFlags
	start, delivery, deadLetterTopic, listen       string
	untilEnd, skipLost                             bool
	keyFromRecord                                  bool
	silenceTimeout                                 time.Duration
	ignoreUnknown, round, insertOnly, mergeKeys    bool
	inFlight, batchRows, writers                   int
	maxRecordBytes, inFlightBytes, batchBytes      byteSize
	sessionTimeout, heartbeat, drainTimeout        time.Duration
	fetchWait, commitInterval, batchWait, retryFor time.Duration
}

func (c *copyFlags) define(flags *pflag.FlagSet) {
	c.route.define(flags)
	flags.BoolVar(&c.untilEnd, "until-end", false, "exit once all that the topics held at the start is stored")
	flags.StringVar(&c.start, "start", "oldest", "a new group's `POSITION`: "+positionHelp)
	flags.StringVar(&c.delivery, "delivery", "exactly-once", "the `GUARANTEE`: exactly-once, or at-least-once, which needs no offset table")
	flags.StringVar(&c.deadLetterTopic, "dead-letter-topic", "", "write bad records to this existing `TOPIC` and go on")
	flags.BoolVar(&c.ignoreUnknown, "ignore-unknown-fields", false, "leave out fields that have no column")
	flags.BoolVar(&c.keyFromRecord, "key-from-record", false, "take each record's key for its row's, also where the table could generate one")
	flags.BoolVar(&c.round, "round-numbers", false, "round numbers that their column cannot hold exactly")
	flags.BoolVar(&c.insertOnly, "insert-only", false, "take a primary key that exists for a bad record, not an update")
	flags.BoolVar(&c.mergeKeys, "merge-keys", false, `let MySQL's collation make "A" and "a" the same primary key`)
	flags.BoolVar(&c.skipLost, "skip-lost", false, "go on where retention has deleted unread records")
	flags.StringVar(&c.listen, "listen", "", "serve the inspector, /metrics and /healthz on this `ADDRESS`; :PORT is on 127.0.0.1")
	c.route.defineAccess(flags)

	c.maxRecordBytes, c.inFlightBytes, c.batchBytes = copier.DefaultMaxRecordBytes, 32<<20, 2<<20
	flags.Var(&c.maxRecordBytes, "max-record-bytes", "take a larger record for a bad one")
	flags.IntVar(&c.inFlight, "in-flight", 16384, "the most records between reading and committing")
	flags.Var(&c.inFlightBytes, "in-flight-bytes", "stop fetching while records hold this much memory")
	flags.IntVar(&c.batchRows, "batch-rows", 4000, "the most rows in a transaction")
	flags.Var(&c.batchBytes, "batch-bytes", "the most bytes in a transaction")
	flags.DurationVar(&c.batchWait, "batch-wait", 10*time.Millisecond, "how long a batch waits to fill")
	flags.IntVar(&c.writers, "writers", 2, "database connections that share the partitions during a backlog")
	flags.DurationVar(&c.retryFor, "retry-for", 0, "give up when the database has been failing this long (default: never)")
	flags.DurationVar(&c.silenceTimeout, "silence-timeout", 30*time.Second, "give up a database connection that is silent this long, with no statement at work")
	flags.DurationVar(&c.sessionTimeout, "session-timeout", 10*time.Second, "how long the group waits for a silent copy")
	flags.DurationVar(&c.heartbeat, "heartbeat", 0, "how often the copy reports to its group (default: a third of the session timeout)")
	flags.DurationVar(&c.drainTimeout, "drain-timeout", 10*time.Second, "how long a rebalance waits for records in flight")
	flags.DurationVar(&c.fetchWait, "fetch-wait", 500*time.Millisecond, "how long a broker holds a fetch that finds nothing")
	flags.DurationVar(&c.commitInterval, "commit-interval", time.Second, "how often offsets are committed to Kafka")
}

func (c *copyFlags) config(log *slog.Logger) (copier.Config, error) {
	config, err := c.route.config()
	if err != nil {
		return config, err
	}
	start, err := parsePosition("--start", c.start)
	if err != nil {
		return config, err
	}
	delivery := strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(c.delivery))
	switch {
	case delivery != "exactly-once" && delivery != "at-least-once":
		return config, usagef("--delivery takes exactly-once or at-least-once")
	case c.batchRows < 1 || c.inFlight < 1:
		return config, usagef("--batch-rows and --in-flight must be at least 1")
	case c.writers < 1 || c.writers > 1024:
		return config, usagef("--writers must be from 1 to 1024")
	case c.batchWait < 0 || c.retryFor < 0:
		return config, usagef("--batch-wait and --retry-for must not be negative")
	case c.silenceTimeout < time.Millisecond:
		return config, usagef("--silence-timeout must be at least 1ms")
	}
	config.IgnoreUnknownFields, config.KeyFromRecord, config.MaxRecordBytes = c.ignoreUnknown, c.keyFromRecord, int(c.maxRecordBytes)
	config.Consumer = []kafka.Option{
		start, kafka.Logger(log), kafka.DeadLetterTopic(c.deadLetterTopic),
		kafka.MaxInFlight(c.inFlight), kafka.MaxBytes(int64(c.inFlightBytes)),
		kafka.SessionTimeout(c.sessionTimeout), kafka.Heartbeat(c.heartbeat), kafka.DrainTimeout(c.drainTimeout),
		kafka.FetchWait(c.fetchWait), kafka.CommitInterval(c.commitInterval),
	}
	config.Consumer = appendIf(config.Consumer, c.untilEnd, kafka.UntilEnd())
	config.Consumer = appendIf(config.Consumer, c.skipLost, kafka.SkipLost())

	config.Writer = append(config.Writer,
		// A batch larger than the window could never fill, and would always wait.
		jdbc.BatchRows(min(c.batchRows, c.inFlight)),
		jdbc.BatchBytes(int(c.batchBytes)), jdbc.BatchWait(c.batchWait), jdbc.Writers(c.writers), jdbc.ByPartition(),
		jdbc.SilenceTimeout(c.silenceTimeout), jdbc.Logger(log))
	config.Writer = appendIf(config.Writer, delivery == "exactly-once", jdbc.ExactlyOnce())
	config.Writer = appendIf(config.Writer, c.round, jdbc.RoundNumbers())
	config.Writer = appendIf(config.Writer, c.insertOnly, jdbc.InsertOnly())
	config.Writer = appendIf(config.Writer, c.mergeKeys, jdbc.MergeKeys())
	if c.retryFor > 0 {
		config.Writer = append(config.Writer, jdbc.RetryFor(c.retryFor))
	}
	return config, nil
}

func appendIf[T any](list []T, wanted bool, item T) []T {
	if wanted {
		return append(list, item)
	}
	return list
}

func (c *copyFlags) run(ctx context.Context, _, stderr io.Writer) (err error) {
	out := console.New(stderr)
	log := out.Logger()
	config, err := c.config(log)
	if err != nil {
		return err
	}
	job, err := copier.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, job.Close()) }()
	if c.listen != "" {
		var stop func()
		if ctx, stop, err = monitor.Start(ctx, c.listen, job, log); err != nil {
			return err
		}
		defer stop()
	}

	ctx, abandon := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	watchers.Go(func() { stopOnSignals(ctx, signals, log, job, c.drainTimeout, abandon) })
	watchers.Go(func() { copier.ShowProgress(ctx, out, job.Stats) })
	began := time.Now()
	err = job.Run(ctx)
	abandon()
	watchers.Wait()
	if err != nil {
		return c.advise(err)
	}
	ignored := job.IgnoredFields()
	for _, field := range slices.Sorted(maps.Keys(ignored)) {
		log.Info("left out", "field", field, "times", ignored[field])
	}
	stats := job.Stats()
	log.Info("done", "rows", stats.Sink.Rows, "deletes", stats.Sink.Deleted, "unmatched_deletes", stats.Sink.Unmatched,
		"ignored_fields", stats.Sink.Ignored, "dead_letters", stats.Source.DeadLetters, "took", time.Since(began).Round(time.Millisecond))
	return nil
}

// advise adds the flags that lead on from an error of the library.
func (c *copyFlags) advise(err error) error {
	var ways []string
	_, bad := errors.AsType[*jdbc.BadRecord[*kafka.Record]](err)
	ways = appendIf(ways, errors.Is(err, jdbc.ErrInexact) && !c.round, "--round-numbers")
	ways = appendIf(ways, bad && c.deadLetterTopic == "", "--dead-letter-topic")
	ways = appendIf(ways, errors.Is(err, jdbc.ErrExactlyOnce), "--delivery at-least-once")
	ways = appendIf(ways, errors.Is(err, kafka.ErrOffsetsLost), "--skip-lost")
	ways = appendIf(ways, errors.Is(err, kafka.ErrTopicRecreated), "sluice replay")
	ways = appendIf(ways, errors.Is(err, kafka.ErrOtherDestination), "--group")
	ways = appendIf(ways, errors.Is(err, kafka.ErrOtherDestination) || errors.Is(err, kafka.ErrStoreBehind),
		"sluice replay, with --from oldest or a time to rewind, and --from current to release")
	switch {
	case len(ways) > 0:
		return fmt.Errorf("%w (see %s)", err, strings.Join(ways, " or "))
	case errors.Is(err, context.Canceled):
		return errors.New("abandoned the records in flight; the next copy reads them again")
	}
	return err
}
