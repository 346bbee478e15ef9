// Package console writes the command's messages: with a live status line on a
// terminal, and as plain log lines elsewhere.
package console

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// A Console keeps log lines and a status line from garbling each other.
type Console struct {
	out   io.Writer
	width func() int // nil unless out is a terminal

	mu     sync.Mutex
	status string
}

// New returns a console that writes to out.
func New(out io.Writer) *Console {
	c := &Console{out: out}
	if file, ok := out.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		c.width = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return c
}

// IsTerminal reports whether a status line can be shown.
func (c *Console) IsTerminal() bool { return c.width != nil }

// Logger returns a logger whose lines go above the status line, with no control
// character from any value.
func (c *Console) Logger() *slog.Logger {
	if c.IsTerminal() {
		return slog.New(terminalHandler{out: c})
	}
	return slog.New(slog.NewTextHandler(c, nil))
}

// terminalHandler writes lines for people to read, short and without quotes.
type terminalHandler struct {
	out   io.Writer
	attrs []slog.Attr
}

func (terminalHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}

func (h terminalHandler) WithGroup(string) slog.Handler { return h }

func (h terminalHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return terminalHandler{h.out, slices.Concat(h.attrs, attrs)}
}

func (h terminalHandler) Handle(_ context.Context, record slog.Record) error {
	words := []string{record.Time.Format(time.TimeOnly), record.Message}
	for _, attr := range slices.AppendSeq(slices.Clone(h.attrs), record.Attrs) {
		words = append(words, attr.String())
	}
	_, err := fmt.Fprintln(h.out, Line(strings.Join(words, " ")))
	return err
}

// Write prints whole lines above the status line.
func (c *Console) Write(lines []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status == "" {
		return c.out.Write(lines)
	}
	if _, err := fmt.Fprintf(c.out, "%s%s%s", eraseLine, lines, c.status); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// Status replaces a terminal's status line, and removes it if line is empty.
func (c *Console) Status(line string) {
	if !c.IsTerminal() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.status = fmt.Sprintf("%.*s", c.width()-1, line) // a line that wraps cannot be erased
	fmt.Fprint(c.out, eraseLine+c.status)
}

// Line makes text safe to print as one line. Servers repeat records' text in
// their errors, and a terminal would obey the escape sequences in it.
func Line(text string) string {
	var line strings.Builder
	for _, r := range joinLines.Replace(text) {
		if strconv.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return line.String()
}

var joinLines = strings.NewReplacer(":\n\t", ": ", "\n\t", "; ", "\n", "; ")
