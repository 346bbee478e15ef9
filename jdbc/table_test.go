package jdbc_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

func TestDescribe(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		table := create(t, db, `a INT, b VARCHAR(9), price DECIMAL(7,2) NOT NULL DEFAULT 1, at TIMESTAMP(3) NULL, doc JSON,
			twice INT GENERATED ALWAYS AS (a*2) STORED, PRIMARY KEY (b, a), UNIQUE (at, price)`)
		var got []jdbc.Column
		for _, c := range table.Columns {
			got = append(got, jdbc.Column{
				Name: c.Name, Kind: c.Kind, Precision: c.Precision, Scale: c.Scale, Length: c.Length * int(bit(c.Kind == jdbc.Text)),
				Nullable: c.Nullable, HasDefault: c.HasDefault && !c.Computed, Generated: c.Generated, Computed: c.Computed,
			})
		}
		wantEqual(t, "columns", fmt.Sprint(got), fmt.Sprint([]jdbc.Column{
			{Name: "a", Kind: jdbc.Integer},
			{Name: "b", Kind: jdbc.Text, Length: 9},
			{Name: "price", Kind: jdbc.Decimal, Precision: 7, Scale: 2, HasDefault: true},
			{Name: "at", Kind: jdbc.Timestamp, Scale: 3, Nullable: true},
			{Name: "doc", Kind: jdbc.JSON, Nullable: true},
			{Name: "twice", Kind: jdbc.Integer, Nullable: true, Computed: true},
		}))
		wantEqual(t, "keys", fmt.Sprint(table.Key, table.Unique, table.Transactional), "[1 0] [[3 2]] true")

		inCapitals, err := jdbc.Describe(t.Context(), db.DB, "T")
		must(t, err)
		wantEqual(t, "bad", len(apply(t, inCapitals, []string{"a=1 b=x"})), 0)

		_, err = jdbc.Describe(t.Context(), db.DB, "nothing")
		wantEqual(t, "missing table", errors.Is(err, jdbc.ErrNoTable), true)
	})
}

func TestNamesFindTheirColumns(t *testing.T) {
	t.Parallel()
	table := create(t, testenv.Shared().Database(t, testenv.SQLite), "id INT, user_id INT, orderId INT, order_id INT, a_bc INT, ab_c INT, _rev INT")
	for name, want := range map[string]string{
		"userId": "user_id", "USER_ID": "user_id", "orderId": "orderId", "ORDERID": "orderId", "Order_Id": "order_id", "Rev": "_rev",
		"abc": "", "_id": "", "user": "",
	} {
		got := ""
		if i, ok := table.Index(name); ok {
			got = table.Columns[i].Name
		}
		wantEqual(t, name, got, want)
	}
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

func TestKeyWithAFunctionForDefaultIsGenerated(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		call := map[string]string{testenv.SQLite: "hex(randomblob(9))", testenv.Postgres: "gen_random_uuid()"}[db.Kind]
		if isMySQL(db) {
			call = "uuid()"
		}
		table := create(t, db, "id VARCHAR(40) DEFAULT ("+call+"), part INT DEFAULT 0, PRIMARY KEY (id, part)")
		wantEqual(t, "bad", fmt.Sprint(apply(t, table, []string{"part=1", "part=1", "id=a"})), "[id=a]")
		wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 2)
	})
}

func TestOpenNeverShowsThePassword(t *testing.T) {
	t.Parallel()
	// Nothing but this test's own listener is ever dialled, and it hangs up at once.
	address := hangUpListener(t)
	for _, dsn := range []string{
		"user:hunter2@tcp(" + address + ")/db", "mysql://user:hunter2@" + address + "/db",
		"postgres://user:hunter2@" + address + "/db", "postgres://user:hunter2@" + address + "/db?sslmode=hunter2",
		"postgres://" + address + "/db?password=hunter2&sslmode=nonsense",
		"user:hunter2@tcp(" + address, "user:hunter2/db", "user:hun/ter2@tcp(" + address + ")", "user:hunter2@tcp(" + address + ")/db?timeout=x",
		"postgres://user:hun%ter2@" + address + "/db", "postgres://user:hun ter2@" + address + "/db", "host=db password=hunter2", "", "sqlite:",
	} {
		_, err := jdbc.Open(t.Context(), dsn)
		if err == nil || strings.Contains(err.Error(), "hun") || strings.Contains(err.Error(), "ter2") {
			t.Errorf("%s: got %v", dsn, err)
		}
	}
}

func hangUpListener(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	wait := inBackground(func() error {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return nil
			}
			_ = conn.Close()
		}
	})
	t.Cleanup(func() { must(t, errors.Join(listener.Close(), wait())) })
	return listener.Addr().String()
}

func TestOpenGivesUpOnASilentServer(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	_, err = jdbc.Open(t.Context(), "user@tcp("+listener.Addr().String()+")/db?timeout=50ms")
	wantError(t, err, "no MySQL server answered within 50ms")
}

type audit struct {
	CreatedAt time.Time
}

type person struct {
	audit
	ID       int64   `db:"id,omitzero"`
	FullName string  `db:"name"`
	Nick     *string // NULL if nil
	Score    sql.NullFloat64
	Tags     []string
	Cache    string `db:"-"`
}

const people = ", name VARCHAR(20), nick VARCHAR(20), score DOUBLE PRECISION, tags TEXT, created_at TIMESTAMP NULL"

func TestIntoStoresStructs(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id "+generatedKey(db)+people)
		at := audit{time.Date(2024, 1, 1, 2, 0, 0, 0, berlin)}
		must(t, jdbc.Into[*person](db.DB, "t", jdbc.Ordered()).Write(t.Context(), from(
			&person{audit: at, FullName: "Ann", Nick: new("a"), Score: sql.NullFloat64{Float64: 0.5, Valid: true}, Tags: []string{"x"}},
			&person{audit: at, FullName: "Bob"},
		)))
		wantRows(t, &database{DB: open(t, db.DSN)}, "SELECT * FROM t ORDER BY id",
			`1|Ann|a|0.5|["x"]|2024-01-01T00:00:00Z`, "2|Bob|NULL|NULL|NULL|2024-01-01T00:00:00Z")
	})
}

func TestIntoRefusesWhatWouldLoseData(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		create(t, db, "id "+generatedKey(db)+", name VARCHAR(8)")
		db.Exec(t, "CREATE TABLE words (id VARCHAR(9) DEFAULT (lower('A')) PRIMARY KEY, name VARCHAR(8))")
		type item struct {
			ID   int
			Name string
		}
		wantError(t, jdbc.Into[item](db.DB, "t").Write(t.Context(), from(item{0, "pear"}, item{0, "fig"})), "omitzero")
		wantRows(t, db, "SELECT * FROM t", "0|pear")
		type named struct{ ID, Name string }
		wantError(t, jdbc.Into[named](db.DB, "words").Write(t.Context(), from(named{Name: "a"}, named{Name: "b"})), "omitzero")
		wantError(t, jdbc.Into[person](db.DB, "t").Write(t.Context(), from(person{})), "no column for CreatedAt")
		wantError(t, jdbc.Into[*item](db.DB, "t").Write(t.Context(), from[*item](nil)), "nil pointer")
		wantError(t, jdbc.Into[int](db.DB, "t").Write(t.Context(), from(1)), "needs a struct")
	})
}
