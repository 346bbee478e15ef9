package kafka

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/ack"
)

// A place names a partition.
type place struct {
	topic     string
	partition int32
}

func (p place) String() string { return fmt.Sprintf("topic %s partition %d", p.topic, p.partition) }

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.topic, q.topic), cmp.Compare(p.partition, q.partition))
}

type topicInfo struct {
	id         string // as Kafka's tools print it; empty before Kafka 2.8
	cluster    string
	partitions int32
}

func describeTopics(broker *sarama.Broker, config *sarama.Config, topics []string) (map[string]topicInfo, error) {
	response, err := broker.GetMetadata(sarama.NewMetadataRequest(config.Version, topics))
	if err != nil {
		return nil, err
	}
	found := map[string]topicInfo{}
	for _, topic := range response.Topics {
		if topic.Err != sarama.ErrNoError && topic.Err != sarama.ErrLeaderNotAvailable {
			return nil, &topicError{topic.Name, topic.Err}
		}
		info := topicInfo{partitions: int32(len(topic.Partitions))}
		if response.ClusterID != nil {
			info.cluster = *response.ClusterID
		}
		if topic.Uuid != (sarama.Uuid{}) {
			info.id = base64.RawURLEncoding.EncodeToString(topic.Uuid[:])
		}
		found[topic.Name] = info
	}
	return found, nil
}

func placesOf(topics map[string]topicInfo) []place {
	var places []place
	for topic, info := range topics {
		for partition := range info.partitions {
			places = append(places, place{topic, partition})
		}
	}
	slices.SortFunc(places, place.compare)
	return places
}

// listOffsets returns each partition's first offset at or after a time in
// milliseconds, or sarama.OffsetOldest, or sarama.OffsetNewest. The newest is
// the last stable offset, unless the config reads uncommitted records.
func (l *link) listOffsets(places []place, when int64) (map[place]int64, error) {
	led := map[*sarama.Broker][]place{}
	for _, p := range places {
		leader, err := l.Leader(p.topic, p.partition)
		if err != nil {
			return nil, fmt.Errorf("kafka: find the leader of %v: %w", p, err)
		}
		led[leader] = append(led[leader], p)
	}
	offsets := map[place]int64{}
	var allEarlier []place
	for leader, places := range led {
		request := sarama.NewOffsetRequest(l.Config().Version)
		request.IsolationLevel = l.Config().Consumer.IsolationLevel
		for _, p := range places {
			request.AddBlock(p.topic, p.partition, when, 1)
		}
		response, err := leader.GetAvailableOffsets(request)
		for _, p := range places {
			var block *sarama.OffsetResponseBlock
			if err == nil {
				if block = response.GetBlock(p.topic, p.partition); block == nil {
					err = sarama.ErrIncompleteResponse
				} else {
					err = asError(block.Err)
				}
			}
			if err != nil {
				_ = l.RefreshMetadata(p.topic) // for the next try, which reports its own failure
				return nil, fmt.Errorf("kafka: list the offsets of %v: %w", p, err)
			}
			if offsets[p] = block.Offset; block.Offset < 0 && when >= 0 {
				allEarlier = append(allEarlier, p)
			}
		}
	}
	if len(allEarlier) == 0 {
		return offsets, nil
	}
	ends, err := l.listOffsets(allEarlier, sarama.OffsetNewest)
	maps.Copy(offsets, ends)
	return offsets, err
}

func asError(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return code
}

// A mark is a committed offset, with its metadata.
type mark struct {
	offset int64
	metadata
}

// withCoordinator calls fn, and after a failure looks for the coordinator anew.
func (l *link) withCoordinator(group string, fn func(*sarama.Broker) error) error {
	coordinator, err := l.Coordinator(group)
	if err != nil {
		return err
	}
	if err = fn(coordinator); err != nil && !isFinal(err) && !isEviction(err) {
		_ = l.RefreshCoordinator(group) // for the next try, which reports its own failure
	}
	return err
}

// committed returns the group's marks, with ack.NoOffset where it has none.
func (l *link) committed(group string, places []place) (map[place]mark, error) {
	marks := map[place]mark{}
	if len(places) == 0 {
		return marks, nil
	}
	wanted := map[string][]int32{}
	for _, p := range places {
		wanted[p.topic] = append(wanted[p.topic], p.partition)
	}
	err := l.withCoordinator(group, func(coordinator *sarama.Broker) error {
		response, err := coordinator.FetchOffset(sarama.NewOffsetFetchRequest(l.Config().Version, group, wanted))
		if err != nil {
			return err
		}
		if response.GroupError() == sarama.ErrGroupIDNotFound {
			for _, p := range places {
				marks[p] = mark{offset: ack.NoOffset}
			}
			return nil
		}
		if err := asError(response.GroupError()); err != nil {
			return err
		}
		for _, p := range places {
			block := response.GetBlock(p.topic, p.partition)
			if block == nil {
				return sarama.ErrIncompleteResponse
			}
			metadata, err := parseMetadata(block.Metadata)
			if err := cmp.Or(asError(block.Err), err); err != nil {
				return fmt.Errorf("%v: %w", p, err)
			}
			marks[p] = mark{max(block.Offset, ack.NoOffset), metadata}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("kafka: read the offsets of group %s: %w", group, err)
	}
	return marks, nil
}

// A member is who commits. The coordinator refuses one that is out of date.
type member struct {
	group      string
	id         string
	generation int32
}

func (l *link) commit(by member, marks map[place]mark) error {
	request := sarama.NewOffsetCommitRequest(l.Config(), by.group)
	request.ConsumerID, request.ConsumerGroupGeneration = by.id, by.generation
	if instance := l.Config().Consumer.Group.InstanceId; instance != "" && by.id != "" {
		request.GroupInstanceId = &instance
	}
	for p, m := range marks {
		request.AddBlockWithLeaderEpoch(p.topic, p.partition, m.offset, -1, 0, m.String())
	}
	err := l.withCoordinator(by.group, func(coordinator *sarama.Broker) error {
		response, err := coordinator.CommitOffset(request)
		if err != nil {
			return err
		}
		for p := range marks {
			code, answered := response.Errors[p.topic][p.partition]
			if !answered {
				return sarama.ErrIncompleteResponse
			}
			if code != sarama.ErrNoError {
				return fmt.Errorf("%v: %w", p, code)
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("kafka: commit the offsets of group %s: %w", by.group, err)
	}
	return nil
}
