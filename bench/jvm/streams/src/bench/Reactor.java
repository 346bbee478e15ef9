package bench;

import static bench.End.drain;
import static bench.End.tally;
import static bench.Input.*;

import java.time.Duration;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import reactor.core.publisher.BufferOverflowStrategy;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.FluxSink.OverflowStrategy;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

final class Reactor implements Library {
  private final Scheduler producer = Schedulers.newSingle("producer", true);
  private final Scheduler consumer = Schedulers.newSingle("consumer", true);
  private final Scheduler parallel = Schedulers.parallel();

  @Override
  public Workload workload(String name) {
    if (name.startsWith("create-")) {
      int cut = name.lastIndexOf('-');
      String strategy = name.substring("create-".length(), cut);
      int producers = Integer.parseInt(name.substring(cut + 1));
      return (in, t) -> tally(create(strategy, producers, in.n).publishOn(consumer, PREFETCH), t);
    }
    return switch (name) {
      case "chain2" -> (in, t) -> tally(Flux.range(0, in.n).map(v -> v * 3).filter(v -> (v & 1) == 0), t);
      case "chain2/string" -> (in, t) -> drain(
          Flux.fromArray(in.words).map(Input::firstHalf).filter(w -> w.length() > 4), w -> t.add(w.length()));
      case "chain2/struct" -> (in, t) -> drain(
          Flux.fromArray(in.wides).map(Wide::credit).filter(Wide::evenId), w -> t.add(w.amount()));
      case "chain5" -> (in, t) -> tally(
          Flux.range(0, in.n).map(v -> v * 3).filter(v -> (v & 1) == 0).map(v -> v + 7)
              .filter(v -> v % 5 != 0).map(v -> v >> 1), t);
      case "retype" -> (in, t) -> tally(
          Flux.range(0, in.n).map(v -> v * 0.5).map(x -> new Point(x, x + 1))
              .map(p -> (long) (p.x() + p.y())).map(Long::intValue), t);
      case "flatmap-just" -> (in, t) -> tally(Flux.range(0, in.n).flatMap(Mono::just), t);
      case "flatmap-2" -> (in, t) -> tally(Flux.range(0, in.n / 2).flatMap(v -> Flux.range(v, 2)), t);
      case "flatmap-1000" -> (in, t) -> tally(Flux.range(0, in.n / 1000).flatMap(v -> Flux.range(v, 1000)), t);
      case "concatmap" -> (in, t) -> tally(Flux.range(0, in.n / 10).concatMap(v -> Flux.range(v, 10), 32), t);
      case "zip" -> (in, t) -> tally(Flux.zip(Flux.range(0, in.n), Flux.range(1, in.n), Integer::sum), t);
      case "merge" -> (in, t) -> tally(Flux.merge(Flux.range(0, in.n / 2), Flux.range(in.n / 2, in.n / 2)), t);
      case "buffer" -> (in, t) -> drain(Flux.range(0, in.n).buffer(BATCH), t::addAll);
      case "window" -> (in, t) -> tally(Flux.range(0, in.n).window(BATCH).concatMap(w -> w, 32), t);
      case "groupby" -> (in, t) -> tally(Flux.range(0, in.n).groupBy(v -> v % GROUPS).flatMap(g -> g), t);
      case "scan" -> (in, t) -> tally(Flux.range(0, in.n).scan((a, v) -> a ^ v), t);
      case "request1" -> (in, t) -> End.tallyOneByOne(Flux.range(0, in.n).map(v -> v * 3), t);
      case "one-item" -> (in, t) -> tally(Flux.just(in.n).map(v -> v * 6).filter(v -> (v & 1) == 0), t);
      case "words/string" -> (in, t) -> tally(
          Flux.fromArray(in.words).flatMap(Reactor::score).filter(s -> s >= 20), t);

      case "hop-2" -> (in, t) -> tally(hop(Flux.range(0, in.n), 2), t);
      case "hop-32" -> (in, t) -> tally(hop(Flux.range(0, in.n), 32), t);
      case "hop-256" -> (in, t) -> tally(hop(Flux.range(0, in.n), 256), t);
      case "hop-mapped" -> (in, t) -> tally(hop(Flux.range(0, in.n).map(v -> v * 3), 256), t);
      case "hop-256/string" -> (in, t) -> drain(hop(Flux.fromArray(in.words), 256), w -> t.add(w.length()));
      case "hop-256/struct" -> (in, t) -> drain(hop(Flux.fromArray(in.wides), 256), w -> t.add(w.amount()));
      case "mapasync-ordered" -> (in, t) -> tally(Flux.range(0, in.n).flatMapSequential(this::callAsync, CALLS), t);
      case "mapasync-unordered" -> (in, t) -> tally(Flux.range(0, in.n).flatMap(this::callAsync, CALLS), t);
      case "map-parallel" -> (in, t) -> tally(
          Flux.range(0, in.n).parallel(RAILS).runOn(parallel).map(Input::call).sequential(), t);
      case "merge-async" -> (in, t) -> tally(
          Flux.range(0, SOURCES).flatMap(
              i -> Flux.range(i * (in.n / SOURCES), in.n / SOURCES).subscribeOn(parallel), SOURCES, PREFETCH), t);
      case "multicast" -> (in, t) -> End.tallyEach(
          Flux.range(0, in.n).publish(PREFETCH).autoConnect(SUBSCRIBERS).publishOn(parallel, PREFETCH), t);
      case "buffertimeout" -> (in, t) -> drain(
          Flux.range(0, in.n).bufferTimeout(BATCH, Duration.ofSeconds(1)), t::addAll);
      default -> throw new IllegalArgumentException("no workload is called " + name);
    };
  }

  @Override
  public Publisher<Long> pushedHop(Consumer<Consumer<Long>> produce, boolean complete) {
    return Flux.<Long>push(sink -> {
      produce.accept(sink::next);
      if (complete) sink.complete();
    }).publishOn(consumer, PREFETCH);
  }

  private <T> Flux<T> hop(Flux<T> source, int prefetch) {
    return source.subscribeOn(producer).publishOn(consumer, prefetch);
  }

  private Mono<Integer> callAsync(int v) {
    return Mono.fromCallable(() -> call(v)).subscribeOn(parallel);
  }

  private static Mono<Integer> score(String word) {
    var letters = Flux.range(0, word.length()).map(i -> letterScore(word, i));
    return Flux.concat(letters, letters.filter(s -> s >= 5)).reduce(Integer::sum);
  }

  private static Flux<Integer> create(String strategy, int producers, int n) {
    return switch (strategy) {
      // No strategy makes a producer wait, so the unbounded queue stands in for that too.
      case "buffer", "unbounded" -> pushed(OverflowStrategy.BUFFER, producers, n);
      case "latest" -> pushed(OverflowStrategy.LATEST, producers, n);
      case "drop" -> pushed(OverflowStrategy.DROP, producers, n);
      case "dropoldest" -> pushed(OverflowStrategy.IGNORE, producers, n)
          .onBackpressureBuffer(PREFETCH, BufferOverflowStrategy.DROP_OLDEST);
      case "error" -> pushed(OverflowStrategy.IGNORE, producers, n).onBackpressureBuffer(n);
      default -> throw new IllegalArgumentException("no strategy is called " + strategy);
    };
  }

  private static Flux<Integer> pushed(OverflowStrategy strategy, int producers, int n) {
    Consumer<FluxSink<Integer>> produce = sink -> {
      Library.offer(producers, n, sink::next);
      sink.complete();
    };
    // push leaves out the serializing that one producer does not need.
    return producers == 1 ? Flux.push(produce, strategy) : Flux.create(produce, strategy);
  }
}
