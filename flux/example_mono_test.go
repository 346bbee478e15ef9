package flux_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sluice/sluice/flux"
	"github.com/sluice/sluice/scheduler"
)

func ExampleCall() {
	tries := 0
	stock := flux.Call(func(context.Context) (int, error) {
		if tries++; tries < 3 {
			return 0, errors.New("busy")
		}
		return 12, nil
	})
	units, err := stock.
		Timeout(5*time.Second).
		Retry(2, flux.Backoff(10*time.Millisecond, time.Second)).
		Name("stock").
		Await(context.Background())
	fmt.Println(units, err)
	// Output: 12 <nil>
}

func ExampleCallOptional() {
	cache := map[string]int{"kettle": 0}
	for _, key := range []string{"kettle", "pan"} {
		fmt.Println(flux.CallOptional(func(context.Context) (int, bool, error) {
			units, found := cache[key]
			return units, found, nil
		}).Await(context.Background()))
	}
	// Output:
	// 0 <nil>
	// 0 sluice: no value
}

func ExampleAwaitAll() {
	var name string
	var units int
	_, err := flux.AwaitAll(context.Background(), flux.Value("kettle").Into(&name), flux.Value(12).Into(&units))
	fmt.Println(name, units, err)
	// Output: kettle 12 <nil>
}

func ExampleAwaitSettled() {
	broken := flux.Failure[int](errors.New("refused")).Name("west")
	for _, result := range flux.AwaitSettled(context.Background(), flux.Value(12), broken) {
		fmt.Println(result.Value, result.Err)
	}
	// Output:
	// 12 <nil>
	// 0 west: refused
}

func ExampleMono_ZipWith() {
	line := flux.Value("kettle").ZipWith(flux.Value(12), func(name string, units int) string {
		return fmt.Sprint(units, " x ", name)
	})
	fmt.Println(line.Await(context.Background()))
	// Output: 12 x kettle <nil>
}

func ExampleFirstToSucceed() {
	stuck := flux.Call(func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	replica := flux.Value("from the replica")
	fmt.Println(flux.FirstToSucceed(stuck, replica.Delay(10*time.Millisecond)).Await(context.Background()))
	// Output: from the replica <nil>
}

func ExampleMono_Cache() {
	logins := 0
	token := flux.Call(func(context.Context) (string, error) { logins++; return "t1", nil }).Cache()
	tokens, err := flux.AwaitAll(context.Background(), token, token, token)
	fmt.Println(tokens, err, logins)
	// Output: [t1 t1 t1] <nil> 1
}

func ExampleFromCallback() {
	lookUp := func(key string, done func(int, error)) { go done(len(key), nil) }

	length := flux.FromCallback(func(_ context.Context, p *flux.Promise[int]) {
		lookUp("kettle", func(n int, err error) { p.Settle(n, err) })
	})
	fmt.Println(length.Await(context.Background()))
	// Output: 6 <nil>
}

func ExamplePromise() {
	var p flux.Promise[string]
	p.OnSuccess(func(s string) { fmt.Println("set before:", s) })
	fmt.Println(p.Complete("ready"), p.Fail(errors.New("too late")))
	p.OnSuccess(func(s string) { fmt.Println("set after:", s) })
	// Output:
	// set before: ready
	// true false
	// set after: ready
}

func ExampleCallOn() {
	ctx := context.Background()
	render := func(context.Context) (string, error) { return "report.pdf", nil }

	pool := scheduler.NewWorkerPool(8, 100, scheduler.Reject)
	fmt.Println(flux.CallOn(pool, render).Await(ctx))
	fmt.Println(pool.Drain(ctx))
	// Output:
	// report.pdf <nil>
	// <nil>
}
