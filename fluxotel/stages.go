package fluxotel

import (
	"fmt"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/sluice/sluice/inspect"
	"github.com/sluice/sluice/reactive"
)

// Stages reports every stage that the inspector watches, until the registration
// is undone. The inspector's limit of 1,000 stages bounds the series.
func Stages(provider metric.MeterProvider, inspector *inspect.Inspector) (metric.Registration, error) {
	in := newInstruments(provider)
	var (
		received   = in.counter("sluice.stage.received", "{item}", "Items that the stage was given")
		emitted    = in.counter("sluice.stage.emitted", "{item}", "Items that the stage passed on")
		discarded  = in.counter("sluice.stage.discarded", "{item}", "Items that the stage dropped")
		demand     = in.level("sluice.stage.demand", "{item}", "Items requested of the stage and not yet sent; absent if unbounded")
		queued     = in.level("sluice.stage.queue.usage", "{item}", "Items in the stage's queue")
		capacity   = in.level("sluice.stage.queue.limit", "{item}", "The capacity of the stage's queue; absent if unbounded")
		spent      = in.seconds("sluice.stage.time", "Time that the stage spent in each state")
		bottleneck = in.level("sluice.stage.bottleneck", "{stage}", "1 for the stage that the others wait for")
		stalled    = in.level("sluice.stage.stalled", "{stage}", "1 for a bottleneck that has not moved for a second")
	)
	return in.register(func(o metric.Observer) {
		for _, pipeline := range inspector.Snapshot().Pipelines {
			for at, id := range stageIDs(pipeline.Stages) {
				stage := pipeline.Stages[at]
				labels := metric.WithAttributes(
					attribute.String("sluice.pipeline.name", pipeline.Name),
					attribute.String("sluice.stage.name", stage.Name), attribute.String("sluice.stage.id", id))
				o.ObserveInt64(received, stage.In, labels)
				o.ObserveInt64(emitted, stage.Out, labels)
				o.ObserveInt64(discarded, stage.Discards.Filtered, labels, reason(reactive.Filtered))
				o.ObserveInt64(discarded, stage.Discards.Overflow, labels, reason(reactive.Overflow))
				o.ObserveInt64(discarded, stage.Discards.Cancelled, labels, reason(reactive.Cancelled))
				o.ObserveInt64(discarded, stage.Discards.Failed, labels, reason(reactive.Failed))
				if stage.Feeds >= 0 && stage.Demand != reactive.Unbounded {
					o.ObserveInt64(demand, stage.Demand, labels)
				}
				if stage.Capacity != 0 {
					o.ObserveInt64(queued, int64(stage.Queued), labels)
				}
				if stage.Capacity > 0 {
					o.ObserveInt64(capacity, int64(stage.Capacity), labels)
				}
				o.ObserveFloat64(spent, stage.Working.Seconds(), labels, state("working"))
				o.ObserveFloat64(spent, stage.WaitingForDemand.Seconds(), labels, state("waiting_for_demand"))
				o.ObserveFloat64(spent, stage.WaitingForItems.Seconds(), labels, state("waiting_for_items"))
				limits := pipeline.Running && at == pipeline.Bottleneck
				o.ObserveInt64(bottleneck, bit(limits), labels)
				o.ObserveInt64(stalled, bit(limits && pipeline.Stalled), labels)
			}
		}
	})
}

func reason(r reactive.Reason) metric.ObserveOption {
	return metric.WithAttributes(attribute.String("sluice.discard.reason", r.String()))
}

func state(name string) metric.ObserveOption {
	return metric.WithAttributes(attribute.String("sluice.stage.state", name))
}

// stageIDs tells apart stages of one name by their path from the pipeline's end:
// "0.1" is the second input of the end. Unlike an index, a path stays the same
// when a stage turns up later, as an inner stream does.
func stageIDs(stages []inspect.Stage) []string {
	ids, inputs := make([]string, len(stages)), map[int]int{}
	for at, stage := range stages {
		ids[at] = fmt.Sprint(inputs[stage.Feeds])
		inputs[stage.Feeds]++
	}
	for at, stage := range slices.Backward(stages) {
		if stage.Feeds >= 0 {
			ids[at] = ids[stage.Feeds] + "." + ids[at]
		}
	}
	return ids
}
