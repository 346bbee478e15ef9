package jdbc_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

const refused = "(refused)"

type conversion struct {
	value any
	want  string
}

type (
	number = json.Number
	raw    = json.RawMessage
)

var berlin = time.FixedZone("", 2*3600)

// Each entry is a column type, the databases that it is for, and what it makes of values.
var conversions = []struct {
	column, only string
	round        bool
	cases        []conversion
}{
	{column: "BIGINT", cases: []conversion{
		{math.MaxInt64, "9223372036854775807"}, {number("-9223372036854775808"), "-9223372036854775808"},
		{" 9007199254740993 ", "9007199254740993"}, {number("1.50e2"), "150"}, {"+007", "7"}, {"-0.0", "0"}, {3.0, "3"},
		{true, "1"}, {"False", "0"}, {nil, "NULL"}, {sql.NullInt64{Int64: 5, Valid: true}, "5"}, {new(int8(-4)), "-4"},
		{number("9223372036854775808"), refused}, {uint64(math.MaxUint64), refused}, {number("-9223372036854775809"), refused},
		{1.5, refused}, {"1e999999999999", refused}, {"1e-999999999999", refused}, {"", refused}, {"0x10", refused},
		{"1,000", refused}, {math.NaN(), refused}, {raw("[1]"), refused}, {time.Unix(0, 0), refused},
	}},
	{column: "SMALLINT", only: "mariadb mysql postgres", round: true, cases: []conversion{
		{"1.5", "2"}, {"-2.5", "-3"}, {"0.04", "0"}, {"32767.4", "32767"}, {"32767.5", refused}, {32768, refused}, {-32769, refused},
	}},
	{column: "BIGINT UNSIGNED", only: "mariadb mysql", cases: []conversion{
		{uint64(math.MaxUint64), "18446744073709551615"}, {"18446744073709551616", refused}, {-1, refused},
	}},
	{column: "DECIMAL(6,2)", cases: []conversion{
		{number("1234.56"), "1234.56"}, {"-.25", "-0.25"}, {"1.2300", "1.23"}, {0.07, "0.07"}, {float32(1.01), "1.01"}, {"123e-2", "1.23"},
		{"1.239", refused}, {10000, refused}, {"NaN", refused},
	}},
	{column: "DECIMAL(6,2)", round: true, cases: []conversion{{"1.239", "1.24"}, {"-1.095e-1", "-0.11"}, {"9999.995", refused}}},
	{column: "DECIMAL(40,20)", only: "mariadb mysql postgres", cases: []conversion{
		{number("12345678901234567890.12345678901234567891"), "12345678901234567890.12345678901234567891"},
	}},
	{column: "NUMERIC", only: "postgres", cases: []conversion{{"1.50", "1.50"}, {"1e30", "1" + strings.Repeat("0", 30)}, {"1e200000", refused}}},
	{column: "NUMERIC", only: "sqlite", cases: []conversion{
		{"9007199254740993", "9007199254740993"}, {"1234567890123.45", "1234567890123.45"}, {"0.12345678901234567", refused},
	}},
	{column: "DOUBLE PRECISION", cases: []conversion{{0.1, "0.1"}, {"2.5e0", "2.5"}, {"1e400", refused}, {"1e-400", refused}, {"Inf", refused}}},
	{column: "FLOAT(24)", only: "mariadb mysql postgres", cases: []conversion{{0.5, "0.5"}, {1e39, refused}, {1e-50, refused}}},
	{column: "DOUBLE(5,2)", only: "mariadb mysql", cases: []conversion{{"1.25", "1.25"}, {"1.255", refused}, {math.Inf(1), refused}}},
	{column: "BOOLEAN", only: "sqlite mariadb mysql", cases: []conversion{{true, "1"}, {" TRUE", "1"}, {0, "0"}, {"maybe", refused}}},
	{column: "BOOLEAN", only: "postgres", cases: []conversion{{true, "true"}, {"0", "false"}, {2, refused}}},
	{column: "VARCHAR(4)", cases: []conversion{
		{"ä€😀'", "ä€😀'"}, {number("1.50"), "1.50"}, {true, "true"}, {12, "12"}, {raw("[1]"), "[1]"},
		{"pears", refused}, {"pear ", refused}, {"\xff", refused}, {12345, refused},
	}},
	{column: "TEXT", only: "postgres", cases: []conversion{{"a\x00b", refused}, {"ab", "ab"}}},
	{column: "TEXT", only: "mariadb mysql", cases: []conversion{{"a\x00b", "a\x00b"}, {strings.Repeat("é", 32767) + "  ", refused}}},
	{column: "TEXT", cases: []conversion{
		{map[string]int{"a": 1}, `{"a":1}`}, {netip.MustParseAddr("127.0.0.1"), "127.0.0.1"}, {make(chan int), refused},
		{time.Date(2024, 1, 1, 0, 0, 0, 0, berlin), "2024-01-01T00:00:00+02:00"},
	}},
	{column: "VARCHAR(4) CHARACTER SET latin1", only: "mariadb mysql", cases: []conversion{{"é", "é"}, {"😀", refused}}},
	{column: "VARCHAR(4) CHARACTER SET utf8mb3", only: "mariadb mysql", cases: []conversion{{"€", "€"}, {"😀", refused}}},
	{column: "ENUM('a','it''s')", only: "mariadb mysql", cases: []conversion{{"A", "a"}, {"it's", "it's"}, {2, refused}, {"", refused}}},
	{column: "SET('a','b')", only: "mariadb mysql", cases: []conversion{{"a,b", "a,b"}, {"3", refused}}},
	{column: "YEAR", only: "mariadb mysql", cases: []conversion{{2024, "2024"}, {24, refused}}},
	{column: "BINARY(2)", only: "mariadb mysql", cases: []conversion{{[]byte{0xff, 0}, "\xff\x00"}, {[]byte{1}, refused}}},
	{column: "BLOB", only: "sqlite mariadb mysql", cases: []conversion{{[2]byte{0xff, 1}, "\xff\x01"}, {[]byte(nil), "NULL"}, {[]byte{}, "(empty)"}}},
	{column: "BYTEA", only: "postgres", cases: []conversion{{[]byte{0xff, 0}, `\xff00`}, {`\x41`, `\x5c783431`}}},
	{column: "UUID", only: "postgres", cases: []conversion{
		{"123e4567-e89b-12d3-a456-426614174000", "123e4567-e89b-12d3-a456-426614174000"}, {"pear", refused},
		{[16]byte{15: 1}, "00000000-0000-0000-0000-000000000001"},
	}},
	{column: "VARCHAR(9)[]", only: "postgres", cases: []conversion{{`{a,"b c"}`, `{a,"b c"}`}, {"{pomegranate}", refused}}},
	{column: "INT[]", only: "postgres", cases: []conversion{
		{raw(`[1, 2]`), "{1,2}"}, {raw(`[]`), "{}"}, {raw(`[[1,null],["3",4e0]]`), "{{1,NULL},{3,4}}"}, {" [1]", "{1}"}, {"{1,2}", "{1,2}"},
		{[]int{1, 2}, "{1,2}"}, {[][]int8{{1}, {2}}, "{{1},{2}}"}, {[]*int{nil}, "{NULL}"}, {[]int(nil), "NULL"},
		{raw(`[1.5]`), refused}, {raw(`[[1],2]`), refused}, {raw(`[[[[[[[1]]]]]]]`), refused}, {raw(`{"a":1}`), refused}, {7, refused},
	}},
	{column: "VARCHAR(5)[]", only: "postgres", cases: []conversion{
		{raw(`["a,b","\"\\","NULL","",null]`), `{"a,b","\"\\","NULL","",NULL}`}, {[]string{"{é}"}, `{"{é}"}`}, {raw(`["pear  "]`), refused},
		{`{ a b ,"\"",\,}`, `{"a b","\"",","}`}, {`{"pear  "}`, refused},
	}},
	{column: "NUMERIC(4,2)[]", only: "postgres", cases: []conversion{{raw(`[1.5]`), "{1.50}"}, {raw(`[1.239]`), refused}, {`{1,"1.239"}`, refused}}},
	{column: "TIMESTAMPTZ(0)[]", only: "postgres", cases: []conversion{{raw(`["2024-01-01T01:59:59.9+02:00"]`), `{"2023-12-31 23:59:59+00"}`}}},
	{column: "JSONB[]", only: "postgres", cases: []conversion{{raw(`[[1],"a",{}]`), `{[1],"\"a\"","{}"}`}}},
	{column: "BYTEA[]", only: "postgres", cases: []conversion{{[][]byte{{0xff}}, `{"\\xff"}`}}},
	{column: "BOOLEAN[]", only: "postgres", cases: []conversion{{raw(`[true,false]`), `{t,f}`}}},
	{column: "INTERVAL", only: "postgres", cases: []conversion{
		{90 * time.Minute, "01:30:00"}, {-(25*time.Hour + 1500*time.Millisecond), "-25:00:01.5"}, {"P1D", "1 day"},
		{3600, refused}, {sql.Null[time.Duration]{V: time.Minute, Valid: true}, refused},
	}},
	{column: "INTERVAL(0)", only: "postgres", cases: []conversion{{"PT59.9S", "00:00:59"}, {"1.5 hours", "01:30:00"}, {"00:00:59.9", "00:00:59"}}},
	{column: "TIMETZ(0)", only: "postgres", cases: []conversion{{"23:59:59.9Z", "23:59:59+00"}}},
	{column: "TIMESTAMP(0)[]", only: "postgres", cases: []conversion{
		{`{ "2026-01-01 10:00:00+02" , NULL,2026-01-01T23:59:59.9Z}`, `{"2026-01-01 08:00:00",NULL,"2026-01-01 23:59:59"}`},
		{"[0:0]={infinity}", "[0:0]={infinity}"}, {"{01/03/2026}", refused},
	}},
	{column: "TSRANGE", only: "postgres", cases: []conversion{{"[2026-01-01T10:00:00+02:00,)", `["2026-01-01 08:00:00",)`}, {"empty", "empty"}}},
	{column: "DATEMULTIRANGE", only: "postgres", cases: []conversion{{"{[2026/1/2,2026/1/5), [2026-02-01,)}", "{[2026-01-02,2026-01-05),[2026-02-01,)}"}}},
	{column: "ANY", only: "sqlite", cases: []conversion{{"7", "7"}, {"007", refused}}},
	{column: "MONEY", only: "postgres", cases: []conversion{{"1.50", "$1.50"}, {"1.505", refused}}},
	{column: "SET('a','b')", only: "mariadb mysql", cases: []conversion{{raw(`["b","a"]`), "a,b"}, {[]string{}, "(empty)"}, {raw(`["c"]`), refused}}},
	{column: "TIME(0)", cases: []conversion{{90 * time.Minute, "01:30:00"}}},
	{column: "CHAR(3)", cases: []conversion{{"abc", "abc"}, {"abcd", refused}}},
	{column: "BIT(3)", only: "postgres", cases: []conversion{{"101", "101"}, {"1011", refused}}},
	{column: "DOUBLE PRECISION", only: "postgres", cases: []conversion{{math.Inf(-1), "-Infinity"}, {math.NaN(), "NaN"}}},
	{column: "TEXT", cases: []conversion{{`\"{a,b}"\\`, `\"{a,b}"\\`}, {"NULL", "NULL"}, {" ", " "}, {"", "(empty)"}}},
	{column: "STRING", only: "sqlite", cases: []conversion{{"pear", "pear"}, {"7", "7"}, {"007", refused}}},
	{column: "JSON", cases: []conversion{{raw(`["é😀"]`), `["é😀"]`}, {[]int{1}, "[1]"}, {raw(`"s"`), `"s"`}, {true, "true"}, {"{", refused}}},
	{column: "JSON", only: "mysql", cases: []conversion{
		{raw(`[18446744073709551615]`), `[18446744073709551615]`}, {raw(`[0.30000000000000004]`), `[0.30000000000000004]`},
		{raw(`["0.12345678901234567891"]`), `["0.12345678901234567891"]`}, {raw(`[0.12345678901234567891]`), refused},
	}},
	{column: "JSON", only: "sqlite", cases: []conversion{{raw(`[0.12345678901234567891]`), `[0.12345678901234567891]`}, {raw(`0.12345678901234567891`), refused}}},
	{column: "JSONB", only: "postgres", cases: []conversion{{raw(`"\u0000"`), refused}, {raw(`[0.12345678901234567891]`), `[0.12345678901234567891]`}}},
	{column: "TIMESTAMP(0)", cases: []conversion{
		{"2024-12-31T23:59:59.9Z", "2024-12-31 23:59:59"}, {"2024-01-01T01:00:00+02:00", "2023-12-31 23:00:00"},
		{" 2024-02-29 10:30 ", "2024-02-29 10:30:00"}, {"2024-02-29", "2024-02-29 00:00:00"}, {"2024-06-01t10:00:00 -0130", "2024-06-01 11:30:00"},
		{time.Date(2024, 6, 1, 12, 0, 0, 999999999, berlin), "2024-06-01 10:00:00"},
		{"2024-01-01 10:00:00 +0100 CET", "2024-01-01 09:00:00"},
		{"2024/2/29", "2024-02-29 00:00:00"}, {"1 OCT 2024 10:30+01", "2024-10-01 09:30:00"}, {"March 1, 2024", "2024-03-01 00:00:00"}, {"30 Feb 2024", refused},
		{"2023-02-29", refused}, {"01/02/2024", refused}, {1700000000, refused}, {"0000-00-00 00:00:00", refused}, {"2024-01-01 10:00:00 CET", refused},
	}},
	{column: "TIMESTAMP(3)", cases: []conversion{{"2024-01-01 00:00:00.123999Z", "2024-01-01 00:00:00.123"}}},
	{column: "TIMESTAMP NULL", only: "mariadb mysql", cases: []conversion{{"1969-01-01", refused}}},
	{column: "DATETIME(6)", only: "mariadb mysql", cases: []conversion{{"1969-12-31T23:59:59.9999999Z", "1969-12-31 23:59:59.999999"}}},
	{column: "TIMESTAMPTZ", only: "postgres", cases: []conversion{{"2024-01-01 12:00:00.9999999", "2024-01-01 12:00:00.999999+00"}}},
	{column: "DATE", cases: []conversion{
		{"2024-01-01", "2024-01-01"}, {time.Date(2024, 1, 1, 0, 0, 0, 0, berlin), "2024-01-01"}, {"2024-01-01T01:00:00+02:00", "2023-12-31"},
	}},
	{column: "TIME(0)", cases: []conversion{{"9:05", "09:05:00"}, {"23:59:59.9", "23:59:59"}, {"900:00:00", refused}, {"noon", refused}}},
}

// carelessPool is a user's own pool, set up to bend values and to be in another zone.
func carelessPool(t *testing.T, db *database) *sql.DB {
	t.Helper()
	driver, dsn, separator := "mysql", db.DSN, "?"
	if strings.Contains(dsn, "?") {
		separator = "&"
	}
	switch db.Kind {
	case testenv.SQLite:
		return db.DB
	case testenv.Postgres:
		driver, dsn = "pgx", dsn+separator+"timezone=Asia/Tokyo"
	default:
		dsn += separator + "sql_mode=%27%27&time_zone=%27%2B09%3A00%27&charset=latin1&loc=Local&autocommit=0"
	}
	pool, err := sql.Open(driver, dsn)
	must(t, err)
	t.Cleanup(func() { must(t, pool.Close()) })
	return pool
}

func TestValuesSurviveOrAreRefused(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db *database) {
		careless := carelessPool(t, db)
		reader := &database{DB: open(t, db.DSN)}
		query := "SELECT CAST(v AS TEXT) FROM t WHERE id="
		if isMySQL(db) {
			query = "SELECT CONCAT(v) FROM t WHERE id="
		}
		for _, c := range conversions {
			if c.only != "" && !strings.Contains(c.only, db.Kind) {
				continue
			}
			db.Exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INT, v "+c.column+")")
			options := []jdbc.Option{whole}
			if c.round {
				options = append(options, jdbc.RoundNumbers())
			}
			causes := map[int]error{}
			indexes := make([]int, len(c.cases))
			for i := range indexes {
				indexes[i] = i
			}
			must(t, jdbc.IntoFunc(describe(t, careless), func(row *jdbc.Row, i int) error {
				row.At(0).Int(int64(i))
				row.At(1).Value(c.cases[i].value)
				return nil
			}, options...).OnBadRecord(func(_ context.Context, bad *jdbc.BadRecord[int]) error {
				causes[bad.Item] = bad
				return nil
			}).Write(t.Context(), from(indexes...)))

			for i, test := range c.cases {
				got := refused
				if rows := reader.Rows(t, query+fmt.Sprint(i)); len(rows) > 0 {
					got = cmp.Or(rows[0], "(empty)")
				}
				if got != test.want || (got == refused) != (causes[i] != nil) {
					t.Errorf("%s of %.50q: got %.50q (%v), want %q", c.column, fmt.Sprint(test.value), got, causes[i], test.want)
				}
			}
		}
	})
}

func TestRefusalNamesColumnAndCause(t *testing.T) {
	t.Parallel()
	row := create(t, testenv.Shared().Database(t, testenv.SQLite), "price DECIMAL(6,2)").NewRow()
	row.Col("PRICE").String("1.239")
	wantError(t, row.Err(), `column "price" (DECIMAL(6,2)): "1.239"`, "2 digits after the point")
	wantEqual(t, "inexact", errors.Is(row.Err(), jdbc.ErrInexact), true)
}

func TestSettersDoNotAllocate(t *testing.T) {
	db := testenv.Shared().Database(t, testenv.SQLite)
	row := create(t, db, "a INT, b DECIMAL(9,2), c REAL, d TEXT, e TIMESTAMP, f TIMESTAMP, g BOOLEAN, h DECIMAL(9,2)").NewRow()
	price, stamp, now := []byte("1234.50"), []byte("2024-01-01T01:00:00.5+02:00"), time.Now()
	wantEqual(t, "allocations", testing.AllocsPerRun(100, func() {
		row.Reset()
		row.At(0).Number(price[:4])
		row.At(1).Number(price)
		row.At(2).Number(price)
		row.Col("d").Text(stamp)
		row.At(4).Text(stamp)
		row.At(5).Time(now)
		row.At(6).Bool(true)
		row.At(7).Float(0.25)
		must(t, row.Err())
	}), 0)
}
