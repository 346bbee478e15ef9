// Package kafka connects streams to Apache Kafka, on sarama.
//
// A [Consumer] is a consumer group as a Flux of [Message] values. It fetches as
// far as there is demand and room, and commits an offset only when every record
// before it is acked. A [Producer] writes a stream to a topic, and asks for more
// as the brokers confirm.
//
// Delivery is at least once, and exactly once when the subscriber brings an
// [ack.OffsetStore]. The page docs/guarantees.md says what a crash, a rebalance
// and a bad record do in each mode.
package kafka

import "github.com/sluice/sluice/ack"

type (
	// A Record is one entry of a topic.
	Record = ack.Record
	// A Header is a named value beside a record.
	Header = ack.Header
	// A Message is a record with the ticket that acks it.
	Message = ack.Envelope[*Record]
)
