//go:build servers

package jdbc_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/jdbc"
)

// asService returns db with the DSN of a new user, who may do no more than read
// and write the table t. The servers hide parts of their catalogues from such a user.
func asService(t testing.TB, db *database) (service *database, grant func(string)) {
	t.Helper()
	service = new(*db)
	service.DSN, grant = restrictedUser(t, db)
	grant("DELETE ON t")
	return service, grant
}

func TestHiddenTriggersSeeWhatSingleUpsertsWouldShow(t *testing.T) {
	for name, trigger := range map[string]string{
		"moves keys":       "BEFORE INSERT ON t FOR EACH ROW SET NEW.id=NEW.id+1000",
		"swaps keys":       "BEFORE INSERT ON t FOR EACH ROW SET NEW.id=NEW.id^1",
		"joins keys":       "BEFORE INSERT ON t FOR EACH ROW SET NEW.id=NEW.id DIV 4",
		"changes values":   "BEFORE INSERT ON t FOR EACH ROW SET NEW.c0=COALESCE(NEW.c0,9), NEW.c1=NEW.c2",
		"counts updates":   "BEFORE UPDATE ON t FOR EACH ROW SET NEW.n=COALESCE(OLD.n,0)+1+(NEW.c0<=>OLD.c0)",
		"reads other rows": "BEFORE UPDATE ON t FOR EACH ROW SET NEW.n=(SELECT SUM(c0) FROM t)",
	} {
		t.Run(name, func(t *testing.T) {
			eachMySQL(t, func(t *testing.T, db *database) {
				columns := slices.Repeat([][]string{{"INT", "1", "2", "NULL"}}, 8)
				create(t, db, declare(columns)+"id INT PRIMARY KEY, c INT, n INT")
				db.Exec(t, "CREATE TRIGGER g "+trigger)
				service, _ := asService(t, db)
				rows, changes := patches(1, 40, "id=%[1]d", columns), patches(2, 60, "id=%[1]d c=1", columns)
				sameAsOneByOne(t, service, rows, changes)
				// Too few to merge, and the last could join the first.
				sameAsOneByOne(t, service, rows, []string{"id=0 c0=3", "id=4 c0=4 c1=4", "delete id=1", "id=5 c0=5"})
			})
		})
	}
}

func TestRowsAreGroupedWhereTriggersAreKnownToBeAbsent(t *testing.T) {
	for _, scope := range []string{"t", "*", "*.*"} {
		t.Run(scope, func(t *testing.T) {
			eachMySQL(t, func(t *testing.T, db *database) {
				create(t, db, "id INT PRIMARY KEY")
				service, grant := asService(t, db)
				db.Exec(t, "CREATE TABLE other (id INT)")
				grant("TRIGGER ON other")
				changes := []string{"id=1", "delete id=2", "id=3", "delete id=4"}
				wantEqual(t, "statements without the privilege", sameAsOneByOne(t, service, nil, changes), 4)
				grant("TRIGGER ON " + scope)
				wantEqual(t, "statements with it", sameAsOneByOne(t, service, nil, changes), 2)
				db.Exec(t, "CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW DO 1")
				wantEqual(t, "statements with a trigger", sameAsOneByOne(t, service, nil, changes), 4)
			})
		})
	}
}

// Of the grants whose patterns match a database, MySQL heeds only one.
func TestTriggerPrivilegeOnAPatternOfDatabases(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		create(t, db, "id INT PRIMARY KEY")
		name := db.Rows(t, "SELECT DATABASE()")[0]
		escaped := strings.ReplaceAll(name, "_", `\_`)
		changes := []string{"id=1", "delete id=2", "id=3", "delete id=4"}
		service, grant := asService(t, db)
		grant("TRIGGER ON `" + escaped + "`.*")
		wantEqual(t, "statements with the privilege", sameAsOneByOne(t, service, nil, changes), 2)

		db.Exec(t, "CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW DO 1")
		service, grant = asService(t, db)
		grant("TRIGGER ON `" + name + "`.*")
		grant("SELECT ON `" + escaped + "`.*")
		if n := sameAsOneByOne(t, service, nil, changes); n != 4 {
			t.Errorf("%d statements with a trigger, where another grant hides the privilege", n)
		}
	})
}

func TestServiceAccountKeepsTheOrderOfATree(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		create(t, db, "id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id) ON DELETE CASCADE")
		service, grant := asService(t, db)
		grant("TRIGGER ON t") // or the rows would keep their order anyway
		sameAsOneByOne(t, service, []string{"id=1"}, []string{"id=9 parent=NULL", "delete id=1", "id=1", "id=2 parent=1"})
	})
}

func TestServiceAccountFindsJSONColumns(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		create(t, db, "doc JSON, note LONGTEXT")
		service, grant := asService(t, db)
		columns := describe(t, open(t, service.DSN)).Columns
		wantEqual(t, "kinds", [2]jdbc.Kind{columns[0].Kind, columns[1].Kind}, [2]jdbc.Kind{jdbc.JSON, jdbc.Text})

		db.Exec(t, "CREATE TABLE parts LIKE t")
		grant("INSERT (doc) ON parts")
		if _, err := jdbc.Describe(t.Context(), open(t, service.DSN), "parts"); db.Kind == testenv.MariaDB {
			wantError(t, err, "a privilege on the whole table")
		} else {
			must(t, err)
		}
	})
}

func TestJSONColumnsAreFoundHoweverTheTableIsShown(t *testing.T) {
	eachMySQL(t, func(t *testing.T, db *database) {
		create(t, db, "`it's` INT, doc JSON, note LONGTEXT COMMENT 'it''s no \\\\ CHECK (json_valid(`note`))', `a``b` JSON")
		for _, settings := range []string{"", "sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES'", "sql_quote_show_create=0"} {
			c := describe(t, open(t, withSettings(db, settings).DSN)).Columns
			if got := [3]jdbc.Kind{c[1].Kind, c[2].Kind, c[3].Kind}; got != [3]jdbc.Kind{jdbc.JSON, jdbc.Text, jdbc.JSON} {
				t.Errorf("with %q the kinds are %v", settings, got)
			}
		}
	})
}

func BenchmarkTriggerPrivilege(b *testing.B) {
	random, loads := rand.New(rand.NewPCG(1, 2)), map[string][]string{}
	for i := range 5000 {
		put := fmt.Sprintf("id=%d c0=1 c1=2 c2=3 c3=4", i)
		loads["uniform"] = append(loads["uniform"], put)
		loads["hot"] = append(loads["hot"], sparse(random, random.IntN(100), 16))
		loads["sparse"] = append(loads["sparse"], sparse(random, i, 16))
		loads["deletes"] = append(loads["deletes"], [2]string{"delete " + put, put}[min(random.IntN(10), 1)])
		loads["text"] = append(loads["text"], [2]string{put + " state=old", put}[random.IntN(2)])
	}
	for _, kind := range []string{testenv.MariaDB, testenv.MySQL} {
		db := testenv.Shared().Database(b, kind)
		create(b, db, optionalColumns(16)+", state VARCHAR(9) DEFAULT 'new'")
		service, grant := asService(b, db)
		for _, privilege := range []string{"without", "with"} {
			table := describe(b, open(b, service.DSN))
			for _, load := range []string{"uniform", "sparse", "hot", "deletes", "text"} {
				b.Run(kind+"/"+privilege+"/"+load, func(b *testing.B) {
					apply(b, table, loads[load])
					for b.Loop() {
						apply(b, table, loads[load])
					}
					b.ReportMetric(float64(len(loads[load])*b.N)/b.Elapsed().Seconds(), "rows/s")
				})
			}
			grant("TRIGGER ON t")
		}
	}
}
