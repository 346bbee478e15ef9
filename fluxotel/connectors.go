package fluxotel

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// Consumer reports a member of a Kafka group until the registration is undone.
// Pass it [kafka.Consumer.Stats], and attributes if the process has two in one group.
func Consumer(provider metric.MeterProvider, group string, stats func() kafka.Stats, more ...attribute.KeyValue) (metric.Registration, error) {
	in := newInstruments(provider)
	var (
		consumed   = in.counter("messaging.client.consumed.messages", "{message}", "Number of messages that were delivered to the application.")
		lag        = in.level("sluice.kafka.lag", "{offset}", "Offsets between what is done and the end of the member's partitions")
		inFlight   = in.level("sluice.kafka.in_flight", "{message}", "Records delivered that cannot be committed yet")
		memory     = in.level("sluice.kafka.memory.usage", "By", "Memory held by records fetched or in flight")
		partitions = in.level("sluice.kafka.partition.count", "{partition}", "Partitions that the member owns")
		rebalances = in.counter("sluice.kafka.rebalances", "{rebalance}", "Assignments received, the first included")
		commits    = in.counter("sluice.kafka.commits", "{commit}", "Commits of offsets; those that failed have an error type")
		letters    = in.counter("sluice.kafka.dead_letters", "{message}", "Records written to the dead-letter topic")
	)
	labels := with(more, attribute.String("messaging.system", "kafka"), attribute.String("messaging.consumer.group.name", group))
	return in.register(func(o metric.Observer) {
		s := stats()
		o.ObserveInt64(consumed, s.Received, labels, with(nil, attribute.String("messaging.operation.name", "poll")))
		o.ObserveInt64(lag, s.Lag, labels)
		o.ObserveInt64(inFlight, int64(s.InFlight), labels)
		o.ObserveInt64(memory, s.Bytes, labels)
		o.ObserveInt64(partitions, int64(s.Partitions), labels)
		o.ObserveInt64(rebalances, s.Rebalances, labels)
		o.ObserveInt64(commits, s.Commits, labels)
		o.ObserveInt64(commits, s.CommitFailures, labels, with(nil, attribute.String("error.type", "_OTHER")))
		o.ObserveInt64(letters, s.DeadLetters, labels)
	})
}

// Writer reports an SQL writer until the registration is undone. Pass it
// [jdbc.Writer.Stats], and attributes if the process has two for one table.
func Writer(provider metric.MeterProvider, table string, stats func() jdbc.Stats, more ...attribute.KeyValue) (metric.Registration, error) {
	in := newInstruments(provider)
	var (
		rows      = in.counter("sluice.sql.rows", "{row}", "Inserts and updates committed")
		deletes   = in.counter("sluice.sql.deletes", "{row}", "Deletes committed that found their row")
		unmatched = in.counter("sluice.sql.deletes.unmatched", "{row}", "Deletes committed that found no row")
		ignored   = in.counter("sluice.sql.ignored_fields", "{field}", "Fields without a column that committed rows left out")
		batches   = in.counter("sluice.sql.batches", "{batch}", "Transactions committed")
		busy      = in.seconds("sluice.sql.batch.time", "Time in finished transactions, summed over the connections")
		retries   = in.counter("sluice.sql.retries", "{retry}", "Transient errors that were retried")
		bad       = in.counter("sluice.sql.bad_records", "{record}", "Records that could never be stored")
		held      = in.level("sluice.sql.held", "{row}", "Rows accepted and not yet committed")
	)
	labels := with(more, attribute.String("db.collection.name", table))
	return in.register(func(o metric.Observer) {
		s := stats()
		o.ObserveInt64(rows, s.Rows, labels)
		o.ObserveInt64(deletes, s.Deleted, labels)
		o.ObserveInt64(unmatched, s.Unmatched, labels)
		o.ObserveInt64(ignored, s.Ignored, labels)
		o.ObserveInt64(batches, s.Batches, labels)
		o.ObserveFloat64(busy, s.Busy.Seconds(), labels)
		o.ObserveInt64(retries, s.Retries, labels)
		o.ObserveInt64(bad, s.BadRecords, labels)
		o.ObserveInt64(held, s.Held, labels)
	})
}

func with(users []attribute.KeyValue, own ...attribute.KeyValue) metric.ObserveOption {
	return metric.WithAttributes(append(own, users...)...)
}
