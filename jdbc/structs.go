package jdbc

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// No type parameter can list a struct's fields, so this file reflects. It does
// so once for each run, and leaves one small function for each field.

// A field is a struct field that stands for a column.
type field struct {
	name     string // of the column
	tagged   bool   // the name is from a tag, and so exact but for letter case
	path     []int
	typ      reflect.Type
	omitZero bool
	keepZero bool
}

var (
	timeType      = reflect.TypeFor[time.Time]()
	valuerType    = reflect.TypeFor[driver.Valuer]()
	scannerType   = reflect.TypeFor[sql.Scanner]()
	marshalerType = reflect.TypeFor[encoding.TextMarshaler]()
)

// isRecord reports whether t is a struct of columns, as opposed to one value.
func isRecord(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return t.Kind() == reflect.Struct && t != timeType && !p.Implements(valuerType) && !p.Implements(scannerType)
}

func fieldsOf(t reflect.Type) ([]field, error) {
	var fields []field
	var whole [][]int // embedded structs that are not flattened
	for _, f := range reflect.VisibleFields(t) {
		if slices.ContainsFunc(whole, func(path []int) bool { return len(f.Index) > len(path) && slices.Equal(f.Index[:len(path)], path) }) {
			continue
		}
		tag := strings.Split(f.Tag.Get("db"), ",")
		if f.Anonymous && tag[0] == "" {
			if f.Type.Kind() == reflect.Pointer && isRecord(f.Type.Elem()) {
				return nil, fmt.Errorf("jdbc: %v embeds the pointer %v: embed the struct itself, or tag it `db:\"-\"`", t, f.Type)
			}
			if isRecord(f.Type) {
				continue
			}
		}
		whole = append(whole, f.Index)
		if !f.IsExported() || tag[0] == "-" {
			continue
		}
		next := field{name: f.Name, path: f.Index, typ: f.Type}
		if tag[0] != "" {
			next.name, next.tagged = tag[0], true
		}
		for _, option := range tag[1:] {
			switch strings.TrimSpace(option) {
			case "omitzero", "omitempty":
				next.omitZero = true
			case "keepzero":
				next.keepZero = true
			default:
				return nil, fmt.Errorf("jdbc: field %s of %v: unknown option %q in its db tag", f.Name, t, option)
			}
		}
		fields = append(fields, next)
	}
	return fields, nil
}

// matches lets the field UserID stand for the column user_id.
func (f field) matches(column string) bool {
	return strings.EqualFold(f.name, column) || !f.tagged && strings.EqualFold(f.name, strings.ReplaceAll(column, "_", ""))
}

// structFiller returns the row function for a T that is a struct, or points to one.
func structFiller[T any](table *Table) (func(*Row, T) error, error) {
	current := new(T) // addressable, so that reading a field copies nothing
	item := reflect.ValueOf(current).Elem()
	record := item.Type()
	if record.Kind() == reflect.Pointer {
		record = record.Elem()
	}
	if !isRecord(record) {
		return nil, fmt.Errorf("jdbc: Into needs a struct, not %v: use IntoFunc", item.Type())
	}
	fields, err := fieldsOf(record)
	if err != nil {
		return nil, err
	}
	type step struct {
		column int
		path   []int
		set    setter
	}
	var steps []step
	for _, f := range fields {
		column, ok := table.Index(f.name)
		if !ok {
			column, ok = onlyMatch(table.Columns, func(c Column) bool { return f.matches(c.Name) })
		}
		switch {
		case !ok:
			return nil, fmt.Errorf("jdbc: table %q has no column for %s of %v: tag the field `db:\"column\"`, or `db:\"-\"` to leave it out",
				table.Name, f.name, record)
		case slices.ContainsFunc(steps, func(s step) bool { return s.column == column }):
			return nil, fmt.Errorf("jdbc: two fields of %v stand for column %q", record, table.Columns[column].Name)
		case !table.Columns[column].Computed:
			steps = append(steps, step{column, f.path, f.setter(&table.Columns[column])})
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("jdbc: %v has no exported field to write", record)
	}
	return func(row *Row, v T) error {
		*current = v
		record := reflect.Indirect(item)
		if !record.IsValid() {
			return errors.New("the item is a nil pointer")
		}
		for _, s := range steps {
			s.set(row.At(s.column), record.FieldByIndex(s.path))
		}
		return nil
	}, nil
}

// A setter sets a cell from an addressable value.
type setter func(Cell, reflect.Value)

func (f field) setter(column *Column) setter {
	set := setterOf(f.typ)
	if f.omitZero {
		return func(c Cell, v reflect.Value) {
			if !v.IsZero() {
				set(c, v)
			}
		}
	}
	if zero := reflect.Zero(f.typ); !column.Generated || f.keepZero || !zero.CanInt() && !zero.CanUint() {
		return set
	}
	// One 0 is a key like any other. More are most likely keys that were left
	// for the database to generate, and would all overwrite one row.
	seenZero := false
	return func(c Cell, v reflect.Value) {
		if v.IsZero() {
			if seenZero {
				c.row.fail(Stop(fmt.Errorf("generated column %q is 0 in several items: tag the field `db:\",omitzero\"` "+
					"to have it generated, or `db:\",keepzero\"` to store 0", column.Name)))
			}
			seenZero = true
		}
		set(c, v)
	}
}

func setterOf(t reflect.Type) setter {
	switch p := reflect.PointerTo(t); {
	case t == timeType:
		return func(c Cell, v reflect.Value) { c.Time(*v.Addr().Interface().(*time.Time)) }
	case t == reflect.TypeFor[json.Number]():
		return func(c Cell, v reflect.Value) { c.Number(viewBytes(v.String())) }
	case t == reflect.TypeFor[json.RawMessage]():
		return orNull(func(c Cell, v reflect.Value) { c.JSON(v.Bytes()) })
	case p.Implements(valuerType):
		return func(c Cell, v reflect.Value) { c.valuer(v.Addr().Interface().(driver.Valuer)) }
	case p.Implements(marshalerType) && t.Kind() >= reflect.Array && t.Kind() != reflect.String:
		return setMarshalledText
	}
	switch zero := reflect.Zero(t); {
	case zero.CanInt():
		return func(c Cell, v reflect.Value) { c.Int(v.Int()) }
	case zero.CanUint():
		return func(c Cell, v reflect.Value) { c.Uint(v.Uint()) }
	case zero.CanFloat():
		bits := t.Bits()
		return func(c Cell, v reflect.Value) { c.floatOfSize(v.Float(), bits) }
	}
	marshal := func(c Cell, v reflect.Value) { c.marshal(v.Addr().Interface()) }
	switch t.Kind() {
	case reflect.Bool:
		return func(c Cell, v reflect.Value) { c.Bool(v.Bool()) }
	case reflect.String:
		return func(c Cell, v reflect.Value) { c.String(v.String()) }
	case reflect.Pointer:
		set := setterOf(t.Elem())
		return orNull(func(c Cell, v reflect.Value) { set(c, v.Elem()) })
	case reflect.Interface:
		return func(c Cell, v reflect.Value) { c.Value(v.Interface()) }
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return func(c Cell, v reflect.Value) { c.Bytes(v.Bytes()) }
		}
	}
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		return orNull(marshal)
	}
	return marshal
}

func orNull(set setter) setter {
	return func(c Cell, v reflect.Value) {
		if v.IsNil() {
			c.Null()
		} else {
			set(c, v)
		}
	}
}

func setMarshalledText(c Cell, v reflect.Value) {
	if c.column.Kind == JSON {
		c.marshal(v.Addr().Interface())
	} else if text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText(); err != nil {
		c.refuse(err)
	} else {
		c.Text(text)
	}
}
