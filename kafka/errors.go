package kafka

import (
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"
)

var (
	// ErrNeverAcked ends a stream that cannot go on, or cannot finish, because a
	// record is not acked. It comes in an [ack.RecordError] that names the record.
	ErrNeverAcked = errors.New("the record was never acked")
	// ErrOffsetsLost ends a stream whose next records were deleted unread.
	ErrOffsetsLost = errors.New("kafka: records were deleted before they were read")
	// ErrTopicRecreated ends a stream whose offsets belong to an earlier log.
	ErrTopicRecreated = errors.New("kafka: the offsets belong to an earlier topic of this name")
	// ErrOtherDestination ends a stream whose group has read the topic for another table or database.
	ErrOtherDestination = errors.New("kafka: the group's progress belongs to another destination")
	// ErrStoreBehind ends an exactly-once stream whose destination has lost its offsets, and so may have lost rows.
	ErrStoreBehind = errors.New("kafka: the destination has lost its offsets")
	// ErrUnfinished ends an [UntilEnd] run that lost a partition while it finished.
	ErrUnfinished = errors.New("kafka: a partition was lost before its last records were committed; run again to finish")
)

const howToRewind = "to start again, stop the group and rewind it, or use a new group"

// A topicError is the broker's refusal to describe a topic.
type topicError struct {
	topic string
	err   sarama.KError
}

func (e *topicError) Error() string {
	if e.err == sarama.ErrUnknownTopicOrPartition {
		return fmt.Sprintf("kafka: topic %q does not exist", e.topic)
	}
	return fmt.Sprintf("kafka: topic %q: %v", e.topic, e.err)
}

func (e *topicError) Unwrap() error { return e.err }

// A finalError is one that trying again would not mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

var finalCodes = []sarama.KError{
	sarama.ErrTopicAuthorizationFailed, sarama.ErrGroupAuthorizationFailed, sarama.ErrClusterAuthorizationFailed,
	sarama.ErrSASLAuthenticationFailed, sarama.ErrUnsupportedSASLMechanism, sarama.ErrUnsupportedVersion,
	sarama.ErrInvalidTopic, sarama.ErrInvalidGroupId, sarama.ErrInvalidSessionTimeout,
	sarama.ErrInconsistentGroupProtocol, sarama.ErrFencedInstancedId, sarama.ErrGroupMaxSizeReached,
	sarama.ErrOffsetMetadataTooLarge, sarama.ErrInvalidCommitOffsetSize, sarama.ErrInvalidMessage,
	sarama.ErrUnsupportedCompressionType,
}

// isFinal reports whether err should end the stream. All else is an outage,
// which a consumer waits out.
func isFinal(err error) bool {
	code, _ := errors.AsType[sarama.KError](err)
	return slices.Contains(finalCodes, code) || errors.As(err, new(finalError)) ||
		errors.As(err, new(sarama.PacketDecodingError)) || errors.As(err, new(sarama.ConfigurationError))
}

// isEviction reports whether err says that the member's partitions may have a new owner.
func isEviction(err error) bool {
	return errors.Is(err, sarama.ErrUnknownMemberId) || errors.Is(err, sarama.ErrIllegalGeneration)
}
