package main

import (
	"context"
	"encoding/json"
	"log"
	"time"

	"github.com/IBM/sarama"
	"github.com/sluice/sluice/bench/internal/orders"
)

func upsert(rows int) string {
	return insert(rows) + " ON DUPLICATE KEY UPDATE customer=VALUES(customer), cents=VALUES(cents), quantity=VALUES(quantity), note=VALUES(note)"
}

// saramaLoop is the job with no stream library: each partition fills a batch, upserts it and marks it.
func saramaLoop(ctx context.Context) error {
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.ChannelBufferSize = batchRows
	consumer, err := sarama.NewConsumerGroup([]string{*brokers}, *group, config)
	if err != nil {
		return err
	}
	return consumer.Consume(ctx, []string{*topic}, batcher{})
}

type batcher struct{}

func (batcher) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (batcher) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (batcher) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	c, err := connect(session.Context(), upsert(batchRows))
	if err != nil {
		log.Fatal(err)
	}
	values := make([]any, 0, batchRows*columns)
	var last *sarama.ConsumerMessage
	flush := time.Tick(time.Second)
	for {
		select {
		case message, open := <-claim.Messages():
			if !open {
				return nil
			}
			var order orders.Order
			if err := json.Unmarshal(message.Value, &order); err != nil {
				log.Fatal(err)
			}
			if values, last = order.AppendValues(values), message; len(values) < cap(values) {
				continue
			}
			err = c.write(values)
		case <-flush:
			if len(values) > 0 {
				_, err = c.ExecContext(context.Background(), upsert(len(values)/columns), values...)
			}
			if err == nil {
				err = c.commit()
			}
		}
		if err != nil {
			log.Fatal(err)
		}
		if c.uncommitted == 0 && last != nil {
			session.MarkMessage(last, "")
		}
		values = values[:0]
	}
}
