package bench;

import io.reactivex.rxjava3.core.FlowableSubscriber;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;

/** The last subscriber. It has both libraries' own types, so neither wraps it in rule checks. */
class End<T> implements CoreSubscriber<T>, FlowableSubscriber<T> {
  private final Thread waiter = Thread.currentThread();
  private final Consumer<T> consume;
  private volatile boolean ended;
  private Throwable failure;

  End(Consumer<T> consume) {
    this.consume = consume;
  }

  /** Runs a stream to its end. */
  static <T> void drain(Publisher<T> stream, Consumer<T> consume) {
    new End<>(consume).start(stream).await();
  }

  static void tally(Publisher<Integer> stream, Tally tally) {
    drain(stream, v -> tally.add(v));
  }

  static void tallyOneByOne(Publisher<Integer> stream, Tally tally) {
    new End<Integer>(null) {
      private Subscription subscription;

      @Override
      public void onSubscribe(Subscription s) {
        subscription = s;
        s.request(1);
      }

      @Override
      public void onNext(Integer v) {
        tally.add(v);
        subscription.request(1);
      }
    }.start(stream).await();
  }

  /** Subscribes once for each subscriber of the multicast, and adds up what they got. */
  static void tallyEach(Publisher<Integer> stream, Tally total) {
    var tallies = new Tally[Input.SUBSCRIBERS];
    var ends = new End<?>[Input.SUBSCRIBERS];
    for (int i = 0; i < ends.length; i++) {
      var tally = tallies[i] = new Tally();
      ends[i] = new End<Integer>(v -> tally.add(v)).start(stream);
    }
    for (int i = 0; i < ends.length; i++) {
      ends[i].await();
      total.merge(tallies[i]);
    }
  }

  final End<T> start(Publisher<T> stream) {
    stream.subscribe(this);
    return this;
  }

  final void await() {
    while (!ended) LockSupport.park();
    if (failure != null) throw new IllegalStateException(failure);
  }

  @Override
  public void onSubscribe(Subscription s) {
    s.request(Long.MAX_VALUE);
  }

  @Override
  public void onNext(T item) {
    consume.accept(item);
  }

  @Override
  public void onError(Throwable error) {
    failure = error;
    onComplete();
  }

  @Override
  public void onComplete() {
    ended = true;
    if (Thread.currentThread() != waiter) LockSupport.unpark(waiter);
  }
}
