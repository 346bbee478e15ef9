package bench;

import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.function.Consumer;

/** Measures a hop at a low rate and at rest, as probe.go does, and prints the figures as JSON. */
public final class Probe {
  private static final int UNPACED = 500_000, WARM = 5_000, TIMED = 20_000, IDLE = 10_000;
  private static final long GAP_NANOS = 100_000;

  public static void main(String[] args) throws InterruptedException {
    var library = Library.named(args[0]);
    delays(library, UNPACED, 0);
    delays(library, WARM, GAP_NANOS);
    long[] delays = delays(library, TIMED, GAP_NANOS);

    var emitters = new ArrayList<Consumer<Long>>(IDLE);
    long before = liveHeap();
    for (int i = 0; i < IDLE; i++) new End<Long>(v -> {}).start(library.pushedHop(emitters::add, false));
    Thread.sleep(500); // for the compiler to finish
    long bytes = (liveHeap() - before) / IDLE;
    long cpu = cpuNanos();
    Thread.sleep(2000);
    cpu = (cpuNanos() - cpu) / 2;
    if (emitters.size() != IDLE) throw new IllegalStateException("not every subscription started");

    System.out.println("{\"Delays\":" + Arrays.toString(delays) + ",\"IdleBytes\":" + bytes + ",\"IdleCPU\":" + cpu + "}");
  }

  private static long[] delays(Library library, int n, long gap) {
    long[] delays = new long[n];
    int[] received = {0};
    End.drain(library.pushedHop(emit -> {
      long due = System.nanoTime();
      for (int i = 0; i < n; i++, due += gap) {
        long now;
        do now = System.nanoTime(); while (now < due);
        due = now;
        emit.accept(now);
      }
    }, true), sent -> delays[received[0]++] = System.nanoTime() - sent);
    if (received[0] != n) throw new IllegalStateException("items were lost");
    return delays;
  }

  private static long liveHeap() {
    System.gc();
    return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
