package inspect_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/fluxtest"
	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

func nap(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func source(every time.Duration) flux.Flux[int] {
	return flux.Create(sink.Buffer(16), func(ctx context.Context, s *sink.Sink[int]) error {
		for i := 0; s.Next(i); i++ {
			if every > 0 {
				nap(ctx, every)
			}
		}
		return nil
	}).Name("source")
}

func save(int) error { return nil }

func TestNamesThePlantedBottleneck(t *testing.T) {
	const slow = 33 * time.Millisecond
	taking := func(ctx context.Context, d time.Duration) func(int) int {
		return func(v int) int { nap(ctx, d); return v }
	}
	consume := func(ctx context.Context, f flux.Flux[int], d time.Duration) {
		_ = f.PublishOn(scheduler.Single()).ForEach(ctx, func(int) error { nap(ctx, d); return nil })
	}
	for name, c := range map[string]struct {
		run         func(context.Context)
		stage, says string
		stalled     bool
	}{
		"slow source": {stage: "source", says: "source sets the pace", run: func(ctx context.Context) {
			consume(ctx, source(slow).Map(taking(ctx, time.Millisecond)), 3*time.Millisecond)
		}},
		"slow stage": {stage: "parse", says: "16 slots before it are", run: func(ctx context.Context) {
			consume(ctx, source(0).PublishOn(scheduler.Single(), flux.Prefetch(16)).Map(taking(ctx, slow)).Name("parse"), 3*time.Millisecond)
		}},
		"slow calls": {stage: "MapAsync", says: "MapAsync sets the pace", run: func(ctx context.Context) {
			consume(ctx, source(0).MapAsync(2, func(ctx context.Context, v int) (int, error) { nap(ctx, slow); return v, nil }), time.Millisecond)
		}},
		"slow sink": {stage: "ForEach", says: "ForEach sets the pace", run: func(ctx context.Context) {
			consume(ctx, source(0).Map(taking(ctx, time.Millisecond)), slow)
		}},
		"stuck sink": {stage: "ForEach", stalled: true, says: "ForEach has been busy with one item for 12 s; the 256 slots before it are full", run: func(ctx context.Context) {
			consume(ctx, source(0), time.Hour)
		}},
		"no request": {stage: "Subscribe", stalled: true, says: "Subscribe has asked for nothing for 12 s; the 256 slots before it are full", run: func(ctx context.Context) {
			_ = flux.Drain(ctx, source(0).PublishOn(scheduler.Single()), fluxtest.NewRecorder[int]())
		}},
		"silent source": {stage: "source", stalled: true, says: "source has sent nothing for 12 s, though demand is unbounded", run: func(ctx context.Context) {
			_ = source(time.Hour).ForEach(ctx, save)
		}},
		"idle side input": {stage: "source", says: "sets the pace", run: func(ctx context.Context) {
			_ = flux.Merge(flux.Never[int](), source(slow)).ForEach(ctx, save)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				inspector := inspect.New()
				go c.run(inspector.Watch(t.Context(), name))
				time.Sleep(12*time.Second + 505*time.Millisecond)
				p := inspector.Snapshot().Pipelines[0]
				if p.Bottleneck < 0 || p.Stages[p.Bottleneck].Name != c.stage || p.Stalled != c.stalled || !strings.Contains(p.Explanation, c.says) {
					t.Errorf("want %q, got\n%v", c.says, p)
				}
			})
		})
	}
}

func TestCountsAreExactAndItemsStayPrivate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inspector := inspect.New()
		for range 2 {
			err := flux.Range(0, 100).Filter(func(v int) bool { return v%4 == 0 }).
				PublishOn(scheduler.Single(scheduler.Named("io"))).ForEach(inspector.Watch(t.Context(), "p"), save)
			if err != nil {
				t.Fatal(err)
			}
		}
		p := inspector.Snapshot().Pipelines[0]
		filter, publish, end := p.Stages[1], p.Stages[2], p.Stages[3]
		if p.Running || filter.In != 200 || filter.Out != 50 || filter.Discards.Filtered != 150 || filter.Subscriptions != 2 ||
			publish.Worker != "io-1" || publish.Capacity != 256 || end.In != 50 || end.Name != "ForEach(save)" || filter.Item != "" {
			t.Errorf("got\n%v", p)
		}
	})
}

func TestEndlessNestingIsBounded(t *testing.T) {
	inspector := inspect.New()
	err := flux.Range(0, 3000).ConcatMap(func(v int) flux.Flux[int] { return flux.Just(v).Name(strconv.Itoa(v)) }).
		ForEach(inspector.Watch(t.Context(), "p"), save)
	stages := inspector.Snapshot().Pipelines[0].Stages
	if err != nil || len(stages) > 1010 || stages[len(stages)-1].In != 3000 {
		t.Fatalf("%d stages, %v", len(stages), err)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "<img src=x>\x1b[2J\n"
	inspector := inspect.New(inspect.CaptureItems())
	err := flux.Just(hostile).Name(hostile).ForEach(inspector.Watch(t.Context(), hostile), func(string) error { return errors.New(hostile) })
	if err == nil {
		t.Fatal("no error")
	}
	get := func(query string) *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		inspector.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/anywhere"+query, nil))
		return response
	}
	var snapshot inspect.Snapshot
	if err := json.Unmarshal(get("?format=json").Body.Bytes(), &snapshot); err != nil || snapshot.Pipelines[0].Stages[0].Item != hostile {
		t.Fatal(snapshot, err)
	}
	text := get("?format=text")
	if body := text.Body.String(); strings.Contains(body, "\x1b") || strings.Count(body, "\n") != 4 || !strings.HasPrefix(text.Header().Get("Content-Type"), "text/plain") {
		t.Errorf("%q", body)
	}
	if page := get("").Body.String(); strings.Contains(page, "<img") || !strings.Contains(page, "?format=js") {
		t.Error(page)
	}
	if code := get("?format=xml").Code; code != http.StatusBadRequest {
		t.Error(code)
	}
}

func BenchmarkWatchedChain(b *testing.B) {
	ctx := inspect.New().Watch(b.Context(), "chain")
	if err := flux.Range(0, b.N).Map(func(v int) int { return v % math.MaxInt16 }).ForEach(ctx, save); err != nil {
		b.Fatal(err)
	}
}
