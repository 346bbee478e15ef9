// Package schema describes a table in terms that are the same for every database.
// A dialect fills the description in, and all other code goes by it.
package schema

// A Kind is the family of a column's type, which decides the values it takes.
type Kind uint8

// The kinds of column.
const (
	Other Kind = iota // such as UUID or an array: the server reads the value's text
	Integer
	Decimal
	Float
	Bool
	Text
	Binary
	JSON
	Date
	Time // of day
	Timestamp
)

// A Structure says what a value is made of, where its Kind does not.
type Structure uint8

// The structures.
const (
	Scalar    Structure = iota
	Array               // written as {1,2}
	Composite           // written as (1,a)
	Range               // written as [1,2), or several of those in braces
	Pairs               // text by key, written as a=>1
	Vector              // 32-bit floats, sent as bytes
	Geometry            // sent as bytes in the server's own format
	Interval            // a length of time, written with its unit
)

// A Definition is the part of a column's description that users see.
type Definition struct {
	Name string
	Type string // as the database spells it
	Kind Kind

	Precision int // digits of a Decimal, bits of a Float; 0 if not limited
	Scale     int // digits after the point, or after the seconds
	Length    int // characters of Text, bytes of Binary; 0 if not limited

	Nullable   bool
	HasDefault bool
	Generated  bool // the database makes up a value for a row that leaves it out
	Computed   bool // derived from other columns, and cannot be set
	Dropped    bool // it is no longer in the table, and only keeps the others' indexes as they were
}

// A Column is a definition, and what else decides how the column is written.
type Column struct {
	Definition

	// The values that it takes.
	Structure     Structure
	Parts         []Column // an Array's or a Range's element, or a Composite's fields
	Min           int64    // of an Integer
	Max           uint64   // of an Integer
	MaxBytes      int      // of Text, in UTF-8
	Padded        bool     // values are filled up to Length
	NoNUL         bool     // its text cannot hold the character 0
	Members       []string // of an ENUM or SET
	IsSet         bool     // it takes several members, with commas between
	NonFinite     bool     // it holds NaN and the infinities
	Duration      bool     // a Time that may be negative, or longer than a day
	RoundsSeconds bool     // an Other whose text has seconds, which the server would round to Scale
	UUID          bool
	RawBytes      bool // an Other that takes bytes as they are
	Untyped       bool // an Other that keeps a number as a number
	Doubles       bool // it keeps a number as a 64-bit integer or float
	NestedDoubles bool // so it does with the numbers inside JSON

	// How statements treat it.
	BaseType  string // for casts: quoted, and without a domain or modifiers
	Default   string // as the database spells it, where that is exact
	Collated  bool   // the server's comparison may ignore case and accents
	Opaque    bool   // only the server can tell whether two values are the same
	Listable  bool   // a list of parameters can carry its values exactly
	Immutable bool   // a new row may set it, and an update may not
	Fragile   bool   // assigning it to itself through an expression could change the row
}

// Required reports whether a new row must set the column.
func (c *Column) Required() bool {
	return !c.Nullable && !c.HasDefault && !c.Generated && !c.Computed
}

// SetInteger makes the column an Integer of so many bits.
func (c *Column) SetInteger(bits int, unsigned bool) {
	c.Kind, c.Max = Integer, ^uint64(0)>>(64-bits)
	if !unsigned {
		c.Max >>= 1
		c.Min = -int64(c.Max) - 1
	}
}
