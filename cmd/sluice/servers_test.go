//go:build servers

package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
)

func TestSameTableNameOnAnotherServerIsRefused(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		p := newPipe(t, db, 1, "id INT")
		twin := *p
		twin.db = testenv.StartPrivate(t, db.Kind).Database(t, db.Kind)
		name, query := regexp.MustCompile(`test_\w+`), "CREATE DATABASE "
		if db.Kind == testenv.Postgres {
			query = "CREATE SCHEMA "
		}
		schema := name.FindString(db.DSN)
		twin.db.Exec(t, query+schema, "CREATE TABLE "+schema+".items (id INT)")
		twin.db.DSN = name.ReplaceAllString(twin.db.DSN, schema)

		p.produceIDs(t, 0, 10, 1)
		p.copyAll(t, "--delivery=at-least-once").exits(t, 0)
		twin.copyAll(t, "--delivery=at-least-once").fails(t, 1, "another destination", db.Addr)
		p.copyAll(t, "--dsn", db.Via(testenv.NewProxy(t, db.Addr))).exits(t, 0) // the same server at another address

		// A standby has all the rows and offsets, under another address and id.
		create := "CREATE TABLE " + schema + ".sluice_offsets (group_id VARCHAR(99), topic VARCHAR(99), partition_id INT, topic_id VARCHAR(255), " +
			"next_offset BIGINT, moves BIGINT, format_version INT, PRIMARY KEY (group_id, topic, partition_id))"
		row := strings.ReplaceAll(db.Rows(t, "SELECT * FROM sluice_offsets")[0], "|", "','")
		twin.db.Exec(t, create, "INSERT INTO "+schema+".sluice_offsets VALUES ('"+row+"')")
		p.produceIDs(t, 10, 13, 1)
		twin.copyAll(t).exits(t, 0)
		twin.holdsOnce(t, schema+".items", 3)
	})
}

func TestSecondStartBehindAPooler(t *testing.T) {
	t.Parallel()
	p := newPipe(t, testenv.Shared().Pooled(t), 1, "id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n INT[]")
	for _, record := range []string{`{"id":1,"n":[1,2]}`, `{"id":2,"n":[]}`, `{"id":1,"n":[3]}`} {
		p.produce(t, record)
		p.copyAll(t).exits(t, 0)
	}
	p.holds(t, "id, n::text", "1|{3}", "2|{}")
}

const manyPartitions = 500

func TestOffsetsOfManyPartitionsTakeFewRoundTrips(t *testing.T) {
	t.Parallel()
	broker := testenv.FakeKafka(t)
	topic := broker.Topic(t, manyPartitions)
	(&pipe{broker: broker, topic: topic}).produceIDs(t, 0, 2*manyPartitions, manyPartitions)
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, "CREATE TABLE items (id INT)")
		p, proxy := &pipe{broker: broker, db: db, topic: topic, group: db.Kind}, testenv.NewProxy(t, db.Addr)
		p.copyAll(t, "--dsn", db.Via(proxy), "--batch-wait=1s").exits(t, 0)
		p.holdsOnce(t, "items", 2*manyPartitions)
		if n := proxy.Requests(); n > manyPartitions/2 {
			t.Errorf("%d requests to the database", n)
		}
	})
}

// BenchmarkFirstRow times a new group from the start of its process, with 10 ms to the database.
func BenchmarkFirstRow(b *testing.B) {
	sluice := install(b)
	for _, kind := range testenv.Kinds() {
		b.Run(kind, func(b *testing.B) {
			p := newPipe(b, testenv.Shared().Database(b, kind), manyPartitions, "id INT")
			p.program = sluice
			p.produceIDs(b, 0, 2*manyPartitions, manyPartitions)
			proxy := testenv.NewProxy(b, p.db.Addr)
			proxy.Delay(10 * time.Millisecond)
			for b.Loop() {
				running := p.run(b, "copy", "--group", testenv.Name("group"), "--dsn", p.db.Via(proxy))
				running.until(b, "the first row", func() bool { return p.count(b) > 0 })
				b.StopTimer()
				running.terminate(b)
				p.db.Exec(b, "DELETE FROM items", "DROP TABLE sluice_offsets")
				b.StartTimer()
			}
		})
	}
}

func TestTwoDestinationsWhoseFirstIsSlowToStart(t *testing.T) {
	t.Parallel()
	first := newPipe(t, testenv.Shared().Database(t, testenv.Postgres), 4, "id INT")
	pipes := [2]*pipe{first, first.elsewhere(t, "id INT")}
	for _, p := range pipes {
		p.copyAll(t, "--group", testenv.Name("group")).exits(t, 0) // which creates the offset table
		p.db.Exec(t, "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(4); RETURN NEW; END'",
			"CREATE TRIGGER g BEFORE INSERT ON sluice_offsets FOR EACH ROW WHEN (NEW.partition_id=0) EXECUTE FUNCTION f()")
	}
	raceForTheGroup(t, pipes, "--session-timeout=2s")
}
