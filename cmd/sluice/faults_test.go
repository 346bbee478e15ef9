//go:build servers

package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/sluice/sluice/jdbc"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/testenv"
)

var (
	faultCount = flag.Int("faults", 2*len(faults), "how many faults the fault test injects")
	faultSeed  = flag.Uint64("seed", 1, "decides the faults' order, victims and pauses")
)

const (
	stormPartitions = 6
	stormMembers    = 3
	stormSession    = 2 * time.Second
	stormTick       = 25 * time.Millisecond // between one record for each partition and the next
)

// Each round of the test injects all of these, in a new order.
var faults = []struct {
	name   string
	inject func(*storm)
}{
	{"kill -9 a copy", (*storm).killMember},
	{"freeze a copy past its session timeout", (*storm).freezeMember},
	{"kill -9 and restart the broker", func(s *storm) { s.crash("kafka") }},
	{"kill and restart the databases", func(s *storm) { s.crash(testenv.Kinds()...) }},
	{"cut a connection before COMMIT arrives", func(s *storm) { s.cutCommit(testenv.BeforeRequest) }},
	{"cut a connection before COMMIT is answered", func(s *storm) { s.cutCommit(testenv.BeforeReply) }},
	{"alter the keyed tables", (*storm).alterTables},
	{"silence the connections", (*storm).silence},
	{"kill -9 and restart the pooler", func(s *storm) { s.crash(testenv.PgBouncer) }},
}

func TestExactlyOnceUnderFaults(t *testing.T) {
	t.Parallel()
	for kind, result := range runStorm(t, install(t), true) {
		if result.duplicates != 0 || result.missing != 0 {
			t.Errorf("%s: %+v", kind, result)
		}
	}
}

// The fault test is only worth something if it can fail.
func TestFaultsLeaveDuplicatesWithoutCompareAndSet(t *testing.T) {
	t.Parallel()
	for kind, result := range runStorm(t, installWithoutCompareAndSet(t), false) {
		if result.duplicates == 0 {
			t.Errorf("%s: the faults did no harm to a copy without compare-and-set", kind)
		}
	}
}

// A storm feeds one topic, which a group of copies for each database stores in
// a table without any key, where a repeat shows. A second topic has upserts and tombstones
// for keyed tables, which must end as a model does. Every fault strikes all the groups at once.
type storm struct {
	t        *testing.T
	random   *rand.Rand
	servers  *testenv.Private
	groups   []*stormGroup
	produced atomic.Int64
	model    *model
	pooled   *testenv.Database // nil without the keyed tables
}

type stormGroup struct {
	pipe
	keyed   bool
	proxy   *testenv.Proxy
	members [stormMembers]*process
}

type stormResult struct{ records, duplicates, missing int64 }

func runStorm(t *testing.T, sluice program, keyed bool) map[string]stormResult {
	s := &storm{
		t:       t,
		random:  rand.New(rand.NewPCG(*faultSeed, 0)),
		servers: testenv.StartPrivate(t, append(testenv.Kinds(), "kafka", testenv.PgBouncer)...),
		model:   newModel(*faultSeed),
	}
	broker := s.servers.Kafka(t)
	topic, changes := broker.Topic(t, stormPartitions), broker.Topic(t, stormPartitions)
	add := func(g *stormGroup, columns string) {
		g.program, g.broker, g.proxy = sluice, broker, testenv.NewProxy(t, g.db.Addr)
		g.db.DB.SetMaxIdleConns(0) // an idle connection would not outlive a restart
		g.db.Exec(t, "CREATE TABLE items ("+columns+")")
		s.groups = append(s.groups, g)
	}
	for _, kind := range testenv.Kinds() {
		add(&stormGroup{db: s.servers.Database(t, kind), topic: topic, group: kind}, "id BIGINT NOT NULL")
		if !keyed {
			continue
		}
		db := s.servers.Database(t, kind)
		if kind == testenv.Postgres {
			db = s.servers.Pooled(t)
			s.pooled = db
		}
		add(&stormGroup{db: db, topic: changes, group: "keyed-" + kind, keyed: true}, modelColumns)
	}
	for member := range stormMembers {
		s.startMember(member)
	}

	stopFeeding := s.feed(broker, topic, changes)
	s.until("the first rows", func(g *stormGroup) bool { return g.count(t) > 0 })
	var order []int
	for n := range *faultCount {
		if n%len(faults) == 0 {
			order = s.random.Perm(len(faults))
		}
		fault := faults[order[n%len(faults)]]
		t.Logf("fault %d, after %d records: %s", n+1, s.produced.Load(), fault.name)
		fault.inject(s)
		// Half of the faults strike before the last one has healed.
		if s.random.IntN(2) == 0 {
			s.catchUp()
		}
		time.Sleep(time.Duration(s.random.IntN(500)) * time.Millisecond)
	}
	stopFeeding()
	s.catchUp()
	return s.finish()
}

// feed produces records with the ids 0, 1, 2 and so on, and as many changes, until it is stopped.
func (s *storm) feed(broker *testenv.Broker, topic, changes string) (stop func()) {
	ctx, cancel := context.WithCancel(s.t.Context())
	producer := broker.NewClient(s.t) // idempotent, so a broker's restart repeats no record
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(stormTick) {
			records := make([]*kgo.Record, stormPartitions)
			for i := range records {
				value := fmt.Appendf(nil, `{"id":%d}`, s.produced.Load()+int64(i))
				records[i] = &kgo.Record{Topic: topic, Partition: int32(i), Value: value}
			}
			for range stormPartitions {
				id, value := s.model.next()
				records = append(records, &kgo.Record{Topic: changes, Partition: int32(id % stormPartitions), Key: fmt.Append(nil, id), Value: value})
			}
			if err := producer.ProduceSync(s.t.Context(), records...).FirstErr(); err != nil {
				s.t.Errorf("producing: %v", err)
				return
			}
			s.produced.Add(stormPartitions)
		}
	})
	stop = func() { cancel(); feeding.Wait() }
	s.t.Cleanup(func() { producer.Close(); stop() })
	return stop
}

func (s *storm) startMember(member int) {
	for _, g := range s.groups {
		g.members[member] = g.run(s.t, "copy", "--dsn", g.db.Via(g.proxy),
			"--session-timeout", stormSession.String(), "--batch-wait=100ms", "--silence-timeout=3s",
			"--ignore-unknown-fields", // so that a column which is not noticed loses its values
			"--batch-rows=16")         // so that the backlog after a fault brings in the second writer
	}
	// A copy that finds a server down as it starts gives up, as it should.
	for _, g := range s.groups {
		g.members[member].untilSays(s.t, "partitions assigned")
	}
}

func (s *storm) killMember() {
	victim := s.random.IntN(stormMembers)
	for _, g := range s.groups {
		s.expectRunning(g)
		g.members[victim].kill()
	}
	s.startMember(victim)
}

func (s *storm) freezeMember() {
	victim := s.random.IntN(stormMembers)
	for _, g := range s.groups {
		g.members[victim].signal(s.t, syscall.SIGSTOP)
	}
	time.Sleep(2*stormSession + time.Duration(s.random.IntN(1000))*time.Millisecond)
	for _, g := range s.groups {
		g.members[victim].signal(s.t, syscall.SIGCONT)
	}
}

func (s *storm) crash(servers ...string) {
	s.servers.Do(s.t, "kill", servers...)
	s.servers.Do(s.t, "start", servers...)
	if s.pooled != nil { // or a copy that starts next would find it down
		testenv.Eventually(s.t, "the pooler to reach its server", func() bool {
			db, err := jdbc.Open(s.t.Context(), s.pooled.DSN)
			return err == nil && db.Close() == nil
		})
	}
}

func (s *storm) silence() {
	for _, g := range s.groups {
		g.proxy.SilenceAll()
	}
	s.catchUp()
}

// alterTables adds a column and widens another. The very next records use both.
func (s *storm) alterTables() {
	next := s.model.version.Load() + 1
	for _, g := range s.groups {
		if g.keyed {
			widen := "MODIFY note"
			if g.db.Kind == testenv.Postgres {
				widen = "ALTER note TYPE"
			}
			g.db.Exec(s.t, fmt.Sprintf("ALTER TABLE items ADD c%d INT, %s VARCHAR(%[1]d)", next, widen))
		}
	}
	s.model.version.Store(next)
}

func (s *storm) cutCommit(where testenv.Cut) {
	cuts := map[*stormGroup]<-chan struct{}{}
	for _, g := range s.groups {
		cuts[g] = g.proxy.CutNextCommit(where)
	}
	s.until("a COMMIT", func(g *stormGroup) bool { return isClosed(cuts[g]) })
}

// catchUp waits until every table has the latest records of every partition.
func (s *storm) catchUp() {
	end := s.produced.Load()
	query := fmt.Sprintf("SELECT COUNT(DISTINCT id) FROM items WHERE id >= %d AND id < %d", end-stormPartitions, end)
	s.until("the latest records", func(g *stormGroup) bool {
		if g.keyed {
			return g.db.Int(s.t, "SELECT COALESCE(SUM(next_offset),0) FROM sluice_offsets") >= end
		}
		return g.db.Int(s.t, query) == min(end, stormPartitions)
	})
}

func (s *storm) until(what string, done func(*stormGroup) bool) {
	s.t.Helper()
	for _, g := range s.groups {
		testenv.Eventually(s.t, what+" in group "+g.group, func() bool {
			s.expectRunning(g)
			return done(g)
		})
	}
}

// expectRunning fails if a copy has given up: it must ride out every fault.
func (s *storm) expectRunning(g *stormGroup) {
	for _, member := range g.members {
		if member.exited() {
			s.t.Fatalf("a copy in group %s gave up: %s", g.group, lastLines(strings.TrimSpace(member.output(s.t)), 1))
		}
	}
}

var assignment = regexp.MustCompile(`partitions assigned.* generation=(\d+)`)

// isSettled reports whether the broker counts all of g's copies as members, and
// all have their partitions of one generation.
func (s *storm) isSettled(g *stormGroup) bool {
	generations := map[string]bool{}
	for _, member := range g.members {
		all := assignment.FindAllStringSubmatch(member.output(s.t), -1)
		generations[all[len(all)-1][1]] = true
	}
	group, err := g.describeGroup(s.t)
	return err == nil && group.State == "Stable" && len(group.Members) == stormMembers && len(generations) == 1
}

func (s *storm) finish() map[string]stormResult {
	// The tables can be complete before an evicted copy is back, and it must come back.
	s.until("every copy to be back in its group", s.isSettled)
	for _, g := range s.groups {
		for _, member := range g.members {
			member.signal(s.t, syscall.SIGTERM)
		}
	}
	results, records := map[string]stormResult{}, s.produced.Load()
	for _, g := range s.groups {
		for _, member := range g.members {
			member.exits(s.t, 0)
		}
		if g.keyed {
			s.model.compare(s.t, g.group, g.db)
			continue
		}
		distinct := g.db.Int(s.t, fmt.Sprintf("SELECT COUNT(DISTINCT id) FROM items WHERE id >= 0 AND id < %d", records))
		results[g.db.Kind] = stormResult{records: records, duplicates: g.count(s.t) - distinct, missing: records - distinct}
		s.t.Logf("%s after %d faults with seed %d: %+v", g.db.Kind, *faultCount, *faultSeed, results[g.db.Kind])
	}
	return results
}
