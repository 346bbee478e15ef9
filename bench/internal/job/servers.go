package job

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"

	"github.com/sluice/sluice/bench/internal/orders"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

var assignment = regexp.MustCompile(`export (\w+)='(.*)'`)

// startServers starts Kafka, MariaDB and MySQL with their data in dir, and puts
// their addresses in the environment, unless it names running ones already.
func startServers(ctx context.Context, dir string) (stop func(), err error) {
	if os.Getenv("SLUICE_TEST_KAFKA") != "" {
		return func() {}, nil
	}
	servers := func(ctx context.Context, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(ctx, "../scripts/servers", args...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "SLUICE_SERVERS_DIR="+dir), os.Stderr
		return cmd.Output()
	}
	stop = func() { _, _ = servers(context.WithoutCancel(ctx), "clean") }
	if _, err := servers(ctx, "start", "kafka", "mariadb", "mysql"); err != nil {
		return stop, fmt.Errorf("starting the servers: %w", err)
	}
	addresses, err := servers(ctx, "env")
	for _, match := range assignment.FindAllStringSubmatch(string(addresses), -1) {
		_ = os.Setenv(match[1], match[2]) // fails only on a name that the pattern excludes
	}
	return stop, err
}

// fillTopic creates the topic and produces every order to it.
func fillTopic(ctx context.Context, brokers, topic string, records int) (remove func(), err error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(brokers), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.ProducerBatchMaxBytes(128<<10))
	if err != nil {
		return func() {}, err
	}
	admin := kadm.NewClient(client)
	remove = func() {
		_, _ = admin.DeleteTopic(context.WithoutCancel(ctx), topic)
		client.Close()
	}
	if _, err := admin.CreateTopic(ctx, orders.Partitions, 1, nil, topic); err != nil {
		return remove, fmt.Errorf("creating the topic: %w", err)
	}
	sent := kgo.AbortingFirstErrPromise(client)
	for id := range records {
		value, err := json.Marshal(orders.New(id))
		if err != nil {
			return remove, err
		}
		partition := int32(id / (records / orders.Partitions))
		client.Produce(ctx, &kgo.Record{Topic: topic, Partition: partition, Value: value}, sent.Promise())
	}
	return remove, sent.Err()
}
