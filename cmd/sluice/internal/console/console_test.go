package console

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestLineDisarmsControlCharacters(t *testing.T) {
	got := Line("né 🍐\x1b[2J\r\u009b\u202e\x9b\nnext")
	if want := `né 🍐\x1b[2J\r\u009b\u202e` + "\uFFFD; next"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinesGoAboveAStatusThatFitsTheTerminal(t *testing.T) {
	var out strings.Builder
	c := &Console{out: &out, width: func() int { return 6 }}
	c.Status("12345678")
	fmt.Fprintln(c, "message")
	c.Status("")
	if want := eraseLine + "12345" + eraseLine + "message\n12345" + eraseLine; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestNoStatusOutsideATerminal(t *testing.T) {
	var out strings.Builder
	c := New(&out)
	c.Status("status")
	fmt.Fprintln(c, "message")
	if out.String() != "message\n" {
		t.Errorf("got %q", out.String())
	}
}

func TestLoggedValuesStayText(t *testing.T) {
	for _, width := range []func() int{nil, func() int { return 80 }} {
		var out strings.Builder
		log := (&Console{out: &out, width: width}).Logger().With("group", "g")
		log.Warn("trying again", "error", errors.New("bad\x1b[2J\nvalue"))
		if got := out.String(); !strings.Contains(got, "group=g") || !strings.Contains(got, `bad\x1b[2J`) || strings.Count(got, "\n") != 1 {
			t.Errorf("got %q", got)
		}
	}
}
