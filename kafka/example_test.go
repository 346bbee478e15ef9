package kafka_test

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"strings"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/kafka/filejournal"
)

type Order struct {
	ID       int64
	Customer string
	Country  string
}

var (
	ctx     = context.Background()
	cluster = kafka.Brokers("localhost:9092")
	db      *sql.DB
)

func lookUpCountry(_ context.Context, order Order) (Order, error) { return order, nil }

func transcode(context.Context, *kafka.Record) error { return nil }

func ExampleConsume() {
	records := kafka.Consume(kafka.Brokers("localhost:9092"), "billing", "orders")
	err := records.ForEach(ctx, func(m kafka.Message) error {
		log.Printf("offset %d: %s", m.Value.Offset, m.Value.Value)
		m.Ack()
		return nil
	})
	log.Print(err)
}

func ExampleProcess() {
	orders := kafka.Consume(cluster, "billing", "orders", kafka.DeadLetterTopic("orders.bad")).
		TryMap(kafka.JSON[Order])
	located := kafka.Process(orders, 256, kafka.ByKey, lookUpCountry)
	err := jdbc.Into[Order](db, "orders", jdbc.ExactlyOnce()).WriteAcked(ctx, located)
	log.Print(err)
}

func ExampleWithJournal() {
	journal, err := filejournal.Open("videos.journal")
	if err != nil {
		log.Fatal(err)
	}
	videos := kafka.Consume(cluster, "transcoders", "videos", kafka.WithJournal(journal), kafka.MaxInFlight(8))
	err = kafka.ProcessEach(ctx, videos, 8, kafka.Unordered, transcode)
	log.Print(errors.Join(err, journal.Close()))
}

func ExampleProducer_WriteAcked() {
	producer, err := kafka.NewProducer(cluster, "words")
	if err != nil {
		log.Fatal(err)
	}
	words := kafka.Consume(cluster, "splitter", "lines").ConcatMap(func(m kafka.Message) flux.Flux[kafka.Message] {
		var records []*kafka.Record
		for word := range strings.FieldsSeq(string(m.Value.Value)) {
			records = append(records, &kafka.Record{Key: []byte(word), Value: []byte("1")})
		}
		return flux.FromSlice(ack.Split(m, records))
	})
	err = producer.WriteAcked(ctx, words)
	log.Print(err)
}
