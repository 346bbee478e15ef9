package bench;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.Vertx;
import io.vertx.kafka.client.common.TopicPartition;
import io.vertx.kafka.client.consumer.KafkaConsumer;
import io.vertx.kafka.client.consumer.KafkaConsumerRecords;
import io.vertx.mysqlclient.MySQLConnectOptions;
import io.vertx.mysqlclient.MySQLConnection;
import io.vertx.sqlclient.Tuple;
import java.time.Duration;
import java.util.ArrayList;
import java.util.stream.Collectors;

/** Vert.x: poll, persist, commit. One multi-row statement is far faster than executeBatch. */
public final class VertxLoop extends VerticleBase {
  private static final String FULL = Order.upsert(Job.BATCH);

  private final Job job;
  private final int worker;
  private KafkaConsumer<byte[], byte[]> consumer;
  private MySQLConnection connection;
  private int uncommitted;

  private VertxLoop(Job job, int worker) {
    this.job = job;
    this.worker = worker;
  }

  public static void main(String[] args) {
    var vertx = Vertx.vertx();
    for (int i = 0; i < Job.WORKERS; i++) vertx.deployVerticle(new VertxLoop(Job.of(args), i)).onFailure(Job::fail);
  }

  @Override
  public Future<?> start() {
    var database = new MySQLConnectOptions().setHost(job.host()).setPort(job.port()).setDatabase(job.schema())
        .setUser(job.user()).setPassword(job.password())
        .setCachePreparedStatements(true).setPreparedStatementCacheSqlFilter(FULL::equals);
    var partitions = job.share(worker).stream()
        .map(p -> new TopicPartition(p.topic(), p.partition())).collect(Collectors.toSet());
    consumer = KafkaConsumer.create(vertx, job.consumerSettings());
    return MySQLConnection.connect(vertx, database)
        .onSuccess(opened -> connection = opened)
        .compose(opened -> opened.query("SET autocommit=0").execute())
        .compose(set -> consumer.assign(partitions))
        .onSuccess(assigned -> loop());
  }

  private void loop() {
    consumer.poll(Duration.ofMillis(100))
        .compose(records -> records.isEmpty() ? commitAt(1) : persist(records).compose(rows -> commitAt(Job.TRANSACTION)))
        .onSuccess(done -> loop())
        .onFailure(Job::fail);
  }

  private Future<Void> commitAt(int rows) {
    if (uncommitted < rows) return Future.succeededFuture();
    uncommitted = 0;
    return connection.query("COMMIT").execute().compose(stored -> consumer.commit()).mapEmpty();
  }

  private Future<?> persist(KafkaConsumerRecords<byte[], byte[]> records) {
    uncommitted += records.size();
    var values = new ArrayList<Object>(5 * records.size());
    for (var record : records.records()) {
      var order = Order.parse(record.value());
      values.add(order.id());
      values.add(order.customer());
      values.add(order.cents());
      values.add(order.quantity());
      values.add(order.note());
    }
    String upsert = records.size() == Job.BATCH ? FULL : Order.upsert(records.size());
    return connection.preparedQuery(upsert).execute(Tuple.wrap(values));
  }
}
