package jdbc

import (
	"math/big"
	"strconv"
	"strings"
	"testing"
)

// FuzzCell gives any text to a column of each kind. A number that an exact
// column accepts must be that very number.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"1.50", "-1e3", " 18446744073709551615", "true", "2024-01-01T00:00:00Z", "12:00", `{"a":[1e400]}`, "\x00\xff"} {
		f.Add(seed)
	}
	var tables []*Table
	for _, d := range []*dialect{mysqlDialect(), postgresDialect(), sqliteDialect()} {
		table := newTable(nil, d, "t")
		for _, declared := range []string{
			"bigint", "bigint unsigned", "decimal(9,2)", "numeric", "float", "char(3)", "binary(2)", "json", "date", "time(3)", "timestamp(6)", "uuid", "",
		} {
			c := Column{Name: declared, Type: declared}
			switch base := strings.Trim(strings.TrimSuffix(declared, " unsigned"), "(0123456789,)"); d.name {
			case MySQL:
				c.setMySQLType(base, "utf8mb4", 2)
			case PostgreSQL:
				c.setPostgresType(strings.NewReplacer("bigint", "int8", "decimal", "numeric").Replace(base), declared)
			case SQLite:
				c.setSQLiteType()
			}
			table.addColumn(c)
		}
		tables = append(tables, table)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, table := range tables {
			row := table.NewRow()
			for i, c := range table.Columns {
				for _, set := range []func(Cell, []byte){Cell.JSON, Cell.Number, Cell.Text} {
					row.Reset()
					set(row.At(i), []byte(text))
				}
				if row.Err() != nil || c.Kind != Integer && c.Kind != Decimal {
					continue
				}
				stored := string(appendElement(nil, row.values[i], row.text))
				if row.values[i].form == formUint {
					stored = strconv.FormatUint(row.values[i].bits, 10)
				}
				want, isNumber := new(big.Rat).SetString(strings.TrimSpace(text))
				if got, _ := new(big.Rat).SetString(strings.Trim(stored, `"`)); isNumber && got.Cmp(want) != 0 {
					t.Fatalf("%s column %s stores %s", table.Dialect, c.Type, stored)
				}
			}
		}
	})
}
