package fluxhttp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// An Event is a server-sent event. Data travels as JSON, or as plain text, with
// LF for every line end, if T is string.
type Event[T any] struct {
	// ID is what a client that reconnects sends as Last-Event-ID. An event that is
	// sent without one is received with the one before it.
	ID string
	// Name is empty for the default kind. An event named "error" fails the
	// receiving Flux.
	Name string
	Data T
}

const errorEvent = "error"

// eventReader parses the format that the HTML standard gives for text/event-stream.
type eventReader[T any] struct {
	*lines
	id   string
	data []byte
	item T // one place to decode into, so that no event is allocated
}

func (r *eventReader[T]) read() (Event[T], error) {
	var event Event[T]
	r.data = r.data[:0]
	for {
		line, err := r.next()
		switch {
		case err == io.EOF && len(r.data) > 0: //nolint:errorlint // never wrapped
			return event, fmt.Errorf("the stream ended inside an event: %w", io.ErrUnexpectedEOF)
		case err != nil:
			return event, err
		case len(line) == 0 && len(r.data) > 0:
			return r.dispatch(event.Name, r.data[:len(r.data)-1])
		case len(line) == 0:
			event.Name = ""
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(r.data)+len(value) > r.limit {
				return event, r.tooLarge()
			}
			r.data = append(append(r.data, value...), '\n')
		case "event":
			event.Name = string(value)
		case "id":
			if bytes.IndexByte(value, 0) < 0 {
				r.id = string(value)
			}
		}
	}
}

func (r *eventReader[T]) dispatch(name string, data []byte) (Event[T], error) {
	event := Event[T]{ID: r.id, Name: name}
	if name == errorEvent {
		return event, fmt.Errorf("the server sent an error event: %s", excerpt(data))
	}
	var zero T
	r.item = zero
	if text, ok := any(&r.item).(*string); ok {
		*text = string(data)
	} else if err := decode(data, &r.item); err != nil {
		return event, fmt.Errorf("the event before line %d: %w", r.number, err)
	}
	event.Data = r.item
	return event, nil
}

// writeEvent appends event to b, which encoder writes to.
func writeEvent[T any](b *bytes.Buffer, encoder *json.Encoder, event *Event[T]) error {
	for _, field := range [...]struct{ name, value string }{{"id: ", event.ID}, {"event: ", event.Name}} {
		if strings.ContainsAny(field.value, "\r\n\x00") {
			return fmt.Errorf("fluxhttp: an event's ID or name has a line end or NUL: %s", excerpt([]byte(field.value)))
		}
		if field.value != "" {
			b.WriteString(field.name)
			b.WriteString(field.value)
			b.WriteByte('\n')
		}
	}
	b.WriteString("data: ")
	if text, ok := any(&event.Data).(*string); ok {
		_, _ = dataLines.WriteString(b, *text) // a Buffer takes everything
		b.WriteByte('\n')
	} else if err := encoder.Encode(&event.Data); err != nil {
		return err
	}
	return b.WriteByte('\n')
}

var dataLines = strings.NewReplacer("\r\n", "\ndata: ", "\r", "\ndata: ", "\n", "\ndata: ")
