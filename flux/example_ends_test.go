package flux_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/scheduler"
)

func ExampleFlux_Reduce() {
	fmt.Println(flux.Range(1, 5).Reduce(func(sum, v int) int { return sum + v }).Await(context.Background()))
	// Output: 15 <nil>
}

func ExampleFlux_Fold() {
	fmt.Println(flux.Just("fig", "apple", "pea").Fold(0, func(n int, s string) int { return n + len(s) }).Await(context.Background()))
	// Output: 11 <nil>
}

func ExampleFlux_Collect() {
	newCounts := func() map[int]int { return map[int]int{} }
	count := func(counts map[int]int, s string) map[int]int { counts[len(s)]++; return counts }
	fmt.Println(flux.Just("fig", "apple", "pea").Collect(newCounts, count).Await(context.Background()))
	// Output: map[3:2 5:1] <nil>
}

func ExampleFlux_Count() {
	fmt.Println(flux.Just("fig", "apple", "pea").Count().Await(context.Background()))
	// Output: 3 <nil>
}

func ExampleFlux_CollectList() {
	fmt.Println(flux.Just(1, 2).CollectList().Await(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_CollectSortedList() {
	fmt.Println(flux.Just("fig", "apple", "pea").CollectSortedList(strings.Compare).Await(context.Background()))
	// Output: [apple fig pea] <nil>
}

func ExampleFlux_CollectMap() {
	fmt.Println(flux.Just("fig", "apple", "pea").CollectMap(func(s string) int { return len(s) }).Await(context.Background()))
	// Output: map[3:pea 5:apple] <nil>
}

func ExampleFlux_Sort() {
	fmt.Println(flux.Just("fig", "apple", "pea").Sort(strings.Compare).ToSlice(context.Background()))
	// Output: [apple fig pea] <nil>
}

func ExampleFlux_Any() {
	fmt.Println(flux.Range(1, 5).Any(func(v int) bool { return v < 3 }).Await(context.Background()))
	// Output: true <nil>
}

func ExampleFlux_Every() {
	fmt.Println(flux.Range(1, 5).Every(func(v int) bool { return v < 3 }).Await(context.Background()))
	// Output: false <nil>
}

func ExampleFlux_HasElements() {
	fmt.Println(flux.Range(1, 5).HasElements().Await(context.Background()))
	// Output: true <nil>
}

func ExampleFlux_DoOnNext() {
	fmt.Println(flux.Just(1, 2).DoOnNext(func(v int) { fmt.Println("saw", v) }).ToSlice(context.Background()))
	// Output:
	// saw 1
	// saw 2
	// [1 2] <nil>
}

func ExampleFlux_DoOnSubscribe() {
	fmt.Println(flux.Just(1, 2).DoOnSubscribe(func() { fmt.Println("subscribed") }).ToSlice(context.Background()))
	// Output:
	// subscribed
	// [1 2] <nil>
}

func ExampleFlux_DoOnRequest() {
	fmt.Println(flux.Range(1, 5).DoOnRequest(func(n int64) { fmt.Println("asked for", n) }).Take(2).ToSlice(context.Background()))
	// Output:
	// asked for 2
	// [1 2] <nil>
}

func ExampleFlux_DoOnComplete() {
	fmt.Println(flux.Just(1, 2).DoOnComplete(func() { fmt.Println("complete") }).ToSlice(context.Background()))
	// Output:
	// complete
	// [1 2] <nil>
}

func ExampleFlux_DoOnError() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.DoOnError(func(err error) { fmt.Println("saw", err) }).ToSlice(context.Background()))
	// Output:
	// saw unexpected EOF
	// [1 2] unexpected EOF
}

func ExampleFlux_DoOnTerminate() {
	fmt.Println(flux.Just(1, 2).DoOnTerminate(func(err error) { fmt.Println("end:", err) }).ToSlice(context.Background()))
	// Output:
	// end: <nil>
	// [1 2] <nil>
}

func ExampleFlux_DoOnCancel() {
	fmt.Println(flux.Range(1, 5).DoOnCancel(func() { fmt.Println("cancelled") }).Take(1).ToSlice(context.Background()))
	// Output:
	// cancelled
	// [1] <nil>
}

func ExampleFlux_DoFinally() {
	fmt.Println(flux.Range(1, 5).DoFinally(func(end error) { fmt.Println("end:", end) }).Take(1).ToSlice(context.Background()))
	// Output:
	// end: context canceled
	// [1] <nil>
}

func ExampleFlux_DoOnEach() {
	fmt.Println(flux.Just(7).DoOnEach(func(s flux.Signal[int]) { fmt.Printf("%+v\n", s) }).ToSlice(context.Background()))
	// Output:
	// {Value:7 End:false Err:<nil>}
	// {Value:0 End:true Err:<nil>}
	// [7] <nil>
}

func ExampleFlux_DoOnDiscard() {
	report := func(v int, why reactive.Reason) { fmt.Println(v, why) }
	fmt.Println(flux.Range(1, 3).Filter(func(v int) bool { return v < 3 }).DoOnDiscard(report).ToSlice(context.Background()))
	// Output:
	// 3 filtered
	// [1 2] <nil>
}

func ExampleFlux_Log() {
	timeless := func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			return slog.Attr{}
		}
		return a
	}
	logger := slog.New(slog.NewTextHandler(os.Stdout, &slog.HandlerOptions{ReplaceAttr: timeless}))
	fmt.Println(flux.Just(7).PublishOn(scheduler.Single()).Log("numbers", flux.LogTo(logger)).ToSlice(context.Background()))
	// Output:
	// level=INFO msg=subscribe stream=numbers
	// level=INFO msg=request stream=numbers n=unbounded
	// level=INFO msg=next stream=numbers item=7 worker=single-1
	// level=INFO msg=complete stream=numbers worker=single-1
	// [7] <nil>
}

func ExampleFlux_Name() {
	fmt.Println(flux.Just("x").TryMap(strconv.Atoi).Name("parse").ToSlice(context.Background()))
	// Output: [] parse: strconv.Atoi: parsing "x": invalid syntax
}

func ExampleFlux_OnErrorResume() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.OnErrorResume(func(error) flux.Flux[int] { return flux.Just(8, 9) }).ToSlice(context.Background()))
	// Output: [1 2 8 9] <nil>
}

func ExampleFlux_OnErrorReturn() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.OnErrorReturn(-1).ToSlice(context.Background()))
	// Output: [1 2 -1] <nil>
}

func ExampleFlux_OnErrorMap() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.OnErrorMap(func(err error) error { return fmt.Errorf("reading: %w", err) }).ToSlice(context.Background()))
	// Output: [1 2] reading: unexpected EOF
}

func ExampleFlux_OnErrorComplete() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.OnErrorComplete().ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_Retry() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.Retry(1, flux.Backoff(time.Millisecond, time.Second)).ToSlice(context.Background()))
	// Output: [1 2 1 2] unexpected EOF
}

func ExampleFlux_ConcatWith() {
	fmt.Println(flux.Just(1, 2).ConcatWith(flux.Just(3)).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_StartWith() {
	fmt.Println(flux.Just(1, 2).StartWith(0).ToSlice(context.Background()))
	// Output: [0 1 2] <nil>
}

func ExampleFlux_MergeWith() {
	fmt.Println(flux.Just(1, 2).MergeWith(flux.Just(3)).Count().Await(context.Background()))
	// Output: 3 <nil>
}

func ExampleFlux_SwitchIfEmpty() {
	fmt.Println(flux.Empty[int]().SwitchIfEmpty(flux.Just(1, 2)).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_DefaultIfEmpty() {
	fmt.Println(flux.Empty[int]().DefaultIfEmpty(7).ToSlice(context.Background()))
	// Output: [7] <nil>
}

func ExampleFlux_Then() {
	fmt.Println(flux.Range(1, 5).Then(flux.Value("done")).Await(context.Background()))
	// Output: done <nil>
}

func ExampleFlux_ThenMany() {
	fmt.Println(flux.Range(1, 5).ThenMany(flux.Just("a", "b")).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_FlatMap() {
	tens := func(v int) flux.Flux[int] { return flux.Range(10*v, 2) }
	fmt.Println(flux.Just(1, 2).FlatMap(tens, flux.Concurrency(8), flux.Ordered()).ToSlice(context.Background()))
	// Output: [10 11 20 21] <nil>
}

func ExampleFlux_ConcatMap() {
	fmt.Println(flux.Just(1, 2).ConcatMap(func(v int) flux.Flux[int] { return flux.Just(v, -v) }).ToSlice(context.Background()))
	// Output: [1 -1 2 -2] <nil>
}

func ExampleFlux_FlatMapMono() {
	square := func(v int) flux.Mono[int] {
		return flux.Call(func(context.Context) (int, error) { return v * v, nil })
	}
	fmt.Println(flux.Just(1, 2).FlatMapMono(square, flux.Ordered()).ToSlice(context.Background()))
	// Output: [1 4] <nil>
}

func ExampleFlux_FlatMapSlice() {
	fmt.Println(flux.Just("to be", "or not").FlatMapSlice(strings.Fields).Skip(1).ToSlice(context.Background()))
	// Output: [be or not] <nil>
}

func ExampleFlux_FlatMapSeq() {
	fmt.Println(flux.Just("to be", "or not").FlatMapSeq(strings.FieldsSeq).Take(3).ToSlice(context.Background()))
	// Output: [to be or] <nil>
}

func ExampleFlux_Expand() {
	children := func(v int) flux.Flux[int] {
		if v > 3 {
			return flux.Empty[int]()
		}
		return flux.Just(2*v, 2*v+1)
	}
	fmt.Println(flux.Just(1).Expand(children).ToSlice(context.Background()))
	// Output: [1 2 3 4 5 6 7] <nil>
}

func ExampleFlux_DelayUntil() {
	audit := func(v int) flux.Mono[int] {
		return flux.Call(func(context.Context) (int, error) { return fmt.Println("audited", v) })
	}
	fmt.Println(flux.Just(1, 2).DelayUntil(audit).ToSlice(context.Background()))
	// Output:
	// audited 1
	// audited 2
	// [1 2] <nil>
}

func ExampleFlux_ToSlice() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	fmt.Println(failing.ToSlice(context.Background()))
	// Output: [1 2] unexpected EOF
}

func ExampleFlux_ForEach() {
	fmt.Println(flux.Just(1, 2).ForEach(context.Background(), func(v int) error {
		_, err := fmt.Println(v)
		return err
	}))
	// Output:
	// 1
	// 2
	// <nil>
}

func ExampleFlux_All() {
	failing := flux.Just(1, 2).ConcatWith(flux.Error[int](io.ErrUnexpectedEOF))
	for v, err := range failing.All(context.Background()) {
		fmt.Println(v, err)
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 0 unexpected EOF
}

func ExampleFlux_BlockFirst() {
	fmt.Println(flux.Range(1, 5).BlockFirst(context.Background()))
	// Output: 1 <nil>
}

func ExampleFlux_BlockLast() {
	fmt.Println(flux.Range(1, 5).BlockLast(context.Background()))
	// Output: 5 <nil>
}

func ExampleFlux_Subscribe() {
	flux.Just(1, 2).Subscribe(context.Background(), new(printer))
	// Output:
	// 1
	// 2
	// done
}

// printer asks for one item at a time.
type printer struct{ up reactive.Subscription }

func (p *printer) OnSubscribe(up reactive.Subscription) { p.up = up; up.Request(1) }
func (p *printer) OnNext(v int)                         { fmt.Println(v); p.up.Request(1) }
func (p *printer) OnError(err error)                    { fmt.Println(err) }
func (p *printer) OnComplete()                          { fmt.Println("done") }
