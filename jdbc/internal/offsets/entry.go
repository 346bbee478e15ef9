package offsets

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/jdbc/internal/session"
)

// Formats 1 and 2 have the same columns, so that an account which may not alter
// the table can upgrade it, a row at a time. In format 1, topic_id has the topic's id.
// In format 2 it has that, the cluster's id, and the destination's id and name, with
// spaces between.

// An entry is a row of the table.
type entry struct {
	ack.Stored
	format  int
	cluster string
}

// A key finds a row among those of one group.
type key struct {
	name      string // the topic's, and for any but the first cluster to use that, @ and the cluster's id
	partition int32
}

func (e *entry) readOwner(owner string) error {
	switch fields := strings.SplitN(owner, " ", 4); {
	case e.format == 1:
		e.TopicID = owner
	case e.format == offsetFormat && len(fields) == 4:
		e.TopicID, e.cluster, e.DestinationID, e.Destination = fields[0], fields[1], fields[2], fields[3]
	case e.format == offsetFormat:
		return fmt.Errorf("%w: the stored offset is not of format %d, as it says", ErrExactlyOnce, e.format)
	default:
		return fmt.Errorf("%w: the stored offset has format %d, and this Sluice knows only up to %d: upgrade it", ErrExactlyOnce, e.format, offsetFormat)
	}
	return nil
}

func ownerOf(p ack.Partition, to ack.Destination) string {
	var id string
	if len(to.IDs) > 0 {
		id = to.IDs[0]
	}
	return strings.Join([]string{p.TopicID, clusterOf(p), id, to.Name}, " ")
}

func clusterOf(p ack.Partition) string { return shorten(url.PathEscape(p.Cluster), 48) }

// isOf reports whether the entry counts in p's cluster. Format 1 shows that only by the topic's id.
func (e entry) isOf(p ack.Partition) bool {
	if e.format == 1 {
		return e.TopicID == p.TopicID || e.TopicID == "" || p.TopicID == ""
	}
	return e.cluster == clusterOf(p) || e.TopicID == p.TopicID && e.TopicID != ""
}

// find returns p's row, or else the key for a new one.
func find(entries map[key]entry, p ack.Partition) (key, ack.Stored) {
	plain := key{p.Topic, p.Partition}
	own := key{shorten(p.Topic, 200) + "@" + clusterOf(p), p.Partition}
	if e, ok := entries[own]; ok {
		return own, e.Stored
	}
	switch e, taken := entries[plain]; {
	case !taken:
		return plain, ack.Stored{Next: ack.NoOffset}
	case e.isOf(p):
		return plain, e.Stored
	}
	return own, ack.Stored{Next: ack.NoOffset}
}

// readGroup returns all of a group's rows for these topics, whatever their cluster.
func (o *Store) readGroup(s *session.Session, group string, topics []string) (map[key]entry, error) {
	wanted := map[string]bool{}
	for _, topic := range topics {
		wanted[topic], wanted[shorten(topic, 200)] = true, true
	}
	entries := map[key]entry{}
	var k key
	var e entry
	var owner string
	var unreadable error
	query := o.expand("SELECT topic, partition_id, topic_id, next_offset, moves, format_version FROM {table} WHERE group_id=?")
	err := s.Each(query, []any{group}, []any{&k.name, &k.partition, &owner, &e.Next, &e.Version, &e.format}, func() {
		if topic, _, _ := strings.Cut(k.name, "@"); wanted[topic] {
			e := e
			unreadable = cmp.Or(unreadable, e.readOwner(owner))
			entries[k] = e
		}
	})
	return entries, cmp.Or(err, unreadable)
}
