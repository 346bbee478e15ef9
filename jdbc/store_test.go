package jdbc_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc"
)

// A storeTest uses an offset store, for one partition at a time.
type storeTest struct {
	*testing.T
	ack.OffsetStore
}

func newStoreTest(t *testing.T, table *jdbc.Table, options ...jdbc.Option) storeTest {
	return storeTest{t, join(t, exactlyOnce(table, options...)).ledger.Store}
}

func (s storeTest) load(p ack.Partition) ack.Stored {
	s.Helper()
	stored, err := s.Load(s.Context(), []ack.Partition{p})
	must(s, err)
	return stored[0]
}

func (s storeTest) start(p ack.Partition, was ack.Stored, next int64) error {
	return s.Start(s.Context(), destination, []ack.Start{{Partition: p, Was: was, Next: next}})
}

// advance reports whether the move held.
func (s storeTest) advance(p ack.Partition, from, to int64) bool {
	s.Helper()
	claim := ack.NewLedger(nil).Claim(s.Context(), p, from)
	must(s, s.Advance(s.Context(), ack.Moves{{Claim: claim, From: from, To: to}}))
	return !claim.Fenced()
}

func TestOffsetStore(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT")
		s, p, none := newStoreTest(t, table, jdbc.OffsetTable("marks")), partition(0), ack.Stored{Next: ack.NoOffset}
		const huge = 1<<62 + 1

		wantEqual(t, "at first", s.load(p), none)
		must(t, s.start(p, none, 5))
		wantEqual(t, "a second start", errors.Is(s.start(p, none, 7), ack.ErrMoved), true)
		started := s.load(p)
		for _, move := range [][2]int64{{5, 9}, {5, 9}, {9, huge}, {huge, 5}} {
			wantEqual(t, fmt.Sprint("the move ", move), s.advance(p, move[0], move[1]), true)
		}
		wantEqual(t, "a start after the offset has moved and come back", errors.Is(s.start(p, started, 0), ack.ErrMoved), true)
		must(t, s.start(p, s.load(p), huge))
		wantEqual(t, "a stale move", s.advance(p, huge-1, 12), false)
		wantEqual(t, "stored", s.load(p), ack.Stored{Next: huge, Version: 4, TopicID: "first", Destination: "shop.t", DestinationID: "id"})
		wantEqual(t, "group in capitals", s.load(ack.Partition{Group: "G", Topic: p.Topic}), none)

		must(t, jdbc.ForgetOffsets(t.Context(), table, "g", []string{"orders"}, jdbc.OffsetTable("marks")))
		wantEqual(t, "forgotten", s.load(p), none)

		must(t, s.start(p, none, 5))
		db.Exec(t, "UPDATE marks SET format_version=3")
		_, err := s.Load(t.Context(), []ack.Partition{p})
		wantError(t, err, "format 3", "upgrade")
	})
}

func TestEachClusterKeepsItsOwnOffsets(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, "id INT")
		s, east, west := newStoreTest(t, table), partition(0), partition(0)
		east.Topic = strings.Repeat("t", 249)
		west.Topic, west.Cluster, west.TopicID = east.Topic, "the west's "+strings.Repeat("id", 99), "second"
		must(t, s.start(east, s.load(east), 10))
		wantEqual(t, "in the second cluster", s.load(west).Next, ack.NoOffset)
		must(t, s.start(west, s.load(west), 10))
		wantEqual(t, "moved", s.advance(west, 10, 20), true)
		wantError(t, jdbc.ForgetOffsets(t.Context(), table, "g", []string{east.Topic}), "several clusters")
		wantEqual(t, "offsets", [2]int64{s.load(east).Next, s.load(west).Next}, [2]int64{10, 20})
	})
}

func TestOffsetsOfFormat1AreUpgradedInPlace(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		s, p, elsewhere := newStoreTest(t, create(t, db, "id INT")), partition(0), partition(0)
		elsewhere.Cluster, elsewhere.TopicID = "west", "second"
		db.Exec(t, "INSERT INTO sluice_offsets VALUES ('g','orders',0,'first',42,7,1)")
		wantEqual(t, "in another cluster", s.load(elsewhere).Next, ack.NoOffset)
		wantEqual(t, "as it was", s.load(p), ack.Stored{Next: 42, Version: 7, TopicID: "first"})
		must(t, s.start(p, s.load(p), 42))
		wantRows(t, db, "SELECT * FROM sluice_offsets", "g|orders|0|first east id shop.t|42|8|2")
	})
}

func TestOffsetsOfManyPartitionsMoveTogether(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		const count = 1300
		s := newStoreTest(t, create(t, db, "id INT"))
		var partitions []ack.Partition
		var starts []ack.Start
		var moves ack.Moves
		for n := range count {
			p := partition(n)
			partitions, starts = append(partitions, p), append(starts, ack.Start{Partition: p, Was: ack.Stored{Next: ack.NoOffset}, Next: int64(n)})
			moves = append(moves, ack.Move{Claim: ack.NewLedger(nil).Claim(t.Context(), p, 0), From: int64(n), To: int64(n + 5)})
		}
		_, err := s.Load(t.Context(), partitions)
		must(t, errors.Join(err, s.Start(t.Context(), destination, starts)))
		db.Exec(t, "UPDATE sluice_offsets SET next_offset=0 WHERE partition_id IN (7,1200)")
		must(t, s.Advance(t.Context(), moves))
		wantRows(t, db, "SELECT partition_id FROM sluice_offsets WHERE next_offset<>partition_id+5 ORDER BY 1", "7", "1200")
		for n, m := range moves {
			wantEqual(t, fmt.Sprint("partition ", n, " is lost"), m.Claim.Fenced(), n == 7 || n == 1200)
		}
	})
}
