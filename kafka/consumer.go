package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/IBM/sarama"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/reactive"
	"github.com/sluice/sluice/sink"
)

// A Consumer reads topics as a member of a consumer group. Its methods are safe
// from any goroutine.
type Consumer struct {
	settings
	endpoint endpoint
	letters  endpoint // for the dead-letter topic
	group    string
	topics   []string

	stopped context.Context
	stop    context.CancelFunc
	latest  atomic.Pointer[run]
	tags    tags
}

// NewConsumer checks its arguments, and connects to nothing yet.
func NewConsumer(cluster Cluster, group string, topics []string, options ...Option) (*Consumer, error) {
	s, err := newSettings(options)
	if err != nil {
		return nil, err
	}
	c := &Consumer{settings: s, group: group}
	for _, topic := range topics {
		if topic = strings.TrimSpace(topic); topic != "" && !slices.Contains(c.topics, topic) {
			c.topics = append(c.topics, topic)
		}
	}
	c.deadLetterTopic = strings.TrimSpace(c.deadLetterTopic)
	switch {
	case strings.TrimSpace(group) == "":
		return nil, errors.New("kafka: no consumer group is given")
	case len(c.topics) == 0:
		return nil, errors.New("kafka: no topic is given")
	case slices.Contains(c.topics, c.deadLetterTopic):
		return nil, fmt.Errorf("kafka: the dead-letter topic %q is also read, so bad records would go round for ever", c.deadLetterTopic)
	}
	if c.endpoint, err = cluster.endpoint(s.tune); err != nil {
		return nil, err
	}
	if err := checkSupported(c.endpoint.config); err != nil {
		return nil, err
	}
	if c.deadLetterTopic != "" {
		if c.letters, err = cluster.endpoint(tuneDeadLetters); err != nil {
			return nil, err
		}
	}
	c.stopped, c.stop = context.WithCancel(context.Background())
	return c, nil
}

func checkSupported(config *sarama.Config) error {
	if !config.Version.IsAtLeast(sarama.V2_1_0_0) {
		return errors.New("kafka: the sarama config's Version must be 2.1 or later")
	}
	for _, strategy := range config.Consumer.Group.Rebalance.GroupStrategies {
		if _, ok := strategy.(sarama.RebalanceProtocolBalanceStrategy); ok {
			return fmt.Errorf("kafka: the %s strategy is not supported; use range, roundrobin or sticky", strategy.Name())
		}
	}
	return nil
}

// Consume is [NewConsumer] and [Consumer.Records] in one, for a consumer that
// needs no Stop or Stats. A wrong argument fails the stream.
func Consume(cluster Cluster, group, topic string, options ...Option) flux.Flux[Message] {
	c, err := NewConsumer(cluster, group, []string{topic}, options...)
	if err != nil {
		return flux.Error[Message](err)
	}
	return c.Records()
}

// Records returns the topics' records, each partition's in offset order. Every
// subscription joins the group as a member, and every record must be acked.
//
// A wrong broker, login or topic fails the stream within seconds. Later outages
// are waited out. However the stream ends, what was acked is committed, and a
// failure of that last commit joins the blocking call's result.
func (c *Consumer) Records() flux.Flux[Message] {
	return flux.Create(sink.Buffer(0), func(ctx context.Context, out *sink.Sink[Message]) error {
		r := newRun(ctx, c, out)
		c.latest.Store(r)
		reactive.Describe(ctx, "Kafka", r.waitingFor)
		return r.run()
	})
}

// Stop ends the consumer gracefully and for good: its streams complete, and it
// waits for the records in flight, commits and leaves the group. Stop itself
// returns at once. Cancel the stream's context to wait no longer.
func (c *Consumer) Stop() { c.stop() }
