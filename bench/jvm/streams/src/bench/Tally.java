package bench;

/** What a run delivered. The field order depends on the items' order. */
final class Tally {
  // Keeps the consumer's writes off its neighbours' cache lines.
  long p0, p1, p2, p3, p4, p5, p6, p7;
  long count, sum, order;
  long q0, q1, q2, q3, q4, q5, q6, q7;

  void add(long v) {
    count++;
    sum += v;
    order += sum;
  }

  void addAll(Iterable<Integer> batch) {
    for (int v : batch) add(v);
  }

  void merge(Tally other) {
    count += other.count;
    sum += other.sum;
    order += other.order;
  }

  void reset() {
    count = sum = order = 0;
  }
}
