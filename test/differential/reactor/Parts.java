import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Signal;
import reactor.core.scheduler.Scheduler;

/** The functions that pipelines are made with. Each has a twin in parts_test.go. */
abstract class Parts {
  static final class Failure extends RuntimeException {
    Failure(int number) {
      super(Integer.toString(number), null, false, false);
    }
  }

  static final Comparator<Integer> BY_LAST_DIGIT = Comparator.comparing(v -> v % 10);

  final Scheduler clock;
  private final Set<Difference> applied;

  Parts(Scheduler clock, Set<Difference> applied) {
    this.clock = clock;
    this.applied = applied;
  }

  abstract Flux<Integer> build(Node a);

  Flux<Integer> in(Node a, int i) {
    return build(a.inputs().get(i));
  }

  static int mix(int a, int b) {
    return (a * 31 + b) % 997;
  }

  static int digest(Collection<Integer> batch) {
    return batch.stream().reduce(7, Parts::mix);
  }

  static int bit(boolean b) {
    return b ? 1 : 0;
  }

  static List<Integer> values(int seed, int count) {
    return IntStream.range(0, count).map(i -> (seed + i * i / 2) % 10).boxed().toList();
  }

  static Predicate<Integer> notMultipleOf(int n) {
    return v -> v % (n + 1) != 0;
  }

  static Function<Integer, Integer> modulo(int n) {
    return v -> v % (n + 1);
  }

  static int failOn(int n, int v) {
    if (v % 8 == n) {
      throw new Failure(v);
    }
    return v;
  }

  static Function<Integer, Flux<Integer>> inner(Flux<Integer> each) {
    return v -> v % 5 == 3 ? Flux.just(v) : v % 5 == 4 ? Flux.empty() : each.map(x -> mix(v, x));
  }

  static Mono<Integer> slowly(Duration unit, int v) {
    return Mono.delay(unit.multipliedBy(1 + v % 3)).thenReturn(v);
  }

  /** Asks for everything at once, so that what comes, and when, does not depend on demand. */
  static Flux<Integer> free(Flux<Integer> f) {
    return f.hide().onBackpressureBuffer();
  }

  /** Is free, and mixes into each item the time since the subscription. */
  Flux<Integer> timed(Flux<Integer> f) {
    return free(Flux.defer(() -> {
      long start = clock.now(TimeUnit.MILLISECONDS);
      return f.map(v -> mix(v, (int) ((clock.now(TimeUnit.MILLISECONDS) - start) % 997)));
    }));
  }

  /** Requests one item at a time, and takes a while over each. */
  Flux<Integer> slowConsumer(Flux<Integer> input, Duration unit) {
    return timed(errorLast(Difference.ERROR_AFTER_HELD, input, f -> f.concatMap(v -> slowly(unit, v))));
  }

  static Flux<Integer> paced(Duration unit, int seed, int count, int end) {
    Flux<Integer> items = Flux.fromIterable(values(seed, count)).concatMap(v -> slowly(unit, v));
    Mono<Integer> last = end == 1 ? Mono.error(new Failure(seed)) : Mono.empty();
    return free(items.concatWith(Mono.delay(unit).then(last)));
  }

  boolean applies(Difference difference) {
    return applied.contains(difference);
  }

  /** With the difference applied, stage sees its input's error as completion, and the error follows its output. */
  <T, R> Flux<R> errorLast(Difference difference, Flux<T> input, Function<Flux<T>, Publisher<R>> stage) {
    if (!applies(difference)) {
      return Flux.from(stage.apply(input));
    }
    return Flux.defer(() -> {
      AtomicReference<Throwable> held = new AtomicReference<>();
      return Flux.concat(stage.apply(input.doOnError(held::set).onErrorComplete()), Mono.defer(
          () -> held.get() == null ? Mono.empty() : Mono.error(held.get())));
    });
  }

  /** Flattens in order. With the differences applied, an inner stream's error travels as an item would. */
  Flux<Integer> inOrder(Flux<Integer> input, Function<Integer, ? extends Publisher<Integer>> fn, int concurrency, int prefetch) {
    return errorLast(Difference.ERROR_AFTER_HELD, input, f -> !applies(Difference.ERROR_IN_TURN)
        ? f.flatMapSequential(fn, concurrency, prefetch)
        : fromSignals(f.flatMapSequential(v -> signals(fn.apply(v)), concurrency, prefetch)));
  }

  Flux<Integer> filterWhen(Flux<Integer> input, Function<Integer, Mono<Boolean>> keep) {
    return errorLast(Difference.ERROR_AFTER_HELD, input, f -> applies(Difference.ERROR_IN_TURN)
        ? f.concatMap(v -> keep.apply(v).filter(kept -> kept).map(kept -> v))
        : f.filterWhen(keep));
  }

  Flux<Integer> batches(Flux<Integer> input, Function<Flux<Integer>, Publisher<List<Integer>>> stage) {
    Flux<Integer> digests = errorLast(Difference.PARTIAL_BATCH, input, stage).map(Parts::digest);
    return applies(Difference.LAST_BATCH_HANGS) ? free(digests) : digests;
  }

  /** Gives each item with its place in its window, and 999 for an empty window. */
  Flux<Integer> windows(Flux<Integer> input, Function<Flux<Integer>, Flux<Flux<Integer>>> stage) {
    Flux<Integer> none = applies(Difference.EMPTY_WINDOW) ? Flux.empty() : Flux.just(999);
    return errorLast(Difference.ERROR_AFTER_HELD, input,
        f -> stage.apply(f).concatMap(window -> numbered(window).switchIfEmpty(none), 256));
  }

  Flux<Flux<Integer>> windowsFromFirstItem(Flux<Integer> input, int size, Duration wait) {
    return Flux.defer(() -> {
      var open = new Object() {
        long until;
        int count = size;
      };
      return input.windowUntil(v -> {
        long now = clock.now(TimeUnit.MILLISECONDS);
        boolean cut = open.count == size || now > open.until;
        open.until = cut ? now + wait.toMillis() : open.until;
        open.count = cut ? 1 : open.count + 1;
        return cut;
      }, true);
    });
  }

  static Flux<Integer> numbered(Flux<Integer> f) {
    return f.index((i, v) -> mix(i.intValue(), v));
  }

  /** Never fails, and outlasts its partner in a zip. Of two that run out together, either may decide the end. */
  static Flux<Integer> lasting(Flux<Integer> f) {
    return f.onErrorComplete().concatWith(Flux.range(0, 1_000_000));
  }

  static <T> Flux<Signal<T>> signals(Publisher<T> f) {
    return Flux.from(f).map(Signal::next).onErrorResume(error -> Mono.just(Signal.error(error)));
  }

  static <T> Flux<T> fromSignals(Flux<Signal<T>> f) {
    return f.handle((signal, sink) -> {
      if (signal.isOnError()) {
        sink.error(signal.getThrowable());
      } else {
        sink.next(signal.get());
      }
    });
  }
}
