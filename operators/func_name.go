package operators

import (
	"reflect"
	"runtime"
	"strings"
)

// labelled returns "ForEach(save)" for a function that has a name, for observers.
func labelled[F any](stage string, fn F) string {
	full := runtime.FuncForPC(reflect.ValueOf(fn).Pointer()).Name()
	name := strings.TrimSuffix(full[strings.LastIndexByte(full, '.')+1:], "-fm")
	if strings.TrimLeft(strings.TrimPrefix(name, "func"), "0123456789]") == "" {
		return stage
	}
	return stage + "(" + name + ")"
}
