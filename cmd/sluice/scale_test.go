//go:build servers

package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/testenv"
)

const million = 1_000_000

// ordersTable has no key, so that a record stored twice shows as two rows.
func ordersTable(kind string) string {
	instant := "DATETIME"
	if kind == testenv.Postgres {
		instant = "TIMESTAMP"
	}
	return "CREATE TABLE items (id BIGINT, customer VARCHAR(40), amount DECIMAL(12,2), paid BOOLEAN, placed " +
		instant + ", note VARCHAR(100))"
}

type order struct {
	id                     int64
	customer, amount, note string
	paid                   bool
	placed                 string
}

func newOrder(id int64) order {
	return order{
		id:       id,
		customer: fmt.Sprint("customer-", id%9973),
		amount:   fmt.Sprintf("%d.%02d", id*7%100_000, id%100),
		paid:     id%3 == 0,
		placed:   time.Unix(1_767_225_600+id, 0).UTC().Format(time.RFC3339),
		note:     fmt.Sprint("größe 🍐 ", id),
	}
}

// ordersTopic has kcat write the orders from 0 to count-1 into a new topic.
func ordersTopic(t testing.TB, broker *testenv.Broker, count int64) string {
	t.Helper()
	var lines bytes.Buffer
	for id := range count {
		o := newOrder(id)
		fmt.Fprintf(&lines, `%d	{"id":%[1]d,"customer":"%s","amount":%s,"paid":%t,"placed":"%s","note":"%s"}`+"\n",
			o.id, o.customer, o.amount, o.paid, o.placed, o.note)
	}
	topic := broker.Topic(t, 6)
	kcat := exec.CommandContext(t.Context(), "kcat", "-P", "-b", broker.Addrs[0], "-t", topic, "-K", "\t", "-X", "enable.idempotence=true")
	kcat.Stdin = &lines
	if out, err := kcat.CombinedOutput(); err != nil {
		t.Fatalf("kcat: %v\n%s", err, out)
	}
	return topic
}

func TestMillionRecordsArriveExactlyDespiteKill(t *testing.T) {
	sluice, broker := install(t), testenv.Kafka(t)
	topic := ordersTopic(t, broker, million)
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, ordersTable(db.Kind))
		p := &pipe{program: sluice, broker: broker, db: db, topic: topic, group: testenv.Name("group")}
		first := p.copyAll(t, "--session-timeout=3s")
		first.until(t, "a tenth is stored", func() bool { return p.count(t) >= million/10 })
		first.kill()
		if p.count(t) == million {
			t.Fatal("the copy was over before the kill")
		}
		p.copyAll(t).exits(t, 0)
		expectEachOrderOnce(t, db, million)
	})
}

func expectEachOrderOnce(t *testing.T, db *testenv.Database, count int64) {
	t.Helper()
	rows, err := db.DB.QueryContext(t.Context(), "SELECT id, customer, amount, paid, placed, note FROM items")
	must(t, err)
	defer rows.Close()
	seen := make([]bool, count)
	for rows.Next() {
		var got order
		must(t, rows.Scan(&got.id, &got.customer, &got.amount, &got.paid, &got.placed, &got.note))
		if db.Kind != testenv.Postgres {
			got.placed = strings.Replace(got.placed, " ", "T", 1) + "Z"
		}
		if want := newOrder(got.id); got != want || seen[got.id] {
			t.Fatalf("got %+v, want %+v once (seen before: %t)", got, want, seen[got.id])
		}
		seen[got.id] = true
		count--
	}
	must(t, rows.Err())
	if count != 0 {
		t.Errorf("%d records are missing", count)
	}
}

func TestMemoryStaysBoundedWhileTheTableIsLocked(t *testing.T) {
	const partitions, recordBytes, limitMiB = 12, 1000, 256
	sluice := install(t)
	for name, codec := range map[string]kgo.CompressionCodec{"plain": kgo.NoCompression(), "zstd": kgo.ZstdCompression()} {
		t.Run(name, func(t *testing.T) {
			p := newPipe(t, testenv.Shared().Database(t, testenv.MariaDB), partitions, "id BIGINT, body TEXT")
			p.program = sluice
			producer := p.broker.NewClient(t, kgo.ProducerBatchCompression(codec), kgo.MaxBufferedRecords(100_000),
				kgo.ProducerLinger(100*time.Millisecond))
			// Little of each record differs from the last, so zstd packs them about 50 to 1.
			padding, failure := strings.Repeat("x", recordBytes), kgo.AbortingFirstErrPromise(producer)
			for id := range million {
				value := fmt.Appendf(make([]byte, 0, recordBytes), `{"id":%d,"body":"%016x`, id, rand.Uint64())
				value = append(append(value, padding[:recordBytes-len(value)-2]...), `"}`...)
				producer.Produce(t.Context(), &kgo.Record{Topic: p.topic, Partition: int32(id % partitions), Value: value}, failure.Promise())
			}
			must(t, failure.Err())

			lock, err := p.db.DB.Conn(t.Context())
			must(t, err)
			_, err = lock.ExecContext(t.Context(), "LOCK TABLES items WRITE")
			must(t, err)
			running := p.run(t, "copy")
			running.untilSays(t, "partitions assigned")
			time.Sleep(5 * time.Second) // a consumer without a brake reads the whole backlog in less
			locked := peakMiB(t, running)
			_, err = lock.ExecContext(t.Context(), "UNLOCK TABLES")
			must(t, err)
			must(t, lock.Close())

			running.until(t, "the backlog is stored", func() (stored bool) {
				var offsets int64
				for partition := range int32(partitions) {
					offsets += p.broker.Committed(t, p.group, p.topic, partition)
				}
				return offsets == million
			})
			peak := peakMiB(t, running)
			running.terminate(t)
			t.Logf("peak RSS: %d MiB while locked, %d MiB by the end", locked, peak)
			if rows := p.count(t); peak >= limitMiB || rows != million {
				t.Errorf("stored %d rows with a peak RSS of %d MiB, want %d under %d MiB", rows, peak, million, limitMiB)
			}
		})
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMiB does not ask getrusage, whose figure starts from the parent's.
func peakMiB(t *testing.T, p *process) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	must(t, err)
	kib, err := strconv.Atoi(string(highWaterMark.FindSubmatch(status)[1]))
	must(t, err)
	return kib >> 10
}

// BenchmarkDelivery times whole copies into MariaDB, from start to exit. The
// two guarantees take turns, so that both meet the same noise.
func BenchmarkDelivery(b *testing.B) {
	broker, db := testenv.Kafka(b), testenv.Shared().Database(b, testenv.MariaDB)
	db.Exec(b, ordersTable(db.Kind))
	p := &pipe{program: install(b), broker: broker, db: db, topic: ordersTopic(b, broker, million)}
	modes, spent := []string{"exactly-once", "at-least-once"}, map[string]time.Duration{}
	for b.Loop() {
		for _, mode := range modes {
			db.Exec(b, "TRUNCATE items")
			p.group = testenv.Name("group")
			start := time.Now()
			running := p.copyAll(b, "--delivery", mode)
			<-running.done
			spent[mode] += time.Since(start)
			running.exits(b, 0)
			if rows := p.count(b); rows != million {
				b.Fatalf("%s stored %d rows", mode, rows)
			}
		}
		modes[0], modes[1] = modes[1], modes[0]
	}
	for mode, total := range spent {
		b.ReportMetric(float64(b.N)*million/total.Seconds(), mode+"-rows/s")
	}
}
