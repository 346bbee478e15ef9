package unpack

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Places in a batch. The formats before it have the same length and magic fields.
const (
	lengthAt  = 8
	lengthEnd = 12 // the length counts from here
	magicAt   = 16
	crcEnd    = 21 // and the checksum from here
)

// Bits of a batch's attributes.
const (
	codecMask     = 7
	logAppendTime = 1 << 3
	transactional = 1 << 4
	control       = 1 << 5
)

var (
	errOldFormat = errors.New("the records are in the message format of Kafka 0.10 or earlier, which is not supported")
	errChecksum  = errors.New("its checksum is wrong")
)

// batches walks the batches of a fetch, of which the last may be cut short.
type batches struct {
	rest   []byte
	batch  kmsg.RecordBatch // the one that nextBatch moved to
	packed int

	aborts   []kmsg.FetchResponseTopicPartitionAbortedTransaction // that are yet to begin
	aborting []int64                                              // producers that are within one
}

func (b *batches) start(fetched *kmsg.FetchResponseTopicPartition) {
	*b = batches{rest: fetched.RecordBatches, aborts: fetched.AbortedTransactions}
	slices.SortFunc(b.aborts, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
}

// nextSize returns the size of the next batch, or 0 if the fetch does not tell.
func (b *batches) nextSize() int64 {
	if len(b.rest) <= magicAt {
		return 0
	}
	return lengthEnd + int64(binary.BigEndian.Uint32(b.rest[lengthAt:]))
}

func (b *batches) hasBatch() bool {
	size := b.nextSize()
	return size > 0 && size <= int64(len(b.rest))
}

// Packed returns the size, as fetched, of the batches that were opened.
func (b *batches) Packed() int64 { return int64(b.packed) }

// BatchSize returns the size, as fetched, of the next batch or else of the last.
func (b *batches) BatchSize() int64 { return cmp.Or(b.nextSize(), lengthEnd+int64(b.batch.Length)) }

// nextBatch moves to the next batch, and reports whether its records are for delivery.
func (b *batches) nextBatch() (wanted bool, err error) {
	raw := b.rest[:b.nextSize()]
	err = b.batch.ReadFrom(raw)
	switch {
	case b.rest[magicAt] < 2:
		return false, errOldFormat
	case err != nil:
		return false, err
	case b.batch.Magic > 2:
		return false, errors.New("its format is newer than this Sluice")
	case uint32(b.batch.CRC) != crc32.Checksum(raw[crcEnd:], crc32.MakeTable(crc32.Castagnoli)):
		return false, errChecksum
	}
	b.rest, b.packed = b.rest[len(raw):], b.packed+len(raw)

	for len(b.aborts) > 0 && b.aborts[0].FirstOffset <= b.batch.FirstOffset+int64(b.batch.LastOffsetDelta) {
		b.aborting, b.aborts = append(b.aborting, b.aborts[0].ProducerID), b.aborts[1:]
	}
	if b.batch.Attributes&control != 0 { // a producer has one transaction at a time, and a marker ends it
		b.aborting = slices.DeleteFunc(b.aborting, func(producer int64) bool { return producer == b.batch.ProducerID })
		return false, nil
	}
	return b.batch.Attributes&transactional == 0 || !slices.Contains(b.aborting, b.batch.ProducerID), nil
}
