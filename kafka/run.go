package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/wait"
	"github.com/sluice/sluice/kafka/internal/unpack"
	"github.com/sluice/sluice/sink"
)

// A run is one subscription to a consumer. Its own goroutine delivers records.
// A second takes part in the group, so a stalled subscriber never holds up a
// commit or a rebalance, and each session adds a fetcher for each broker.
type run struct {
	*Consumer
	counters
	ctx        context.Context // the subscriber's
	out        *sink.Sink[Message]
	ledger     *ack.Ledger
	link       *link
	readers    sync.Pool // of *unpack.Reader, so that idle fetchers hold no decoder
	interleave bool      // see [interleaved]

	known    map[string]topicInfo // the topics, as they were before the latest join
	original map[string]topicInfo // and as they were at the start
	ends     map[place]int64      // where UntilEnd stops
	newest   map[place]int64      // where StartAtNewest starts
	lastSeen time.Time            // when all topics last existed
	previous member               // as of the latest session

	destination ack.Destination // with no name if the subscriber gives none
	checked     bool            // the group's progress has been found to be the destination's
	current     atomic.Pointer[session]

	mu      sync.Mutex // orders changes to held
	held    atomic.Pointer[[]*partition]
	failure atomic.Pointer[error]

	// ending is done once the run is to deliver no more: after a cancel, Stop,
	// a failure or the end of the log.
	ending context.Context
	end    context.CancelFunc

	news       chan struct{} // wakes the delivering goroutine
	room       gate          // lets fetchers fetch
	delivering atomic.Bool   // downstream's code is running
	starved    atomic.Bool   // there is demand, and only an ack can free a record for it
	committing atomic.Bool   // a session has yet to make its last commit
	draining   atomic.Bool   // the run waits for acks, not for Kafka
	reachedEnd atomic.Bool
	unsaved    error // why the latest session's work was not all committed
}

var errJournalAndStore = errors.New("kafka: a journal does not combine with exactly-once delivery; use one of them")

func newRun(ctx context.Context, c *Consumer, out *sink.Sink[Message]) *run {
	r := &run{Consumer: c, ctx: ctx, out: out, news: make(chan struct{}, 1), interleave: ctx.Value(interleaveKey{}) != nil}
	r.ending, r.end = context.WithCancel(ctx)
	r.held.Store(new([]*partition))
	r.readers.New = func() any { return new(unpack.Reader) }
	r.ledger = ack.NewLedger(r.fail)
	r.ledger.Store, r.ledger.Journalled = ack.StoreOf(ctx), c.journal != nil
	return r
}

func (r *run) run() error {
	defer r.end()
	defer context.AfterFunc(r.stopped, r.end)()
	disconnect, err := r.connect()
	if err != nil {
		if r.stopped.Err() != nil && errors.Is(err, context.Canceled) {
			return r.ctx.Err()
		}
		return err
	}
	defer disconnect()

	left := make(chan error, 1)
	go func() { left <- r.takePart() }()
	r.deliver()

	// Ending the stream flushes batches downstream, whose acks are then committed.
	r.delivering.Store(true)
	reported := r.failure.Load()
	if reported != nil {
		r.out.Fail(*reported)
	} else if r.ctx.Err() == nil {
		r.out.Complete()
	}
	r.delivering.Store(false)

	err = <-left
	failure := r.failure.Load()
	if failure != nil && err != nil && err.Error() == (*failure).Error() {
		err = nil // the last commit was refused like the one before
	}
	if failure != reported {
		return errors.Join(*failure, err)
	}
	return err
}

// connect does all that can show a mistake in the setup.
func (r *run) connect() (disconnect func(), err error) {
	if r.journal != nil && r.ledger.Store != nil {
		return nil, errJournalAndStore
	}
	if r.link, r.known, err = r.endpoint.connect(r.ending, r.topics...); err != nil {
		return nil, err
	}
	r.original, r.lastSeen = r.known, time.Now()
	closeLetters, err := r.openDeadLetters()
	if err != nil {
		r.link.close()
		return nil, err
	}
	return func() { closeLetters(); r.link.close() }, nil
}

// fail ends the run with err, unless it has failed before.
func (r *run) fail(err error) {
	r.failure.CompareAndSwap(nil, &err)
	r.end()
}

// endure ends the run if err is final, and else notes it as an outage.
func (r *run) endure(err error) {
	if err == nil {
		return
	}
	if isFinal(err) {
		r.fail(err)
		return
	}
	if last := r.lastError.Swap(&err); last == nil || (*last).Error() != err.Error() {
		r.log.Warn("kafka: trying again", "group", r.group, "error", err)
	}
}

// takePart goes from session to session until the run ends, and leaves the group.
func (r *run) takePart() error {
	defer r.release(everyPartition)
	group, err := sarama.NewConsumerGroupFromClient(r.group, r.link)
	if err != nil {
		r.fail(err)
		return nil
	}
	defer r.cutWhenStuck()()
	if r.journal != nil {
		r.replayLocalJournal()
	}
	for r.ending.Err() == nil {
		if err := r.join(group); err != nil && r.ending.Err() == nil {
			r.endure(err)
			_ = wait.For(r.ending, retryPause)
		}
	}
	if err := group.Close(); err != nil {
		r.log.Debug("kafka: could not leave; the session will time out", "group", r.group, "error", err)
	}
	if r.journal != nil {
		return errors.Join(r.unsaved, r.finishJournal())
	}
	return r.unsaved
}

// cutWhenStuck cuts the link if the run has ended and Kafka keeps it waiting:
// for long if a commit is at stake, and else briefly, as a join can take a
// minute and nothing is lost by breaking it off. The result calls that off.
func (r *run) cutWhenStuck() (stop func()) {
	life, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-r.ending.Done():
		case <-life.Done():
		}
		for waited := time.Duration(0); wait.For(life, tick) == nil; waited += tick {
			if r.draining.Load() {
				waited = 0
			} else if waited > 2*lastCommitTimeout || waited > 2*time.Second && !r.committing.Load() {
				r.link.cut()
			}
		}
	})
	return func() { cancel(); watcher.Wait() }
}

func (r *run) join(group sarama.ConsumerGroup) error {
	topics, err := r.describe()
	if err != nil {
		return err
	}
	r.known = topics
	if err := r.lookAtStart(); err != nil {
		return err
	}
	// The run's end calls off a join. A session outlives it, to hear of a rebalance while it drains.
	joining, callOff := context.WithCancel(context.WithoutCancel(r.ctx))
	defer callOff()
	s := &session{run: r, joined: context.AfterFunc(r.ending, callOff)}
	defer s.joined()
	err = group.Consume(joining, r.topics, s)
	switch {
	case errors.Is(err, errSessionOver):
		return s.err
	case errors.Is(err, sarama.ErrInvalidSessionTimeout):
		return fmt.Errorf("kafka: the broker refuses a session timeout of %v; see its group.min.session.timeout.ms and group.max.session.timeout.ms: %w", r.sessionTimeout, err)
	case err != nil:
		return fmt.Errorf("kafka: join group %s: %w", r.group, err)
	}
	return nil
}

// missingTopicTimeout outlasts the stale metadata of a broker that is starting.
const missingTopicTimeout = 10 * time.Second

// describe returns the topics as they are now, and refuses any that were replaced.
func (r *run) describe() (topics map[string]topicInfo, err error) {
	err = r.link.withCoordinator(r.group, func(broker *sarama.Broker) (err error) {
		topics, err = describeTopics(broker, r.link.Config(), r.topics)
		return err
	})
	if errors.As(err, new(*topicError)) {
		if time.Since(r.lastSeen) > missingTopicTimeout {
			err = finalError{err}
		}
		return nil, err
	}
	r.lastSeen = time.Now()
	if err != nil {
		return nil, fmt.Errorf("kafka: reach the coordinator of group %s: %w", r.group, err)
	}
	for topic, info := range topics {
		if err := checkTopicID(topic, r.original[topic].id, info.id); err != nil {
			return nil, err
		}
	}
	return topics, nil
}

func checkTopicID(topic, was, is string) error {
	if was == "" || is == "" || was == is {
		return nil
	}
	return finalError{fmt.Errorf("%w: %s had id %s and now has %s; %s", ErrTopicRecreated, topic, was, is, howToRewind)}
}

// persist calls try until it succeeds, fails for good, or has had its time.
func persist(ctx context.Context, limit time.Duration, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		if err := try(); err == nil || isFinal(err) || isEviction(err) || wait.For(ctx, retryPause) != nil {
			return err
		}
	}
}
