package value_test

import (
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/jdbc/internal/dialect/mysql"
	"github.com/sluice/sluice/jdbc/internal/dialect/postgres"
	"github.com/sluice/sluice/jdbc/internal/dialect/sqlite"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// FuzzCell gives any text to a column of each kind. A number that an exact
// column accepts must be that very number.
func FuzzCell(f *testing.F) {
	for _, seed := range []string{"1.50", "-1e3", " 18446744073709551615", "true", "2024-01-01T00:00:00Z", "12:00", `[[1,null],["a"]]`, `{"bigint":1,"x":{}}`, "{1.239}", `{"a":[1e400]}`, "\x00\xff"} {
		f.Add(seed)
	}
	var tables []*schema.Table
	for _, setType := range []func(c *schema.Column, base string){
		func(c *schema.Column, base string) { mysql.SetType(c, base, "utf8mb4", 2) },
		func(c *schema.Column, base string) {
			postgres.SetType(c, strings.NewReplacer("bigint", "int8", "decimal", "numeric").Replace(base), c.Type)
		},
		func(c *schema.Column, _ string) { sqlite.SetType(c) },
	} {
		table := schema.NewTable("t")
		for _, declared := range []string{
			"bigint", "bigint unsigned", "decimal(9,2)", "numeric", "float", "char(3)", "binary(2)", "json", "date", "time(3)", "timestamp(6)", "uuid", "",
		} {
			c := schema.Column{Name: declared, Type: declared}
			setType(&c, strings.Trim(strings.TrimSuffix(declared, " unsigned"), "(0123456789,)"))
			table.Add(c)
		}
		for structure := range schema.Interval + 1 {
			for _, part := range table.Columns[:12] {
				table.Add(schema.Column{Structure: structure, Parts: []schema.Column{part}})
			}
		}
		tables = append(tables, table)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, table := range tables {
			row := value.NewRow(table)
			for i, c := range table.Columns {
				for _, set := range []func(value.Cell, []byte){value.Cell.FromJSON, value.Cell.JSON, value.Cell.Number, value.Cell.Text} {
					row.Reset()
					set(row.At(i), []byte(text))
				}
				if row.Err != nil || c.Kind != schema.Integer && c.Kind != schema.Decimal {
					continue
				}
				stored := string(row.Values[i].AppendElement(nil, row.Text))
				if row.Values[i].Form == value.FormUint {
					stored = strconv.FormatUint(row.Values[i].Bits, 10)
				}
				want, isNumber := new(big.Rat).SetString(strings.TrimSpace(text))
				if got, _ := new(big.Rat).SetString(strings.Trim(stored, `"`)); isNumber && got.Cmp(want) != 0 {
					t.Fatalf("column %s stores %s", c.Type, stored)
				}
			}
		}
	})
}
