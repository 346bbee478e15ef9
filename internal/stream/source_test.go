package stream

import (
	"reflect"
	"testing"
)

// The compiler keeps a struct in registers only up to four fields and four words.
func TestSourceFitsInRegisters(t *testing.T) {
	var check func(reflect.Type)
	check = func(typ reflect.Type) {
		if typ.Kind() != reflect.Struct {
			return
		}
		if words := typ.Size() / reflect.TypeFor[uintptr]().Size(); typ.NumField() > 4 || words > 4 {
			t.Errorf("%v has %d fields in %d words", typ, typ.NumField(), words)
		}
		for field := range typ.Fields() {
			check(field.Type)
		}
	}
	check(reflect.TypeFor[Source[string]]())
}
