package web

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
)

const (
	// maxRuns also keeps within a browser's six connections to one host.
	maxRuns = 4
	// slotWait lets a tab's old run clean up as its next one starts.
	slotWait = 2 * time.Second
	// patience is how long a client may take over a frame.
	patience = 10 * time.Second
	maxBody  = 1 << 10
)

// A command is the body of every POST.
type command struct {
	Settings lab.Settings
	Action   string
}

func readCommand(w http.ResponseWriter, r *http.Request) (c command, err error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return c, err
	}
	err = json.Unmarshal(body, &c)
	return c, err
}

// play streams a run's frames, a line of JSON each. The run lives as long as the request.
func (s *Server) play(w http.ResponseWriter, r *http.Request) {
	i := slices.IndexFunc(s.lessons, func(l *lab.Lesson) bool { return l.Name == r.PathValue("name") })
	if i < 0 {
		http.Error(w, "there is no such lesson", http.StatusNotFound)
		return
	}
	c, err := readCommand(w, r)
	var run *lab.Lab
	if err == nil {
		run, err = lab.New(s.lessons[i], c.Settings)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-time.After(slotWait):
		http.Error(w, fmt.Sprintf("%d lessons are running already. Close a tab, and restart.", maxRuns), http.StatusTooManyRequests)
		return
	case <-r.Context().Done():
		return
	}
	id := rand.Text()
	s.runs.Store(id, run)
	defer s.runs.Delete(id)

	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("Location", "/runs/"+id)
	control, lines := http.NewResponseController(w), json.NewEncoder(w)
	for frame, err := range run.Play(r.Context()) {
		if err != nil {
			frame.Ended = err.Error()
		}
		_ = control.SetWriteDeadline(time.Now().Add(patience)) // a writer without deadlines cannot stall
		if lines.Encode(frame) != nil || control.Flush() != nil {
			return
		}
	}
}

func (s *Server) control(w http.ResponseWriter, r *http.Request) {
	c, err := readCommand(w, r)
	// A click may cross with the end of its run, so that is no error.
	if run, running := s.runs.Load(r.PathValue("id")); running && err == nil {
		err = apply(run.(*lab.Lab), c)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}

func apply(run *lab.Lab, c command) error {
	switch c.Action {
	case "set":
		return run.Set(c.Settings)
	case "pause", "play":
		run.Pause(c.Action == "pause")
	case "step":
		run.Step()
	case "crash":
		run.Crash()
	default:
		return fmt.Errorf("%.40q is not set, pause, play, step or crash", c.Action)
	}
	return nil
}
