import java.util.List;
import java.util.Set;
import org.reactivestreams.Publisher;
import reactor.core.publisher.BufferOverflowStrategy;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.util.retry.Retry;

/** Builds each operator of the Go half on Reactor. */
final class Pipelines extends Parts {
  Pipelines(Scheduler clock, Set<Difference> applied) {
    super(clock, applied);
  }

  @Override
  Flux<Integer> build(Node a) {
    return Flux.from(a.inputs().isEmpty() ? source(a) : stage(a, in(a, 0)));
  }

  private Publisher<Integer> source(Node a) {
    return switch (a.name()) {
      case "range" -> Flux.range(a.n(0), 2 * a.n(1));
      case "values" -> Flux.fromIterable(values(a.n(0), a.n(1)));
      case "valuesThenError" -> Flux.fromIterable(values(a.n(0), a.n(1))).concatWith(Flux.error(new Failure(a.n(0))));
      case "just" -> Flux.just(a.n(0));
      case "error" -> Flux.error(new Failure(a.n(0)));
      case "fromSeq" -> Flux.fromStream(() -> values(a.n(0), a.n(1)).stream());
      case "call" -> Mono.fromCallable(() -> failOn(0, a.n(0)));
      case "create" -> Flux.create(sink -> {
        values(a.n(0), a.n(1)).forEach(sink::next);
        sink.complete();
      });
      case "paced" -> paced(a.time(0), a.n(1), a.n(2), a.n(3));
      case "empty" -> Flux.empty();
      case "never" -> Flux.never();
      case "generate" -> Flux.generate(() -> 1, (i, sink) -> {
        if (i > a.n(0)) {
          sink.complete();
        } else {
          sink.next(i);
        }
        return i + 1;
      });
      case "intervalIntoSlow" -> slowConsumer(numbered(applies(Difference.TICK_SKIPPED)
          ? Flux.interval(a.time(1)).onBackpressureDrop().map(tick -> 0)
          : Flux.interval(a.time(1)).map(tick -> 0)).take(a.n(2)), a.time(0));
      case "interval" -> timed(Flux.interval(a.time(1), a.time(0)).take(a.n(2)).map(Long::intValue));
      case "monoValue" -> Mono.just(a.n(0));
      case "monoFailure" -> Mono.error(new Failure(a.n(0)));
      case "monoNoValue" -> Mono.empty();
      case "fromCallback" -> Mono.create(sink -> sink.success(a.n(0)));
      default -> throw new IllegalArgumentException(a.name());
    };
  }

  private Publisher<Integer> stage(Node a, Flux<Integer> f) {
    return switch (a.name()) {
      case "map" -> f.map(v -> mix(v, a.n(0)));
      case "failOn" -> f.map(v -> failOn(a.n(0), v));
      case "filter" -> f.filter(notMultipleOf(a.n(0)));
      case "take" -> f.take(a.n(0));
      case "publishOn" -> f.publishOn(clock, a.n(0));
      case "subscribeOn" -> f.subscribeOn(clock);
      case "buffer" -> batches(f, g -> g.buffer(a.n(0)));
      case "bufferTimeout" -> timed(batches(f, g -> g.bufferTimeout(a.n(0), a.time(1))));
      case "concatMap" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.concatMap(inner(in(a, 1))));
      case "flatMapSequential" -> inOrder(f, inner(in(a, 1)), a.n(0), a.n(1));
      case "flatMap" -> timed(f.flatMap(inner(in(a, 1))));
      case "mapAsync" -> inOrder(f, v -> slowly(a.time(2), v).map(x -> failOn(a.n(1), x)), a.n(0), 1);
      case "mapAsyncUnordered" -> timed(errorLast(Difference.ERROR_AFTER_HELD, f,
          g -> g.flatMap(v -> slowly(a.time(1), v).map(x -> failOn(a.n(0), x)))));
      case "defer" -> Flux.defer(() -> f);
      case "using" -> Flux.using(() -> failOn(0, a.n(0)), resource -> f, resource -> {});
      case "handle" -> f.handle((v, sink) -> {
        if (v % 8 == 7) {
          sink.next(v);
          sink.complete();
        } else if (notMultipleOf(a.n(0)).test(v)) {
          sink.next(v + 1);
        }
      });
      case "index" -> numbered(f);
      case "scan" -> f.scan(Parts::mix);
      case "scanFrom" -> f.scan(a.n(0), Parts::mix);
      case "materialize" -> f.materialize().map(s -> s.isOnNext() ? s.get() : 100 + bit(s.isOnError()));
      case "peek" -> f.doOnNext(v -> {}).doOnRequest(n -> {}).doOnError(e -> {}).doFinally(end -> {});
      case "peekAtEnd" -> f.doOnSubscribe(s -> {}).doOnEach(signal -> {}).doOnCancel(() -> {}).doOnComplete(() -> {})
          .doOnTerminate(() -> {}).doAfterTerminate(() -> {}).doOnDiscard(Integer.class, v -> {});
      case "transformDeferred" -> f.transformDeferred(Parts::numbered).contextWrite(context -> context);
      case "takeWhile" -> f.takeWhile(notMultipleOf(a.n(0)));
      case "takeUntil" -> f.takeUntil(notMultipleOf(a.n(0)));
      case "takeUntilOther" -> timed(f.takeUntilOther(in(a, 1)));
      case "takeLast" -> f.takeLast(a.n(0));
      case "skip" -> f.skip(a.n(0));
      case "skipWhile" -> f.skipWhile(notMultipleOf(a.n(0)));
      case "skipUntilOther" -> timed(f.skipUntilOther(in(a, 1)));
      case "skipLast" -> f.skipLast(a.n(0));
      case "distinct" -> f.distinct(modulo(a.n(0)));
      case "distinctUntilChanged" -> f.distinctUntilChanged(modulo(a.n(0)));
      case "filterWhen" -> filterWhen(f, v -> inner(in(a, 1)).apply(v).map(notMultipleOf(a.n(0))::test).next());
      case "next" -> f.next();
      case "last" -> f.last();
      case "single" -> f.single();
      case "singleOrEmpty" -> f.singleOrEmpty();
      case "ignoreElements" -> f.ignoreElements();
      case "reduce" -> f.reduce(Parts::mix);
      case "fold" -> f.reduce(a.n(0), Parts::mix);
      case "collect" -> f.reduceWith(() -> a.n(0), Parts::mix);
      case "count" -> f.count().map(Long::intValue);
      case "collectList" -> f.collectList().map(Parts::digest);
      case "collectSortedList" -> f.collectSortedList(BY_LAST_DIGIT).map(Parts::digest);
      case "collectMap" -> f.collectMap(modulo(a.n(0))).map(m -> digest(m.values().stream().sorted().toList()));
      case "sort" -> f.sort(BY_LAST_DIGIT);
      case "any" -> f.any(notMultipleOf(a.n(0))).map(Parts::bit);
      case "every" -> f.all(notMultipleOf(a.n(0))).map(Parts::bit);
      case "hasElements" -> f.hasElements().map(Parts::bit);
      case "concat" -> Flux.concat(f, in(a, 1), in(a, 2));
      case "startWith" -> f.startWith(values(a.n(0), a.n(1)));
      case "switchIfEmpty" -> f.switchIfEmpty(in(a, 1));
      case "defaultIfEmpty" -> f.defaultIfEmpty(a.n(0));
      case "then" -> f.then(in(a, 1).next());
      case "thenMany" -> f.thenMany(in(a, 1));
      case "repeat" -> f.repeat(a.n(0) - 1);
      case "merge" -> timed(Flux.merge(f, in(a, 1), in(a, 2)));
      case "mergeThenSort" -> f.onErrorComplete().mergeWith(in(a, 1).onErrorComplete()).sort();
      case "mergeSequential" -> inOrder(Flux.just(0, 1), i -> in(a, i), 2, 32);
      case "mergeDelayError" -> timed(Flux.mergeDelayError(32, f, in(a, 1)));
      case "concatMapDelayError" -> f.onErrorComplete().concatMapDelayError(inner(in(a, 1)));
      case "flatMapMono" -> timed(f.flatMap(v -> inner(in(a, 1)).apply(v).next()));
      case "flatMapSlice" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.flatMapIterable(v -> values(v, v % 4)));
      case "flatMapSeq" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.concatMapIterable(v -> values(v, v % 4)));
      case "expand" -> f.expand(v -> Flux.range(v / 4, 2 * bit(v % 16 > 2)).map(x -> failOn(6, x))).take(30);
      case "delayUntil" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.delayUntil(inner(in(a, 1))));
      case "onErrorResume" -> f.onErrorResume(e -> in(a, 1));
      case "onErrorReturn" -> f.onErrorReturn(a.n(0));
      case "onErrorMap" -> f.onErrorMap(e -> new Failure(a.n(0)));
      case "onErrorComplete" -> f.onErrorComplete();
      case "retry" -> f.retry(a.n(0) - 1);
      case "retryBackoff" -> timed(f.retryWhen(
          Retry.backoff(a.n(0), a.time(1)).maxBackoff(a.time(1).multipliedBy(3)).jitter(0)));
      case "limitRate" -> f.limitRate(a.n(0));
      case "onBackpressureBuffer" -> f.onBackpressureBuffer();
      case "onBackpressureDrop" -> slowConsumer(f.onBackpressureDrop(), a.time(0));
      case "onBackpressureLatest" -> slowConsumer(errorLast(Difference.ERROR_AFTER_HELD, f, Flux::onBackpressureLatest), a.time(0));
      case "onBackpressureDropOldest" -> slowConsumer(errorLast(Difference.ERROR_AFTER_HELD, f,
          g -> g.onBackpressureBuffer(a.n(1), BufferOverflowStrategy.DROP_OLDEST)), a.time(0));
      case "onBackpressureError" -> slowConsumer(f.onBackpressureError(), a.time(0));
      case "bufferUntil" -> batches(f, g -> g.bufferUntil(notMultipleOf(a.n(0))));
      case "bufferUntilBefore" -> batches(f, g -> g.bufferUntil(notMultipleOf(a.n(0)), true));
      case "bufferWhile" -> batches(f, g -> g.bufferWhile(notMultipleOf(a.n(0))));
      case "bufferUntilChanged" -> batches(f, g -> g.bufferUntilChanged(modulo(a.n(0))));
      case "bufferSliding" -> batches(f, g -> g.buffer(a.n(0), a.n(1)));
      case "bufferOn" -> timed(batches(f, g -> g.buffer(in(a, 1).onErrorComplete())));
      case "window" -> windows(f, g -> g.window(a.n(0)));
      case "windowUntil" -> windows(f, g -> g.windowUntil(notMultipleOf(a.n(0))));
      case "windowUntilBefore" -> windows(f, g -> g.windowUntil(notMultipleOf(a.n(0)), true));
      case "windowWhile" -> windows(f, g -> g.windowWhile(notMultipleOf(a.n(0))));
      case "windowUntilChanged" -> windows(f, g -> g.windowUntilChanged(modulo(a.n(0))));
      case "windowOn" -> timed(windows(f, g -> g.window(in(a, 1).onErrorComplete())));
      case "windowTimeout" -> timed(windows(f, g -> applies(Difference.TIMED_FROM_FIRST_ITEM)
          ? windowsFromFirstItem(g, a.n(0), a.time(1))
          : g.windowTimeout(a.n(0), a.time(1))));
      case "groupBy" -> timed(f.groupBy(modulo(a.n(0))).flatMap(Parts::numbered));
      case "groupByInTurn" -> f.onErrorComplete().take(100).groupBy(modulo(a.n(0))).concatMap(g -> g.startWith(g.key()), 256);
      case "zip" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> Flux.zip(g, lasting(in(a, 1)), Parts::mix));
      case "zipTimed" -> timed(f.onErrorComplete().zipWith(in(a, 1).onErrorComplete(), Parts::mix));
      case "zipAll", "zip3" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> Flux.zip(lasting(in(a, 1)), g, lasting(in(a, 2))))
          .map(row -> digest(List.of(row.getT1(), row.getT2(), row.getT3())));
      case "combineLatest" -> timed(Flux.combineLatest(f, in(a, 1), Parts::mix));
      case "withLatestFrom" -> timed(f.withLatestFrom(in(a, 1), Parts::mix));
      case "mergeSorted" -> Flux.mergeComparing(BY_LAST_DIGIT, f.onErrorComplete(), in(a, 1).onErrorComplete());
      case "firstWithSignal" -> timed(Flux.firstWithSignal(f, in(a, 1)));
      case "firstWithValue" -> timed(Flux.firstWithValue(f, in(a, 1)));
      case "switchMap" -> timed(f.switchMap(inner(in(a, 1))::apply));
      case "timeout" -> timed(f.timeout(a.time(0).multipliedBy(2)));
      case "delayElements" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.delayElements(a.time(0)));
      case "delayElementsTimed" -> timed(errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.delayElements(a.time(0))));
      case "delaySequence" -> timed(f.delaySequence(a.time(0)));
      case "delaySubscription" -> timed(f.delaySubscription(a.time(0)));
      case "sample" -> timed(errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.sample(a.time(0).multipliedBy(2))));
      case "sampleFirst" -> timed(f.sampleFirst(a.time(0).multipliedBy(2)));
      case "debounce" -> timed(errorLast(Difference.ERROR_AFTER_HELD, f,
          g -> g.sampleTimeout(v -> Mono.delay(a.time(0).multipliedBy(2)))));
      case "elapsed" -> free(f.elapsed(clock).map(t -> mix(t.getT2(), (int) (t.getT1() % 997))));
      case "share" -> errorLast(Difference.ERROR_AFTER_HELD, f, Flux::share);
      case "refCount" -> errorLast(Difference.ERROR_AFTER_HELD, f, g -> g.publish().refCount(1));
      case "autoConnect" -> Flux.defer(() -> errorLast(Difference.ERROR_AFTER_HELD, f.take(100), g -> g.publish().autoConnect(1)));
      case "combineLatestAll" -> timed(Flux.combineLatest(List.of(f, in(a, 1), in(a, 2)),
          row -> digest(List.of((Integer) row[0], (Integer) row[1], (Integer) row[2]))));
      case "cache" -> Flux.defer(() -> f.onErrorComplete().take(100).cache().repeat(1));
      case "publishWith" -> f.onErrorComplete().publish(shared -> Flux.zip(shared, shared.skip(1), Parts::mix));
      case "mapParallel" -> inOrder(f, v -> Mono.just(mix(v, 1)).subscribeOn(clock), a.n(0), 1);
      case "parallel" -> f.onErrorComplete().parallel(a.n(0)).runOn(clock).filter(notMultipleOf(2)).sequential().sort();
      case "monoMap" -> f.next().filter(notMultipleOf(a.n(0))).map(modulo(4)).map(v -> failOn(1, v));
      case "monoFlatMap" -> f.next().flatMap(v -> inner(in(a, 1)).apply(v).next());
      case "monoFlatMapMany" -> f.next().flatMapMany(inner(in(a, 1)));
      case "monoThen" -> f.next().then(in(a, 1).next());
      case "monoIfEmpty" -> f.next().switchIfEmpty(in(a, 1).next()).defaultIfEmpty(a.n(0));
      case "monoOnError" -> f.next().onErrorResume(e -> in(a, 1).next()).onErrorReturn(a.n(0));
      case "monoRetry" -> f.next().retry(a.n(0)).onErrorMap(e -> new Failure(a.n(0)));
      case "monoRepeat" -> f.next().repeat(a.n(0));
      case "monoSchedule" -> f.next().subscribeOn(clock).publishOn(clock);
      case "monoUsing" -> Mono.using(() -> 0, resource -> Mono.defer(f::next), resource -> {});
      case "monoCache" -> Flux.defer(() -> f.next().cache().repeat(1));
      case "monoZip" -> timed(f.next().zipWith(in(a, 1).next(), Parts::mix).flux());
      case "monoFirstToSucceed" -> timed(Mono.firstWithValue(f.next(), in(a, 1).next()).flux());
      case "monoDelay" -> timed(f.next().delaySubscription(a.time(0)).flux());
      case "monoTimeout" -> timed(f.next().timeout(a.time(0).multipliedBy(2)).flux());
      default -> throw new IllegalArgumentException(a.name());
    };
  }
}
