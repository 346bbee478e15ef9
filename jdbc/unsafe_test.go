package jdbc

import (
	"fmt"
	"testing"
)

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
