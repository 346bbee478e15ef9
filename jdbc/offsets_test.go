package jdbc_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/reactive"
)

type envelope = ack.Envelope[string]

// A member stands in for a consumer: it claims partitions from the writer's
// offsets, as a source does, and lets a test choose what reaches the writer.
type member struct {
	t          *testing.T
	subscriber *jdbc.Subscriber[envelope]
	ledger     *ack.Ledger

	mu   sync.Mutex
	dead []int64
}

func join(t *testing.T, w *jdbc.Writer[string]) *member {
	t.Helper()
	subscriber, err := w.AckedSubscriber(t.Context())
	must(t, err)
	m := &member{t: t, subscriber: subscriber, ledger: ack.NewLedger(func(err error) { t.Error(err) })}
	m.ledger.Store = ack.StoreOf(subscriber.Context())
	return m
}

func (m *member) withDeadLetters() *member {
	m.ledger.DeadLetter = func(_ context.Context, record *ack.Record, _ error) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.dead = append(m.dead, record.Offset)
		return nil
	}
	return m
}

var destination = ack.Destination{Name: "shop.t", IDs: []string{"id"}}

func partition(n int) ack.Partition {
	return ack.Partition{Cluster: "east", Group: "g", Topic: "orders", TopicID: "first", Partition: int32(n)}
}

// claim reads a partition whose log is changes, from the stored offset on.
func (m *member) claim(n int, changes []string) (*ack.Claim, []envelope) {
	m.t.Helper()
	ctx, start := m.t.Context(), int64(0)
	if store := m.ledger.Store; store != nil {
		stored, err := store.Load(ctx, []ack.Partition{partition(n)})
		must(m.t, err)
		if start = max(stored[0].Next, 0); stored[0].Next == ack.NoOffset {
			must(m.t, store.Start(ctx, destination, []ack.Start{{Partition: partition(n), Was: stored[0]}}))
		}
	}
	var records []ack.Record
	for offset := start; offset < int64(len(changes)); offset++ {
		records = append(records, ack.Record{Topic: "orders", Partition: int32(n), Offset: offset})
	}
	claim := m.ledger.Claim(ctx, partition(n), start)
	claim.Append(records, int64(len(changes)), 0)
	var items []envelope
	for _, e := range claim.Issue(nil, len(records)) {
		items = append(items, e.With(changes[e.Value.Offset]))
	}
	return claim, items
}

func (m *member) write(items ...envelope) error {
	from(items...).Subscribe(m.subscriber.Context(), m.subscriber)
	return m.subscriber.Wait()
}

func exactlyOnce(table *jdbc.Table, options ...jdbc.Option) *jdbc.Writer[string] {
	return jdbc.IntoFunc(table, fillChange, append([]jdbc.Option{jdbc.ExactlyOnce(), whole, quietly}, options...)...)
}

const storedOffsets = "SELECT next_offset FROM sluice_offsets ORDER BY partition_id"

func TestAcksOnlyAfterCommit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange)
		m := join(t, w)
		claim, items := m.claim(0, []string{"id=0", "skip", "id=2"})
		unlock := lock(t, db)
		wait := inBackground(func() error { return m.write(items...) })
		testenv.Eventually(t, "the rows to be held", func() bool { return w.Stats().Held == 2 })
		wantEqual(t, "position while locked", claim.Collect().Position, 0)
		unlock()
		must(t, wait())
		wantEqual(t, "position", claim.Collect().Position, 3)
	})
}

func TestPlainWriteAcksItemsThatCarryATicket(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, fruit)
		claim, items := join(t, jdbc.IntoFunc(table, fillChange)).claim(0, []string{"id=0", "skip", "id=2"})
		w := jdbc.IntoFunc(table, func(row *jdbc.Row, e envelope) error { return fillChange(row, e.Value) })
		must(t, w.Write(t.Context(), from(items...)))
		wantEqual(t, "position", claim.Collect().Position, 3)
	})
}

func TestExactlyOnceRestoresOrderAndPassesDroppedRecords(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "part INT PRIMARY KEY, n INT, CHECK (n<>70)")
		m := join(t, exactlyOnce(table, jdbc.BatchRows(16), jdbc.Writers(2))).withDeadLetters()
		var items []envelope
		for part := range 3 {
			changes := numbered(200, fmt.Sprintf("part=%d n=%%d", part))
			changes[50], changes[60] = "skip", "n=pear"
			_, own := m.claim(part, changes)
			own[10].Discarded(reactive.Filtered)
			items = append(items, slices.Delete(own, 10, 11)...)
		}
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		must(t, m.write(items...))
		wantRows(t, db, "SELECT n FROM t", "199", "199", "199")
		wantRows(t, db, storedOffsets, "200", "200", "200")
		slices.Sort(m.dead)
		wantEqual(t, "dead letters", fmt.Sprint(m.dead), "[60 60 60 70 70 70]")
	})
}

func TestPartitionsKeepTheirOrderAsTheyChangeWriters(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		m := join(t, exactlyOnce(create(t, db, "id "+generatedKey(db)+", part INT, n INT"), jdbc.BatchRows(4), jdbc.Writers(3), jdbc.BatchWait(0)))
		var logs [5][]envelope
		for part := range logs {
			_, logs[part] = m.claim(part, numbered(60, fmt.Sprintf("part=%d n=%%d", part)))
		}
		var items []envelope
		for random := rand.New(rand.NewPCG(2, 2)); len(items) < 300; {
			log := &logs[random.IntN(len(logs))]
			n := min(len(*log), random.IntN(20))
			items, *log = append(items, (*log)[:n]...), (*log)[n:]
		}
		must(t, m.write(items...))
		wantRows(t, db, "SELECT COUNT(*) FROM t a JOIN t b ON a.part=b.part AND a.n=b.n-1 AND a.id<b.id", "295")
	})
}

func TestParkedRowsGoOnWhenTheGapIsFilteredLater(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		m := join(t, exactlyOnce(create(t, db, "id INT"), jdbc.BatchRows(2)))
		_, items := m.claim(0, numbered(50, "id=%d"))
		later := from(items[1:]...)
		later.Subscribe(m.subscriber.Context(), m.subscriber)
		testenv.Eventually(t, "the stream to end", later.ended.Load)
		wantEqual(t, "rows before the gap closes", db.Int(t, "SELECT COUNT(*) FROM t"), 0)
		items[0].Discarded(reactive.Filtered)
		must(t, m.subscriber.Wait())
		wantRows(t, db, storedOffsets, "50")
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 49)
	})
}

func TestZombieCannotWriteTwice(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := exactlyOnce(create(t, db, "id INT"))
		log := numbered(100, "id=%d")
		zombie, heir := join(t, w), join(t, w)
		lost, stale := zombie.claim(0, log)
		_, kept := zombie.claim(1, []string{"id=100"})
		_, fresh := heir.claim(0, log)
		must(t, heir.write(fresh[:60]...))
		must(t, zombie.write(append(stale, kept...)...))
		wantEqual(t, "the zombie's claim is fenced", lost.Fenced(), true)
		wantRows(t, db, storedOffsets, "60", "1")

		next := join(t, w)
		_, rest := next.claim(0, log)
		must(t, next.write(rest...))
		wantRows(t, db, "SELECT COUNT(*), COUNT(DISTINCT id) FROM t", "101|101")
	})
}

func TestEvictedMemberStopsInMidBatch(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := jdbc.IntoFunc(create(t, db, fruit), fillChange)
		m := join(t, w)
		claim, items := m.claim(0, numbered(10, "id=%d"))
		unlock := lock(t, db)
		wait := inBackground(func() error { return m.write(items...) })
		testenv.Eventually(t, "the batch to be in work", m.ledger.Worked)
		claim.Fence()
		unlock()
		must(t, wait())
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 0)
	})
}

func TestOffsetStaysWhenTheDeadLetterFailsToo(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		m := join(t, exactlyOnce(create(t, db, "id INT, CHECK (id<>5)")))
		m.ledger.DeadLetter = func(context.Context, *ack.Record, error) error { return errors.New("no broker") }
		claim, items := m.claim(0, numbered(10, "id=%d"))
		wantError(t, m.write(items...), "topic orders partition 0 offset 5", "no broker")
		wantEqual(t, "position", claim.Collect().Position, 5)
		wantRows(t, db, storedOffsets, "5")
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 5)
	})
}

func TestRowsOfOneRecordAreStoredTogetherOrNotAtAll(t *testing.T) {
	for name, bad := range map[string]string{"in Go": "id=pear", "on the server": "id=99"} {
		t.Run(name, func(t *testing.T) {
			eachDatabase(t, func(t *testing.T, db *database) {
				m := join(t, exactlyOnce(create(t, db, "id INT, CHECK (id<>99)"), jdbc.BatchRows(2)))
				_, items := m.claim(0, []string{"", ""})
				copies := append(ack.Split(items[0], []string{"id=1", "id=2", "id=3"}), ack.Split(items[1], []string{"id=4", "id=5", bad})...)
				wantError(t, m.write(copies...), "offset 1")
				wantRows(t, db, "SELECT id FROM t ORDER BY id", "1", "2", "3")
				wantRows(t, db, storedOffsets, "1")
			})
		})
	}
}

func TestExactlyOnceRefusals(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT")
		wantError(t, exactlyOnce(table).Write(t.Context(), from("id=1")), "ExactlyOnce needs records")
		wantError(t, exactlyOnce(table, jdbc.OffsetTable("t")).Write(t.Context(), from[string]()), "no offset table")
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 0)
		switch {
		case isMySQL(db):
			db.Exec(t, "ALTER TABLE t ENGINE=MyISAM")
			wantError(t, exactlyOnce(describe(t, db.DB)).Write(t.Context(), from[string]()), "cannot roll back", "ENGINE=InnoDB")
		case db.Kind == testenv.Postgres:
			db.Exec(t, "ALTER TABLE t SET UNLOGGED")
			wantError(t, exactlyOnce(describe(t, db.DB)).Write(t.Context(), from[string]()), "SET LOGGED")
		}
	})
}

func TestMembersCreateTheOffsetTableAtOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		w := exactlyOnce(create(t, db, "id INT"))
		var waits []func() error
		for range 4 {
			waits = append(waits, inBackground(func() error { return w.Write(t.Context(), from[string]()) }))
		}
		for _, wait := range waits {
			must(t, wait())
		}
	})
}
