import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.TimeoutException;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.Exceptions;
import reactor.core.publisher.Hooks;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Reads one case a line, and writes it back with Reactor's trace. Where Sluice's contract changes
 * the trace, it adds the trace with each {@link Difference} applied, and the names of those that
 * matter. The Go half describes the formats.
 */
public class Harness {
  static final Duration HORIZON = Duration.ofDays(1000);

  public static void main(String[] arguments) {
    Hooks.onErrorDropped(dropped -> {});
    new BufferedReader(new InputStreamReader(System.in)).lines().map(Harness::answer).forEach(System.out::println);
  }

  static String answer(String line) {
    String[] fields = line.split("\t");
    Iterator<String> words = List.of(fields[0].split(" ")).iterator();
    Node pipeline = Node.parse(words.next(), words);
    String plain = trace(pipeline, fields[1], EnumSet.noneOf(Difference.class));
    Set<Difference> needed = EnumSet.allOf(Difference.class);
    String adapted = trace(pipeline, fields[1], needed);
    if (adapted.equals(plain)) {
      return line + "\t" + plain;
    }
    for (Difference difference : Difference.values()) {
      needed.remove(difference);
      if (!trace(pipeline, fields[1], needed).equals(adapted)) {
        needed.add(difference);
      }
    }
    return String.join("\t", line, plain, adapted, String.join(" ", needed.stream().map(Enum::name).toList()));
  }

  static String trace(Node pipeline, String script, Set<Difference> applied) {
    VirtualTimeScheduler clock = VirtualTimeScheduler.getOrSet();
    Tracer tracer = new Tracer();
    new Pipelines(clock, applied).build(pipeline).subscribe(tracer);
    for (String step : script.split(" ")) {
      tracer.take(step);
      clock.advanceTimeBy(HORIZON);
      tracer.endStep();
    }
    tracer.subscription.cancel();
    VirtualTimeScheduler.reset();
    return tracer.trace.toString();
  }

  static String name(Throwable error) {
    if (Exceptions.isMultiple(error)) {
      return name(Exceptions.unwrapMultiple(error).get(0));
    } else if (Exceptions.isRetryExhausted(error)) {
      return name(error.getCause());
    } else if (error instanceof Parts.Failure) {
      return error.getMessage();
    } else if (error instanceof TimeoutException) {
      return "timeout";
    } else if (error instanceof NoSuchElementException) {
      return "empty";
    } else if (error instanceof IndexOutOfBoundsException) {
      return error.getMessage().contains("more than one") ? "many" : "empty";
    } else if (Exceptions.isOverflow(error)) {
      return "overflow";
    }
    return error.toString().replaceAll("\\s+", "_");
  }

  static final class Tracer implements CoreSubscriber<Integer> {
    final StringJoiner trace = new StringJoiner(" ");
    Subscription subscription;
    long demand;
    int cancelAfter;
    boolean oneByOne;
    boolean over;
    String end;

    void take(String step) {
      switch (step.charAt(0)) {
        case 'r' -> request(Long.parseLong(step.substring(1)));
        case 'u' -> request(Long.MAX_VALUE);
        case 'k' -> cancelAfter = Integer.parseInt(step.substring(1));
        case 'o' -> {
          oneByOne = true;
          request(1);
        }
        default -> cancel();
      }
    }

    void endStep() {
      if (end != null && demand > 0 && !over) {
        trace.add(end);
        over = true;
      }
      trace.add("/");
    }

    void request(long n) {
      demand += Math.min(n, Long.MAX_VALUE - demand);
      subscription.request(n);
    }

    void cancel() {
      over = true;
      subscription.cancel();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
      this.subscription = subscription;
    }

    @Override
    public void onNext(Integer item) {
      trace.add(item.toString());
      demand--;
      if (--cancelAfter == 0) {
        cancel();
      } else if (oneByOne) {
        request(1);
      }
    }

    @Override
    public void onError(Throwable error) {
      end = "error:" + name(error);
    }

    @Override
    public void onComplete() {
      end = "complete";
    }
  }
}
