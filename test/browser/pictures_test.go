//go:build browser

package browser

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lessons"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/scheduler"
	"github.com/sluice/sluice/sink"
)

var pictures = flag.String("pictures", "", "a folder for TestPictures to save screenshots in")

// TestPictures takes the screenshots that the docs' pictures are chosen from.
func TestPictures(t *testing.T) {
	if *pictures == "" {
		t.Skip("needs -pictures FOLDER")
	}
	if err := os.MkdirAll(*pictures, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, lesson := range lessons.All() {
		t.Run(lesson.Name, func(t *testing.T) {
			t.Parallel()
			_, url := serve(t, lessons.All()...)
			page := open(t, url+"#"+lesson.Name, wide)
			if lesson.Crashes {
				page.await("seconds() > %g", lesson.Script.CrashAt.Seconds())
				page.press("c")
			}
			page.await("seconds() > 12")
			page.shoot(lesson.Name, wide)
		})
	}
	t.Run("inspector", func(t *testing.T) {
		t.Parallel()
		inspector := inspect.New()
		keepRunning(t, func(ctx context.Context) error { return slowSave(inspector.Watch(ctx, "orders")) })
		keepRunning(t, func(ctx context.Context) error { return stuckPublish(inspector.Watch(ctx, "prices")) })
		laptop := look{width: 1200, height: 640, scheme: "light"}
		page := open(t, mount(t, inspector), laptop)
		page.await(`text(".stalled .explanation").match(/ [6-9] s/)`)
		page.shoot("inspector", laptop)
	})
}

func slowSave(ctx context.Context) error {
	return flux.Range(0, 1<<30).
		BufferTimeout(100, time.Second).
		PublishOn(scheduler.BoundedElastic(), flux.Prefetch(8)).
		DoOnNext(func([]int) { time.Sleep(20 * time.Millisecond) }).Name("save").
		ForEach(ctx, func([]int) error { return nil })
}

func stuckPublish(ctx context.Context) error {
	return flux.Interval(time.Millisecond).
		OnBackpressure(sink.DropOldest(1000)).
		PublishOn(scheduler.Single()).
		DoOnNext(func(n int) {
			if n == 384 {
				<-ctx.Done()
			}
		}).Name("publish").
		ForEach(ctx, func(int) error { return nil })
}

func (p *tab) shoot(name string, large look) {
	for _, l := range []look{large, narrow} {
		for _, l.scheme = range []string{"light", "dark"} {
			p.adopt(l)
			p.do(chromedp.Sleep(time.Second)) // for the charts to follow
			image, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
			if err == nil {
				err = os.WriteFile(filepath.Join(*pictures, fmt.Sprintf("%s-%d-%s.png", name, l.width, l.scheme)), image, 0o600)
			}
			if err != nil {
				p.Fatal(err)
			}
		}
	}
}
