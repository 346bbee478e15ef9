package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/kafka/filejournal"
	"github.com/sluice/sluice/kafka/redisjournal"
)

// openJournal opens "file=PATH" or "redis=ADDRESS".
func openJournal(where string) (journal kafka.Journal, closeIt func() error, err error) {
	kind, name, _ := strings.Cut(where, "=")
	if kind == "redis" {
		client := redis.NewClient(&redis.Options{Addr: name})
		journal, err = redisjournal.New(context.Background(), client)
		return journal, client.Close, err
	}
	file, err := filejournal.Open(name)
	return file, file.Close, err
}

func journalAt(t testing.TB, where string) kafka.Journal {
	journal, closeIt, err := openJournal(where)
	must(t, err)
	t.Cleanup(func() { must(t, closeIt()) })
	return journal
}

func journalPlaces(t testing.TB) map[string]string {
	places := map[string]string{"file": "file=" + filepath.Join(t.TempDir(), "journal")}
	if testenv.Real() {
		places["redis"] = "redis=" + testenv.Shared().Redis(t)
	}
	return places
}

const childSetting = "SLUICE_TEST_JOURNAL_CHILD"

// runChild acks two records in three, and reports once the journal shows it.
func runChild() int {
	arg := strings.Split(os.Getenv(childSetting), "\n")
	journal, _, err := openJournal(arg[3])
	if err == nil {
		ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
		defer cancel()
		records := kafka.Consume(kafka.Brokers(arg[0]), arg[1], arg[2], kafka.WithJournal(journal),
			kafka.SessionTimeout(2*time.Second), kafka.CommitInterval(50*time.Millisecond))
		err = records.ForEach(ctx, func(m kafka.Message) error {
			if m.Value.Offset%3 != 0 {
				m.Ack()
			}
			for m.Value.Offset == 299 && ctx.Err() == nil {
				if left, _ := journal.Load(ctx, m.Claim().Partition()); len(left) == 100 {
					fmt.Println("ready")
					break
				}
				time.Sleep(10 * time.Millisecond)
			}
			return nil
		})
	}
	fmt.Fprintln(os.Stderr, err)
	return 1
}

func TestJournalReplaysUnfinishedRecordsAfterKill(t *testing.T) {
	t.Parallel()
	for name, where := range journalPlaces(t) {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, 1)
			f.fill(0, 300)
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env = append(os.Environ(), childSetting+"="+strings.Join([]string{f.Addrs[0], f.group, f.topic, where}, "\n"))
			child.Stderr = t.Output()
			out, err := child.StdoutPipe()
			must(t, err)
			must(t, child.Start())
			_, err = fmt.Fscanln(out, new(string))
			must(t, err)
			f.awaitCommit(0, 300)
			must(t, child.Process.Kill())
			wantError(t, child.Wait(), "killed")

			f.ProduceValues(t, f.topic, "new")
			var want []string
			for offset := 0; offset < 300; offset += 3 {
				want = append(want, fmt.Sprint(offset))
			}
			journal := kafka.WithJournal(journalAt(t, where))
			f.wantToRead(strings.Join(want, " ")+" new", journal)
			f.wantToRead("", journal)
		})
	}
}

func TestSlowRecordDoesNotHoldTheJournalledWindow(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 40)
	p := f.tap(40, kafka.WithJournal(journalAt(t, journalPlaces(t)["file"])), kafka.MaxInFlight(4))
	slow := p.take(1)[0]
	for range 39 {
		p.take(1)[0].Ack()
	}
	f.awaitCommit(0, 40)
	slow.Ack()
	p.Stop()
	must(t, p.result())
}

// shared stands in for a journal that all members see.
type shared struct{ kafka.Journal }

func (shared) Shared() bool { return true }

func TestJournalledWorkThroughARebalance(t *testing.T) {
	t.Parallel()
	for _, isShared := range []bool{false, true} {
		t.Run(fmt.Sprint("shared=", isShared), func(t *testing.T) {
			f := newFixture(t, 2)
			f.fill(0, 1)
			f.fill(1, 1)
			mine, theirs := journalAt(t, journalPlaces(t)["file"]), journalAt(t, journalPlaces(t)["file"])
			if isShared {
				mine, theirs = shared{mine}, shared{mine}
			}
			first := f.tap(9, kafka.WithJournal(mine))
			got := first.take(2)
			second := f.tap(9, kafka.WithJournal(theirs))
			first.await("the rebalance", func(s kafka.Stats) bool { return s.Rebalances == 2 })
			second.awaitPartitions(1)
			if !isShared {
				if got[0].Fenced() || got[1].Fenced() || second.Stats().Queued+second.Stats().InFlight > 0 {
					t.Fatal("work in a local journal must stay where it is")
				}
				return
			}
			moved := second.take(1)[0].Value.Partition
			for _, m := range got {
				if m.Fenced() != (m.Value.Partition == moved) {
					t.Errorf("partition %d moved, and %d has Fenced() == %v", moved, m.Value.Partition, m.Fenced())
				}
			}
		})
	}
}

type brokenJournal struct{ kafka.Journal }

func (brokenJournal) Put(context.Context, ack.Partition, []kafka.Record) error {
	return errors.New("disk full")
}

func TestNothingIsCommittedThatIsNotJournalled(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 3)
	p := f.tap(3, kafka.WithJournal(brokenJournal{journalAt(t, journalPlaces(t)["file"])}))
	p.await("the failure", func(s kafka.Stats) bool { return s.LastError != nil })
	p.Stop()
	must(t, p.result())
	f.wantCommitted(0, 0)
}

func TestJournalDoesNotCombineWithExactlyOnce(t *testing.T) {
	f := newFixture(t, 1)
	wantError(t, f.tapInto(&memoryStore{}, 1, kafka.WithJournal(shared{})).result(), "does not combine")
}

func TestSmallJournalledWindowServesEveryPartition(t *testing.T) {
	f := newFixture(t, 3)
	for partition := range int32(3) {
		f.fill(partition, 100)
	}
	p := f.tap(300, kafka.WithJournal(journalAt(t, journalPlaces(t)["file"])), kafka.MaxInFlight(2))
	seen := map[int32]bool{}
	for len(seen) < 3 {
		m := p.take(1)[0]
		if seen[m.Value.Partition] = true; m.Value.Offset == 99 {
			t.Fatalf("a partition ended when only %v had begun", seen)
		}
		m.Ack()
	}
}
