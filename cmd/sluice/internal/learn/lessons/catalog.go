// Package lessons holds the lessons of "sluice learn". Each has a file of its own,
// which is shown beside it as it runs.
package lessons

import (
	"embed"
	"time"

	"github.com/sluice/sluice/cmd/sluice/internal/learn/lab"
	"github.com/sluice/sluice/cmd/sluice/internal/learn/shop"
)

//go:embed demand.go overflow.go drain.go schedulers.go polling.go workers.go calls.go
var sources embed.FS

const seconds, records = "s", "records"

// All returns the lessons, in the order in which to take them.
func All() []*lab.Lesson {
	lessons := []*lab.Lesson{{
		Name: "demand", Title: "Nothing flows until it is asked for",
		Summary: "The reader requests n items, works through them, and asks again. The source never sends more, " +
			"and when its buffer is full the producer waits.",
		Try:   "Make the consumer slower, and the producer slows with it.",
		Knobs: []lab.Knob{rate(3, 20), delay("Consumer delay", 600), size("prefetch", "Request size", 4)}, LagUnit: seconds,
		Run:    lanes(choice[pipeline]{"request(n)", demand}),
		Script: lab.Script{Length: 4 * time.Second, Events: true},
	}, {
		Name: "overflow", Title: "A fast producer meets a slow consumer",
		Summary: "Something has to give. Unbounded spends memory and falls ever further behind, Buffer slows the producer, " +
			"and Latest and Drop lose items to stay current.",
		Try: "Raise the prefetch: even Latest goes stale behind a queue.",
		Knobs: []lab.Knob{
			rate(6, 50), delay("Consumer delay", 500), size("prefetch", "Prefetch", 2), oneOrFour("Strategy", strategies),
		}, LagUnit: seconds,
		Run:    compare(strategies, overflow),
		Script: lab.Script{Length: 5 * time.Second},
	}, {
		Name: "drain", Title: "Who owns the drain loop",
		Summary: "Whoever takes the work-in-progress (WIP) counter from 0 to 1 owns the loop. Anyone else queues an item, " +
			"leaves a mark and returns, and the owner goes round again for them.",
		Try:   "Pause and step, until one goroutine delivers the other's item.",
		Knobs: []lab.Knob{rate(1, 10), delay("Consumer delay", 800)}, LagUnit: seconds, Goroutines: true, DrainLoop: true,
		Run:    lanes(choice[pipeline]{"Two producers, one subscriber", drain}),
		Script: lab.Script{Length: 5 * time.Second, Events: true},
	}, {
		Name: "schedulers", Title: "Who runs which stage",
		Summary: "Each colour is a goroutine. SubscribeOn moves the source, and PublishOn moves what follows it. " +
			"Only with both are reading and writing sure to overlap.",
		Try:   "Set the prefetch to 1, and they take turns again.",
		Knobs: []lab.Knob{rate(3, 20), delay("Consumer delay", 400), size("prefetch", "Prefetch", 8)}, LagUnit: seconds, Goroutines: true,
		Run:    compare(placements, schedulers),
		Script: lab.Script{Length: 6 * time.Second},
	}, {
		Name: "polling", Title: "From Kafka to SQL, in four steps",
		Summary: "Unchecked polling fills memory. Polling on demand fixes that, but auto-commit loses records in a crash. " +
			"Committing after the write repeats some. Offsets in the transaction do neither.",
		Try: "Press Crash, and watch the counts from the tables.",
		Knobs: []lab.Knob{
			rate(12, 50), delay("INSERT delay", 300), size("prefetch", "Prefetch", 8), oneOrFour("Strategy", steps),
		}, LagUnit: records, Crashes: true,
		Run:    inShop(shop.SlowTable, steps, polling),
		Script: lab.Script{Length: 9 * time.Second, CrashAt: 5 * time.Second},
	}, {
		Name: "workers", Title: "Many workers on one partition",
		Summary: "Records finish out of order, but only a finished prefix can be committed, so a crash repeats what was done " +
			"beyond it. A journal remembers each record by itself.",
		Try: "Crash while a slow record holds the prefix. Then try Unordered.",
		Knobs: []lab.Knob{
			rate(4, 50), delay("Handler delay", 500), size("workers", "Workers", 4), pick("Ordering", 1, namesOf(orderings)),
		}, LagUnit: records, Crashes: true,
		Run:    inShop(shop.SlowHandler, recoveries, workers),
		Script: lab.Script{Length: 8 * time.Second, CrashAt: 3 * time.Second},
	}, {
		Name: "calls", Title: "Waiting for a slow back end",
		Summary: "A pool's workers spend their time waiting, so requests queue and are turned away. Asynchronous calls wait together. " +
			"Of three calls one fails: AwaitAll gives up at once, and AwaitSettled keeps the rest.",
		Try:   "Find the pool that keeps up: rate times delay.",
		Knobs: []lab.Knob{rate(6, 30), delay("Back-end delay", 1200), size("workers", "Pool size", 3)}, LagUnit: seconds,
		Run: lanes([]choice[pipeline]{
			{"Bounded pool", pooled}, {"Asynchronous", async}, {"AwaitAll", pages(all)}, {"AwaitSettled", pages(settled)},
		}...),
		Script: lab.Script{Length: 6 * time.Second},
	}}
	for _, lesson := range lessons {
		lesson.File = lesson.Name + ".go"
		source, err := sources.ReadFile(lesson.File)
		if err != nil {
			panic(err) // the embed line lacks a lesson
		}
		lesson.Source = string(source)
	}
	return lessons
}

func rate(usual, most int) lab.Knob {
	return lab.Knob{Name: lab.Rate, Label: "Producer rate", Unit: "/s", Min: 1, Max: most, Step: 1, Default: usual}
}

func delay(label string, usual int) lab.Knob {
	return lab.Knob{Name: lab.Delay, Label: label, Unit: " ms", Min: 50, Max: 2000, Step: 50, Default: usual}
}

func size(name, label string, usual int) lab.Knob {
	return lab.Knob{Name: name, Label: label, Min: 1, Max: 16, Step: 1, Default: usual, Restarts: true}
}

func pick(label string, usual int, names []string) lab.Knob {
	return lab.Knob{Name: "strategy", Label: label, Max: len(names) - 1, Step: 1, Default: usual, Choices: names, Restarts: true}
}
