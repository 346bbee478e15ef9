package marbles

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

type text = flux.Flux[string]

type diagram struct {
	title, code, note string
	play              func(*scene)
}

var letters = []string{"a", "b", "c", "d"}

func join(a, b string) string { return a + b }

func letterCase(v string) string {
	if v == strings.ToLower(v) {
		return "lower"
	}
	return "upper"
}

func (s *scene) inner(v string) text {
	return s.input("inner "+v, map[string]string{"a": "-1--2|", "b": "-3--4|"}[v])
}

// messages is a log handler that passes on each message.
type messages struct {
	slog.Handler
	call func(string)
}

func (messages) Enabled(context.Context, slog.Level) bool { return true }

func (m messages) WithAttrs([]slog.Attr) slog.Handler { return m }

func (m messages) Handle(_ context.Context, r slog.Record) error {
	m.call(r.Message)
	return nil
}

var families = []struct {
	name     string
	diagrams []diagram
}{
	{"Sources", []diagram{
		{"Just", "Just(a, b, c)", "Emits its arguments as they are requested.", func(s *scene) {
			out(s, "1--1--5", flux.Just("a", "b", "c"))
		}},
		{"Range", "Range(1, 5)", "Counts, and never ahead of demand.", func(s *scene) {
			out(s, "2--1--5", flux.Range(1, 5))
		}},
		{"FromSlice", "FromSlice(letters)", "Emits the members of a slice.", func(s *scene) {
			out(s, "2--1--5", flux.FromSlice(letters))
		}},
		{"FromSeq", "FromSeq(slices.Values(letters))", "Emits what an iterator yields.", func(s *scene) {
			out(s, "2--1--5", flux.FromSeq(slices.Values(letters)))
		}},
		{"From", "From(publisher)", "Passes demand to any Reactive Streams publisher.", func(s *scene) {
			out(s, "2-----3", s.in("-a-b-c-d|"))
		}},
		{"Empty", "Empty()", "Completes at once, with no need of demand.", func(s *scene) {
			out(s, "-", flux.Empty[string]())
		}},
		{"Error", "Error(err)", "Fails at once, with no need of demand.", func(s *scene) {
			out(s, "-", flux.Error[string](errBroken))
		}},
		{"Generate", "Generate(1, double)", "Calls its function once for each item requested.", func(s *scene) {
			out(s, "2--1--2-x", flux.Generate(1, func(n *int) (int, error) { *n *= 2; return *n, nil }))
		}},
		{"Create", "Create(sink.Buffer(1), produce)", "The producer calls `Next` every second. With the buffer full, the call waits.", func(s *scene) {
			call := s.calls()
			out(s, "1-----4", flux.Create(sink.Buffer(1), func(ctx context.Context, to *sink.Sink[string]) error {
				for _, letter := range letters {
					s.sleepUntil(ctx, time.Now().Add(tick))
					call(letter)
					to.Next(letter)
				}
				return nil
			}))
		}},
		{"Defer", "Defer(rangeFromNow)", "Makes a new source for each subscriber.", func(s *scene) {
			f := flux.Defer(func(context.Context) flux.Flux[int] { return flux.Range(int(time.Since(s.began)/tick), 2) })
			show(s, "early", "1-1", f)
			show(s, "late", "     1-1", f)
		}},
		{"Interval", "Interval(2s)", "Counts in time. With no demand it waits, and does not fail.", func(s *scene) {
			out(s, "1------2-----x", flux.Interval(2*tick))
		}},
	}},
	{"Changing items", []diagram{
		{"Map", "Map(upper)", "One out for each one in, so demand passes through unchanged.", func(s *scene) {
			out(s, "2-----3", s.in("-a-b-c-d|").Map(strings.ToUpper))
		}},
		{"Transform", "Transform(upperOfTwo)", "Applies a function from Flux to Flux, here `Map` and `Take(2)`.", func(s *scene) {
			out(s, "5", s.in("-a-b-c-d|").Transform(func(f text) text { return f.Map(strings.ToUpper).Take(2) }))
		}},
		{"DefaultIfEmpty", "DefaultIfEmpty(z)", "Stands in for a source that had no items, once there is demand.", func(s *scene) {
			out(s, "-----1", s.in("--|").DefaultIfEmpty("z"))
		}},
		{"Buffer", "Buffer(2)", "Asks for two items for each batch requested. The last batch may be short.", func(s *scene) {
			out(s, "1-----2", s.in("-a-b-c-d-e|").Buffer(2))
		}},
		{"BufferTimeout", "BufferTimeout(3, 2.5s)", "Closes a batch when it is full, or that long after its first item.", func(s *scene) {
			out(s, "3", s.in("-abcd----e-|").BufferTimeout(3, 5*tick/2))
		}},
		{"GroupBy", "GroupBy(letterCase)", "Opens a stream for each key. Each has demand of its own.", func(s *scene) {
			asks := map[string]string{"lower": "*", "upper": "1----2"}
			out(s, "*", s.in("-aB-cD-e|").GroupBy(letterCase).Map(func(g flux.Group[string, string]) string {
				show(s, g.Key, asks[g.Key], g.Flux)
				return g.Key
			}))
		}},
	}},
	{"Keeping some", []diagram{
		{"Filter", "Filter(isLower)", "An item that is left out uses no demand.", func(s *scene) {
			out(s, "2-----3", s.in("-aB-c-De|").Filter(func(v string) bool { return letterCase(v) == "lower" }))
		}},
		{"Distinct", "Distinct(key)", "Leaves out every key that it has seen.", func(s *scene) {
			out(s, "2---3", s.in("-ab-a-cb|").Distinct(strings.ToLower))
		}},
		{"DistinctUntilChanged", "DistinctUntilChanged(key)", "Leaves out a key that repeats the one before.", func(s *scene) {
			out(s, "2-----3", s.in("-aa-bb-a|").DistinctUntilChanged(strings.ToLower))
		}},
		{"Skip", "Skip(2)", "Leaves out the first items.", func(s *scene) {
			out(s, "1------1", s.in("-a-b-c-d|").Skip(2))
		}},
		{"Take", "Take(2)", "Never asks for more than it will take, and then cancels.", func(s *scene) {
			out(s, "5", s.in("-a-b-c-d|").Take(2))
		}},
		{"TakeWhile", "TakeWhile(notC)", "Ends before the first item that fails the test.", func(s *scene) {
			out(s, "5", s.in("-a-b-c-d|").TakeWhile(func(v string) bool { return v != "c" }))
		}},
		{"TakeUntil", "TakeUntil(isC)", "Ends after the first item that passes the test.", func(s *scene) {
			out(s, "5", s.in("-a-b-c-d|").TakeUntil(func(v string) bool { return v == "c" }))
		}},
		{"Next", "Next()", "The first item, as a Mono.", func(s *scene) {
			out(s, "1", s.in("---a-b|").Next())
		}},
	}},
	{"Flattening", []diagram{
		{"FlatMap", "FlatMap(inner)", "Runs the inner streams at once, and emits items as they come.", func(s *scene) {
			out(s, "3-------3", s.in("-a-b---|").FlatMap(s.inner))
		}},
		{"FlatMap, ordered", "FlatMap(inner, Ordered())", "Runs them at once too, but holds items back to keep the order.", func(s *scene) {
			out(s, "*", s.in("-a-b---|").FlatMap(s.inner, flux.Ordered()))
		}},
		{"ConcatMap", "ConcatMap(inner)", "Starts an inner stream when the one before has ended.", func(s *scene) {
			out(s, "*", s.in("-a-b---|").ConcatMap(s.inner))
		}},
		{"SwitchMap", "SwitchMap(inner)", "Cancels the inner stream when the next item comes.", func(s *scene) {
			out(s, "*", s.in("-a-b---|").SwitchMap(s.inner))
		}},
		{"FlatMapSlice", "FlatMapSlice(bothCases)", "Emits the members of each slice as they are requested.", func(s *scene) {
			out(s, "3-----3", s.in("-a-b---|").FlatMapSlice(func(v string) []string { return []string{v, strings.ToUpper(v)} }))
		}},
	}},
	{"Combining", []diagram{
		{"Concat", "Concat(in1, in2)", "Subscribes to each in turn, and hands on the demand that is left.", func(s *scene) {
			out(s, "3-------2", flux.Concat(s.input("in 1", "-a-b|"), s.input("in 2", "-1-2|")))
		}},
		{"ConcatWith", "ConcatWith(in2)", "`Concat` as a method.", func(s *scene) {
			out(s, "3-------2", s.input("in 1", "-a-b|").ConcatWith(s.input("in 2", "-1-2|")))
		}},
		{"Merge", "Merge(in1, in2)", "Subscribes to all at once. What is not yet requested waits in a queue.", func(s *scene) {
			out(s, "2-----3", flux.Merge(s.input("in 1", "-a-b|"), s.input("in 2", "--1--2-3|")))
		}},
		{"MergeWith", "MergeWith(in2)", "`Merge` as a method.", func(s *scene) {
			out(s, "2-----3", s.input("in 1", "-a-b|").MergeWith(s.input("in 2", "--1--2-3|")))
		}},
		{"Zip", "Zip(in1, in2, join)", "Pairs items by position, and ends with the shorter input.", func(s *scene) {
			out(s, "5", flux.Zip(s.input("in 1", "-a-b|"), s.input("in 2", "--1--2-3|"), join))
		}},
		{"ZipWith", "ZipWith(in2, join)", "`Zip` as a method.", func(s *scene) {
			out(s, "5", s.input("in 1", "-a-b|").ZipWith(s.input("in 2", "--1--2-3|"), join))
		}},
		{"CombineLatest", "CombineLatest(in1, in2, join)", "Pairs each item with the other input's newest.", func(s *scene) {
			out(s, "*", flux.CombineLatest(s.input("in 1", "-a-b|"), s.input("in 2", "--1--2-3|"), join))
		}},
		{"SwitchIfEmpty", "SwitchIfEmpty(other)", "Goes on with another source if the first had no items.", func(s *scene) {
			out(s, "3", s.in("--|").SwitchIfEmpty(s.input("other", "-1-2|")))
		}},
		{"Then", "Then(Value(z))", "Drops every item, and then runs a Mono.", func(s *scene) {
			out(s, "1", s.in("-a-b-|").Then(flux.Value("z")))
		}},
	}},
	{"Reducing", []diagram{
		{"Reduce", "Reduce(join)", "Reads everything, and emits one result.", func(s *scene) {
			out(s, "1", s.in("-a-b-c-d|").Reduce(join))
		}},
		{"Count", "Count()", "Emits the number of items at the end.", func(s *scene) {
			out(s, "1", s.in("-a-b-c-d|").Count())
		}},
		{"CollectList", "CollectList()", "Emits all items in one slice.", func(s *scene) {
			out(s, "1", s.in("-a-b-c-d|").CollectList())
		}},
	}},
	{"Errors", []diagram{
		{"OnErrorReturn", "OnErrorReturn(z)", "Replaces the error with a last item, which needs demand like any other.", func(s *scene) {
			out(s, "2-----3", s.in("-a-b#").OnErrorReturn("z"))
		}},
		{"OnErrorResume", "OnErrorResume(fallback)", "Goes on with another source.", func(s *scene) {
			out(s, "5", s.in("-a-b#").OnErrorResume(func(error) text { return s.input("fallback", "-1-2|") }))
		}},
		{"OnErrorMap", "OnErrorMap(wrap)", "Replaces the error with another.", func(s *scene) {
			out(s, "5", s.in("-a-b#").OnErrorMap(func(err error) error { return fmt.Errorf("reading: %w", err) }))
		}},
		{"Retry", "Retry(1)", "Subscribes again, with the demand that is left. The items come again.", func(s *scene) {
			out(s, "5", s.in("-a-b#").Retry(1))
		}},
		{"Retry with Backoff", "Retry(2, Backoff(2s, 1m), Jitter(0))", "Waits longer before each try.", func(s *scene) {
			out(s, "5", s.in("-a#").Retry(2, flux.Backoff(2*tick, time.Minute), flux.Jitter(0)))
		}},
	}},
	{"Time", []diagram{
		{"DelayElements", "DelayElements(2s)", "Holds each item, and asks for the next only afterwards.", func(s *scene) {
			out(s, "*", s.in("-abc|").DelayElements(2*tick))
		}},
		{"Timeout", "Timeout(3s)", "Fails when an item is late. The clock runs only while there is demand.", func(s *scene) {
			out(s, "2------1", s.in("-a-b").Timeout(3*tick))
		}},
	}},
	{"Backpressure", []diagram{
		{"OnBackpressure, Buffer", "OnBackpressure(sink.Buffer(2))", "Asks only for the room that it has, so the source waits and nothing is lost.", func(s *scene) {
			out(s, "1----1---4", s.in("-abcdef|").OnBackpressure(sink.Buffer(2)))
		}},
		{"OnBackpressure, Unbounded", "OnBackpressure(sink.Unbounded())", "Lets the source run free, and queues without limit.", func(s *scene) {
			out(s, "1----1---4", s.in("-abcdef|").OnBackpressure(sink.Unbounded()))
		}},
		{"OnBackpressure, Drop", "OnBackpressure(sink.Drop())", "Lets the source run free, and drops what is not requested.", func(s *scene) {
			out(s, "1----1---4", s.in("-abcdef|").OnBackpressure(sink.Drop()))
		}},
		{"OnBackpressure, Latest", "OnBackpressure(sink.Latest())", "Keeps the newest item for the next request.", func(s *scene) {
			out(s, "1----1---4", s.in("-abcdef|").OnBackpressure(sink.Latest()))
		}},
		{"LimitRate", "LimitRate(4)", "Turns a large request into small ones.", func(s *scene) {
			out(s, "*", s.in("-abcdefg|").LimitRate(4))
		}},
		{"PublishOn", "PublishOn(workers, Prefetch(2))", "Reads ahead into a queue, and delivers from it on a worker.", func(s *scene) {
			out(s, "1-----5", s.in("-abcdef|").PublishOn(scheduler.Parallel(1), flux.Prefetch(2)))
		}},
		{"SubscribeOn", "SubscribeOn(workers)", "Subscribes and requests on a worker. It has no queue, so demand passes through.", func(s *scene) {
			out(s, "2-----3", s.in("-a-b-c-d|").SubscribeOn(scheduler.Parallel(1)))
		}},
	}},
	{"Sharing", []diagram{
		{"Share", "Share()", "One subscription serves all. A late subscriber misses what came before.", func(s *scene) {
			f := s.in("-a-b-c-d|").Share()
			show(s, "early", "*", f)
			show(s, "late", "    *", f)
		}},
		{"Cache", "Cache()", "A late subscriber first gets what came before. A slow one holds up nobody.", func(s *scene) {
			f := s.in("-a-b-c-d|").Cache()
			show(s, "early", "*", f)
			show(s, "late", "    1-*", f)
		}},
	}},
	{"Watching", []diagram{
		{"DoOnSubscribe", "DoOnSubscribe(fn)", "Calls a function for each subscription.", func(s *scene) {
			call := s.calls()
			out(s, "3", s.in("-a-b-|").DoOnSubscribe(func() { call("fn") }))
		}},
		{"DoOnNext", "DoOnNext(fn)", "Calls a function before it passes each item on.", func(s *scene) {
			out(s, "3", s.in("-a-b-|").DoOnNext(s.calls()))
		}},
		{"DoOnComplete", "DoOnComplete(fn)", "Calls a function on completion.", func(s *scene) {
			call := s.calls()
			out(s, "3", s.in("-a-b-|").DoOnComplete(func() { call("fn") }))
		}},
		{"DoOnError", "DoOnError(fn)", "Calls a function on an error, which goes on.", func(s *scene) {
			call := s.calls()
			out(s, "3", s.in("-a-b#").DoOnError(func(err error) { call(err.Error()) }))
		}},
		{"DoFinally", "DoFinally(fn)", "Calls a function after any end, a cancel included.", func(s *scene) {
			call := s.calls()
			out(s, "3---x", s.in("-a-b-c-d|").DoFinally(func(error) { call("fn") }))
		}},
		{"Log", "Log(name)", "Logs every signal, requests included.", func(s *scene) {
			out(s, "-2", s.in("--a--|").Log("in", flux.LogTo(slog.New(messages{slog.DiscardHandler, s.calls()}))))
		}},
	}},
	{"Running", []diagram{
		{"Subscribe", "Subscribe(ctx, subscriber)", "Nothing comes until the subscriber asks, and it may cancel at any time.", func(s *scene) {
			out(s, "--1--1-x", s.in("-a-b-c-d|"))
		}},
		{"BlockFirst", "BlockFirst(ctx)", "Waits for the first item, and cancels.", func(s *scene) {
			s.returns(func(ctx context.Context) (string, error) { return s.in("---a-b|").BlockFirst(ctx) })
		}},
		{"BlockLast", "BlockLast(ctx)", "Waits for the end, and returns the last item.", func(s *scene) {
			s.returns(func(ctx context.Context) (string, error) { return s.in("-a-b-c-d|").BlockLast(ctx) })
		}},
	}},
}
