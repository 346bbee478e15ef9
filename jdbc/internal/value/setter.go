package value

import (
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"reflect"
	"time"

	"github.com/sluice/sluice/jdbc/internal/literal"
	"github.com/sluice/sluice/jdbc/internal/schema"
)

var (
	timeType      = reflect.TypeFor[time.Time]()
	valuerType    = reflect.TypeFor[driver.Valuer]()
	marshalerType = reflect.TypeFor[encoding.TextMarshaler]()
)

// A Setter sets a cell from an addressable value.
type Setter func(Cell, reflect.Value)

// SetterOf returns the setter for a Go type. It reflects once, so that the setter need not.
func SetterOf(t reflect.Type) Setter {
	switch p := reflect.PointerTo(t); {
	case t == timeType:
		return func(c Cell, v reflect.Value) { c.Time(*v.Addr().Interface().(*time.Time)) }
	case t == reflect.TypeFor[json.Number]():
		return func(c Cell, v reflect.Value) { c.Number(literal.ViewBytes(v.String())) }
	case t == reflect.TypeFor[json.RawMessage]():
		return orNull(func(c Cell, v reflect.Value) { c.JSON(v.Bytes()) })
	case t == reflect.TypeFor[time.Duration]():
		return func(c Cell, v reflect.Value) { c.duration(time.Duration(v.Int())) }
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
	marshal := func(c Cell, v reflect.Value) {
		if c.column.Structure == schema.Composite && (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) {
			c.setComposite(v)
		} else {
			c.marshal(v.Addr().Interface())
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return func(c Cell, v reflect.Value) { c.Bool(v.Bool()) }
	case reflect.String:
		return func(c Cell, v reflect.Value) { c.String(v.String()) }
	case reflect.Pointer:
		set := SetterOf(t.Elem())
		return orNull(func(c Cell, v reflect.Value) { set(c, v.Elem()) })
	case reflect.Interface:
		return func(c Cell, v reflect.Value) { c.Value(v.Interface()) }
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return func(c Cell, v reflect.Value) { c.Bytes(v.Bytes()) }
		}
	}
	list := func(c Cell, v reflect.Value) {
		if c.column.Structure == schema.Array {
			c.setAppended(FormText, c.appendSlice(c.row.Text, v, 1))
		} else {
			marshal(c, v)
		}
	}
	switch t.Kind() {
	case reflect.Array:
		return list
	case reflect.Slice:
		return orNull(list)
	case reflect.Map:
		return orNull(marshal)
	}
	return marshal
}

func orNull(set Setter) Setter {
	return func(c Cell, v reflect.Value) {
		if v.IsNil() {
			c.Null()
		} else {
			set(c, v)
		}
	}
}

func setMarshalledText(c Cell, v reflect.Value) {
	if c.column.Kind == schema.JSON {
		c.marshal(v.Addr().Interface())
	} else if text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText(); err != nil {
		c.refuse(err)
	} else {
		c.Text(text)
	}
}
