package kafka

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
)

// Commit metadata reads "sluice/2 " and then JSON. Version 1 was "sluice/1 " and
// the topic's id. That of other programs is ignored.
const (
	metadataPrefix  = "sluice/"
	metadataVersion = "2"
)

// metadata says what a committed offset counts in, who wrote it, and for where.
type metadata struct {
	TopicID string   `json:"topic,omitempty"`
	By      author   `json:"by,omitempty"`
	To      string   `json:"to,omitempty"` // the destination's name
	At      string   `json:"at,omitempty"`
	IDs     []string `json:"ids,omitempty"`
	Free    bool     `json:"free,omitzero"` // any destination may go on from here
	Tags    []string `json:"tags,omitempty"`
}

// An author is what wrote an offset. It is empty for a consumer that does not know its destination.
type author string

const (
	byExactlyOnce author = "exactly-once"
	byAtLeastOnce author = "at-least-once"
	byRewind      author = "rewind"
)

func (m metadata) String() string {
	text, _ := json.Marshal(m, jsontext.AllowInvalidUTF8(true)) // nothing else can fail
	return metadataPrefix + metadataVersion + " " + string(text)
}

func parseMetadata(text string) (m metadata, err error) {
	rest, ours := strings.CutPrefix(text, metadataPrefix)
	if !ours {
		return m, nil
	}
	switch version, content, _ := strings.Cut(rest, " "); version {
	case "1":
		m.TopicID = content
	case metadataVersion:
		if err := json.Unmarshal([]byte(content), &m); err != nil {
			return m, finalError{fmt.Errorf("its metadata is not of format version %s, as it says: %w", version, err)}
		}
	default:
		return m, finalError{fmt.Errorf("its metadata has format version %q, and this Sluice knows only up to %s", version, metadataVersion)}
	}
	return m, nil
}
