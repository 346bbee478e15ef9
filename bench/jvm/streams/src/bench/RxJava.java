package bench;

import static bench.End.drain;
import static bench.End.tally;
import static bench.Input.*;
import static io.reactivex.rxjava3.core.Flowable.fromArray;
import static io.reactivex.rxjava3.core.Flowable.range;

import io.reactivex.rxjava3.core.BackpressureOverflowStrategy;
import io.reactivex.rxjava3.core.BackpressureStrategy;
import io.reactivex.rxjava3.core.Flowable;
import io.reactivex.rxjava3.core.Maybe;
import io.reactivex.rxjava3.core.Scheduler;
import io.reactivex.rxjava3.schedulers.Schedulers;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;

final class RxJava implements Library {
  private final Scheduler parallel = Schedulers.computation();
  private final Scheduler consumer = Schedulers.single();

  @Override
  public Workload workload(String name) {
    if (name.startsWith("create-")) {
      int cut = name.lastIndexOf('-');
      String strategy = name.substring("create-".length(), cut);
      int producers = Integer.parseInt(name.substring(cut + 1));
      return (in, t) -> tally(create(strategy, producers, in.n).observeOn(consumer, false, PREFETCH), t);
    }
    return switch (name) {
      case "chain2" -> (in, t) -> tally(range(0, in.n).map(v -> v * 3).filter(v -> (v & 1) == 0), t);
      case "chain2/string" -> (in, t) -> drain(
          fromArray(in.words).map(Input::firstHalf).filter(w -> w.length() > 4), w -> t.add(w.length()));
      case "chain2/struct" -> (in, t) -> drain(
          fromArray(in.wides).map(Wide::credit).filter(Wide::evenId), w -> t.add(w.amount()));
      case "chain5" -> (in, t) -> tally(
          range(0, in.n).map(v -> v * 3).filter(v -> (v & 1) == 0).map(v -> v + 7)
              .filter(v -> v % 5 != 0).map(v -> v >> 1), t);
      case "retype" -> (in, t) -> tally(
          range(0, in.n).map(v -> v * 0.5).map(x -> new Point(x, x + 1))
              .map(p -> (long) (p.x() + p.y())).map(Long::intValue), t);
      case "flatmap-just" -> (in, t) -> tally(range(0, in.n).flatMap(Flowable::just), t);
      case "flatmap-2" -> (in, t) -> tally(range(0, in.n / 2).flatMap(v -> range(v, 2)), t);
      case "flatmap-1000" -> (in, t) -> tally(range(0, in.n / 1000).flatMap(v -> range(v, 1000)), t);
      case "concatmap" -> (in, t) -> tally(range(0, in.n / 10).concatMap(v -> range(v, 10)), t);
      case "zip" -> (in, t) -> tally(Flowable.zip(range(0, in.n), range(1, in.n), Integer::sum), t);
      case "merge" -> (in, t) -> tally(Flowable.merge(range(0, in.n / 2), range(in.n / 2, in.n / 2)), t);
      case "buffer" -> (in, t) -> drain(range(0, in.n).buffer(BATCH), t::addAll);
      case "window" -> (in, t) -> tally(range(0, in.n).window(BATCH).concatMap(w -> w), t);
      case "groupby" -> (in, t) -> tally(range(0, in.n).groupBy(v -> v % GROUPS).flatMap(g -> g), t);
      case "scan" -> (in, t) -> tally(range(0, in.n).scan((a, v) -> a ^ v), t);
      case "request1" -> (in, t) -> End.tallyOneByOne(range(0, in.n).map(v -> v * 3), t);
      case "one-item" -> (in, t) -> tally(Flowable.just(in.n).map(v -> v * 6).filter(v -> (v & 1) == 0), t);
      case "words/string" -> (in, t) -> tally(fromArray(in.words).concatMapMaybe(RxJava::score).filter(s -> s >= 20), t);

      case "hop-2" -> (in, t) -> tally(hop(range(0, in.n), 2), t);
      case "hop-32" -> (in, t) -> tally(hop(range(0, in.n), 32), t);
      case "hop-256" -> (in, t) -> tally(hop(range(0, in.n), 256), t);
      case "hop-mapped" -> (in, t) -> tally(hop(range(0, in.n).map(v -> v * 3), 256), t);
      case "hop-256/string" -> (in, t) -> drain(hop(fromArray(in.words), 256), w -> t.add(w.length()));
      case "hop-256/struct" -> (in, t) -> drain(hop(fromArray(in.wides), 256), w -> t.add(w.amount()));
      case "mapasync-ordered" -> (in, t) -> tally(range(0, in.n).concatMapEager(this::callAsync, CALLS, 1), t);
      case "mapasync-unordered" -> (in, t) -> tally(range(0, in.n).flatMap(this::callAsync, false, CALLS, 1), t);
      case "map-parallel" -> (in, t) -> tally(
          range(0, in.n).parallel(RAILS, PREFETCH).runOn(parallel, PREFETCH).map(Input::call).sequential(PREFETCH), t);
      case "merge-async" -> (in, t) -> tally(
          range(0, SOURCES).flatMap(
              i -> range(i * (in.n / SOURCES), in.n / SOURCES).subscribeOn(parallel), false, SOURCES, PREFETCH), t);
      case "multicast" -> (in, t) -> End.tallyEach(
          range(0, in.n).publish(PREFETCH).autoConnect(SUBSCRIBERS).observeOn(parallel, false, PREFETCH), t);
      case "buffertimeout" -> (in, t) -> drain(range(0, in.n).buffer(1, TimeUnit.SECONDS, BATCH), t::addAll);
      default -> throw new IllegalArgumentException("no workload is called " + name);
    };
  }

  @Override
  public Publisher<Long> pushedHop(Consumer<Consumer<Long>> produce, boolean complete) {
    return Flowable.<Long>create(emitter -> {
      produce.accept(emitter::onNext);
      if (complete) emitter.onComplete();
    }, BackpressureStrategy.BUFFER).observeOn(consumer, false, PREFETCH);
  }

  private <T> Flowable<T> hop(Flowable<T> source, int prefetch) {
    return source.subscribeOn(parallel).observeOn(consumer, false, prefetch);
  }

  private Flowable<Integer> callAsync(int v) {
    return Flowable.fromCallable(() -> call(v)).subscribeOn(parallel, false);
  }

  private static Maybe<Integer> score(String word) {
    var letters = range(0, word.length()).map(i -> letterScore(word, i));
    return Flowable.concatArray(letters, letters.filter(s -> s >= 5)).reduce(Integer::sum);
  }

  private static Flowable<Integer> create(String strategy, int producers, int n) {
    return switch (strategy) {
      // No strategy makes a producer wait, so the unbounded queue stands in for that too.
      case "buffer", "unbounded" -> pushed(BackpressureStrategy.BUFFER, producers, n);
      case "latest" -> pushed(BackpressureStrategy.LATEST, producers, n);
      case "drop" -> pushed(BackpressureStrategy.DROP, producers, n);
      case "dropoldest" -> pushed(BackpressureStrategy.MISSING, producers, n)
          .onBackpressureBuffer(PREFETCH, null, BackpressureOverflowStrategy.DROP_OLDEST);
      case "error" -> pushed(BackpressureStrategy.MISSING, producers, n).onBackpressureBuffer(n);
      default -> throw new IllegalArgumentException("no strategy is called " + strategy);
    };
  }

  private static Flowable<Integer> pushed(BackpressureStrategy strategy, int producers, int n) {
    return Flowable.create(plain -> {
      var emitter = producers == 1 ? plain : plain.serialize();
      Library.offer(producers, n, emitter::onNext);
      emitter.onComplete();
    }, strategy);
  }
}
