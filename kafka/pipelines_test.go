package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/sink"
)

type (
	number  = ack.Envelope[int]
	numbers = flux.Flux[number]
)

// A job copies a topic of numbers into a table with no key.
type job struct {
	*fixture
	db      *testenv.Database
	table   *jdbc.Table
	options []jdbc.Option
}

func eachDelivery(t *testing.T, test func(*testing.T, *job)) {
	t.Parallel()
	for name, options := range map[string][]jdbc.Option{"at least once": {jdbc.BatchRows(10)}, "exactly once": {jdbc.BatchRows(10), jdbc.ExactlyOnce()}} {
		t.Run(name, func(t *testing.T) { test(t, newJob(t, options...)) })
	}
}

func newJob(t *testing.T, options ...jdbc.Option) *job {
	kinds := testenv.Kinds()
	j := &job{fixture: newFixture(t, 1), db: testenv.Shared().Database(t, kinds[len(kinds)/2]), options: options}
	j.db.Exec(t, "CREATE TABLE t (n BIGINT CHECK (n >= 0))")
	var err error
	j.table, err = jdbc.Describe(t.Context(), j.db.DB, "t")
	must(t, err)
	return j
}

func (j *job) read(options ...kafka.Option) numbers {
	return j.consumer(append(options, kafka.UntilEnd())...).Records().TryMap(kafka.JSON[int])
}

func (j *job) writer() *jdbc.Writer[int] {
	return jdbc.IntoFunc(j.table, func(row *jdbc.Row, n int) error { row.At(0).Int(int64(n)); return nil }, j.options...)
}

func (j *job) write(items numbers) error { return j.writer().WriteAcked(patient(j.t), items) }

// want checks the count of rows, that none is there twice, and the committed offset.
func (j *job) want(rows, committed int64) {
	j.t.Helper()
	if all, distinct := j.db.Int(j.t, "SELECT COUNT(*) FROM t"), j.db.Int(j.t, "SELECT COUNT(DISTINCT n) FROM t"); all != rows || distinct != rows {
		j.t.Fatalf("%d rows, %d distinct, want %d", all, distinct, rows)
	}
	j.wantCommitted(0, committed)
}

func TestEnvelopesThroughStagesIntoATable(t *testing.T) {
	t.Parallel()
	even := ack.Filter(func(n int) bool { return n%2 == 0 })
	for name, c := range map[string]struct {
		stages          func(numbers) numbers
		rows, committed int64
	}{
		"Filter": {func(f numbers) numbers { return f.Filter(even) }, 50, 100},
		"Take":   {func(f numbers) numbers { return f.Take(25) }, 25, 25},
		"TakeWhile": {func(f numbers) numbers {
			return f.TakeWhile(func(e number) bool { return e.Value < 25 })
		}, 25, 25},
		"Buffer": {func(f numbers) numbers {
			return f.Buffer(7).FlatMap(func(batch []number) numbers { return flux.FromSlice(batch).Filter(even) })
		}, 50, 100},
		"FlatMapSlice": {func(f numbers) numbers {
			return f.FlatMapSlice(func(e number) []number { return ack.Split(e, []int{e.Value, 100 + e.Value}) })
		}, 200, 100},
		"PublishWith": {func(f numbers) numbers {
			return f.PublishWith(func(shared numbers) numbers {
				return flux.Merge(shared.Filter(even), shared.Map(ack.Map(func(n int) int { return 100 + n })))
			})
		}, 150, 100},
		"OnBackpressure": {func(f numbers) numbers { return f.OnBackpressure(sink.Unbounded()) }, 100, 100},
		"GroupBy": {func(f numbers) numbers {
			return f.GroupBy(func(e number) int { return e.Value % 3 }).FlatMap(func(g flux.Group[int, number]) numbers { return g.Flux })
		}, 100, 100},
		"Retry": {func(f numbers) numbers {
			failed := false
			return f.TryMap(ack.TryMap(func(n int) (int, error) {
				if n == 55 && !failed {
					failed = true
					return 0, errors.New("once")
				}
				return n, nil
			})).Retry(1)
		}, 100, 100},
	} {
		t.Run(name, func(t *testing.T) {
			eachDelivery(t, func(t *testing.T, j *job) {
				j.fill(0, 100)
				must(t, j.write(c.stages(j.read())))
				j.want(c.rows, c.committed)
			})
		})
	}
}

func TestSecondTableIsRefusedUntilTheGroupIsReleased(t *testing.T) {
	eachDelivery(t, func(t *testing.T, j *job) {
		j.fill(0, 10)
		must(t, j.write(j.read()))
		j.db.Exec(t, "ALTER TABLE t RENAME TO first", "CREATE TABLE second (n BIGINT)")
		var err error
		j.table, err = jdbc.Describe(t.Context(), j.db.DB, "second")
		must(t, err)
		j.ProduceValues(t, j.topic, "10", "11")
		if err := j.write(j.read()); !errors.Is(err, kafka.ErrOtherDestination) {
			t.Fatal(err)
		}
		must(t, j.consumer().Release(t.Context()))
		must(t, j.write(j.read()))
		if rows := j.db.Int(t, "SELECT COUNT(*) FROM second"); rows != 2 {
			t.Errorf("%d rows, want the 2 that came after the first table's", rows)
		}
	})
}

func TestDatabaseNameOutlastsAChangeOfServer(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 3)
	write := func(options ...jdbc.Option) error {
		db := testenv.Shared().Database(t, testenv.SQLite)
		db.Exec(t, "CREATE TABLE t (n INT)")
		rows := f.consumer(kafka.UntilEnd()).Records().Map(ack.Map(func(*kafka.Record) struct{ N int } { return struct{ N int }{} }))
		return jdbc.Into[struct{ N int }](db.DB, "t", options...).WriteAcked(patient(t), rows)
	}
	must(t, write(jdbc.DatabaseName("shop")))
	must(t, write(jdbc.DatabaseName("shop")))
	wantError(t, write(), "another destination", "t at shop")
}

func TestPlainWriteAcksEnvelopes(t *testing.T) {
	eachDelivery(t, func(t *testing.T, j *job) {
		j.fill(0, 30)
		fill := func(row *jdbc.Row, e number) error { row.At(0).Int(int64(e.Value)); return nil }
		must(t, jdbc.IntoFunc(j.table, fill, j.options...).Write(patient(t), j.read()))
		j.want(30, 30)
	})
}

func TestBadRecordAtABatchEdge(t *testing.T) {
	t.Parallel()
	for _, at := range []int64{0, 9, 10, 29} {
		t.Run(fmt.Sprint(at), func(t *testing.T) {
			eachDelivery(t, func(t *testing.T, j *job) {
				var values []string
				for n := range 30 {
					values = append(values, strconv.Itoa(n))
				}
				values[at] = "-1"
				j.ProduceValues(t, j.topic, values...)
				wantError(t, j.write(j.read()), fmt.Sprintf("offset %d:", at))
				j.want(at, at)
				must(t, j.write(j.read(kafka.DeadLetter(func(context.Context, *kafka.Record, error) error { return nil }))))
				j.want(29, 30)
			})
		})
	}
}

// Take and a bad record both cancel the source, which must still wait for what it has delivered.
func TestSlowRowsAreStoredAfterAStageCancels(t *testing.T) {
	eachDelivery(t, func(t *testing.T, j *job) {
		j.ProduceValues(t, j.topic, "0", "1", "2", "bad", "4")
		hasty := kafka.DrainTimeout(100 * time.Millisecond)
		must(t, j.write(j.read(hasty).Take(2).DelaySequence(time.Second)))
		j.want(2, 2)
		slow := ack.Map(func(n int) int { time.Sleep(time.Second); return n })
		wantError(t, j.write(j.read(hasty).OnBackpressure(sink.Unbounded()).DelayElements(time.Millisecond).Map(slow)), "offset 3:")
		j.want(3, 3)
	})
}

func TestJSONRefusesTextThatItWouldChange(t *testing.T) {
	for _, value := range []string{"\"caf\xe9\"", `"\ud800"`} {
		if got, err := kafka.JSON[string](kafka.Message{Value: &kafka.Record{Value: []byte(value)}}); !ack.IsBad(err) {
			t.Errorf("%q gave %q, %v", value, got.Value, err)
		}
	}
}

// Stop never repeats a record, whenever it comes. Neither does a cancel, with exactly once.
func TestStopAndCancelAtAnyMoment(t *testing.T) {
	eachDelivery(t, func(t *testing.T, j *job) {
		const count = 400
		j.fill(0, count)
		exactlyOnce := len(j.options) > 1
		j.options = append(j.options, jdbc.Writers(2))
		for round, after := range []int64{0, 1, 10, 11, 37, 50, 1, 20, 33, -1} {
			c := j.consumer(kafka.UntilEnd(), kafka.MaxInFlight(30))
			ctx, cancel := context.WithCancel(patient(t))
			end := c.Stop
			if exactlyOnce && round%2 == 1 {
				end = cancel
			}
			if after == 0 {
				end()
			}
			var seen atomic.Int64
			items := c.Records().TryMap(kafka.JSON[int]).MapAsync(4, ack.MapAsync(func(_ context.Context, n int) (int, error) {
				if time.Sleep(time.Duration(n%3) * time.Millisecond); seen.Add(1) == after {
					end()
				}
				return n, nil
			}), flux.Unordered())
			if err := j.writer().WriteAcked(ctx, items); ctx.Err() == nil || !errors.Is(err, context.Canceled) {
				must(t, err)
			}
			cancel()
		}
		j.want(count, count)
	})
}

// No promise reaches a shared source, so it does not wait. That must not pass for success.
func TestRecordsThatTheSourceGaveUpAreReported(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*job, numbers) error{
		"writer": (*job).write,
		"MapAsync": func(j *job, items numbers) error {
			return kafka.ProcessEach(patient(j.t), items, 1, kafka.Unordered, func(context.Context, int) error { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t)
			j.fill(0, 5)
			untilFenced := func(_ context.Context, e number) (number, error) { <-e.Context().Done(); return e, nil }
			if err := end(j, j.read().Share().Take(2).MapAsync(2, untilFenced)); !errors.Is(err, ack.ErrGivenUp) {
				t.Fatal(err)
			}
		})
	}
}
