package bench;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.reactivestreams.Publisher;

/** One library's version of the workloads that catalog.go lists. */
interface Library {
  interface Workload {
    void run(Input in, Tally tally);
  }

  /** Kept warm, so that no run pays for starting a thread. */
  ExecutorService PRODUCERS =
      Executors.newCachedThreadPool(
          task -> {
            var thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
          });

  Workload workload(String name);

  /** A pushed source, which hands its emitter to produce, and then a hop to another thread. */
  Publisher<Long> pushedHop(Consumer<Consumer<Long>> produce, boolean complete);

  static Library named(String name) {
    return name.equals("reactor") ? new Reactor() : new RxJava();
  }

  /** Offers 0 to n-1, in equal shares from the producers. The caller is one of them. */
  static void offer(int producers, int n, IntConsumer emit) {
    int share = n / producers;
    var others = new CompletableFuture<?>[producers - 1];
    for (int p = 1; p < producers; p++) {
      int from = p * share;
      others[p - 1] = CompletableFuture.runAsync(() -> offerRange(from, share, emit), PRODUCERS);
    }
    offerRange(0, share, emit);
    CompletableFuture.allOf(others).join();
  }

  private static void offerRange(int from, int count, IntConsumer emit) {
    for (int v = from; v < from + count; v++) emit.accept(v);
  }
}
