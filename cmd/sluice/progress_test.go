package main

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/testenv"
)

// produceIDs writes the records {"id":from} up to but not including to, spread over partitions.
func (p *pipe) produceIDs(t testing.TB, from, to, partitions int) {
	t.Helper()
	var records []*kgo.Record
	for id := from; id < to; id++ {
		records = append(records, &kgo.Record{Partition: int32(id % partitions), Value: fmt.Appendf(nil, `{"id":%d}`, id)})
	}
	p.broker.Produce(t, p.topic, records...)
}

// holdsOnce checks that a table has so many ids, and none twice.
func (p *pipe) holdsOnce(t testing.TB, table string, want int) {
	t.Helper()
	if got := p.db.Rows(t, "SELECT COUNT(*), COUNT(DISTINCT id) FROM "+table)[0]; got != fmt.Sprintf("%d|%[1]d", want) {
		t.Errorf("table %s has %s rows and ids, want %d", table, got, want)
	}
}

// elsewhere returns the pipe with a table of the same name in another database.
func (p *pipe) elsewhere(t *testing.T, columns string) *pipe {
	other := *p
	other.db = testenv.Shared().Database(t, p.db.Kind)
	other.db.Exec(t, "CREATE TABLE items ("+columns+")")
	return &other
}

func TestSecondDestinationIsRefused(t *testing.T) {
	eachDelivery(t, "id INT", func(t *testing.T, p *pipe, delivery string) {
		p.db.Exec(t, "CREATE TABLE second (id INT)")
		p.produceIDs(t, 0, 10, 1)
		p.copyAll(t, delivery).exits(t, 0)
		for _, its := range []string{"--delivery=exactly-once", "--delivery=at-least-once"} {
			p.copyAll(t, its, "--table=second").fails(t, 1, "another destination", "items", "--group", "sluice replay")
			p.elsewhere(t, "id INT").copyAll(t, its).fails(t, 1, "another destination")
		}

		p.run(t, "replay", "--table=second", "--from=current").exits(t, 0)
		p.produceIDs(t, 10, 13, 1)
		p.copyAll(t, delivery, "--table=second").exits(t, 0)
		p.holdsOnce(t, "second", 3)
		p.copyAll(t, delivery).fails(t, 1, "another destination", "second")

		p.db.Exec(t, "DELETE FROM items")
		p.run(t, "replay", "--from=oldest").exits(t, 0)
		p.copyAll(t, delivery).exits(t, 0)
		p.holdsOnce(t, "items", 13)
	})
}

func TestTwoDestinationsThatStartTogether(t *testing.T) {
	t.Parallel()
	for _, delivery := range []string{"--delivery=exactly-once", "--delivery=at-least-once"} {
		t.Run(delivery, func(t *testing.T) {
			t.Parallel()
			first := newPipe(t, testenv.Shared().Database(t, testenv.Kinds()[0]), 4, "id INT")
			raceForTheGroup(t, [2]*pipe{first, first.elsewhere(t, "id INT")}, delivery)
		})
	}
}

// raceForTheGroup starts two copies of four partitions at once. One must get all, and the other nothing.
func raceForTheGroup(t *testing.T, pipes [2]*pipe, flag string) {
	pipes[0].produceIDs(t, 0, 100, 4)
	copies := []*process{pipes[0].copyAll(t, flag, "--heartbeat=100ms"), pipes[1].copyAll(t, flag, "--heartbeat=100ms")}
	testenv.Eventually(t, "both to exit", func() bool { return copies[0].exited() && copies[1].exited() })
	winner := copies[0].cmd.ProcessState.ExitCode() & 1
	copies[winner].exits(t, 0)
	copies[1-winner].fails(t, 1, "another destination")
	pipes[winner].holdsOnce(t, "items", 100)
	pipes[1-winner].holdsOnce(t, "items", 0)
}

func TestOffsetTableKnowsItsDestinationWhenKafkaHasForgotten(t *testing.T) {
	eachPipe(t, "id INT", func(t *testing.T, p *pipe) {
		p.produceIDs(t, 0, 10, 1)
		p.copyAll(t).exits(t, 0)
		request := kmsg.NewPtrDeleteGroupsRequest()
		request.Groups = []string{p.group}
		response, err := request.RequestWith(t.Context(), p.broker.Client)
		must(t, err)
		must(t, kerr.ErrorForCode(response.Groups[0].ErrorCode))

		p.db.Exec(t, "ALTER TABLE items RENAME TO renamed")
		p.produceIDs(t, 10, 12, 1)
		p.copyAll(t, "--table=renamed").fails(t, 1, "another destination", "items")
		p.run(t, "replay", "--table=renamed", "--from=current").exits(t, 0)
		p.copyAll(t, "--table=renamed").exits(t, 0)
		p.holdsOnce(t, "renamed", 12)
	})
}

func TestSecondClusterKeepsItsOwnProgress(t *testing.T) {
	eachPipe(t, "id INT", func(t *testing.T, east *pipe) {
		west := *east
		west.broker = testenv.FakeKafka(t, kfake.ClusterID("west"))
		west.broker.CreateTopic(t, east.topic, 1)
		for round := range 2 {
			east.produceIDs(t, 100*round, 100*round+10, 1)
			east.copyAll(t).exits(t, 0)
			west.produceIDs(t, 100*round+10, 100*round+13, 1)
			west.copyAll(t).exits(t, 0)
			west.run(t, "replay", "--from=newest").exits(t, 0)
		}
		east.holdsOnce(t, "items", 26)
	})
}

func TestRestoredDatabaseIsNoticed(t *testing.T) {
	eachPipe(t, "id INT", func(t *testing.T, p *pipe) {
		p.produceIDs(t, 0, 20, 1)
		p.copyAll(t).exits(t, 0)
		p.db.Exec(t, "DELETE FROM items WHERE id>=5", "UPDATE sluice_offsets SET next_offset=5")
		p.copyAll(t).exits(t, 0)
		p.holdsOnce(t, "items", 20)

		p.db.Exec(t, "DELETE FROM items", "DROP TABLE sluice_offsets")
		p.produceIDs(t, 20, 28, 1)
		p.copyAll(t).fails(t, 1, "restore", "offset 20", "sluice replay")
		p.run(t, "replay", "--from=oldest").exits(t, 0)
		p.copyAll(t).exits(t, 0)
		p.holdsOnce(t, "items", 28)
	})
}

func TestChangeOfDeliveryRepeatsNothing(t *testing.T) {
	eachPipe(t, "id INT", func(t *testing.T, p *pipe) {
		for round, delivery := range []string{"exactly-once", "at-least-once", "exactly-once", "exactly-once"} {
			p.produceIDs(t, 10*round, 10*round+10, 1)
			p.copyAll(t, "--delivery", delivery).exits(t, 0)
		}
		p.holdsOnce(t, "items", 40)
	})
}

func TestOffsetsThatAreLeftOverDoNotOverruleARelease(t *testing.T) {
	eachPipe(t, "id INT", func(t *testing.T, first *pipe) {
		for round, p := range []*pipe{first, first.elsewhere(t, "id INT"), first} {
			p.produceIDs(t, 10*round, 10*round+10, 1)
			p.copyAll(t).exits(t, 0)
			p.run(t, "replay", "--from=current").exits(t, 0)
		}
		first.holdsOnce(t, "items", 20)
	})
}
