package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// Records are dead-lettered, filtered, split and reordered on their way into a
// table with no key, while members join and are cancelled in mid-batch.
func TestExactlyOnceThroughParallelStagesAndRebalances(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		const count = 3000
		f := on(t, testenv.Kafka(t), 3)
		db.Exec(t, "CREATE TABLE parts (n BIGINT, part BIGINT)")
		var records []*kgo.Record
		var want int64
		for n := range count {
			record := &kgo.Record{Partition: int32(n % 3), Key: fmt.Append(nil, n%40), Value: fmt.Append(nil, n)}
			if records = append(records, record); n%101 == 0 {
				record.Value = []byte("bad")
			} else {
				want += int64(n % 4)
			}
		}
		f.Produce(t, f.topic, records...)

		type row struct{ N, Part int }
		explode := func(_ context.Context, n int) (rows []row, _ error) {
			time.Sleep(rand.N(time.Millisecond))
			for part := range n % 4 {
				rows = append(rows, row{n, part})
			}
			return rows, nil
		}
		writer := jdbc.Into[row](db.DB, "parts", jdbc.ExactlyOnce(), jdbc.BatchRows(50), jdbc.BatchWait(5*time.Millisecond))
		member := func(ctx context.Context) error {
			c := f.consumer(kafka.UntilEnd(), kafka.MaxInFlight(100), kafka.DeadLetter(func(context.Context, *kafka.Record, error) error { return nil }))
			rows := kafka.Process(c.Records().TryMap(kafka.JSON[int]), 8, kafka.ByKey, explode).
				ConcatMap(func(e ack.Envelope[[]row]) flux.Flux[ack.Envelope[row]] { return flux.FromSlice(ack.Split(e, e.Value)) })
			return writer.WriteAcked(ctx, rows)
		}

		steady := make(chan error, 1)
		for round := range int64(3) {
			ctx, cancel := context.WithCancel(patient(t))
			passing := make(chan error, 1)
			go func() { passing <- member(ctx) }()
			testenv.Eventually(t, "more rows", func() bool { return writer.Stats().Rows > (round+1)*want/6 })
			if round == 0 {
				go func() { steady <- member(patient(t)) }()
			}
			cancel()
			if err := <-passing; err != nil && !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
		}
		must(t, <-steady)
		distinct := db.Int(t, "SELECT COUNT(*) FROM (SELECT DISTINCT n, part FROM parts) AS d")
		if all := db.Int(t, "SELECT COUNT(*) FROM parts"); all != want || distinct != want {
			t.Fatalf("%d rows, %d distinct, want %d", all, distinct, want)
		}
		f.wantCommitted(2, count/3)
	})
}
