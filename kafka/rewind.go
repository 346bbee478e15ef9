package kafka

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"
)

// Rewind sets the group's offsets to where its start option says, so that it reads from
// there again, into any destination. That overrules the offsets of exactly-once
// delivery. The group must have no running member.
func (c *Consumer) Rewind(ctx context.Context) error {
	return c.rewrite(ctx, func(link *link, topics map[string]topicInfo, marks map[place]mark) error {
		offsets, err := link.listOffsets(placesOf(topics), c.start)
		for at, offset := range offsets {
			marks[at] = mark{offset, metadata{TopicID: topics[at.topic].id, By: byRewind, Free: true, Tags: marks[at].Tags}}
		}
		return err
	})
}

// Release lets another destination go on from where the group is, as after its table
// was renamed or moved. The group must have no running member.
func (c *Consumer) Release(ctx context.Context) error {
	return c.rewrite(ctx, func(_ *link, _ map[string]topicInfo, marks map[place]mark) error {
		for at, m := range marks {
			m.Free = true
			marks[at] = m
		}
		return nil
	})
}

// rewrite lets change alter the offsets of a group that has no members.
func (c *Consumer) rewrite(ctx context.Context, change func(*link, map[string]topicInfo, map[place]mark) error) error {
	link, topics, err := c.endpoint.connect(ctx, c.topics...)
	if err != nil {
		return err
	}
	defer link.close()
	defer context.AfterFunc(ctx, link.cut)()
	err = persist(ctx, lastCommitTimeout, func() error {
		marks, err := link.committed(c.group, placesOf(topics))
		if err == nil {
			err = change(link, topics, marks)
		}
		if err != nil {
			return err
		}
		return link.commit(member{group: c.group, generation: sarama.GroupGenerationUndefined}, marks)
	})
	if isEviction(err) {
		return fmt.Errorf("kafka: group %s has members; stop them first, and wait out the session timeout of any that crashed", c.group)
	}
	return err
}
