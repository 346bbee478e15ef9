package jdbc

import (
	"fmt"
	"math"
	"reflect"
	"runtime"
	"testing"
)

func checkBox[V int64 | uint64 | float64 | string | []byte](t *testing.T, values ...V) {
	var s slab[V]
	var boxed []any
	for i := range 100 { // over several slabs
		boxed = append(boxed, s.box(values[i%len(values)], 8))
	}
	s = nil
	runtime.GC()
	for i, got := range boxed {
		if want := values[i%len(values)]; !reflect.DeepEqual(got, any(want)) || !reflect.DeepEqual(got.(V), want) {
			t.Fatalf("box gave %#v for %#v: Go's layout of interfaces has changed, so box must go", got, want)
		}
	}
}

func TestBoxAgreesWithGo(t *testing.T) {
	checkBox[int64](t, 0, 7, math.MinInt64)
	checkBox[uint64](t, 0, math.MaxUint64)
	checkBox(t, 0, -1.5)
	checkBox(t, "", "pear")
	checkBox(t, []byte{}, []byte("pear"))
}

// A driver or a wrapper around it may keep its arguments, as for a log.
func TestArgumentsOutliveTheirBatch(t *testing.T) {
	var b batch[int]
	var binder binder
	var kept []any
	for i := range 3 {
		b.text = append(b.text, 'a'+byte(i))
		b.values = append(b.values, value{form: formInt, bits: uint64(1000 + i)}, value{form: formText, size: 1}, value{form: formBytes, size: 1})
		for _, arg := range binder.bind(&b.cells, []batchRow{{shape: &shape{params: []int{0, 1, 2}}}}) {
			kept = append(kept, arg.Value)
		}
		binder.forget()
		b.reset()
	}
	if got := fmt.Sprint(kept); got != "[1000 a [97] 1001 b [98] 1002 c [99]]" {
		t.Fatal(got)
	}
}
