package kafka

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"
)

// longestCause keeps a cause that quotes its record from making the letter too large.
const longestCause = 2 << 10

func tuneDeadLetters(config *sarama.Config) {
	tuneProducer(config)
	// One letter a request, so that only the topic's own size limit counts.
	config.Producer.Flush.MaxMessages = 1
	config.Producer.MaxMessageBytes = int(sarama.MaxRequestSize) - 1<<20
}

// openDeadLetters gives the ledger its handler, if there is one.
func (r *run) openDeadLetters() (closeAll func(), err error) {
	handler, closeAll := r.deadLetter, func() {}
	if r.deadLetterTopic != "" {
		out, err := openOutlet(r.ending, r.letters, r.deadLetterTopic, func(message *sarama.ProducerMessage, err error) {
			message.Metadata.(chan error) <- err
		})
		if err != nil {
			return nil, fmt.Errorf("dead letters: %w", err)
		}
		closeAll = out.abort
		handler = func(ctx context.Context, record *Record, cause error) error {
			written := make(chan error, 1)
			letter := r.letter(record, cause)
			letter.Metadata = written
			if err := out.send(ctx, letter); err != nil {
				return err
			}
			select {
			case err := <-written:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	if handler != nil {
		r.ledger.DeadLetter = func(ctx context.Context, record *Record, cause error) error {
			err := handler(ctx, record, cause)
			if err == nil {
				r.deadLetters.Add(1)
			}
			return err
		}
	}
	return closeAll, nil
}

// letter has a new timestamp, so that retention counts from now.
func (r *run) letter(record *Record, cause error) *sarama.ProducerMessage {
	message := new(sarama.ProducerMessage)
	fill(message, r.deadLetterTopic, record)
	message.Timestamp = time.Time{}
	text := fmt.Sprint(cause)
	for _, header := range [][2]string{
		{"sluice.topic", record.Topic},
		{"sluice.partition", strconv.Itoa(int(record.Partition))},
		{"sluice.offset", strconv.FormatInt(record.Offset, 10)},
		{"sluice.timestamp", record.Time.UTC().Format(time.RFC3339Nano)},
		{"sluice.group", r.group},
		{"sluice.error", strings.ToValidUTF8(text[:min(len(text), longestCause)], "")},
	} {
		message.Headers = append(message.Headers, sarama.RecordHeader{Key: []byte(header[0]), Value: []byte(header[1])})
	}
	return message
}
