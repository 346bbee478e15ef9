package kafka

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"

	"github.com/sluice/sluice/ack"
)

var (
	errTombstone = errors.New("the record is a tombstone, with no value to decode; filter tombstones out first")
	errNull      = errors.New("the record's value is null")
)

// jsonOptions are json.Unmarshal's, except that it would turn broken text into U+FFFD.
var jsonOptions = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.AllowInvalidUTF8(false))

// onePass saves the pass in which json.Unmarshal validates all before it decodes.
// It also objects to odd struct tags, so a refusal is asked again with jsonOptions.
var onePass = jsonv2.JoinOptions(jsonOptions, json.ReportErrorsWithLegacySemantics(false))

// JSON decodes a record's value into a T, for Flux.TryMap. A value that does
// not decode, or is not valid UTF-8, is a bad record. So are null and a
// tombstone, which would otherwise pass for a T of zeros.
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
		if jsonv2.Unmarshal(record.Value, &value, onePass) != nil {
			value = *new(T)
			err = jsonv2.Unmarshal(record.Value, &value, jsonOptions)
		}
	}
	return value, ack.Bad(err)
}
