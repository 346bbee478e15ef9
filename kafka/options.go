package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/IBM/sarama"
)

// An Option sets up a [Consumer]. [NewConsumer] checks them against each other.
type Option func(*settings)

type settings struct {
	start           int64 // a time in milliseconds, sarama.OffsetOldest or sarama.OffsetNewest
	untilEnd        bool
	skipLost        bool
	maxInFlight     int
	maxBytes        int64
	fetchWait       time.Duration
	commitInterval  time.Duration
	sessionTimeout  time.Duration
	heartbeat       time.Duration
	drainTimeout    time.Duration
	ackTimeout      time.Duration
	deadLetter      func(context.Context, *Record, error) error
	deadLetterTopic string
	journal         Journal
	log             *slog.Logger
}

// StartAtOldest makes a group read a partition for which it has no offset from
// the oldest record. It is the default.
func StartAtOldest() Option { return func(s *settings) { s.start = sarama.OffsetOldest } }

// StartAtNewest makes a new group skip what is already in its topics.
// Partitions that are added later are still read from their first record.
func StartAtNewest() Option { return func(s *settings) { s.start = sarama.OffsetNewest } }

// StartAt makes a new group start at the first record stamped t or later, or
// at the end if there is none.
func StartAt(t time.Time) Option { return func(s *settings) { s.start = max(t.UnixMilli(), 0) } }

// UntilEnd completes the stream once the group has finished all that its topics
// held at the start, up to each partition's last stable offset.
func UntilEnd() Option { return func(s *settings) { s.untilEnd = true } }

// SkipLost goes on from the oldest record, with a warning, where retention has
// deleted unread ones. Without it that is [ErrOffsetsLost].
func SkipLost() Option { return func(s *settings) { s.skipLost = true } }

// MaxInFlight bounds the records that are delivered and cannot yet be committed,
// over all partitions. It must exceed any batch downstream. The default is 16,384.
func MaxInFlight(records int) Option { return func(s *settings) { s.maxInFlight = records } }

// MaxBytes stops fetching while this much memory is held by records, counted
// after decompression. One fetch from each broker may come on top. The default is 32 MiB.
func MaxBytes(bytes int64) Option { return func(s *settings) { s.maxBytes = bytes } }

// FetchWait is how long a broker holds a fetch that finds nothing. It does not
// delay records. The default is 500 ms.
func FetchWait(d time.Duration) Option { return func(s *settings) { s.fetchWait = d } }

// CommitInterval is how often offsets are committed, and so about how much work
// a crash repeats. The default is one second.
func CommitInterval(d time.Duration) Option { return func(s *settings) { s.commitInterval = d } }

// SessionTimeout is how long the group waits for a silent member. The default is 10 seconds.
func SessionTimeout(d time.Duration) Option { return func(s *settings) { s.sessionTimeout = d } }

// Heartbeat is how often the member reports, and so how soon it learns of a
// rebalance. The default, or zero, is a third of the session timeout.
func Heartbeat(d time.Duration) Option { return func(s *settings) { s.heartbeat = d } }

// DrainTimeout is how long a rebalance waits for records in flight. The whole
// group waits with it. The default is 10 seconds.
func DrainTimeout(d time.Duration) Option { return func(s *settings) { s.drainTimeout = d } }

// AckTimeout is how long the stream may stand still for want of an ack, with
// downstream asking for more and nobody [ack.Ticket.Working], before it fails
// with [ErrNeverAcked]. The default, or zero, is 30 seconds, and an hour with a journal.
func AckTimeout(d time.Duration) Option { return func(s *settings) { s.ackTimeout = d } }

// DeadLetter gives rejected records to handler, on any goroutine. A record
// counts as done once handler has returned nil. Without one it ends the stream.
func DeadLetter(handler func(ctx context.Context, record *Record, cause error) error) Option {
	return func(s *settings) { s.deadLetter = handler }
}

// DeadLetterTopic writes rejected records to an existing topic of the same
// cluster, with key, value and headers unchanged, and adds the headers
// sluice.topic, sluice.partition, sluice.offset, sluice.timestamp, sluice.group
// and sluice.error. An empty name is no topic.
func DeadLetterTopic(topic string) Option { return func(s *settings) { s.deadLetterTopic = topic } }

// WithJournal is for work that takes minutes. A record's offset is committed as
// soon as it is in the journal, from which its ack removes it. What is left
// after a crash is delivered first.
func WithJournal(journal Journal) Option { return func(s *settings) { s.journal = journal } }

// Logger gets assignments, and warnings of outages that are being waited out.
// The default, or nil, is [slog.Default] for warnings alone.
func Logger(log *slog.Logger) Option { return func(s *settings) { s.log = log } }

func newSettings(options []Option) (settings, error) {
	s := settings{
		start: sarama.OffsetOldest, maxInFlight: 16384, maxBytes: 32 << 20,
		fetchWait: 500 * time.Millisecond, commitInterval: time.Second,
		sessionTimeout: 10 * time.Second, drainTimeout: 10 * time.Second,
	}
	for _, option := range options {
		option(&s)
	}
	if s.heartbeat == 0 {
		s.heartbeat = (s.sessionTimeout / 3).Truncate(time.Millisecond)
	}
	if s.ackTimeout == 0 {
		s.ackTimeout = 30 * time.Second
		if s.journal != nil {
			s.ackTimeout = time.Hour
		}
	}
	if s.log == nil {
		s.log = slog.New(warningsOnly{slog.Default().Handler()})
	}
	return s, s.check()
}

func (s *settings) check() error {
	for _, option := range []struct {
		name  string
		value time.Duration
	}{
		{"fetch wait", s.fetchWait}, {"commit interval", s.commitInterval}, {"session timeout", s.sessionTimeout},
		{"heartbeat", s.heartbeat}, {"drain timeout", s.drainTimeout}, {"ack timeout", s.ackTimeout},
	} {
		if option.value < time.Millisecond || option.value > longestTimeout {
			return fmt.Errorf("kafka: the %s must be between 1ms and %v, not %v", option.name, longestTimeout, option.value)
		}
	}
	switch {
	case s.maxInFlight < 1:
		return fmt.Errorf("kafka: records in flight must be at least 1, not %d", s.maxInFlight)
	case s.maxBytes < 1:
		return fmt.Errorf("kafka: bytes in flight must be at least 1, not %d", s.maxBytes)
	case s.heartbeat > s.sessionTimeout/2:
		return fmt.Errorf("kafka: the heartbeat (%v) must be at most half of the session timeout (%v)", s.heartbeat, s.sessionTimeout)
	case s.fetchWait > s.sessionTimeout:
		return fmt.Errorf("kafka: the fetch wait (%v) must not exceed the session timeout (%v)", s.fetchWait, s.sessionTimeout)
	case s.deadLetter != nil && s.deadLetterTopic != "":
		return errors.New("kafka: give a dead-letter handler or a dead-letter topic, not both")
	}
	return nil
}

// longestTimeout keeps milliseconds within the protocol's 32 bits.
const longestTimeout = 14 * 24 * time.Hour

func (s *settings) tune(config *sarama.Config) {
	group := &config.Consumer.Group
	group.Session.Timeout, group.Heartbeat.Interval = s.sessionTimeout, s.heartbeat
	group.Rebalance.Timeout = max(time.Minute, s.heartbeat+s.drainTimeout+2*lastCommitTimeout)
	group.Rebalance.Retry.Backoff = retryPause
	// A join is answered only when the slowest peer has drained.
	config.Net.ReadTimeout = max(group.Rebalance.Timeout, s.fetchWait) + 30*time.Second
	config.Consumer.IsolationLevel = sarama.ReadCommitted
	config.Consumer.Offsets.AutoCommit.Enable = false
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
