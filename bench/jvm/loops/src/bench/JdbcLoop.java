package bench;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** kafka-clients and Connector/J: poll, upsert in one statement, and after a transaction commit the offsets without waiting. */
public final class JdbcLoop {
  private static final String TUNING = "?sslMode=DISABLED&allowPublicKeyRetrieval=true&useLocalSessionState=true"
      + "&useServerPrepStmts=true&cachePrepStmts=true&prepStmtCacheSqlLimit=65536";

  public static void main(String[] args) {
    var job = Job.of(args);
    for (int i = 0; i < Job.WORKERS; i++) {
      int worker = i;
      new Thread(() -> {
        try {
          copy(job, worker);
        } catch (SQLException | RuntimeException e) {
          Job.fail(e);
        }
      }).start();
    }
  }

  private static void copy(Job job, int worker) throws SQLException {
    String url = "jdbc:mysql://" + job.host() + ":" + job.port() + "/" + job.schema() + TUNING;
    try (var consumer = new KafkaConsumer<byte[], byte[]>(new HashMap<String, Object>(job.consumerSettings()));
        var connection = DriverManager.getConnection(url, job.user(), job.password());
        var full = connection.prepareStatement(Order.upsert(Job.BATCH))) {
      consumer.assign(job.share(worker));
      connection.setAutoCommit(false);
      for (int uncommitted = 0; ; ) {
        var records = consumer.poll(Duration.ofMillis(100));
        if (!records.isEmpty()) upsert(connection, full, records);
        uncommitted += records.count();
        if (uncommitted >= Job.TRANSACTION || uncommitted > 0 && records.isEmpty()) {
          connection.commit();
          consumer.commitAsync();
          uncommitted = 0;
        }
      }
    }
  }

  private static void upsert(Connection connection, PreparedStatement full, ConsumerRecords<byte[], byte[]> records) throws SQLException {
    var upsert = records.count() == Job.BATCH ? full : connection.prepareStatement(Order.upsert(records.count()));
    int column = 0;
    for (var record : records) {
      var order = Order.parse(record.value());
      upsert.setLong(++column, order.id());
      upsert.setString(++column, order.customer());
      upsert.setLong(++column, order.cents());
      upsert.setInt(++column, order.quantity());
      upsert.setString(++column, order.note());
    }
    upsert.executeUpdate();
    if (upsert != full) upsert.close();
  }
}
