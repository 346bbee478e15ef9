// Command loops holds the main job's Go contenders other than sluice copy.
// The benchmark starts it once for each, and ends it with a signal.
package main

import (
	"cmp"
	"context"
	"database/sql"
	"flag"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/sluice/sluice/bench/internal/orders"
	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
	"golang.org/x/sync/errgroup"
)

const (
	batchRows       = 1000 // in a statement
	transactionRows = 4000
	columns         = 5
)

var (
	brokers = flag.String("brokers", "", "Kafka's address")
	topic   = flag.String("topic", "", "the topic to read")
	group   = flag.String("group", "", "the consumer group")
	records = flag.Int("records", 0, "how many rows the bare inserts write")
	dsn     = os.Getenv("SLUICE_DSN")
)

func main() {
	flag.Parse()
	loop, ok := map[string]func(context.Context) error{"library": library, "sarama": saramaLoop, "bare": bareInserts}[flag.Arg(0)]
	if !ok {
		log.Fatal("name a loop: library, sarama or bare")
	}
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	if err := loop(ctx); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
	<-ctx.Done()
}

func library(ctx context.Context) error {
	db, err := jdbc.Open(ctx, dsn)
	if err != nil {
		return err
	}
	decoded := kafka.Consume(kafka.Brokers(*brokers), *group, *topic).TryMap(kafka.JSON[orders.Order])
	return jdbc.Into[orders.Order](db, "orders", jdbc.ExactlyOnce(), jdbc.Writers(2), jdbc.BatchRows(transactionRows)).WriteAcked(ctx, decoded)
}

func insert(rows int) string {
	return "INSERT INTO orders VALUES (?,?,?,?,?)" + strings.Repeat(",(?,?,?,?,?)", rows-1)
}

// A connection writes full batches with one cached statement, several to a transaction.
type connection struct {
	*sql.Conn
	full        *sql.Stmt
	uncommitted int
}

func connect(ctx context.Context, statement string) (c connection, err error) {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return c, err
	}
	if c.Conn, err = db.Conn(ctx); err != nil {
		return c, err
	}
	if _, err = c.ExecContext(ctx, "SET autocommit=0"); err == nil {
		c.full, err = c.PrepareContext(ctx, statement)
	}
	return c, err
}

func (c *connection) write(values []any) error {
	if _, err := c.full.Exec(values...); err != nil {
		return err
	}
	if c.uncommitted += batchRows; c.uncommitted < transactionRows {
		return nil
	}
	return c.commit()
}

func (c *connection) commit() error {
	c.uncommitted = 0
	_, err := c.ExecContext(context.Background(), "COMMIT")
	return err
}

// bareInserts is the limit: no Kafka, no JSON and no upsert.
func bareInserts(ctx context.Context) error {
	var connections errgroup.Group
	for half := range 2 {
		connections.Go(func() error {
			c, err := connect(ctx, insert(batchRows))
			values := make([]any, 0, batchRows*columns)
			for id := half * *records / 2; id < (half+1)**records/2 && err == nil; id++ {
				if values = orders.New(id).AppendValues(values); len(values) == cap(values) {
					values, err = values[:0], cmp.Or(c.write(values), ctx.Err())
				}
			}
			if err != nil {
				return err
			}
			return c.commit()
		})
	}
	return connections.Wait()
}
