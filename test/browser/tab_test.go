//go:build browser

package browser

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/sluice/sluice/internal/testenv"
)

// hostile would run a script, or at least add an element, if it were taken for HTML.
const hostile = `<img src=x onerror="window.hacked=1">`

var chromium context.Context

func TestMain(m *testing.M) {
	flag.Parse()
	path, err := exec.LookPath("chromium")
	if err != nil {
		log.Fatalf("these tests need Chromium (on Debian: apt-get install chromium): %v", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(testenv.Patience), // a first start reads all from disk, and builds the font cache
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("hide-scrollbars", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	defer release()
	var stop context.CancelFunc
	chromium, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(chromium); err != nil {
		log.Panicf("starting Chromium: %v", err)
	}
	m.Run()
}

// A look is a visitor's screen and preferences.
type look struct {
	width, height int64
	scheme        string
	still         bool
}

var (
	wide   = look{width: 1440, height: 900, scheme: "light"}
	calm   = look{width: 1200, height: 800, scheme: "light", still: true} // cheap to draw without a GPU
	narrow = look{width: 390, height: 844, scheme: "dark"}
)

type tab struct {
	*testing.T
	ctx   context.Context
	close func()
}

// open shows url in a new window. Anything on its console fails the test, and that
// includes a request that fails or that the page's security policy stops.
func open(t *testing.T, url string, l look) *tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(chromium, chromedp.WithNewWindow(true))
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			t.Errorf("on the console: %v", message)
		}
	}()
	page := &tab{t, ctx, func() { cancel(); <-read }}
	t.Cleanup(page.close)
	page.adopt(l)
	page.do(chromedp.Navigate(url))
	return page
}

func (p *tab) adopt(l look) {
	p.Helper()
	motion := map[bool]string{true: "reduce", false: "no-preference"}[l.still]
	p.do(chromedp.EmulateViewport(l.width, l.height))
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: l.scheme}, {Name: "prefers-reduced-motion", Value: motion},
	}}); err != nil {
		p.Fatal(err)
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testenv.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func (p *tab) press(keys string) { p.Helper(); p.do(chromedp.KeyEvent(keys)) }

// helpers are in scope in every expression. figure reads a count under a lane.
const helpers = `const all = (selector) => [...document.querySelectorAll(selector)],
	text = (selector) => all(selector).map((node) => node.textContent).join("\n"),
	figure = (lane, name) => Number(all(".lane:nth-child(" + lane + ") dt").find((dt) => dt.textContent === name)?.nextSibling.textContent ?? NaN),
	seconds = () => parseFloat(text("#clock"));`

func (p *tab) eval[T any](format string, args ...any) T {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testenv.Patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](fmt.Sprintf("{ %s (%s) }", helpers, fmt.Sprintf(format, args...))))
	if err != nil {
		p.Fatalf("%s: %v", format, err)
	}
	return value
}

// await waits until a JavaScript condition holds.
func (p *tab) await(format string, args ...any) {
	p.Helper()
	for began := time.Now(); !p.eval[bool]("Boolean("+format+")", args...); time.Sleep(50 * time.Millisecond) {
		if time.Since(began) > testenv.Patience {
			p.Fatalf("never true: %s\n%s", fmt.Sprintf(format, args...), p.eval[string](`(all("#lanes")[0] ?? document.body).innerText`))
		}
	}
}

func (p *tab) check(format string, args ...any) {
	p.Helper()
	if !p.eval[bool]("Boolean("+format+")", args...) {
		p.Errorf("not true: "+format, args...)
	}
}

// checkHarmless checks that the hostile text is in each place, as text.
func (p *tab) checkHarmless(places ...string) {
	p.Helper()
	for _, selector := range places {
		p.await("text(%q).includes(%q)", selector, hostile)
	}
	p.check(`!window.hacked && all("img").length === 0`)
}

func (p *tab) checkFits() { p.Helper(); p.check("document.documentElement.scrollWidth <= innerWidth") }
