// Package fluxhttp joins Sluice to net/http, in both directions.
//
// A [Client] makes Monos of JSON and form calls, and Fluxes of NDJSON and
// server-sent events, which read the socket only as far as there is demand.
//
// [JSON], [NDJSON] and [Events] make plain http.Handlers of a Mono or a Flux, and
// [Limit] bounds how many requests any handler takes in.
//
// Values are encoded and decoded as by encoding/json.
package fluxhttp
