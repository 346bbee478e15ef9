//go:build browser

package browser

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/scheduler"
)

func mount(t *testing.T, inspector *inspect.Inspector) (url string) {
	mux := http.NewServeMux()
	mux.Handle("/debug/sluice", inspector)
	site := httptest.NewServer(mux)
	t.Cleanup(site.Close)
	return site.URL + "/debug/sluice"
}

// keepRunning runs a pipeline until the test ends.
func keepRunning(t *testing.T, run func(context.Context) error) {
	ended := make(chan error)
	go func() { ended <- run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the pipeline ended with %v", err)
		}
	})
}

func TestTheInspectorShowsAStallAndHTMLAsText(t *testing.T) {
	t.Parallel()
	inspector := inspect.New(inspect.CaptureItems())
	page := open(t, mount(t, inspector), wide)
	page.await(`text("main").includes("Nothing is being watched")`)

	keepRunning(t, func(ctx context.Context) error {
		return flux.Generate(0, func(*int) (string, error) { return hostile, nil }).
			PublishOn(scheduler.Single(scheduler.Named(hostile)), flux.Prefetch(4)).
			DoOnNext(func(string) { <-ctx.Done() }).Name(hostile).
			ForEach(inspector.Watch(ctx, hostile), func(string) error { return nil })
	})
	if err := flux.Error[int](errors.New(hostile)).ForEach(inspector.Watch(t.Context(), "failed"), func(int) error { return nil }); err == nil {
		t.Error("a failing pipeline did not fail")
	}
	page.await(`all(".stalled .bottleneck").length === 1`)
	page.checkHarmless("h2", ".stage h3", ".stage .item", ".stage .error", ".explanation")
	page.checkFits()
	page.adopt(narrow)
	page.checkFits()

	page.press(kb.Tab + kb.Enter)
	page.await(`text("#status") === "paused"`)
}
