// Package demo runs a copy between an embedded broker and SQLite, and shows what
// backpressure does while the database is slowed, stalled and freed.
package demo

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice/sluice/cmd/sluice/internal/copier"
	"github.com/sluice/sluice/internal/wait"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// A Script sets the demo's pace.
type Script struct {
	// Rate is the producer's records per second.
	Rate int
	// Beat is the time between lines of output. The producer runs for 16 beats.
	Beat time.Duration
}

// Standard is the script of "sluice demo".
var Standard = Script{Rate: 25_000, Beat: 500 * time.Millisecond}

// fetchBytes is below the default, so that a few seconds' backlog exceeds it.
const fetchBytes = 4 << 20

// A phase is a stretch of the demo in which the database behaves one way.
type phase struct {
	caption string
	beats   int
	speed   float64 // the most that the database takes, as a share of the producer's rate
}

var phases = []phase{
	{"The database keeps up.", 4, unlimited},
	{"The database is slowed. The writer asks only for what it can hold.", 6, 0.25},
	{"The database is stalled. The writer asks for nothing, and the backlog stays in Kafka.", 6, 0},
}

const lastCaption = "The database is freed, and the producer stops."

// Run plays the demo, and fails unless every record has become exactly one row.
func Run(ctx context.Context, out io.Writer, script Script) (err error) {
	stage, err := newStage(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stage.Close()) }()
	job, err := copier.Open(ctx, copier.Config{
		Route:          stage.route(),
		Consumer:       []kafka.Option{kafka.MaxBytes(fetchBytes)},
		Writer:         []jdbc.Option{jdbc.ExactlyOnce()},
		MaxRecordBytes: copier.DefaultMaxRecordBytes,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, job.Close()) }()

	board := newBoard(out, script, job.Stats, stage.produced.Load)
	group, playing := errgroup.WithContext(ctx)
	group.Go(func() error { return job.Run(playing) })
	group.Go(func() error {
		defer job.Stop()
		return play(playing, script, stage, board)
	})
	if err := group.Wait(); ctx.Err() != nil {
		return errors.New("interrupted")
	} else if err != nil {
		return err
	}
	if err := stage.checkRows(ctx); err != nil {
		return err
	}
	board.sumUp()
	return nil
}

func play(ctx context.Context, script Script, stage *stage, board *board) error {
	producing, stopProducing := context.WithCancel(ctx)
	var producer errgroup.Group
	producer.Go(func() error { return stage.produce(producing, script.Rate) })
	err := playPhases(ctx, script, stage, board)
	stopProducing()
	if err := errors.Join(err, producer.Wait()); err != nil {
		return err
	}
	board.caption(lastCaption)
	for caughtUp := false; !caughtUp; caughtUp = board.line() {
		if err := wait.For(ctx, script.Beat); err != nil {
			return err
		}
	}
	return nil
}

func playPhases(ctx context.Context, script Script, stage *stage, board *board) error {
	defer stage.brake.limit(unlimited)
	for _, phase := range phases {
		board.caption(phase.caption)
		stage.brake.limit(phase.speed * float64(script.Rate))
		for range phase.beats {
			if err := wait.For(ctx, script.Beat); err != nil {
				return err
			}
			board.line()
		}
	}
	return nil
}
