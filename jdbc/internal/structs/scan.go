package structs

import (
	"database/sql"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

// A Scanner reads rows into a T. It scans into one value that it keeps, so
// reflection is done once for each query and not for each row.
type Scanner[T any] struct {
	item    *T
	record  reflect.Value // what the columns go into: *item, or a value for a pointer T to copy
	copies  bool
	targets []any
}

// NewScanner returns a scanner for columns. It scans the columns after those into extra.
func NewScanner[T any](columns []*sql.ColumnType, extra []any) (*Scanner[T], error) {
	s := &Scanner[T]{item: new(T)}
	s.record = reflect.ValueOf(s.item).Elem()
	if t := s.record.Type(); t.Kind() == reflect.Pointer && isRecord(t.Elem()) {
		s.record, s.copies = reflect.New(t.Elem()).Elem(), true
	}
	t := s.record.Type()
	if !isRecord(t) {
		if len(columns) != 1 {
			return nil, fmt.Errorf("jdbc: the query has %d columns, so it needs a struct and not %v", len(columns), t)
		}
		s.targets = append([]any{columnTarget(columns[0], s.record)}, extra...)
		return s, nil
	}
	fields, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	var taken []int
	for _, columnType := range columns {
		column := columnType.Name()
		i, ok := schema.OnlyMatch(fields, func(f field) bool { return f.name == column })
		if !ok {
			i, ok = schema.OnlyMatch(fields, func(f field) bool { return f.matches(column) })
		}
		if !ok {
			return nil, fmt.Errorf("jdbc: no single field of %v stands for column %q: tag one `db:%[2]q`, or leave the column out", t, column)
		}
		if slices.Contains(taken, i) {
			return nil, fmt.Errorf("jdbc: two columns would go into field %s of %v: rename one with AS", fields[i].name, t)
		}
		taken = append(taken, i)
		s.targets = append(s.targets, columnTarget(columnType, s.record.FieldByIndex(fields[i].path)))
	}
	s.targets = append(s.targets, extra...)
	return s, nil
}

// Scan reads the current row.
func (s *Scanner[T]) Scan(rows *sql.Rows) (item T, err error) {
	if s.copies {
		s.record.SetZero()
	} else {
		*s.item = item // so that nothing is shared with the row before
	}
	if err := rows.Scan(s.targets...); err != nil {
		return item, err
	}
	if s.copies {
		fresh := reflect.New(s.record.Type())
		fresh.Elem().Set(s.record)
		reflect.ValueOf(s.item).Elem().Set(fresh)
	}
	return *s.item, nil
}

// columnTarget spares a time the detour through a Scanner, which would allocate.
func columnTarget(column *sql.ColumnType, v reflect.Value) any {
	if t := column.ScanType(); v.Type() == timeType && (t == timeType || t == reflect.TypeFor[sql.NullTime]()) {
		return v.Addr().Interface()
	}
	return scanTarget(v)
}

type scanFunc func(source any) error

func (f scanFunc) Scan(source any) error { return f(source) }

// scanTarget returns what Rows.Scan fills v through. It reads back what value.SetterOf
// writes and database/sql cannot read: times kept as text, and JSON.
func scanTarget(v reflect.Value) any {
	target, t := v.Addr().Interface(), v.Type()
	switch target := target.(type) {
	case sql.Scanner:
		return target
	case *time.Time:
		return scanFunc(func(source any) error { return scanTime(target, source) })
	case *sql.RawBytes: // the driver would reuse them under the subscriber
		return (*[]byte)(target)
	case *json.RawMessage:
		return scanText(func(text []byte) error { *target = slices.Clone(text); return nil })
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		if _, own := scanTarget(reflect.New(t.Elem()).Elem()).(scanFunc); own {
			return scanFunc(func(source any) error {
				if source == nil {
					return nil
				}
				v.Set(reflect.New(t.Elem()))
				return scanTarget(v.Elem()).(scanFunc)(source)
			})
		}
	case kind < reflect.Array || kind == reflect.String || kind == reflect.Interface:
	case v.Addr().Type().Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return scanText(target.(encoding.TextUnmarshaler).UnmarshalText)
	case kind == reflect.Array && t.Elem().Kind() == reflect.Uint8:
		return scanText(func(b []byte) error {
			if copy(v.Bytes(), b); b != nil && len(b) != t.Len() {
				return fmt.Errorf("%d bytes do not fit %v", len(b), t)
			}
			return nil
		})
	case kind != reflect.Slice || t.Elem().Kind() != reflect.Uint8:
		return scanText(func(text []byte) error { return json.Unmarshal(text, target) })
	}
	return target
}

// scanText calls read with each value that is not NULL.
func scanText(read func([]byte) error) scanFunc {
	return func(source any) error {
		var text sql.Null[[]byte]
		if err := text.Scan(source); err != nil || !text.Valid {
			return err
		}
		return read(text.V)
	}
}

func scanTime(target *time.Time, source any) error {
	switch source := source.(type) {
	case time.Time:
		*target = source
		return nil
	case string:
		if wall, offset, ok := literal.ParseTimestamp(source); ok {
			*target = wall.Add(-offset)
			return nil
		}
		return fmt.Errorf("%s is not a timestamp", literal.Excerpt(source))
	case []byte: // from MySQL, in a zone that only the DSN knows
		return errors.New("the driver gave bytes, not a time: use Open, or set parseTime=true in the DSN")
	}
	return fmt.Errorf("cannot read %v as a time.Time: for a column that may be NULL, use a pointer", source)
}
