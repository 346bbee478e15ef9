package contract

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const programHead = `package main

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
)

func main() {
	ctx := context.Background()
`

// Each type has a layout of its own, so that no two share compiled code.
const programPart = `
	type item%[1]d struct {
		name string
		n    [%[1]d]int
	}
	fmt.Println(flux.Range(0, 9).
		Map(func(i int) item%[1]d { return item%[1]d{n: [%[1]d]int{i}} }).
		Filter(func(v item%[1]d) bool { return v.n[0] > 0 }).
		%[2]s.
		ToSlice(ctx))
`

// BenchmarkCompile reports the CPU time to compile and link a program with 20
// element types, each in a pipeline of a source, three stages and an end, once Sluice itself is built.
func BenchmarkCompile(b *testing.B) {
	stages := []string{"Take(5)", "Buffer(2)", "PublishOn(scheduler.Single())", "BufferTimeout(2, time.Second)"}
	var program strings.Builder
	program.WriteString(programHead)
	for i := range 20 {
		fmt.Fprintf(&program, programPart, i+1, stages[i%len(stages)])
	}
	source := filepath.Join(b.TempDir(), "main.go")
	build := func() time.Duration {
		text := fmt.Sprintf("%s}\n\nconst notCached = %d\n", &program, time.Now().UnixNano())
		if err := os.WriteFile(source, []byte(text), 0o600); err != nil {
			b.Fatal(err)
		}
		cmd := exec.Command("go", "build", "-o", source+".out", source)
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	build()
	var cpu time.Duration
	for b.Loop() {
		cpu += build()
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s/op")
}
