package fluxhttp

import (
	"crypto/tls"
	"errors"
	"net/http"
	"time"

	"github.com/sluice/sluice/flux"
)

const (
	firstBackoff, longestBackoff = 100 * time.Millisecond, 10 * time.Second
	longestRetryAfter            = time.Minute
)

// retried returns try as the option [Retry] has it.
func retried[T any](x *exchange, try flux.Mono[T]) flux.Mono[T] {
	if x.retries == 0 || !x.repeatable() {
		return try
	}
	return try.Retry(x.retries, flux.Backoff(firstBackoff, longestBackoff), flux.RetryIf(mayPass))
}

func (x *exchange) repeatable() bool {
	switch x.method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace, http.MethodPut, http.MethodDelete:
		return true
	}
	return x.idempotent || x.headers().Get("Idempotency-Key") != ""
}

// mayPass reports whether a later try may go better.
func mayPass(err error) bool {
	failure, ok := errors.AsType[*StatusError](err)
	if !ok {
		return is[transportError](err) && !is[*tls.CertificateVerificationError](err)
	}
	switch failure.Status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return failure.RetryAfter() <= longestRetryAfter
	}
	return false
}
