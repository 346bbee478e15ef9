package lab

import (
	"fmt"
	"runtime"
)

type goroutineID uint64

// currentGoroutine reads the number from the stack's header. A lesson about who
// runs what should show the truth, and Go has no other way to ask.
func currentGoroutine() (id goroutineID) {
	var header [40]byte
	_, _ = fmt.Sscanf(string(header[:runtime.Stack(header[:], false)]), "goroutine %d", &id) // else it stays nameless
	return id
}

// As names the calling goroutine in the picture.
func (l *Lane) As(name string) {
	if l.lesson.Goroutines {
		id := currentGoroutine()
		l.locked(func() { l.goroutines[name] = id })
	}
}

func (l *Lane) goroutine() string {
	if !l.lesson.Goroutines {
		return ""
	}
	id := currentGoroutine()
	l.mu.Lock()
	defer l.mu.Unlock()
	for name, named := range l.goroutines {
		if named == id {
			return name
		}
	}
	return ""
}
