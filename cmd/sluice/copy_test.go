package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/testenv"
)

const keyed = "id BIGINT PRIMARY KEY, name VARCHAR(10)"

// eachPipe runs test in parallel on each database, with a topic of one partition.
func eachPipe(t *testing.T, columns string, test func(*testing.T, *pipe)) {
	t.Helper()
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) { test(t, newPipe(t, db, 1, columns)) })
}

// eachDelivery is eachPipe for both delivery guarantees.
func eachDelivery(t *testing.T, columns string, test func(t *testing.T, p *pipe, delivery string)) {
	t.Helper()
	t.Parallel()
	for _, mode := range []string{"exactly-once", "at-least-once"} {
		t.Run(mode, func(t *testing.T) {
			eachPipe(t, columns, func(t *testing.T, p *pipe) { test(t, p, "--delivery="+mode) })
		})
	}
}

func TestCopyKeepsEveryValue(t *testing.T) {
	t.Parallel()
	testenv.EachDatabase(t, func(t *testing.T, db *testenv.Database) {
		// MySQL needs the fraction's digits spelled out, and SQLite keeps long decimals only as text.
		instant, decimal, inUTC := "DATETIME(3)", "DECIMAL(30,10)", "seen"
		switch db.Kind {
		case testenv.Postgres:
			instant, inUTC = "TIMESTAMPTZ(3)", "to_char(seen AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.MS')"
		case testenv.SQLite:
			decimal, inUTC = "TEXT", "strftime('%Y-%m-%d %H:%M:%f', seen)"
		}
		p := newPipe(t, db, 1, "id BIGINT PRIMARY KEY, name VARCHAR(20) DEFAULT 'unnamed', price "+decimal+
			", paid BOOLEAN, seen "+instant+", extra TEXT")
		p.produce(t,
			`{"id":9007199254740993,"name":"🍐 \"né\"'; --","price":12345678901234567890.0123456789,"paid":true,`+
				`"seen":"2026-03-01T01:30:00.1239+02:00","extra":{"a":[1,null]}}`,
			`{"ID":"2","Price":"0.1000000001","PAID":false,"seen":"2026-03-01 12:00:00.500"}`,
			" \r",
			"\uFEFF { \"id\" : 3 , \"name\" : null }\r\n",
		)
		p.copyAll(t).exits(t, 0)
		p.holds(t, "id, name, price, CASE paid WHEN TRUE THEN 'yes' WHEN FALSE THEN 'no' END, "+inUTC+", extra",
			"2|unnamed|0.1000000001|no|2026-03-01 12:00:00.500|NULL",
			"3|NULL|NULL|NULL|NULL|NULL",
			`9007199254740993|🍐 "né"'; --|12345678901234567890.0123456789|yes|2026-02-28 23:30:00.123|{"a":[1,null]}`,
		)
	})
}

func TestCopyUpsertsAndDeletesInOrder(t *testing.T) {
	eachDelivery(t, keyed+", stock INT", func(t *testing.T, p *pipe, delivery string) {
		p.broker.Produce(t, p.topic,
			kgo.StringRecord(`{"id":1,"name":"pear","stock":5}`),
			kgo.StringRecord(`{"id":2,"name":"plum","stock":6}`),
			kgo.StringRecord(`{"id":3,"name":"fig","stock":7}`),
			kgo.StringRecord(`{"id":1,"stock":4}`),
			&kgo.Record{Key: []byte("2")},
			&kgo.Record{Key: []byte(`{"id":3}`)},
			kgo.StringRecord(`{"id":3,"name":"date"}`),
		)
		p.copyAll(t, delivery).exits(t, 0)
		p.holds(t, "id, name, stock", "1|pear|4", "3|date|NULL")
		p.committed(t, 7)
	})
}

func TestTombstoneWithCompositeKey(t *testing.T) {
	eachPipe(t, "shop VARCHAR(5), id INT, PRIMARY KEY (shop, id)", func(t *testing.T, p *pipe) {
		p.produce(t, `{"shop":"a","id":0}`, `{"shop":"a","id":1}`, `{"shop":"b","id":1}`)
		p.broker.Produce(t, p.topic,
			&kgo.Record{Key: []byte(`{"ID":1,"shop":"a"}`)}, &kgo.Record{Key: []byte(`{"id":"abc","shop":"a"}`)})
		p.copyAll(t).fails(t, 1, "offset 4", "abc")
		p.holds(t, "shop, id", "a|0", "b|1")
	})
}

func TestBadRecordStopsTheCopyAfterAllBeforeIt(t *testing.T) {
	eachDelivery(t, keyed, func(t *testing.T, p *pipe, delivery string) {
		p.produce(t, `{"id":1}`, `{"id":2}`, `{"id":3.5}`, `{"id":5}`)
		p.copyAll(t, delivery).fails(t, 1, p.topic, "partition 0", "offset 2", "3.5", "--round-numbers")
		p.holds(t, "id", "1", "2")
		p.committed(t, 2)

		p.copyAll(t, delivery, "--round-numbers").exits(t, 0)
		p.holds(t, "id", "1", "2", "4", "5")
	})
}

func TestClashOnAnotherUniqueKeyIsABadRecord(t *testing.T) {
	eachPipe(t, keyed+" UNIQUE", func(t *testing.T, p *pipe) {
		p.produce(t, `{"id":1,"name":"pear"}`, `{"id":2,"name":"pear"}`, `{"id":3,"name":"fig"}`)
		p.copyAll(t).fails(t, 1, "offset 1", "--dead-letter-topic")
		p.holds(t, "id, name", "1|pear")
	})
}

func TestDeadLettersTakeBadRecordsButNotUnknownFields(t *testing.T) {
	eachDelivery(t, keyed, func(t *testing.T, p *pipe, delivery string) {
		dead := p.broker.Topic(t, 1)
		bad := []string{`{"id":2,"name":"far too long"}`, `{"id":`, `{"name":"no key"}`}
		p.produce(t, `{"id":1}`, bad[0], bad[1], bad[2], `{"id":5,"colour\u001b[2J":"red"}`, `{"id":6}`)
		output := p.copyAll(t, delivery, "--dead-letter-topic", dead).fails(t, 1, "offset 4", "colour", "--ignore-unknown-fields")
		if strings.Contains(output, "\x1b") {
			t.Error("a record's escape character reached the output")
		}
		p.holds(t, "id", "1")

		p.copyAll(t, delivery, "--dead-letter-topic", dead, "--ignore-unknown-fields").exits(t, 0)
		p.holds(t, "id", "1", "5", "6")
		p.committed(t, 6)
		for i, letter := range p.broker.Read(t, dead, len(bad))[:len(bad)] {
			if string(letter.Value) != bad[i] {
				t.Errorf("dead letter %d is %s, want %s", i, letter.Value, bad[i])
			}
		}
	})
}

func TestColumnThatIsAddedWhileACopyRuns(t *testing.T) {
	eachPipe(t, keyed, func(t *testing.T, p *pipe) {
		running := p.run(t, "copy", "--ignore-unknown-fields")
		p.produce(t, `{"id":1,"size":1}`)
		running.until(t, "the first row", func() bool { return p.count(t) == 1 })
		p.db.Exec(t, "ALTER TABLE items ADD size INT")
		p.produce(t, `{"id":2,"size":2}`)
		running.until(t, "the second row", func() bool { return p.count(t) == 2 })
		running.terminate(t)
		p.holds(t, "id, size", "1|NULL", "2|2")
	})
}

func TestUntilEndOnEmptyLogAndTransactionMarkers(t *testing.T) {
	eachDelivery(t, "id INT", func(t *testing.T, p *pipe, delivery string) {
		p.copyAll(t, delivery).exits(t, 0)
		producer := p.broker.NewClient(t, kgo.TransactionalID(testenv.Name("producer")))
		for id, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
			must(t, producer.BeginTransaction())
			record := &kgo.Record{Topic: p.topic, Value: fmt.Appendf(nil, `{"id":%d}`, id)}
			must(t, producer.ProduceSync(t.Context(), record).FirstErr())
			must(t, producer.EndTransaction(t.Context(), outcome))
		}
		p.copyAll(t, delivery).exits(t, 0)
		p.holds(t, "id", "0")
	})
}

func TestTerminateStoresCommitsAndLeaves(t *testing.T) {
	eachDelivery(t, "id INT", func(t *testing.T, p *pipe, delivery string) {
		// The third record stays in flight, in a batch that only the signal ends.
		p.produce(t, `{"id":1}`, `{"id":2}`, `{"id":3}`)
		running := p.run(t, "copy", delivery, "--batch-rows=2", "--batch-wait=1h", "--commit-interval=1h", "--listen=:0")
		running.untilWriterHas(t, 2, 1)
		running.terminate(t)
		p.holds(t, "id", "1", "2", "3")
		p.committed(t, 3)

		group, err := p.describeGroup(t)
		must(t, err)
		if members := len(group.Members); members != 0 {
			t.Errorf("the group still has %d members", members)
		}
	})
}

func TestSeveralTopicsStartPositionAndReplay(t *testing.T) {
	eachDelivery(t, "id INT", func(t *testing.T, p *pipe, delivery string) {
		second, now := p.broker.Topic(t, 1), time.Now()
		hoursAgo := func(hours int) *kgo.Record {
			return &kgo.Record{Value: fmt.Appendf(nil, `{"id":%d}`, hours), Timestamp: now.Add(-time.Duration(hours) * time.Hour)}
		}
		p.broker.Produce(t, p.topic, hoursAgo(4), hoursAgo(1))
		p.broker.Produce(t, second, hoursAgo(5), hoursAgo(2))
		both := "--topic=" + second

		p.copyAll(t, delivery, both, "--start=newest").exits(t, 0)
		p.holds(t, "id")

		p.run(t, "replay", both, "--from", now.Add(-3*time.Hour).Format(time.RFC3339)).exits(t, 0)
		p.copyAll(t, delivery, both).exits(t, 0)
		p.holds(t, "id", "1", "2")

		p.run(t, "replay", both, "--from=oldest").exits(t, 0)
		p.copyAll(t, delivery, both).exits(t, 0)
		p.holds(t, "id", "1", "1", "2", "2", "4", "5")
	})
}

func TestDSNFromTheEnvironment(t *testing.T) {
	eachPipe(t, keyed, func(t *testing.T, p *pipe) {
		p.produce(t, `{"id":1}`)
		p.env = []string{"SLUICE_DSN=" + p.db.DSN}
		p.start(t, "copy", "--brokers", p.broker.Addrs[0], "--topic", p.topic, "--group", p.group,
			"--table", "items", "--until-end").exits(t, 0)
		p.holds(t, "id", "1")
	})
}

func TestWrongSettingsAreReportedInOneLine(t *testing.T) {
	eachPipe(t, keyed, func(t *testing.T, p *pipe) {
		closed := testenv.ClosedPort(t)
		const secret = "hunter2"
		cases := map[string]string{
			"--brokers=" + closed:                            closed,
			"--topic=no_such_topic":                          "no_such_topic",
			"--dead-letter-topic=no_such_topic":              "no_such_topic",
			"--table=no_such_table":                          "no_such_table",
			"--dsn=me:" + secret + "@tcp(" + closed + ")/db": closed,
		}
		if testenv.Real() {
			password := testenv.Shared().SecureKafka(t).Password
			cases["--dsn="+strings.Replace(p.db.DSN, password, secret, 1)] = "password"
		}
		for flag, cause := range cases {
			output := p.copyAll(t, flag).fails(t, 1, cause)
			if strings.Count(output, "\n") != 1 || strings.Contains(output, secret) {
				t.Errorf("%s gave more than one line, or the password:\n%s", flag, output)
			}
		}
	})
}
