package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** One case of one library. JMH forks a JVM for each, so the JIT's profiles see nothing else. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class Streams {
  @Param("reactor") public String library;
  @Param("chain2") public String workload;
  @Param("int") public String element;
  @Param("1000") public int size;

  private final Tally tally = new Tally();
  private Library.Workload body;
  private Input input;

  @Setup
  public void prepare() {
    input = new Input(element, size);
    body = Library.named(library).workload(workload);
  }

  @Benchmark
  public long run() {
    tally.reset();
    body.run(input, tally);
    return tally.order;
  }

  /** Leaves the last timed run's tally in the working folder, to be compared with the others'. */
  @TearDown
  public void report() throws IOException {
    Files.writeString(Path.of(library + ".tally"), tally.count + " " + tally.sum + " " + tally.order);
  }
}
