package bench;

import com.fasterxml.jackson.core.JsonFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;

record Order(long id, String customer, long cents, int quantity, String note) {
  private static final JsonFactory JSON = new JsonFactory();

  static Order parse(byte[] json) {
    long id = 0, cents = 0;
    int quantity = 0;
    String customer = null, note = null;
    try (var parser = JSON.createParser(json)) {
      parser.nextToken();
      for (String field; (field = parser.nextFieldName()) != null; ) {
        switch (field) {
          case "id" -> id = parser.nextLongValue(0);
          case "customer" -> customer = parser.nextTextValue();
          case "cents" -> cents = parser.nextLongValue(0);
          case "quantity" -> quantity = parser.nextIntValue(0);
          case "note" -> note = parser.nextTextValue();
          default -> throw new IOException("unknown field " + field);
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new Order(id, customer, cents, quantity, note);
  }

  static String upsert(int rows) {
    return "INSERT INTO orders (id, customer, cents, quantity, note) VALUES "
        + String.join(",", Collections.nCopies(rows, "(?,?,?,?,?)"))
        + " ON DUPLICATE KEY UPDATE customer=VALUES(customer), cents=VALUES(cents),"
        + " quantity=VALUES(quantity), note=VALUES(note)";
  }
}
