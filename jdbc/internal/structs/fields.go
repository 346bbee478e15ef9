// Package structs maps the fields of structs to columns, for writing and for reading.
package structs

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/jdbc/internal/schema"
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
	timeType    = reflect.TypeFor[time.Time]()
	valuerType  = reflect.TypeFor[driver.Valuer]()
	scannerType = reflect.TypeFor[sql.Scanner]()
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
	return strings.EqualFold(f.name, column) || !f.tagged && schema.Alike(f.name, column)
}
