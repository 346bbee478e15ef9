package main

import (
	"context"
	"database/sql"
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
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	db.SetMaxIdleConns(orders.Partitions)
	full, err := db.PrepareContext(ctx, upsert(batchRows))
	if err != nil {
		return err
	}
	config := sarama.NewConfig()
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.ChannelBufferSize = batchRows
	consumer, err := sarama.NewConsumerGroup([]string{*brokers}, *group, config)
	if err != nil {
		return err
	}
	return consumer.Consume(ctx, []string{*topic}, batcher{db, full})
}

type batcher struct {
	db   *sql.DB
	full *sql.Stmt
}

func (batcher) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (batcher) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (b batcher) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	values := make([]any, 0, batchRows*columns)
	var last *sarama.ConsumerMessage
	flush := time.Tick(time.Second)
	for {
		var err error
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
			_, err = b.full.Exec(values...)
		case <-flush:
			if len(values) == 0 {
				continue
			}
			_, err = b.db.Exec(upsert(len(values)/columns), values...)
		}
		if err != nil {
			log.Fatal(err)
		}
		session.MarkMessage(last, "")
		values = values[:0]
	}
}
