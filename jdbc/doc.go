// Package jdbc connects streams to MySQL, MariaDB, PostgreSQL and SQLite, on database/sql.
//
// A [Writer] stores a stream in a table: in batches, asking only for what it can
// hold, and acknowledging each record after its COMMIT. [Query] and [Pages] read
// rows on demand. [Exec] and [QueryRow] are single calls, and [Transact] puts a
// transaction around them.
//
// Values are checked against their column's type before they are sent, so
// nothing is truncated, clamped or rounded, whatever the server's settings.
package jdbc
