//go:build browser

package browser

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lessons"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/web"
	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/scheduler"
)

func serve(t *testing.T, all ...*lab.Lesson) (*web.Server, string) {
	server := web.New(all)
	site := httptest.NewServer(server)
	t.Cleanup(site.Close)
	return server, site.URL
}

// slide moves a slider with the keyboard.
func (p *tab) slide(knob, keys string) {
	p.Helper()
	p.do(chromedp.Focus(chromedp.ID("knob-" + knob)))
	p.press(keys)
}

// A lane's progress over time on the lesson's own clock has a ceiling that the
// default settings set, whatever the machine. Only a slider can take it past that.
func TestASliderChangesTheFiguresOfEveryLesson(t *testing.T) {
	progress := map[string]struct {
		lane    int
		figure  string
		ceiling float64 // a second, with the default settings
	}{
		"demand": {1, "done", 2}, "overflow": {1, "done", 2}, "drain": {1, "done", 2}, "schedulers": {4, "done", 3},
		"polling": {4, "stored", 4}, "workers": {1, "stored", 8}, "calls": {1, "done", 3},
	}
	for _, lesson := range lessons.All() {
		t.Run(lesson.Name, func(t *testing.T) {
			t.Parallel()
			want, known := progress[lesson.Name]
			if !known {
				t.Fatal("this lesson is not in the table")
			}
			server, url := serve(t, lessons.All()...)
			page := open(t, url+"#"+lesson.Name, calm)
			page.await("figure(%d, %q) > 0", want.lane, want.figure)
			page.check(`text("#source") === %q`, lesson.Source)
			page.check(`all("svg polyline").length === 2 * all(".lane").length`)
			page.slide(lab.Delay, kb.Home)
			page.slide(lab.Rate, kb.End)
			page.await("figure(%d, %q) > %g * seconds() + 8", want.lane, want.figure, want.ceiling)
			page.check(`text("#status") === ""`)
			page.checkFits()
			page.press("p")
			page.adopt(narrow)
			page.checkFits()

			if server.Running() != 1 {
				t.Errorf("one tab has %d runs", server.Running())
			}
			page.close()
			testenv.Eventually(t, "the end of the closed tab's run", func() bool { return server.Running() == 0 })
		})
	}
}

func TestTheKeyboardAloneWorksThePage(t *testing.T) {
	t.Parallel()
	server, url := serve(t, lessons.All()...)
	page := open(t, url, calm)
	page.await(`all(".lane").length === 1`)
	page.press(kb.Tab + kb.Tab + kb.Enter)
	page.await(`document.title.startsWith("overflow") && all(".lane").length === 4`)

	page.press(strings.Repeat(kb.Tab, 6) + " ")
	page.check(`document.activeElement.id === "pause"`)
	page.await(`text("#clock").includes("paused") && text("#pause") === "Play"`)
	for _, keys := range []string{kb.Tab + kb.Enter, "s"} {
		page.eval[any](`all("#log")[0].replaceChildren() ?? 0`)
		page.press(keys)
		page.await(`all("#log li").length === 1 && text("#clock").includes("paused")`)
	}

	page.press(strings.Repeat(kb.Tab, 4) + kb.ArrowRight)
	page.await(`text(".stage small").includes("/ 3")`) // the prefetch
	page.press(kb.Tab + kb.End)
	page.await(`text(".lane h2") === "Error(8)" && text(".note.alarm").includes("more than 8") && text("#status").includes("ended")`)
	testenv.Eventually(t, "the end of the earlier runs", func() bool { return server.Running() == 0 })
}

func TestTheCrashButtonShowsLossAndRepeats(t *testing.T) {
	t.Parallel()
	_, url := serve(t, lessons.All()...)
	page := open(t, url+"#polling", calm)
	page.await(`figure(2, "stored") > 2 && figure(3, "stored") > parseInt(text(".lane:nth-child(3) .origin").split(" ")[1]) + 1`)
	page.do(chromedp.Click(chromedp.ID("crash")))
	page.await(`figure(2, "lost") > 0 && text(".lane:nth-child(4) .note").includes("restarted")`)
	page.await(`figure(4, "stored") > %d`, page.eval[int](`figure(4, "stored")`))
	page.check(`figure(3, "lost") + figure(4, "lost") + figure(4, "repeated") === 0`)
}

func TestItemsMoveUnlessMotionIsReduced(t *testing.T) {
	t.Parallel()
	_, url := serve(t, lessons.All()...)
	page := open(t, url+"#overflow", wide)
	for _, kind := range []string{"item", "request", "drop"} {
		page.await(`all(".token.%s").length`, kind)
	}
	light := page.eval[string](`getComputedStyle(document.body).backgroundColor`)
	page.adopt(look{width: wide.width, height: wide.height, scheme: "dark", still: true})
	page.check(`getComputedStyle(document.body).backgroundColor !== %q`, light)
	page.await(`document.getAnimations().length === 0`)
	page.await(`figure(4, "dropped") > %d`, page.eval[int](`figure(4, "dropped")`))
	page.check(`document.getAnimations().length === 0`)
}

func TestHTMLInALessonIsText(t *testing.T) {
	t.Parallel()
	_, url := serve(t, &lab.Lesson{
		Name: "hostile", Title: hostile, Summary: hostile, File: hostile, Source: "// " + hostile, Goroutines: true,
		Knobs: []lab.Knob{{Name: "knob", Label: hostile, Choices: []string{hostile}}},
		Run: func(ctx context.Context, l *lab.Lab) error {
			l.Lane(ctx, hostile, func(ctx context.Context, lane *lab.Lane) error {
				lane.As(hostile + " goroutine")
				lane.Say("%s", hostile)
				lane.Mark(hostile, lab.Working)
				return flux.Generate(0, func(n *int) (string, error) { *n++; return fmt.Sprint(hostile, *n), nil }).Name(hostile).
					PublishOn(scheduler.Single(scheduler.Named(hostile)), flux.Prefetch(4)).
					ForEach(ctx, func(string) error { return lane.Sleep(ctx, lane.Gap()/4) })
			})
			return l.Wait()
		},
	})
	open(t, url, wide).checkHarmless("h1", "#summary", "#file", "#source", ".knob", ".lane h2",
		".stage .name", ".stage .by", ".slot", ".token", ".cell", ".note", "#log")
}
