// Package dialect is the interface behind which the databases differ. Each has a
// folder beside this file, and no other code asks which database it has.
package dialect

import (
	"database/sql"
	"database/sql/driver"

	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A Dialect is all that differs between databases.
type Dialect interface {
	Syntax

	// Name is the family of databases, as users know it.
	Name() string
	// Features says what the database and its driver can do.
	Features() Features
	// Settings returns the statements that a session runs around its work.
	Settings() Settings

	// Open returns a pool for a DSN. For a DSN of another dialect it returns neither a pool nor an error.
	Open(dsn string, create bool) (Opened, error)
	// LeadingArgs returns what to put before a statement's arguments on a driver's
	// connection, so that the driver leaves nothing behind on the server.
	LeadingArgs(conn driver.Conn) []any
	// Recognises reports whether the server is of this family. The version is its answer
	// to SELECT version(), or empty if it has none. To know more, ask runs a query for one value.
	Recognises(version string, ask func(query string) (string, error)) (bool, error)
	// Describe fills in t, which has its name. It adds no column if there is no such table.
	Describe(q Querier, t *schema.Table) error
	// Unchanged reports whether t still describes its table. It is cheap enough for every
	// transaction. Without triggers, it may overlook a trigger that has been created since.
	Unchanged(q Querier, t *schema.Table, triggers bool) (bool, error)
	// Identify says which table t is, of all that there are on any server.
	Identify(q Querier, t *schema.Table) (Identity, error)

	// Classify says what an error means, if it is one of this database or its driver.
	Classify(err error) (Verdict, bool)
	// BlameGenerated returns the name of a column, if err is about a value that the database
	// generated for it: in t, or behind a view or a trigger. The row left out the columns in omitted.
	BlameGenerated(q Querier, err error, t *schema.Table, omitted []int) (column string, _ error)
}

// Syntax is the parts of statements that differ.
type Syntax interface {
	// Quote returns a name for a statement.
	Quote(name string) string
	// Placeholder returns the n-th placeholder, counted from 1.
	Placeholder(n int) string

	// Insert returns the statement that inserts so many rows, which set these columns.
	Insert(p *Params, t *schema.Table, columns []int, rows int) string
	// OnConflict returns what turns an Insert into an upsert by the primary key.
	// With exactKeys, text keys that differ in any way are different keys.
	OnConflict(t *schema.Table, assignments []string, exactKeys bool) string
	// Proposed returns, within an upsert, the new value of a quoted column.
	Proposed(column string) string
	// ProposedKeyIn returns, within an upsert, the condition that the new row's
	// key is one of so many that follow as parameters.
	ProposedKeyIn(p *Params, t *schema.Table, keys int) string
	// Update returns an UPDATE statement up to its SET.
	Update(t *schema.Table) string
	// KeyIn returns the condition that a row's key is one of so many that follow as
	// parameters. Without [Features.Arrays], each key has those of [Syntax.Equals].
	KeyIn(p *Params, t *schema.Table, keys int, exact bool) string
	// Equals returns the condition that a column has a value, which it may take more than once.
	Equals(p *Params, c *schema.Column, exact bool) string

	// After returns the condition that the columns sort after a key, or equal it if
	// orEqual is set, and for each placeholder the index of its column.
	After(p *Params, columns []string, orEqual bool) (condition string, order []int)
	// Unconverted returns an expression for a column that the driver reads as it is stored.
	Unconverted(column string) string
	// Pageable reports whether a result's type is sorted in the way that it is compared.
	Pageable(typeName string) bool
}

// Features says what a database and its driver can do.
type Features struct {
	MaxParams    int  // in one statement
	Prepares     bool // statements that are run often are kept prepared
	Arrays       bool // a statement takes an array for each column, and so any number of rows
	RepeatsKeys  bool // one upsert may touch a key twice
	Embedded     bool // it runs in the process: one writer at a time, and no connection to lose
	MixedEngines bool // a table may come to be one that cannot roll back, so it is checked before it is written

	NameType     string // of a name in the offset table
	TableOptions string // that make the offset table transactional
	ByPrimaryKey string // follows the table in an UPDATE that must lock no other rows than those it names
}

// Settings are the statements that a session runs around its work. Any may be empty but Begin.
type Settings struct {
	Enter, Leave string // set up a borrowed connection, and put it back as it was
	Begin        string
	BeginLasts   bool   // for all later transactions of the session, which saves them a round trip
	LockSuffix   string // makes a SELECT take the lock on the table that a write would
	TakeTurn     string // waits for other processes' transactions on the table that is its parameter

	// In the rest, {tag} is the text with which the session's statements start.
	Mark, Unmark string // let other connections find the session where that text is not enough
	// These are run on another connection.
	AtWork  string // counts the statements that the server is working on, or that wait for a lock
	Abandon string // ends the transaction of a connection that has gone silent
}

// Opened is a pool, with what its DSN says.
type Opened struct {
	DB       *sql.DB
	Address  string // of the server, if there is one
	Password string // to keep out of errors, so it is set beside an error too
}

// An Identity tells a table from all others.
type Identity struct {
	Table  string   // its full name on its server
	Server string   // as lasting a name of that as there is
	Former []string // those of the servers that it has taken over from
	Place  string   // how a user would know the server
}

// A Querier runs a dialect's queries.
type Querier interface {
	// Each scans each row of a query into dest, and then calls row, unless that is nil.
	Each(query string, args, dest []any, row func()) error
}
