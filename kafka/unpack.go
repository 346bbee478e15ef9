package kafka

import (
	"cmp"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"unsafe"

	"github.com/IBM/sarama"
)

// What a record and a header cost beside their bytes: the struct, and for a
// record its entry in the claim.
const (
	recordOverhead = int64(unsafe.Sizeof(Record{})) + 64
	headerOverhead = int64(unsafe.Sizeof(Header{}))
)

var errOldFormat = finalError{errors.New("the records are in the message format of Kafka 0.10 or earlier, which is not supported")}

// A haul is what one fetch brought for one partition.
type haul struct {
	records []Record
	next    int64 // the offset to fetch after it
	bytes   int64 // that it unpacked to, with what was left out
}

// unpack returns the records of block with offsets in [from, limit), without
// transaction markers and aborted records.
func unpack(at place, block *sarama.FetchResponseBlock, from, limit int64) (haul, error) {
	if block.Err != sarama.ErrNoError {
		return haul{}, block.Err
	}
	count := 0
	for _, set := range block.RecordsSet {
		if set.RecordBatch != nil {
			count += len(set.RecordBatch.Records)
		} else if len(set.MsgSet.Messages) > 0 {
			return haul{}, errOldFormat
		}
	}
	h, kept := haul{records: make([]Record, count), next: from}, 0
	if len(block.RecordsSet) == 0 {
		h.next = max(from, afterEmptyBatches(block))
	}
	aborts := newAborts(block.AbortedTransactions)
	for _, set := range block.RecordsSet {
		batch := set.RecordBatch
		if batch == nil || batch.PartialTrailingRecord {
			if batch != nil {
				h.next = max(h.next, batch.FirstOffset)
			}
			break
		}
		h.next = max(h.next, batch.LastOffset()+1)
		wanted := !aborts.hides(batch)
		for _, raw := range batch.Records {
			record := &h.records[kept]
			convert(record, at, batch, raw)
			h.bytes += sizeOf(record)
			if wanted && record.Offset >= from && record.Offset < limit {
				kept++
			}
		}
	}
	clear(h.records[kept:])
	h.records, h.next = h.records[:kept], min(h.next, limit)
	if h.bytes < mostFetchSize/2 {
		h.detach()
	}
	return h, nil
}

// detach copies the records out of the response, which a few of them would
// otherwise keep alive in full, beyond what the claim counts.
func (h haul) detach() {
	var size int64
	for i := range h.records {
		size += sizeOf(&h.records[i]) - recordOverhead
	}
	own := make([]byte, 0, size)
	move := func(field *[]byte) {
		if *field != nil {
			own = append(own, *field...)
			*field = slices.Clip(own[len(own)-len(*field):])
		}
	}
	for i := range h.records {
		record := &h.records[i]
		move(&record.Key)
		move(&record.Value)
		for j := range record.Headers {
			move(&record.Headers[j].Key)
			move(&record.Headers[j].Value)
		}
	}
}

// convert works in place, as a Record is large enough for copies to show.
func convert(record *Record, at place, batch *sarama.RecordBatch, raw *sarama.Record) {
	record.Topic, record.Partition, record.Offset = at.topic, at.partition, batch.FirstOffset+raw.OffsetDelta
	record.Key, record.Value, record.Headers = slices.Clip(raw.Key), slices.Clip(raw.Value), nil
	record.Time = batch.MaxTimestamp
	if !batch.LogAppendTime {
		record.Time = batch.FirstTimestamp.Add(raw.TimestampDelta)
	}
	if len(raw.Headers) > 0 {
		record.Headers = make([]Header, len(raw.Headers))
		for i, header := range raw.Headers {
			record.Headers[i] = Header{Key: slices.Clip(header.Key), Value: slices.Clip(header.Value)}
		}
	}
}

func sizeOf(record *Record) int64 {
	size := recordOverhead + int64(len(record.Key)+len(record.Value))
	for _, header := range record.Headers {
		size += headerOverhead + int64(len(header.Key)+len(header.Value))
	}
	return size
}

// afterEmptyBatches returns the offset after a fetch of nothing but batches
// that compaction has emptied. sarama drops those, and has no public way to tell
// where they ended. TestCompactedLog fails if the field goes.
func afterEmptyBatches(block *sarama.FetchResponseBlock) int64 {
	next := reflect.ValueOf(block).Elem().FieldByName("recordsNextOffset")
	if next.Kind() != reflect.Pointer || next.IsNil() {
		return 0
	}
	return next.Elem().Int()
}

// aborts follows the aborted transactions of a fetch, batch by batch.
type aborts struct {
	ahead []*sarama.AbortedTransaction
	open  map[int64]bool // by producer
}

func newAborts(transactions []*sarama.AbortedTransaction) aborts {
	slices.SortFunc(transactions, func(a, b *sarama.AbortedTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return aborts{transactions, map[int64]bool{}}
}

// hides reports whether batch is a marker, or part of an aborted transaction.
func (a *aborts) hides(batch *sarama.RecordBatch) bool {
	for len(a.ahead) > 0 && a.ahead[0].FirstOffset <= batch.LastOffset() {
		a.open[a.ahead[0].ProducerID] = true
		a.ahead = a.ahead[1:]
	}
	if !batch.Control {
		return batch.IsTransactional && a.open[batch.ProducerID]
	}
	// A marker's key is a version and a type, of 16 bits each.
	if key := batch.Records[0].Key; len(key) >= 4 && binary.BigEndian.Uint16(key[2:]) == uint16(sarama.ControlRecordAbort) {
		delete(a.open, batch.ProducerID)
	}
	return true
}
