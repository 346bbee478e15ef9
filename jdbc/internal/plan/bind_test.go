package plan

import (
	"fmt"
	"testing"

	"github.com/sluice/sluice/jdbc/internal/value"
)

// A driver or a wrapper around it may keep its arguments, as for a log.
func TestArgumentsOutliveTheirBatch(t *testing.T) {
	var cells Cells
	var binder binder
	var kept []any
	for i := range 3 {
		row := cells.Add(Row{Statement: &Statement{params: []int{0, 1, 2}}}, &value.Row{
			Text:   []byte{'a' + byte(i)},
			Values: []value.Value{{Form: value.FormInt, Bits: uint64(1000 + i)}, {Form: value.FormText, Size: 1}, {Form: value.FormBytes, Size: 1}},
		})
		for _, arg := range binder.bind(&cells, []Row{row}) {
			kept = append(kept, arg.Value)
		}
		binder.forget()
		cells.Reset()
	}
	if got := fmt.Sprint(kept); got != "[1000 a [97] 1001 b [98] 1002 c [99]]" {
		t.Fatal(got)
	}
}
