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

// sending holds for a process that waits for its client to take the answer.
const sending = "(COALESCE(state,'') IN ('Writing to net','Sending to client'))"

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
		// While a trigger runs, the list of processes shows its statement, or hides the session
		// as its definer's. So a session is at work unless it has gone, or is shown to be idle.
		Mark: "DO GET_LOCK('{tag}',0)", Unmark: "DO RELEASE_LOCK('{tag}')",
		AtWork: "SELECT COALESCE(MAX(info LIKE '{tag}%' AND NOT " + sending + "),0) OR IS_USED_LOCK('{tag}') IS NOT NULL " +
			"AND NOT COALESCE(MAX(id=IS_USED_LOCK('{tag}') AND (info IS NULL OR " + sending + ")),0) FROM information_schema.processlist",
		Abandon: "KILL CONNECTION IS_USED_LOCK('{tag}')",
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
