package main

import (
	"cmp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/testenv"
)

func generatedKey(db *testenv.Database) string {
	return "id " + cmp.Or(map[string]string{testenv.SQLite: "INTEGER", testenv.Postgres: "SERIAL"}[db.Kind], "INT AUTO_INCREMENT") + " PRIMARY KEY"
}

func eachGeneratedPipe(t *testing.T, test func(*testing.T, *pipe)) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		test(t, newPipe(t, db, 1, generatedKey(db)+", name VARCHAR(9)"))
	})
}

// produceKeyed writes records that read "KEY VALUE", or "KEY" for a tombstone.
func (p *pipe) produceKeyed(t testing.TB, lines ...string) {
	t.Helper()
	var records []*kgo.Record
	for _, line := range lines {
		key, value, hasValue := strings.Cut(line, " ")
		record := &kgo.Record{Key: []byte(key)}
		if records = append(records, record); hasValue {
			record.Value = []byte(value)
		}
	}
	p.broker.Produce(t, p.topic, records...)
}

var keyedEvents = []string{`42 {"name":"a"}`, `42 {"name":"b"}`, `77 {"name":"c"}`, "77", "1"}

func TestTombstoneSparesTheRowsOfGeneratedKeys(t *testing.T) {
	eachGeneratedPipe(t, func(t *testing.T, p *pipe) {
		p.produceKeyed(t, keyedEvents...)
		p.copyAll(t).fails(t, 1, "offset 3", "--key-from-record")
		wantLine(t, p.copyAll(t, "--dead-letter-topic", p.broker.Topic(t, 1)).exits(t, 0), "dead_letters=2")
		p.holds(t, "id, name", "1|a", "2|b", "3|c")
	})
}

func TestKeyFromRecord(t *testing.T) {
	eachGeneratedPipe(t, func(t *testing.T, p *pipe) {
		p.produceKeyed(t, append(keyedEvents, `{"id":5} {"id":null}`, `6 {"id":7}`, ` {"name":"no key"}`, `pear {}`)...)
		output := p.copyAll(t, "--key-from-record", "--dead-letter-topic", p.broker.Topic(t, 1)).exits(t, 0)
		wantLine(t, output, "rows=4 deletes=1 unmatched_deletes=1", "dead_letters=3")
		p.holds(t, "id, name", "5|NULL", "42|b")
	})
}

func TestTombstoneDeletesOnceRecordsHaveShownTheirKeysToBeTheRows(t *testing.T) {
	eachGeneratedPipe(t, func(t *testing.T, p *pipe) {
		p.produceKeyed(t, `42 {"id":42}`, `{"id":77} {"id":"77"}`, `5 {"id":5}`, "5")
		p.copyAll(t).exits(t, 0)
		p.produceKeyed(t, "42")
		p.copyAll(t).exits(t, 0)
		p.holds(t, "id", "77")
	})
}

func TestTombstoneOfATopicThatIsKeyedBySomethingElse(t *testing.T) {
	eachDelivery(t, keyed, func(t *testing.T, p *pipe, delivery string) {
		flags := []string{delivery, "--commit-interval=1h", "--session-timeout=2s"}
		p.produceKeyed(t, `7 {"id":1}`, `1 {"id":2}`)
		crashing := p.run(t, "copy", flags...)
		crashing.until(t, "the rows", func() bool { return p.count(t) == 2 })
		crashing.kill()
		p.produceKeyed(t, "1")
		for range 2 {
			p.copyAll(t, flags...).fails(t, 1, "offset 2", "--key-from-record")
		}
		p.holds(t, "id", "1", "2")
	})
}

func TestTombstoneSparesRowsOfAnotherTopicAndOfARoundedKey(t *testing.T) {
	eachPipe(t, keyed, func(t *testing.T, p *pipe) {
		other := *p
		other.topic = p.broker.Topic(t, 1)
		flags := []string{"--topic", other.topic, "--round-numbers", "--dead-letter-topic", p.broker.Topic(t, 1)}
		p.produceKeyed(t, `2 {"id":2}`, "2.2")
		p.copyAll(t, flags...).exits(t, 0)
		other.produceKeyed(t, `8 {"id":7}`)
		p.copyAll(t, flags...).exits(t, 0)
		p.produceKeyed(t, "7")
		p.copyAll(t, flags...).exits(t, 0)
		p.holds(t, "id", "2", "7")
	})
}

func TestMissingKeyComesFromTheRecord(t *testing.T) {
	eachPipe(t, "shop VARCHAR(5), id INT, name VARCHAR(9), PRIMARY KEY (shop, id)", func(t *testing.T, p *pipe) {
		p.produceKeyed(t, `{"shop":"a","id":1} {"name":"pear"}`, `{"shop":"a","id":2} {"id":2}`, `{"shop":"a","id":2}`,
			`{"shop":"b"} {"id":1}`, `{"shop":"c","id":1,"year":2026} {}`)
		p.copyAll(t).fails(t, 1, "offset 4", `"year"`)
		p.holds(t, "shop, id, name", "a|1|pear", "b|1|NULL")
	})
}

func TestFieldsMatchAsThoseOfStructsDo(t *testing.T) {
	eachPipe(t, "n INT, user_id INT", func(t *testing.T, p *pipe) {
		exactWins := `{"userId":0,"n":2,"user_id":6}`
		p.produce(t, `{"n":1,"userId":5}`, exactWins, exactWins, `{"colour":"red"}`, `{"n":3,"colour":"red"}`, `{"userId":1,"UserID":2}`)
		output := p.copyAll(t, "--ignore-unknown-fields", "--dead-letter-topic", p.broker.Topic(t, 1)).exits(t, 0)
		p.holds(t, "n, user_id", "1|5", "2|6", "2|6", "3|NULL")
		wantLine(t, output, "ignored_fields=3 dead_letters=2", "field=userId times=2", "field=colour times=1")
		if lines := strings.Count(output, "has no column"); lines != 2 {
			t.Errorf("%d lines for two names", lines)
		}
	})
}

func wantLine(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("the output lacks %q", part)
		}
	}
}
