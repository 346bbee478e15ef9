package terminal

import (
	"context"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lessons"
	"github.com/sluice/sluice/flux"
)

var styles = regexp.MustCompile("\x1b\\[[0-9]+m")

func TestTranscriptsArePlainAndEnd(t *testing.T) {
	wants := map[string]string{
		"demand": "reader requests 4", "overflow": "dropped", "drain": "goes round again",
		"schedulers": "Generate on reader-1, ForEach on writer-1", "calls": "stock is down",
	}
	for _, lesson := range lessons.All() {
		if lesson.Crashes {
			continue // these need real time; the command's test plays one
		}
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			err := Play(t.Context(), nil, &out, lesson)
			if got := out.String(); err != nil || !strings.Contains(got, wants[lesson.Name]) || strings.ContainsAny(got, "\x1b\r") {
				t.Errorf("%s gave %v and\n%s", lesson.Name, err, got)
			}
		})
	}
}

func TestKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys, screens, ended := make(chan byte, 16), make(chan string, 1000), make(chan error)
		go func() {
			ended <- interact(t.Context(), keys, lessons.All()[1], func(p *player) {
				lines := strings.Split(styles.ReplaceAllString(strings.Join(p.draw(80, 24), "\n"), ""), "\n")
				for _, line := range lines {
					if utf8.RuneCountInString(line) > 80 || len(lines) > 24 {
						t.Errorf("%d lines, with %q", len(lines), line)
					}
				}
				screens <- strings.Join(lines, "\n")
			})
		}()
		for _, step := range [][2]string{
			{"", "Latest"}, {"\x1b[C+", "Producer rate: 8/s"}, {"hhhhhhhhh", "Producer rate: 1/s"}, {" ", "paused"}, {"s", "paused"},
			{"\x1b[Alllll", "DropOldest(8)"}, {"jlllllllllkl", "more than 8"}, {"h", "DropOldest(8)"},
		} {
			for _, key := range []byte(step[0]) {
				keys <- key
			}
			time.Sleep(10 * time.Second)
			var screen string
			for len(screens) > 0 {
				screen = <-screens
			}
			if !strings.Contains(screen, step[1]) {
				t.Errorf("after %q, no %q in\n%s", step[0], step[1], screen)
			}
		}
		keys <- 'q'
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
}

func TestEscapeSequencesInALessonAreText(t *testing.T) {
	const hostile = "\x1b]0;owned\a"
	lesson := &lab.Lesson{Script: lab.Script{Length: time.Second, Events: true}, Run: func(ctx context.Context, l *lab.Lab) error {
		l.Lane(ctx, hostile, func(ctx context.Context, lane *lab.Lane) error {
			lane.Say("%s", hostile)
			return flux.Just(hostile).Name(hostile).ForEach(ctx, func(string) error { return nil })
		})
		return l.Wait()
	}}
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		keys := make(chan byte)
		close(keys)
		if err := Transcribe(t.Context(), &out, lesson); err != nil {
			t.Fatal(err)
		}
		if err := interact(t.Context(), keys, lesson, func(p *player) {
			out.WriteString(styles.ReplaceAllString(strings.Join(p.draw(80, 24), "\n"), ""))
		}); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); strings.ContainsAny(got, "\x1b\a") || strings.Count(got, "owned") < 8 {
			t.Errorf("got %q", got)
		}
	})
}
