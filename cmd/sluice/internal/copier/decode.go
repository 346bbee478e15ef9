package copier

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

const (
	// noColumn stands for the column of a field that has none.
	noColumn = -1
	// Records choose their field names, so only this many, this long, are remembered.
	maxKnownNames, maxKnownNameBytes = 4096, 256
)

var byteOrderMark = []byte("\uFEFF")

// A decoder turns JSON records into rows, one at a time and without allocating.
type decoder struct {
	config Config
	keys   keys

	input bytes.Buffer
	json  jsontext.Decoder

	// These go by one description of the table.
	table   *jdbc.Table
	layout  layout           // of the last record
	fields  map[string]field // by their names as the record spells them, quotes and all
	matches []match          // by column, for the record at hand
}

// A field is a name in a record.
type field struct {
	name     string
	column   int
	alike    bool // it differs from its column in more than letter case
	inKey    bool // its column is in the primary key
	computed bool // its column cannot be set
}

// A match is what a record has for one column. A field that is only alike waits
// for the end of the record, which may have a closer one.
type match struct {
	taken    bool
	waiting  field
	value    jsontext.Value // of the waiting field, if there is one
	position int            // of that in the layout
}

func newDecoder(config Config, tags tagger) *decoder {
	return &decoder{config: config, keys: keys{tags: tags}}
}

// follow forgets all that goes by another description of the table.
func (d *decoder) follow(table *jdbc.Table) {
	d.table, d.fields, d.matches = table, map[string]field{}, make([]match, len(table.Columns))
	d.layout.reset()
	d.keys.follow(table)
}

// decode fills row from a record. One with no value is a tombstone.
func (d *decoder) decode(row *jdbc.Row, record *kafka.Record) error {
	key, value := record.Key, record.Value
	if size := len(key) + len(value); size > d.config.MaxRecordBytes {
		return fmt.Errorf("the record has %d bytes and the limit is %d: raise --max-record-bytes", size, d.config.MaxRecordBytes)
	}
	if row.Table() != d.table {
		d.follow(row.Table())
	}
	d.keys.spelled = nil
	switch {
	case value == nil:
		return d.tombstone(row, record)
	case d.layout.match(value):
		for i := range d.layout.fields {
			d.use(row, &d.layout.fields[i].field, d.layout.values[i])
		}
	case len(key) == 0 && isBlank(value):
		// Tools that send a file line by line send its blank lines too. With a key,
		// a blank value may be meant as a tombstone, and is refused below.
		row.Skip()
		return nil
	default:
		if err := d.decodeAny(row, bytes.TrimPrefix(value, byteOrderMark)); err != nil {
			return err
		}
	}
	if row.Err() != nil {
		return nil
	}
	return d.completeKey(row, record)
}

// decodeAny fills row from any record, and remembers its layout.
func (d *decoder) decodeAny(row *jdbc.Row, record []byte) error {
	var unknown string
	var seen, stored int
	clear(d.matches)
	use := func(f field, value jsontext.Value) {
		if seen++; f.column != noColumn {
			stored, d.matches[f.column].taken = stored+1, true
		} else if seen-stored == 1 {
			unknown = f.name
		}
		d.use(row, &f, value)
	}
	d.layout.reset()
	last := 0 // where the value before ends
	err := d.eachField(record, func(f field, value jsontext.Value) {
		if f.computed {
			f.column, f.alike = noColumn, false
		}
		end := int(d.json.InputOffset())
		position := d.layout.add(record[last:end-len(value)], f)
		if last = end; f.alike && d.matches[f.column].value == nil {
			m := &d.matches[f.column]
			m.waiting, m.value, m.position = f, value, position
			return
		}
		if f.alike { // a second one, so the row refuses both
			use(f, d.matches[f.column].value)
		}
		use(f, value)
	})
	for i := range d.matches {
		if m := &d.matches[i]; m.value != nil {
			if m.taken && row.Err() == nil {
				m.waiting.column = noColumn
				d.layout.leaveOut(m.position)
			}
			use(m.waiting, m.value)
		}
	}
	switch {
	case err != nil: // broken JSON is only a bad record, whatever its fields seem to be called
	case seen > stored && !d.config.IgnoreUnknownFields:
		err = jdbc.Stop(fmt.Errorf("the field %.100q has no column that can be set in table %s: add one, or pass --ignore-unknown-fields",
			unknown, d.table.Name))
	case seen > 0 && stored == 0:
		err = fmt.Errorf("none of its fields, such as %.100q, has a column in table %s", unknown, d.table.Name)
	}
	if d.layout.end(record[last:]); err != nil || row.Err() != nil {
		d.layout.reset()
	}
	return err
}

func (d *decoder) field(quotedName []byte) field {
	if f, known := d.fields[string(quotedName)]; known {
		return f
	}
	name, _ := jsontext.AppendUnquote(nil, quotedName) // it is known to be valid
	f := field{name: string(name[:min(len(name), maxKnownNameBytes)]), column: noColumn}
	if column, found := d.table.Index(string(name)); found {
		c := &d.table.Columns[column]
		f.column, f.alike, f.computed = column, !strings.EqualFold(f.name, c.Name), c.Computed
		f.inKey = slices.Contains(d.table.Key, column)
	}
	if len(d.fields) < maxKnownNames && len(quotedName) <= maxKnownNameBytes {
		d.fields[string(quotedName)] = f
	}
	return f
}

// use puts a field of a record's value into row.
func (d *decoder) use(row *jdbc.Row, f *field, value jsontext.Value) {
	switch {
	case f.column == noColumn:
		row.Ignore(f.name)
	case !f.inKey:
		row.At(f.column).FromJSON(value)
	case value[0] != 'n': // a null key is a missing one
		d.keys.spelled = value
		row.At(f.column).FromJSON(value)
	}
}
