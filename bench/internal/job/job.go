// Package job times the main job, a Kafka topic into a table, on real servers.
package job

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sluice/sluice/bench/internal/jvm"
	"github.com/sluice/sluice/bench/internal/orders"
	"github.com/sluice/sluice/bench/internal/results"
)

var contenders = []string{"bare", "copy", "copy-1-writer", "copy-at-least-once", "copy-listen", "library", "sarama", "java", "vertx"}

// A shared machine's speed drifts by more than these differ, so they take turns for several rounds.
var compared = []string{"bare", "copy", "java", "vertx"}

// A bench is what the copies share.
type bench struct {
	dir, brokers, topic string
	java                *jvm.Module
	*results.Job
}

// Run copies the same topic with each contender into each database, for
// at most limit each time. The filter's cases are MariaDB and MySQL.
func Run(ctx context.Context, filter results.Filter, records, rounds int, limit time.Duration) (*results.Job, error) {
	if step := orders.Partitions * 1000; records < step || records%step != 0 {
		return nil, fmt.Errorf("the number of records must be a multiple of %d", step)
	}
	if rounds < 1 {
		return nil, errors.New("there must be at least one round")
	}
	dir, err := os.MkdirTemp("", "sluice-bench")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	b := bench{dir: dir, topic: newName(), Job: &results.Job{Run: results.Start(), Records: records, Rounds: rounds, Limit: limit}}
	defer b.Finish()
	if err := b.build(ctx, filter.Contender("java") || filter.Contender("vertx")); err != nil {
		return nil, err
	}
	stop, err := startServers(ctx, filepath.Join(dir, "servers"))
	defer stop()
	if err != nil {
		return nil, err
	}
	b.brokers = os.Getenv("SLUICE_TEST_KAFKA")
	remove, err := fillTopic(ctx, b.brokers, b.topic, records)
	defer remove()
	if err != nil {
		return nil, err
	}
	for _, server := range []string{"MariaDB", "MySQL"} {
		if filter.Case(server) {
			if err := b.compare(ctx, server, filter); err != nil {
				return nil, err
			}
		}
	}
	return b.Job, nil
}

func newName() string { return "bench_" + strings.ToLower(rand.Text()[:8]) }

func (b *bench) build(ctx context.Context, withJava bool) (err error) {
	for _, program := range []string{"../cmd/sluice", "loops"} {
		build := exec.CommandContext(ctx, "go", "build", "-C", program, "-o", b.dir)
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", program, err, output)
		}
	}
	if withJava {
		if b.java, err = jvm.Build(ctx, "loops"); err == nil {
			b.Versions = append(b.Versions, b.java.Versions("kafka-clients", "mysql-connector-j", "vertx-core")...)
		}
	}
	return err
}

// schedule starts each round with another contender, so that a drift is against
// none of them. Those that run once come in the middle.
func schedule(rounds int) (order []string) {
	for round := range rounds {
		first := round % len(compared)
		if order = slices.Concat(order, compared[first:], compared[:first]); round == rounds/2 {
			order = append(order, slices.DeleteFunc(slices.Clone(contenders), func(c string) bool { return slices.Contains(compared, c) })...)
		}
	}
	return order
}

// compare keeps each contender's median run on server, with the spread of all its runs.
func (b *bench) compare(ctx context.Context, server string, filter results.Filter) error {
	runs := map[string][]results.Copy{}
	for _, contender := range schedule(b.Rounds) {
		if !filter.Contender(contender) {
			continue
		}
		c, err := b.copy(ctx, server, contender)
		if err != nil {
			return fmt.Errorf("%s into %s: %w", contender, server, err)
		}
		runs[contender] = append(runs[contender], c)
	}
	for _, contender := range contenders {
		if own := runs[contender]; own != nil {
			slices.SortFunc(own, func(a, b results.Copy) int { return cmp.Compare(a.Rate, b.Rate) })
			median := own[len(own)/2]
			median.Rates = nil
			for _, c := range own {
				median.Rates = append(median.Rates, c.Rates...)
			}
			b.Copies = append(b.Copies, median)
		}
	}
	return nil
}

func (b *bench) copy(ctx context.Context, server, contender string) (c results.Copy, err error) {
	db, err := newDatabase(ctx, os.Getenv("SLUICE_TEST_"+strings.ToUpper(server)), newName(), b.Records)
	if err != nil {
		return c, err
	}
	defer db.drop()
	if version := server + " " + db.version; !slices.Contains(b.Versions, version) {
		b.Versions = append(b.Versions, version)
	}
	command := b.command(contender, db)
	if contender == "copy-listen" {
		addr, stop, pollErr := poll(ctx)
		if pollErr != nil {
			return c, pollErr
		}
		defer func() { err = errors.Join(err, stop()) }()
		command = append(command, "--listen", addr)
	}
	syscall.Sync() // or this run would pay for the writes of the last
	readings, peakRSS, err := watch(ctx, command, db, b.Limit)
	if err != nil {
		return c, err
	}
	c, err = steadyState(readings)
	if err != nil {
		return c, err
	}
	c.Database, c.Contender, c.PeakRSS = server, contender, peakRSS
	if c.Rows, err = db.verify(ctx, readings[len(readings)-1].rows); err != nil {
		return c, err
	}
	fmt.Printf("%-8s %-19s %7.0f rows/s ±%2.0f%%  %7v CPU a row  %4d MiB  %d rows in %.1f s\n",
		server, contender, c.Rate, 100*c.Rates.Spread(), c.CPUPerRow, c.PeakRSS>>20, c.Rows, c.Took.Seconds())
	return c, nil
}

func (b *bench) command(contender string, db *database) []string {
	group := newName()
	kafka := []string{"--brokers", b.brokers, "--topic", b.topic, "--group", group}
	sluiceCopy := slices.Concat([]string{filepath.Join(b.dir, "sluice"), "copy", "--table", "orders"}, kafka)
	java := func(class string) []string {
		host, port, _ := net.SplitHostPort(db.config.Addr)
		// Left to itself the JVM takes a far larger heap, which would flatter our memory figures.
		return b.java.Command("-XX:+UseParallelGC", "-Xmx256m", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
			class, b.brokers, b.topic, group, host, port, db.config.DBName, db.config.User)
	}
	switch contender {
	case "copy", "copy-listen":
		return sluiceCopy
	case "copy-1-writer":
		return append(sluiceCopy, "--writers", "1")
	case "copy-at-least-once":
		return append(sluiceCopy, "--delivery", "at-least-once")
	case "java":
		return java("bench.JdbcLoop")
	case "vertx":
		return java("bench.VertxLoop")
	default:
		return slices.Concat([]string{filepath.Join(b.dir, "loops")}, kafka, []string{"--records", strconv.Itoa(b.Records), contender})
	}
}
