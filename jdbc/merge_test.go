//go:build servers

package jdbc_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/jdbc"
)

var eightOptional = slices.Repeat([][]string{{"INT", "1", "2"}}, 8)

// A merge compares each key with lists of keys.
func TestSparseUpsertsKeepTheirKeysExact(t *testing.T) {
	for key, format := range map[string]string{
		"VARCHAR(20) CHARSET latin1":      "äÃ¤%[1]d",
		"VARCHAR(20) CHARSET utf16":       "🍐%[1]d",
		"VARCHAR(20) COLLATE utf8mb4_bin": "🍐%[1]d",
		"CHAR(9)":                         "é%[1]d",
		"LONGTEXT":                        "%[1]d" + strings.Repeat("é", 35_000),
		"VARBINARY(20)":                   "\xff\x00%[1]d",
		"BINARY(4)":                       "\xff%02[1]d\x00",
		"LONGBLOB":                        "%[1]d" + strings.Repeat("\xff", 70_000),
		"BIGINT":                          "-92233720368547757%02[1]d",
		"BIGINT UNSIGNED AUTO_INCREMENT":  "184467440737095515%02[1]d",
		"INT AUTO_INCREMENT":              "%[1]d",
		"INT ZEROFILL":                    "%[1]d",
		"DECIMAL(65,30)":                  "-" + strings.Repeat("9", 35) + "." + strings.Repeat("9", 28) + "%02[1]d",
		"DATE":                            "10%02[1]d-03-01",
		"DATETIME(2)":                     "9999-12-31T23:59:59.%02[1]d9Z",
		"DATETIME(6)":                     "2026-03-01T01:02:03.4567%02[1]dZ",
		"TIMESTAMP(6) DEFAULT CURRENT_TIMESTAMP(6)": "2026-03-01T01:02:03.4567%02[1]d+05:30",
	} {
		t.Run(key, func(t *testing.T) {
			eachMySQL(t, func(t *testing.T, db *database) {
				index := "id"
				if strings.HasPrefix(key, "LONG") {
					index = "id(9)"
				}
				create(t, db, declare(eightOptional)+"shop INT, id "+key+", PRIMARY KEY ("+index+", shop)")
				rows, changes := patches(1, 20, "shop=1 id="+format, eightOptional), patches(2, 28, "shop=1 id="+format, eightOptional)
				for _, settings := range []string{"", "interpolateParams=true&time_zone='-07:00'"} {
					if n := sameAsOneByOne(t, withSettings(db, settings), rows, changes); n > 8 && !strings.HasPrefix(key, "DECIMAL") && index == "id" { // those take no merge
						t.Errorf("%d rows took %d statements", len(changes), n)
					}
					wantEqual(t, "rows", db.Int(t, "SELECT COUNT(*) FROM t"), 28)
				}
				if strings.HasSuffix(key, "latin1") {
					sameAsOneByOne(t, db, rows, append(changes, "shop=1 id=🍐 c0=1")) // a bad record
				}
			})
		})
	}
}

// withSettings returns db with more parameters in its DSN.
func withSettings(db *database, settings string) *database {
	changed, separator := *db, "?"
	if strings.Contains(db.DSN, "?") {
		separator = "&"
	}
	changed.DSN += separator + settings
	return &changed
}

func TestKeysWithOneIndexedPrefixDoNotOverwriteEachOther(t *testing.T) {
	for _, key := range []string{"BLOB", "VARBINARY(9)", "TEXT"} {
		t.Run(key, func(t *testing.T) {
			eachMySQL(t, func(t *testing.T, db *database) {
				table := create(t, db, "id "+key+", n INT, PRIMARY KEY (id(2))")
				for _, options := range [][]jdbc.Option{nil, {jdbc.MergeKeys()}} {
					wantEqual(t, "bad records", len(apply(t, table, []string{"id=abc n=1", "id=abd n=2"}, options...)), 1)
					wantRows(t, db, "SELECT n FROM t", "1")
				}
			})
		})
	}
}
