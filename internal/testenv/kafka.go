package testenv

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Broker is a Kafka broker for one test. It is driven with franz-go, so that
// what checks the connectors shares no code with them.
type Broker struct {
	// Addrs are the bootstrap addresses.
	Addrs []string
	// Fake is the embedded cluster, for injecting faults. It is nil on real Kafka.
	Fake *kfake.Cluster
	// Client writes each record to the partition that the record names.
	Client *kgo.Client
}

// Kafka returns the shared real broker, or a new embedded one.
func Kafka(t testing.TB) *Broker {
	t.Helper()
	if Real() {
		return Shared().Kafka(t)
	}
	return FakeKafka(t)
}

// FakeKafka returns a new embedded broker, whatever the build tags.
func FakeKafka(t testing.TB, options ...kfake.Opt) *Broker {
	t.Helper()
	defaults := []kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(100 * time.Millisecond)}
	cluster, err := kfake.NewCluster(append(defaults, options...)...)
	must(t, err)
	t.Cleanup(cluster.Close)
	broker := connect(t, cluster.ListenAddrs())
	broker.Fake = cluster
	return broker
}

// Kafka returns this instance's broker. It takes session timeouts from one second up.
func (s Servers) Kafka(t testing.TB) *Broker {
	t.Helper()
	return connect(t, []string{s.setting(t, "KAFKA")})
}

func connect(t testing.TB, addrs []string) *Broker {
	t.Helper()
	b := &Broker{Addrs: addrs}
	b.Client = b.NewClient(t)
	return b
}

// NewClient returns another client like [Broker.Client], closed with the test.
func (b *Broker) NewClient(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(b.Addrs...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(50 * time.Millisecond),
		kgo.UnknownTopicRetries(-1),
	}, options...)...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// Topic creates a topic with a new name and deletes it with the test. Each
// setting reads "name=value".
func (b *Broker) Topic(t testing.TB, partitions int, settings ...string) string {
	t.Helper()
	name := Name("topic")
	b.CreateTopic(t, name, partitions, settings...)
	t.Cleanup(func() { b.DeleteTopic(t, name) })
	return name
}

// CreateTopic creates a topic and waits until every partition can be read.
func (b *Broker) CreateTopic(t testing.TB, name string, partitions int, settings ...string) {
	t.Helper()
	topic := kmsg.NewCreateTopicsRequestTopic()
	topic.Topic, topic.NumPartitions, topic.ReplicationFactor = name, int32(partitions), 1
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(t.Context(), b.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	Eventually(t, "topic "+name+" to have leaders", func() bool { return b.readable(t.Context(), name, partitions) })
}

func (b *Broker) readable(ctx context.Context, name string, partitions int) bool {
	topic := kmsg.ListOffsetsRequestTopic{Topic: name}
	for index := range int32(partitions) {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = index, -1
		topic.Partitions = append(topic.Partitions, partition)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = append(request.Topics, topic)
	response, err := request.RequestWith(ctx, b.Client)
	if err != nil {
		return false
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if partition.ErrorCode == 0 {
				partitions--
			}
		}
	}
	return partitions == 0
}

// DeleteTopic deletes a topic, if it is there.
func (b *Broker) DeleteTopic(t testing.TB, name string) {
	t.Helper()
	request := kmsg.NewPtrDeleteTopicsRequest()
	request.TopicNames = []string{name}
	request.Topics = []kmsg.DeleteTopicsRequestTopic{{Topic: &name}}
	_, err := request.RequestWith(context.WithoutCancel(t.Context()), b.Client)
	must(t, err)
	b.Client.PurgeTopicsFromClient(name)
}

// Produce writes records to a topic and waits for the broker to take them.
func (b *Broker) Produce(t testing.TB, topic string, records ...*kgo.Record) {
	t.Helper()
	for _, record := range records {
		record.Topic = topic
	}
	must(t, b.Client.ProduceSync(t.Context(), records...).FirstErr())
}

// ProduceValues writes records without keys to partition 0.
func (b *Broker) ProduceValues(t testing.TB, topic string, values ...string) {
	t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = kgo.StringRecord(value)
	}
	b.Produce(t, topic, records...)
}

// Read waits for a topic's first count records and returns all that it has then read.
func (b *Broker) Read(t testing.TB, topic string, count int) []*kgo.Record {
	t.Helper()
	client := b.NewClient(t, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	var records []*kgo.Record
	for len(records) < count {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			t.Fatalf("read %d of %d records from %s: %v", len(records), count, topic, err)
		}
		records = append(records, fetches.Records()...)
	}
	return records
}

// Committed returns a group's offset in one partition, or -1 if it has none.
func (b *Broker) Committed(t testing.TB, group, topic string, partition int32) int64 {
	t.Helper()
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: topic, Partitions: []int32{partition}}}
	var response *kmsg.OffsetFetchResponse
	Eventually(t, "the coordinator of "+group, func() bool {
		var err error
		response, err = request.RequestWith(t.Context(), b.Client)
		return err == nil && !kerr.IsRetriable(kerr.ErrorForCode(response.ErrorCode))
	})
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return -1
	}
	return response.Topics[0].Partitions[0].Offset
}
