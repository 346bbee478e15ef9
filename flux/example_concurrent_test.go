package flux_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func ExampleInterval() {
	fmt.Println(flux.Interval(time.Millisecond).Take(3).ToSlice(context.Background()))
	// Output: [0 1 2] <nil>
}

func ExampleFlux_Timeout() {
	_, err := flux.Never[string]().Timeout(time.Millisecond).ToSlice(context.Background())
	fmt.Println(errors.Is(err, flux.ErrTimeout), err)
	// Output: true sluice: timeout: no item for 1ms
}

func ExampleFlux_DelayElements() {
	fmt.Println(flux.Just("ready", "steady", "go").DelayElements(time.Millisecond).ToSlice(context.Background()))
	// Output: [ready steady go] <nil>
}

func ExampleFlux_DelaySubscription() {
	backup := flux.Just("backup").DelaySubscription(time.Minute) // asked only if the primary is slow
	fmt.Println(flux.FirstWithValue(flux.Just("primary"), backup).ToSlice(context.Background()))
	// Output: [primary] <nil>
}

func ExampleFlux_RateLimit() {
	fmt.Println(flux.Range(1, 5).RateLimit(2, time.Millisecond).ToSlice(context.Background()))
	// Output: [1 2 3 4 5] <nil>
}

func ExampleFlux_Sample() {
	progress := flux.Range(1, 100)
	fmt.Println(progress.Sample(time.Minute).ToSlice(context.Background()))
	// Output: [100] <nil>
}

func ExampleFlux_SampleFirst() {
	clicks := flux.Just("click", "double click")
	fmt.Println(clicks.SampleFirst(time.Minute).ToSlice(context.Background()))
	// Output: [click] <nil>
}

func ExampleFlux_Debounce() {
	typed := flux.Just("s", "sl", "sluice")
	fmt.Println(typed.Debounce(time.Minute).ToSlice(context.Background()))
	// Output: [sluice] <nil>
}

func ExampleFlux_Timed() {
	for reply, err := range flux.Just("pong").DelayElements(time.Millisecond).Timed().All(context.Background()) {
		fmt.Println(reply.Value, reply.Elapsed >= time.Millisecond, err)
	}
	// Output: pong true <nil>
}

func ExampleFlux_Buffer() {
	fmt.Println(flux.Range(1, 5).Buffer(2).ToSlice(context.Background()))
	// Output: [[1 2] [3 4] [5]] <nil>
}

func ExampleFlux_BufferTimeout() {
	oneThenSilence := flux.Concat(flux.Just("early"), flux.Never[string]())
	fmt.Println(oneThenSilence.BufferTimeout(100, time.Millisecond).Take(1).ToSlice(context.Background()))
	// Output: [[early]] <nil>
}

func ExampleFlux_BufferUntil() {
	sentences := flux.Just("it", "flows.", "so", "be", "it.").BufferUntil(func(word string) bool { return strings.HasSuffix(word, ".") })
	fmt.Println(sentences.ToSlice(context.Background()))
	// Output: [[it flows.] [so be it.]] <nil>
}

func ExampleFlux_BufferWeight() {
	packets := flux.Just("abc", "de", "fgh", "i").BufferWeight(5, func(s string) int { return len(s) }, flux.MaxWait(time.Minute))
	fmt.Println(packets.ToSlice(context.Background()))
	// Output: [[abc de] [fgh i]] <nil>
}

func ExampleFlux_Window() {
	sizes := flux.Range(1, 5).Window(2).ConcatMap(func(window flux.Flux[int]) flux.Flux[int] { return window.Count().Flux() })
	fmt.Println(sizes.ToSlice(context.Background()))
	// Output: [2 2 1] <nil>
}

func ExampleFlux_WindowTimeout() {
	sizes := flux.Range(1, 5).WindowTimeout(3, time.Minute).FlatMapMono(func(window flux.Flux[int]) flux.Mono[int] { return window.Count() })
	fmt.Println(sizes.ToSlice(context.Background()))
	// Output: [3 2] <nil>
}

func ExampleFlux_GroupBy() {
	counts := flux.Just("ant", "bee", "asp").
		GroupBy(func(word string) string { return word[:1] }).
		FlatMapMono(func(g flux.Group[string, string]) flux.Mono[string] {
			return g.Count().Map(func(n int) string { return fmt.Sprint(g.Key, "=", n) })
		})
	fmt.Println(counts.ToSlice(context.Background()))
	// Output: [a=2 b=1] <nil>
}

func ExampleFlux_OnBackpressure() {
	// The whole range arrives while the subscriber is busy with its first item.
	for v, err := range flux.Range(1, 100).OnBackpressure(sink.Latest()).All(context.Background()) {
		fmt.Println(v, err)
	}
	// Output:
	// 1 <nil>
	// 100 <nil>
}

func ExampleFlux_LimitRate() {
	_, _ = flux.Range(0, 7).DoOnRequest(func(n int64) { fmt.Println("request", n) }).LimitRate(4).ToSlice(context.Background())
	// Output:
	// request 4
	// request 3
	// request 3
}

func ExampleFlux_PublishOn() {
	upper := flux.Just("a", "b").PublishOn(scheduler.Single(), flux.Prefetch(16)).Map(strings.ToUpper) // Map runs on the scheduler
	fmt.Println(upper.ToSlice(context.Background()))
	// Output: [A B] <nil>
}

func ExampleFlux_SubscribeOn() {
	upper := flux.Just("a", "b").Map(strings.ToUpper).SubscribeOn(scheduler.BoundedElastic()) // so do Just and Map
	fmt.Println(upper.ToSlice(context.Background()))
	// Output: [A B] <nil>
}

func ExampleFlux_MapAsync() {
	lookUp := func(_ context.Context, id int) (string, error) { return "user " + strconv.Itoa(id), nil }
	fmt.Println(flux.Range(1, 3).MapAsync(8, lookUp).ToSlice(context.Background()))
	// Output: [user 1 user 2 user 3] <nil>
}

func ExampleFlux_MapByKey() {
	account := func(event string) byte { return event[0] }
	apply := func(_ context.Context, event string) (string, error) { return event, nil }
	applied := flux.Just("a1", "b1", "a2", "b2", "a3").MapByKey(4, account, apply)
	fmt.Println(applied.Filter(func(event string) bool { return account(event) == 'a' }).ToSlice(context.Background()))
	// Output: [a1 a2 a3] <nil>
}

func ExampleFlux_MapParallel() {
	fmt.Println(flux.Range(1, 4).MapParallel(2, func(v int) int { return v * v }).ToSlice(context.Background()))
	// Output: [1 4 9 16] <nil>
}

func ExampleFlux_Parallel() {
	add := func(a, b int) int { return a + b }
	subtotals := flux.Range(1, 100).Parallel(4, func(rail flux.Flux[int]) flux.Flux[int] { return rail.Reduce(add).Flux() })
	fmt.Println(subtotals.Reduce(add).Await(context.Background()))
	// Output: 5050 <nil>
}

func ExampleZip() {
	fmt.Println(flux.Zip(flux.Just("a", "b"), flux.Range(1, 9), strings.Repeat).ToSlice(context.Background()))
	// Output: [a bb] <nil>
}

func ExampleFlux_ZipWith() {
	fmt.Println(flux.Just("a", "b").ZipWith(flux.Just(3, 1), strings.Repeat).ToSlice(context.Background()))
	// Output: [aaa b] <nil>
}

func ExampleCombineLatest() {
	fmt.Println(flux.CombineLatest(flux.Just("a", "b"), flux.Just(1, 2), strings.Repeat).ToSlice(context.Background()))
	// Output: [b bb] <nil>
}

func ExampleFlux_WithLatestFrom() {
	width := flux.Just(1, 2)
	fmt.Println(flux.Just("a", "b").WithLatestFrom(width, strings.Repeat).ToSlice(context.Background()))
	// Output: [aa bb] <nil>
}

func ExampleMergeSorted() {
	files := []flux.Flux[string]{flux.Just("a", "d"), flux.Just("b", "c")}
	fmt.Println(flux.MergeSorted(files, strings.Compare).ToSlice(context.Background()))
	// Output: [a b c d] <nil>
}

func ExampleFirstWithSignal() {
	slow := flux.Just("slow").DelaySubscription(time.Minute)
	fmt.Println(flux.FirstWithSignal(slow, flux.Just("quick")).ToSlice(context.Background()))
	// Output: [quick] <nil>
}

func ExampleFlux_SwitchMap() {
	takes := map[string]time.Duration{"s": time.Hour, "sl": time.Minute, "sluice": time.Millisecond}
	search := func(query string) flux.Flux[string] {
		return flux.Just("results for " + query).DelaySubscription(takes[query])
	}
	fmt.Println(flux.Just("s", "sl", "sluice").SwitchMap(search).ToSlice(context.Background()))
	// Output: [results for sluice] <nil>
}

func ExampleFlux_Share() {
	wire := make(chan string, 1)
	news := flux.FromChan(wire).DoOnSubscribe(func() { fmt.Println("one reader") }).Share()
	announce := flux.Empty[string]().DoOnSubscribe(func() { wire <- "rain" }) // once both listen
	fmt.Println(flux.Merge(news.Take(1), news.Take(1), announce).ToSlice(context.Background()))
	// Output:
	// one reader
	// [rain rain] <nil>
}

func ExampleFlux_Cache() {
	ctx := context.Background()
	rates := flux.Just(1.1, 0.9).DoOnSubscribe(func() { fmt.Println("fetching") }).Cache(flux.TTL(time.Hour))
	fmt.Println(rates.ToSlice(ctx))
	fmt.Println(rates.ToSlice(ctx))
	// Output:
	// fetching
	// [1.1 0.9] <nil>
	// [1.1 0.9] <nil>
}

func ExampleFlux_Publish() {
	ctx := context.Background()
	orders := flux.Range(1, 3).Publish().RefCount(2) // connects when both are there

	var both sync.WaitGroup
	both.Go(func() { fmt.Println(orders.ToSlice(ctx)) })
	both.Go(func() { fmt.Println(orders.ToSlice(ctx)) })
	both.Wait()
	// Output:
	// [1 2 3] <nil>
	// [1 2 3] <nil>
}

func ExampleHistory() {
	ctx := context.Background()
	prices := flux.Just(10, 11, 12).Publish(flux.History(2))
	fmt.Println(prices.Connect(ctx))
	fmt.Println(prices.Flux().ToSlice(ctx))
	// Output:
	// <nil>
	// [11 12] <nil>
}

func ExampleFlux_PublishWith() {
	changes := flux.Just(10, 13, 12).PublishWith(func(prices flux.Flux[int]) flux.Flux[int] {
		return prices.ZipWith(prices.Skip(1), func(before, after int) int { return after - before })
	})
	fmt.Println(changes.ToSlice(context.Background()))
	// Output: [3 -1] <nil>
}

func ExampleFrom_hotSink() {
	ctx := context.Background()
	events := sink.NewMulticast[string](ctx, sink.Buffer(256))
	events.Next("started") // waits in the buffer for a subscriber
	events.Next("stopped")
	events.Complete()
	fmt.Println(flux.From(events).ToSlice(ctx))
	// Output: [started stopped] <nil>
}

func ExampleFromChan() {
	ch := make(chan int, 2)
	ch <- 1
	ch <- 2
	close(ch)
	fmt.Println(flux.FromChan(ch).ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFromSeq() {
	fmt.Println(flux.FromSeq(slices.Values([]string{"a", "b"})).ToSlice(context.Background()))
	// Output: [a b] <nil>
}

func ExampleFlux_ToChan() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for result := range flux.Just("1", "x").TryMap(strconv.Atoi).ToChan(ctx) {
		fmt.Println(result.Value, result.Err)
	}
	// Output:
	// 1 <nil>
	// 0 strconv.Atoi: parsing "x": invalid syntax
}
