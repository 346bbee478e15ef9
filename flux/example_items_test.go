package flux_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

func ExampleRange() {
	fmt.Println(flux.Range(5, 3).ToSlice(context.Background()))
	// Output: [5 6 7] <nil>
}

func ExampleJust() {
	fmt.Println(flux.Just("a", "b").ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFromSlice() {
	fmt.Println(flux.FromSlice([]int{1, 2}).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFrom() {
	var publisher reactive.Publisher[int] = flux.Value(7)
	fmt.Println(flux.From(publisher).ToSlice(context.Background()))
	// Output: [7] <nil>
}

func ExampleError() {
	fmt.Println(flux.Error[int](io.EOF).ToSlice(context.Background()))
	// Output: [] EOF
}

func ExampleEmpty() {
	fmt.Println(flux.Empty[int]().ToSlice(context.Background()))
	// Output: [] <nil>
}

func ExampleNever() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Millisecond)
	defer cancel()
	fmt.Println(flux.Never[int]().ToSlice(ctx))
	// Output: [] context deadline exceeded
}

func ExampleCreate() {
	numbers := flux.Create(sink.Buffer(16), func(_ context.Context, s *sink.Sink[int]) error {
		for i := 0; s.Next(i); i++ {
		}
		return nil
	})
	fmt.Println(numbers.Take(3).ToSlice(context.Background()))
	// Output: [0 1 2] <nil>
}

func ExampleGenerate() {
	fibonacci := flux.Generate([2]int{0, 1}, func(pair *[2]int) (int, error) {
		if pair[1] > 10 {
			return 0, flux.ErrDone
		}
		pair[0], pair[1] = pair[1], pair[0]+pair[1]
		return pair[0], nil
	})
	fmt.Println(fibonacci.ToSlice(context.Background()))
	// Output: [1 1 2 3 5 8] <nil>
}

func ExampleDefer() {
	runs := 0
	numbered := flux.Defer(func(context.Context) flux.Flux[int] { runs++; return flux.Just(runs) })
	fmt.Println(numbered.Repeat(2).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleUsing() {
	rows := flux.Using(
		func(context.Context) (string, error) { return "connection", nil },
		func(conn string) flux.Flux[string] { return flux.Just("row of "+conn, "another") },
		func(conn string, end error) error { fmt.Println("closing", conn, "after:", end); return nil })
	fmt.Println(rows.Take(1).ToSlice(context.Background()))
	// Output:
	// closing connection after: context canceled
	// [row of connection] <nil>
}

func ExampleConcat() {
	fmt.Println(flux.Concat(flux.Just(1, 2), flux.Just(3)).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleMerge() {
	fmt.Println(flux.Merge(flux.Just(1, 3), flux.Just(2)).Sort(cmp.Compare).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleMergeAll() {
	sources := []flux.Flux[int]{flux.Just(1).DelayElements(time.Millisecond), flux.Just(2)}
	fmt.Println(flux.MergeAll(sources, flux.Ordered()).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleSkipIf() {
	isSyntax := func(err error) bool { return errors.Is(err, strconv.ErrSyntax) }
	fmt.Println(flux.Just("1", "two", "3").TryMap(strconv.Atoi, flux.SkipIf(isSyntax)).ToSlice(context.Background()))
	// Output: [1 3] <nil>
}

func ExampleRetryItem() {
	var failed atomic.Bool
	flaky := func(_ context.Context, v int) (int, error) {
		if v == 2 && !failed.Swap(true) {
			return 0, io.ErrUnexpectedEOF
		}
		return 10 * v, nil
	}
	retry := flux.RetryItem(3, flux.Backoff(time.Millisecond, time.Second))
	fmt.Println(flux.Just(1, 2, 3).MapAsync(2, flaky, retry).ToSlice(context.Background()))
	// Output: [10 20 30] <nil>
}

func ExampleDrain() {
	fmt.Println(flux.Drain(context.Background(), flux.Range(1, 2), new(printer)))
	// Output:
	// 1
	// 2
	// done
	// <nil>
}

func ExampleFlux_Repeat() {
	fmt.Println(flux.Just(1, 2).Repeat(1).ToSlice(context.Background()))
	// Output: [1 2 1 2] <nil>
}

func ExampleFlux_Map() {
	fmt.Println(flux.Just("fig", "apple", "pea").Map(strings.ToUpper).ToSlice(context.Background()))
	// Output: [FIG APPLE PEA] <nil>
}

func ExampleFlux_TryMap() {
	fmt.Println(flux.Just("1", "two", "3").TryMap(strconv.Atoi).ToSlice(context.Background()))
	// Output: [1] strconv.Atoi: parsing "two": invalid syntax
}

func ExampleFlux_Handle() {
	odd := flux.Range(1, 9).Handle(func(v int) (string, bool, error) {
		if v > 4 {
			return "", false, flux.ErrDone
		}
		return fmt.Sprint("#", v), v%2 == 1, nil
	})
	fmt.Println(odd.ToSlice(context.Background()))
	// Output: [#1 #3] <nil>
}

func ExampleFlux_Index() {
	fmt.Println(flux.Just("fig", "apple", "pea").Index(func(i int, s string) string { return strconv.Itoa(i) + s }).ToSlice(context.Background()))
	// Output: [0fig 1apple 2pea] <nil>
}

func ExampleFlux_Scan() {
	fmt.Println(flux.Range(1, 5).Scan(func(sum, v int) int { return sum + v }).ToSlice(context.Background()))
	// Output: [1 3 6 10 15] <nil>
}

func ExampleFlux_ScanFrom() {
	fmt.Println(flux.Just(1, 2).ScanFrom(100, func(sum, v int) int { return sum + v }).ToSlice(context.Background()))
	// Output: [100 101 103] <nil>
}

func ExampleFlux_Transform() {
	middle := func(f flux.Flux[int]) flux.Flux[int] { return f.Skip(1).SkipLast(1) }
	fmt.Println(flux.Range(1, 5).Transform(middle).ToSlice(context.Background()))
	// Output: [2 3 4] <nil>
}

func ExampleFlux_TransformDeferred() {
	gaps := func(_ context.Context, f flux.Flux[int]) flux.Flux[int] {
		last := 0 // one for each subscription
		return f.Map(func(v int) (gap int) { gap, last = v-last, v; return gap })
	}
	fmt.Println(flux.Just(1, 4, 9).TransformDeferred(gaps).Repeat(1).ToSlice(context.Background()))
	// Output: [1 3 5 1 3 5] <nil>
}

func ExampleFlux_ContextWrite() {
	type userKey struct{}
	greeting := flux.Defer(func(ctx context.Context) flux.Flux[any] { return flux.Just(ctx.Value(userKey{})) })
	signIn := func(ctx context.Context) context.Context { return context.WithValue(ctx, userKey{}, "ada") }
	fmt.Println(greeting.ContextWrite(signIn).ToSlice(context.Background()))
	// Output: [ada] <nil>
}

func ExampleFlux_Filter() {
	fmt.Println(flux.Range(1, 5).Filter(func(v int) bool { return v < 3 }).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_FilterWhen() {
	allowed := func(v int) flux.Mono[bool] {
		return flux.Call(func(context.Context) (bool, error) { return v%2 == 0, nil })
	}
	fmt.Println(flux.Range(1, 5).FilterWhen(allowed).ToSlice(context.Background()))
	// Output: [2 4] <nil>
}

func ExampleFlux_Take() {
	fmt.Println(flux.Range(1, 5).Take(2).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_TakeWhile() {
	fmt.Println(flux.Range(1, 5).TakeWhile(func(v int) bool { return v < 3 }).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_TakeUntil() {
	fmt.Println(flux.Range(1, 5).TakeUntil(func(v int) bool { return v == 3 }).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_TakeUntilOther() {
	var stop flux.Promise[bool]
	seen := func(v int) {
		if v == 2 {
			stop.Complete(true)
		}
	}
	fmt.Println(flux.Just(1, 2).ConcatWith(flux.Never[int]()).DoOnNext(seen).TakeUntilOther(stop.Mono()).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_TakeLast() {
	fmt.Println(flux.Range(1, 5).TakeLast(2).ToSlice(context.Background()))
	// Output: [4 5] <nil>
}

func ExampleFlux_Skip() {
	fmt.Println(flux.Range(1, 5).Skip(3).ToSlice(context.Background()))
	// Output: [4 5] <nil>
}

func ExampleFlux_SkipWhile() {
	fmt.Println(flux.Just(1, 5, 2).SkipWhile(func(v int) bool { return v < 3 }).ToSlice(context.Background()))
	// Output: [5 2] <nil>
}

func ExampleFlux_Distinct() {
	fmt.Println(flux.Just("fig", "apple", "pea").Distinct(func(s string) int { return len(s) }).ToSlice(context.Background()))
	// Output: [fig apple] <nil>
}

func ExampleFlux_DistinctUntilChanged() {
	fmt.Println(flux.Just("a", "A", "b", "a").DistinctUntilChanged(strings.ToLower).ToSlice(context.Background()))
	// Output: [a b a] <nil>
}

func ExampleFlux_Next() {
	fmt.Println(flux.Range(1, 5).Next().Await(context.Background()))
	// Output: 1 <nil>
}

func ExampleFlux_Last() {
	fmt.Println(flux.Range(1, 5).Last().Await(context.Background()))
	// Output: 5 <nil>
}

func ExampleFlux_Single() {
	fmt.Println(flux.Just(1, 2).Single().Await(context.Background()))
	// Output: 0 sluice: more than one value
}

func ExampleFlux_SingleOrEmpty() {
	fmt.Println(flux.Empty[int]().SingleOrEmpty().DefaultIfEmpty(-1).Await(context.Background()))
	// Output: -1 <nil>
}

func ExampleFlux_IgnoreElements() {
	fmt.Println(flux.Range(1, 5).IgnoreElements().Flux().ToSlice(context.Background()))
	// Output: [] <nil>
}
