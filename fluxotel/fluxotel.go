// Package fluxotel reports pipelines, Kafka consumers and SQL writers as
// OpenTelemetry metrics. Every instrument is read from a snapshot when metrics
// are collected, so an item costs nothing more.
//
// No attribute comes from an item or an error. Keep those that you add few and
// fixed too, as each value makes a time series.
package fluxotel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/metric"
)

const scope = "github.com/sluice/sluice/fluxotel"

// instruments makes the instruments of one callback, and gathers their errors.
type instruments struct {
	meter metric.Meter
	all   []metric.Observable
	err   error
}

func newInstruments(provider metric.MeterProvider) *instruments {
	return &instruments{meter: provider.Meter(scope)}
}

func keep[I metric.Observable](in *instruments, instrument I, err error) I {
	in.all, in.err = append(in.all, instrument), errors.Join(in.err, err)
	return instrument
}

// counter is for a total that only grows.
func (in *instruments) counter(name, unit, description string) metric.Int64Observable {
	instrument, err := in.meter.Int64ObservableCounter(name, metric.WithUnit(unit), metric.WithDescription(description))
	return keep(in, instrument, err)
}

// level is for an amount that goes up and down, and that adds up across series.
func (in *instruments) level(name, unit, description string) metric.Int64Observable {
	instrument, err := in.meter.Int64ObservableUpDownCounter(name, metric.WithUnit(unit), metric.WithDescription(description))
	return keep(in, instrument, err)
}

func (in *instruments) seconds(name, description string) metric.Float64Observable {
	instrument, err := in.meter.Float64ObservableCounter(name, metric.WithUnit("s"), metric.WithDescription(description))
	return keep(in, instrument, err)
}

func (in *instruments) register(observe func(metric.Observer)) (metric.Registration, error) {
	if in.err != nil {
		return nil, in.err
	}
	return in.meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		observe(o)
		return nil
	}, in.all...)
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
