package structs

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/sluice/sluice/jdbc/internal/dialect"
	"github.com/sluice/sluice/jdbc/internal/schema"
	"github.com/sluice/sluice/jdbc/internal/value"
)

// Filler returns the row function for a T that is a struct, or points to one.
func Filler[T any](table *schema.Table) (func(*value.Row, T) error, error) {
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
		set    value.Setter
	}
	var steps []step
	for _, f := range fields {
		column, ok := table.Index(f.name)
		switch {
		case !ok || !f.matches(table.Columns[column].Name):
			return nil, fmt.Errorf("jdbc: table %q has no column for %s of %v: tag the field `db:\"column\"`, or `db:\"-\"` to leave it out",
				table.Label, f.name, record)
		case slices.ContainsFunc(steps, func(s step) bool { return s.column == column }):
			return nil, fmt.Errorf("jdbc: two fields of %v stand for column %q", record, table.Columns[column].Name)
		case !table.Columns[column].Computed:
			steps = append(steps, step{column, f.path, f.setter(&table.Columns[column])})
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("jdbc: %v has no exported field to write", record)
	}
	return func(row *value.Row, v T) error {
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

func (f field) setter(column *schema.Column) value.Setter {
	set := value.SetterOf(f.typ)
	if f.omitZero {
		return func(c value.Cell, v reflect.Value) {
			if !v.IsZero() {
				set(c, v)
			}
		}
	}
	if zero := reflect.Zero(f.typ); !column.Generated || f.keepZero || !zero.CanInt() && !zero.CanUint() && zero.Kind() != reflect.String && zero.Kind() != reflect.Array {
		return set
	}
	// One 0 is a key like any other. More are most likely keys that were left
	// for the database to generate, and would all overwrite one row.
	seenZero := false
	return func(c value.Cell, v reflect.Value) {
		if v.IsZero() {
			if seenZero {
				c.Fail(dialect.Stop(fmt.Errorf("generated column %q is zero in several items: tag the field `db:\",omitzero\"` "+
					"to have it generated, or `db:\",keepzero\"` to store it", column.Name)))
			}
			seenZero = true
		}
		set(c, v)
	}
}
