package kafka

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/wait"
)

// maxTags and maxTagBytes keep a commit's metadata far below the 4 kB that a broker takes.
const maxTags, maxTagBytes = 16, 64

// Tag notes for good something that the program has learnt of a topic's records. Tags
// are kept with the group's offsets, so later runs and other members have them too.
// While the consumer owns partitions, Tag returns once the
// tag is committed. A topic keeps its latest 16 tags, of up to 64 bytes each.
func (c *Consumer) Tag(topic, tag string) error {
	if len(tag) > maxTagBytes {
		return fmt.Errorf("kafka: a tag may have %d bytes", maxTagBytes)
	}
	if !c.tags.add(topic, tag) {
		return nil
	}
	for r := c.latest.Load(); r != nil; {
		s := r.current.Load()
		if s == nil {
			break
		}
		err := s.commitPositions()
		if err == nil || isEviction(err) { // whose records another member reads again
			break
		}
		if r.endure(err); wait.For(r.ending, retryPause) != nil {
			return err
		}
	}
	return nil
}

// tagsLast is how long the absence of a tag is trusted.
const tagsLast = 100 * time.Millisecond

// Tagged reports whether a topic has a tag; see [Consumer.Tag]. Before it says no, it
// looks for what other members have committed, at most ten times a second.
func (c *Consumer) Tagged(topic, tag string) bool {
	if r := c.latest.Load(); r != nil && !slices.Contains(c.tags.of(topic), tag) {
		if s := r.current.Load(); s != nil && c.tags.due(tagsLast) {
			marks, err := s.link.committed(s.group, s.all)
			s.endure(err)
			c.tags.learn(marks)
		}
	}
	return slices.Contains(c.tags.of(topic), tag)
}

// tags are a group's tags, by topic. A slice of them never changes.
type tags struct {
	mu      sync.Mutex
	byTopic map[string][]string
	added   int
	learnt  time.Time
}

func (t *tags) add(topic, tag string) (isNew bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	had := t.byTopic[topic]
	if slices.Contains(had, tag) {
		return false
	}
	if t.byTopic == nil {
		t.byTopic = map[string][]string{}
	}
	t.byTopic[topic] = append(slices.Clone(had[max(len(had)+1-maxTags, 0):]), tag)
	t.added++
	return true
}

func (t *tags) learn(marks map[place]mark) {
	for at, m := range marks {
		for _, tag := range m.Tags {
			t.add(at.topic, tag)
		}
	}
}

// due reports whether the tags were last learnt longer ago than d, and then counts them as learnt.
func (t *tags) due(d time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.learnt) < d {
		return false
	}
	t.learnt = time.Now()
	return true
}

func (t *tags) of(topic string) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.byTopic[topic]
}

// count grows with each tag that is added.
func (t *tags) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.added
}
