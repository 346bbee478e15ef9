// Package mysql is the dialect of MySQL and MariaDB.
package mysql

import (
	"regexp"

	"github.com/sluice/sluice/jdbc/internal/dialect"
)

// Dialect is MySQL and MariaDB.
type Dialect struct{ dialect.Standard }

// Name implements [dialect.Dialect].
func (Dialect) Name() string { return "MySQL" }

// Features implements [dialect.Dialect].
func (Dialect) Features() dialect.Features {
	return dialect.Features{
		MaxParams: 65535, Prepares: true, RepeatsKeys: true, MixedEngines: true,
		NameType: "VARBINARY(255)", TableOptions: " ENGINE=InnoDB", ByPrimaryKey: " FORCE INDEX (PRIMARY)",
	}
}

// mode refuses what the server would truncate or clamp, and keeps an id of 0.
const mode = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ERROR_FOR_DIVISION_BY_ZERO,NO_ENGINE_SUBSTITUTION"

// Settings implements [dialect.Dialect].
func (Dialect) Settings() dialect.Settings {
	// wait_timeout frees the locks of a writer that froze inside a transaction.
	variables := [][2]string{
		{"sql_mode", "'" + mode + "'"}, {"time_zone", "'+00:00'"}, {"autocommit", "1"},
		{"wait_timeout", "30"}, {"character_set_client", "'utf8mb4'"},
		{"character_set_results", "'utf8mb4'"}, {"collation_connection", "'utf8mb4_general_ci'"},
	}
	return dialect.Settings{
		Enter: "SET " + dialect.Join(variables, ",", func(v [2]string) string {
			return "@sluice_" + v[0] + "=@@" + v[0] + "," + v[0] + "=" + v[1]
		}),
		Leave: "SET " + dialect.Join(variables, ",", func(v [2]string) string { return v[0] + "=@sluice_" + v[0] }),
		Begin: "SET autocommit=0", BeginLasts: true, LockSuffix: " FOR UPDATE",
		// While a trigger runs, the list shows its statement. Behind a proxy, the session may change.
		Self: "SELECT HEX(CONCAT_WS(' ',CONNECTION_ID(),@@hostname,@@port))",
		AtWork: "SELECT COUNT(*) FROM information_schema.processlist WHERE id<>CONNECTION_ID() AND command<>'Sleep' " +
			"AND (info LIKE '{tag}%' OR info IS NOT NULL AND HEX(CONCAT_WS(' ',id,@@hostname,@@port))='{self}') " +
			"AND COALESCE(state,'') NOT IN ('Writing to net','Sending to client')",
	}
}

var versionNumber = regexp.MustCompile(`^\d+\.\d+\.\d+($|[^.\d])`)

// Recognises implements [dialect.Dialect].
func (Dialect) Recognises(version string, ask func(string) (string, error)) (bool, error) {
	if !versionNumber.MatchString(version) {
		return false, nil
	}
	_, err := ask("SELECT @@sql_mode")
	return err == nil, err
}
