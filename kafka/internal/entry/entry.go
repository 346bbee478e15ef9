// Package entry is the form in which journals store a record.
//
// An entry is a version byte, the time in Unix milliseconds, the key, the value,
// and then each header's key and value. The time is a signed varint. Each of the
// others is a signed varint length, -1 for nil, and that many bytes.
package entry

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/kafka"
)

const version = 1

// Name returns a name for p that no other partition has. The group comes last,
// as it alone may hold any character.
func Name(p ack.Partition) string {
	return fmt.Sprintf("%s:%s:%d:%s", p.Topic, p.TopicID, p.Partition, p.Group)
}

// Of returns record's entry.
func Of(record *ack.Record) []byte {
	out := make([]byte, 0, 32+len(record.Key)+len(record.Value))
	out = binary.AppendVarint(append(out, version), record.Time.UnixMilli())
	out = appendField(appendField(out, record.Key), record.Value)
	for _, header := range record.Headers {
		out = appendField(appendField(out, header.Key), header.Value)
	}
	return out
}

func appendField(out, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(out, -1)
	}
	return append(binary.AppendVarint(out, int64(len(field))), field...)
}

// Parse returns the record that data holds, in memory of its own.
func Parse(p ack.Partition, offset int64, data []byte) (ack.Record, error) {
	if len(data) > 0 && data[0] != version {
		return ack.Record{}, fmt.Errorf("%w: offset %d has version %d, and this Sluice knows only %d", kafka.ErrJournalFormat, offset, data[0], version)
	}
	r := reader{rest: bytes.Clone(data[min(1, len(data)):])}
	record := ack.Record{Topic: p.Topic, Partition: p.Partition, Offset: offset, Time: time.UnixMilli(r.number())}
	record.Key, record.Value = r.field(), r.field()
	for len(r.rest) > 0 {
		record.Headers = append(record.Headers, ack.Header{Key: r.field(), Value: r.field()})
	}
	if r.damaged {
		return ack.Record{}, fmt.Errorf("%w: offset %d is damaged", kafka.ErrJournalFormat, offset)
	}
	return record, nil
}

type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) number() int64 {
	n, size := binary.Varint(r.rest)
	if size <= 0 {
		*r = reader{damaged: true}
		return -1
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) field() (field []byte) {
	switch n := r.number(); {
	case n < -1 || n > int64(len(r.rest)):
		*r = reader{damaged: true}
	case n >= 0:
		field, r.rest = r.rest[:n:n], r.rest[n:]
	}
	return field
}
