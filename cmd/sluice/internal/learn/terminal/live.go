package terminal

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/sluice/sluice/cmd/sluice/internal/console"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
)

const (
	enterScreen = "\x1b[?1049h\x1b[?25l" // the alternate screen, with no cursor
	leaveScreen = "\x1b[?25h\x1b[?1049l"
	keptEvents  = 40
)

// Play shows the lesson live until the student quits, if in and out are a
// terminal. Otherwise it is [Transcribe].
func Play(ctx context.Context, in *os.File, out io.Writer, lesson *lab.Lesson) (err error) {
	screen, isFile := out.(*os.File)
	if !isFile || !console.New(out).IsTerminal() || !term.IsTerminal(int(in.Fd())) {
		return Transcribe(ctx, out, lesson)
	}
	before, err := term.MakeRaw(int(in.Fd()))
	if err != nil {
		return err
	}
	fmt.Fprint(out, enterScreen)
	defer func() {
		fmt.Fprint(out, leaveScreen)
		if failure := term.Restore(int(in.Fd()), before); err == nil {
			err = failure
		}
	}()
	return interact(ctx, readKeys(in), lesson, func(p *player) {
		width, height, err := term.GetSize(int(screen.Fd()))
		if err != nil || width == 0 {
			width, height = 80, 24
		}
		fmt.Fprint(out, "\x1b[H"+strings.Join(p.draw(width, height), "\x1b[K\r\n")+"\x1b[J")
	})
}

// readKeys reads until the input ends, which for a terminal is with the process.
func readKeys(in io.Reader) <-chan byte {
	keys := make(chan byte, 64)
	go func() {
		defer close(keys)
		reader := bufio.NewReader(in)
		for key, err := reader.ReadByte(); err == nil; key, err = reader.ReadByte() {
			keys <- key
		}
	}()
	return keys
}

// A player is the state of the screen.
type player struct {
	lesson   *lab.Lesson
	settings lab.Settings
	knob     int // the one that the arrows turn
	frame    lab.Frame
	log      []string
	escaped  bool // an arrow's last byte is due
}

type outcome uint8

const (
	playOn outcome = iota
	restart
	quit
)

func interact(ctx context.Context, keys <-chan byte, lesson *lab.Lesson, show func(*player)) error {
	p := &player{lesson: lesson, settings: lab.Settings{}}
	for _, knob := range lesson.Knobs {
		p.settings[knob.Name] = knob.Default
	}
	for next := restart; next == restart; {
		l, err := lab.New(lesson, p.settings)
		if err != nil {
			return err
		}
		next, p.log = playOn, nil
		for frame, err := range l.Play(ctx) {
			if err != nil {
				return err
			}
			p.take(frame)
			show(p)
			if next = p.pressed(ctx, l, keys); next != playOn {
				break
			}
		}
	}
	return nil
}

func (p *player) take(frame lab.Frame) {
	p.frame = frame
	for _, event := range frame.Events {
		if event.Text != "" {
			p.log = append(p.log[max(0, len(p.log)-keptEvents):], sentence(frame, event))
		}
	}
}

// pressed acts on the keys that have come. After the last frame it waits for one.
func (p *player) pressed(ctx context.Context, l *lab.Lab, keys <-chan byte) (next outcome) {
	for next != quit && (len(keys) > 0 || p.frame.Ended != "" && next == playOn) {
		select {
		case key, open := <-keys:
			if !open {
				return quit
			}
			next = max(next, p.press(l, key))
		case <-ctx.Done():
			return quit
		}
	}
	return next
}

func (p *player) press(l *lab.Lab, key byte) outcome {
	const escape, ctrlC, ctrlD = 0x1b, 3, 4
	if p.escaped && (key == '[' || key == 'O') {
		return playOn
	}
	if arrow := strings.IndexByte("ABCD", key); p.escaped && arrow >= 0 {
		key = "kjlh"[arrow]
	}
	p.escaped = key == escape
	switch knobs := len(p.lesson.Knobs); key {
	case 'q', ctrlC, ctrlD:
		return quit
	case 'r':
		return restart
	case ' ', 'p':
		p.frame.Paused = !p.frame.Paused
		l.Pause(p.frame.Paused)
	case 's':
		l.Step()
	case 'c':
		l.Crash()
	case 'j', '\t':
		p.knob = (p.knob + 1) % knobs
	case 'k':
		p.knob = (p.knob + knobs - 1) % knobs
	case 'l', '+':
		return p.turn(l, 1)
	case 'h', '-':
		return p.turn(l, -1)
	}
	return playOn
}

func (p *player) turn(l *lab.Lab, direction int) outcome {
	knob := p.lesson.Knobs[p.knob]
	value := p.settings[knob.Name] + direction*knob.Step
	if l.Set(lab.Settings{knob.Name: value}) != nil {
		return playOn // the knob is at its end
	}
	if p.settings[knob.Name] = value; knob.Restarts {
		return restart
	}
	return playOn
}
