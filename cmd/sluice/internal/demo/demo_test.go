package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

var quick = Script{Rate: 1000, Beat: 50 * time.Millisecond}

func TestDemoPlaysEveryPhaseAndChecksTheRows(t *testing.T) {
	var out strings.Builder
	if err := Run(t.Context(), &out, quick); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"slowed", "stalled", "freed", "Checked every row"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, out.String())
		}
	}
}

type cancelOn struct {
	text   string
	cancel func()
}

func (c cancelOn) Write(p []byte) (int, error) {
	if strings.Contains(string(p), c.text) {
		c.cancel()
	}
	return io.Discard.Write(p)
}

func TestInterruptedDemoLeavesNoFiles(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if err := Run(ctx, cancelOn{"stalled", cancel}, quick); fmt.Sprint(err) != "interrupted" {
		t.Errorf("got %v", err)
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestCheckFindsWrongRows(t *testing.T) {
	for want, orders := range map[string][]order{
		"<nil>":   {newOrder(1), newOrder(0)},
		"missing": {newOrder(1)},
		"twice":   {newOrder(1), newOrder(1)},
		"differs": {newOrder(0), {id: 1}},
	} {
		s, err := newStage(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		s.produced.Store(2)
		for _, o := range orders {
			if _, err := s.db.Exec("INSERT INTO orders VALUES (?,?,?,?)", o.id, o.customer, o.cents, o.note); err != nil {
				t.Fatal(err)
			}
		}
		if got := fmt.Sprint(s.checkRows(t.Context())); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	}
}
