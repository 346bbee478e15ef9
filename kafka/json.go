package kafka

import (
	"bytes"
	"encoding/json"
	"errors"

	"github.com/sluice/sluice/ack"
)

var (
	errTombstone = errors.New("the record is a tombstone, with no value to decode; filter tombstones out first")
	errNull      = errors.New("the record's value is null")
)

// JSON decodes a record's value into a T, for Flux.TryMap. A value that does
// not decode is a bad record. So are null and a tombstone, which would
// otherwise pass for a T of zeros.
func JSON[T any](m Message) (ack.Envelope[T], error) {
	return ack.TryMap(decodeJSON[T])(m)
}

func decodeJSON[T any](record *Record) (value T, err error) {
	switch {
	case record.Value == nil:
		err = errTombstone
	case string(bytes.TrimSpace(record.Value)) == "null":
		err = errNull
	default:
		err = json.Unmarshal(record.Value, &value)
	}
	return value, ack.Bad(err)
}
