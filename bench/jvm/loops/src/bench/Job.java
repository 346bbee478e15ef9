package bench;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** The command line of both loops, and the settings that they share. */
record Job(String brokers, String topic, String group, String host, int port, String schema, String user) {
  /** Each worker has its own consumer and connection, and half of the partitions. */
  static final int WORKERS = 2;
  static final int PARTITIONS = 4;
  /** Rows in a statement, and in a transaction. */
  static final int BATCH = 1000, TRANSACTION = 4000;

  static Job of(String[] args) {
    return new Job(args[0], args[1], args[2], args[3], Integer.parseInt(args[4]), args[5], args[6]);
  }

  String password() {
    return System.getenv("MYSQL_PWD");
  }

  /** Fixed shares spare the loops a rebalance. */
  List<TopicPartition> share(int worker) {
    return IntStream.range(0, PARTITIONS).filter(p -> p % WORKERS == worker)
        .mapToObj(p -> new TopicPartition(topic, p)).toList();
  }

  Map<String, String> consumerSettings() {
    return Map.of(
        "bootstrap.servers", brokers,
        "group.id", group,
        "auto.offset.reset", "earliest",
        "enable.auto.commit", "false",
        "max.poll.records", String.valueOf(BATCH),
        "receive.buffer.bytes", "-1",
        "key.deserializer", ByteArrayDeserializer.class.getName(),
        "value.deserializer", ByteArrayDeserializer.class.getName());
  }

  static void fail(Throwable cause) {
    cause.printStackTrace();
    Runtime.getRuntime().halt(1);
  }
}
