package scheduler_test

import (
	"fmt"
	"sync"

	"github.com/sluice/sluice/scheduler"
)

func ExampleEventLoops() {
	loops := scheduler.EventLoops(4)
	var tasks sync.WaitGroup
	visits := 0 // only Ann's loop touches it, so it needs no lock
	for range 100 {
		tasks.Add(1)
		loops.For("Ann").Schedule(func(scheduler.Worker) { visits++; tasks.Done() })
	}
	tasks.Wait()
	fmt.Println(visits)
	// Output: 100
}
