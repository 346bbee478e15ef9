// Package unpack turns the record batches of a fetch into records, a little at a
// time. Kafka limits a fetch, and a batch, only in compressed bytes, so either
// may hold a thousand times its size.
package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/ack"
)

// What a record and a header cost beside their bytes: the struct, and for a
// record its entry in the claim.
const (
	recordOverhead = int64(unsafe.Sizeof(ack.Record{})) + 64
	headerOverhead = int64(unsafe.Sizeof(ack.Header{}))
)

// Size returns the memory that a record counts for.
func Size(record *ack.Record) int64 {
	size := recordOverhead + int64(len(record.Key)+len(record.Value))
	for _, header := range record.Headers {
		size += headerOverhead + int64(len(header.Key)+len(header.Value))
	}
	return size
}

const (
	usualHaul = 256 << 10 // small batches are joined up to this
	mostHaul  = 1 << 20   // and a large one is cut here
	readSize  = 64 << 10
)

var errBadRecords = errors.New("the records do not match their lengths")

// A Haul is some records of one partition, which share their memory.
type Haul struct {
	Records []ack.Record
	Next    int64 // the offset to read after them
	Bytes   int64 // that they unpacked to, with those that were left out
}

// A Reader unpacks one partition's part of a fetch. The zero Reader is ready for
// Start, and reusing one saves its buffers.
type Reader struct {
	batches
	codecs
	topic       string
	partition   int32
	next, limit int64

	body    io.Reader // of the open batch, decompressed; nil at its end
	left    int32     // records of the open batch that are not yet staged
	staged  []byte    // whole records, and after them what was read ahead
	scanned int       // where the whole records end
	pieces  []piece
}

// A piece is the staged records of one batch.
type piece struct {
	count      int
	offset, ms int64 // which the records count from
	sameTime   bool  // the broker stamped them all
}

// Start begins on fetched, for the offsets in [from, limit). Transaction markers
// and aborted records are left out. The hauls share no memory with fetched.
func (r *Reader) Start(topic string, fetched *kmsg.FetchResponseTopicPartition, from, limit int64) {
	r.start(fetched)
	r.topic, r.partition, r.next, r.limit = topic, fetched.Partition, from, limit
	r.left, r.staged, r.scanned = 0, r.staged[:0], 0
}

// More reports whether Next has anything to do.
func (r *Reader) More() bool { return r.next < r.limit && (r.InBatch() || r.hasBatch()) }

// InBatch reports whether the last haul ended within a batch. To stop there
// means unpacking the batch's first part again.
func (r *Reader) InBatch() bool { return r.left > 0 }

// Next returns about a quarter of a MiB, and at most one MiB and one record. It
// opens no further batch once it has enough bytes. After an error, Start again.
func (r *Reader) Next(enough int64) (Haul, error) {
	count, end, err := r.stage(min(max(enough, 1), usualHaul))
	var h Haul
	if err == nil {
		h, err = r.parse(count)
	}
	if err != nil {
		return Haul{}, fmt.Errorf("the batch at offset %d: %w", r.batch.FirstOffset, err)
	}
	r.next = min(max(r.next, end), r.limit)
	h.Next = r.next
	rest := r.staged[r.scanned:]
	if cap(r.staged) > 4*mostHaul {
		r.staged = nil // it grew for one huge record
	}
	r.staged, r.scanned = append(r.staged[:0], rest...), 0
	return h, nil
}

// stage reads the records of one haul, so that it can be allocated in its exact
// size. It returns their number, and the offset after the last batch that it finished.
func (r *Reader) stage(enough int64) (count int, end int64, err error) {
	r.pieces = r.pieces[:0]
	size := func() int64 { return int64(r.scanned) + int64(count)*recordOverhead }
	for r.InBatch() || size() < enough && r.hasBatch() {
		if !r.InBatch() {
			if err := r.open(); err != nil {
				return 0, 0, err
			}
		}
		if r.InBatch() {
			before := count
			for ; r.InBatch() && size() < mostHaul; count++ {
				if err := r.stageRecord(); err != nil {
					return 0, 0, err
				}
			}
			r.pieces = append(r.pieces, newPiece(&r.batch, count-before))
			if r.InBatch() {
				break
			}
			if err := r.close(); err != nil {
				return 0, 0, err
			}
		}
		end = r.batch.FirstOffset + int64(r.batch.LastOffsetDelta) + 1
	}
	return count, end, nil
}

func newPiece(batch *kmsg.RecordBatch, count int) piece {
	if batch.Attributes&logAppendTime != 0 {
		return piece{count, batch.FirstOffset, batch.MaxTimestamp, true}
	}
	return piece{count, batch.FirstOffset, batch.FirstTimestamp, false}
}

func (r *Reader) open() error {
	wanted, err := r.nextBatch()
	if err != nil || !wanted || r.batch.NumRecords <= 0 { // compaction leaves empty batches
		return err
	}
	r.left = r.batch.NumRecords
	r.body, err = r.decompress(r.batch.Attributes&codecMask, r.batch.Records)
	return err
}

// close checks that nothing follows the batch's last record.
func (r *Reader) close() error {
	for r.body != nil && len(r.staged) == r.scanned {
		if err := r.read(); err != nil {
			return err
		}
	}
	if len(r.staged) > r.scanned {
		return errBadRecords
	}
	return nil
}

func (r *Reader) stageRecord() error {
	for {
		rest := r.staged[r.scanned:]
		length, n := kbin.Varint(rest)
		switch {
		case n > 0 && length >= 0 && int(length) <= len(rest)-n:
			r.scanned += n + int(length)
			r.left--
			return nil
		case n < 0 || length < 0 || r.body == nil:
			return errBadRecords
		}
		if err := r.read(); err != nil {
			return err
		}
	}
}

func (r *Reader) read() error {
	had := len(r.staged)
	r.staged = slices.Grow(r.staged, readSize)
	n, err := r.body.Read(r.staged[had : had+readSize])
	r.staged = r.staged[:had+n]
	if errors.Is(err, io.EOF) {
		r.body, err = nil, nil
	}
	return err
}

// parse turns the staged records into a haul.
func (r *Reader) parse(count int) (Haul, error) {
	h := Haul{Records: make([]ack.Record, count), Bytes: int64(r.scanned) + int64(count)*recordOverhead}
	all, kept := kbin.Reader{Src: bytes.Clone(r.staged[:r.scanned])}, 0
	for _, p := range r.pieces {
		for range p.count {
			record := &h.Records[kept]
			record.Topic, record.Partition = r.topic, r.partition
			if !p.parse(record, all.VarintBytes()) {
				return Haul{}, errBadRecords
			}
			h.Bytes += int64(len(record.Headers)) * headerOverhead
			if record.Offset >= r.next && record.Offset < r.limit {
				kept, r.next = kept+1, record.Offset+1
			}
		}
	}
	clear(h.Records[kept:])
	h.Records = h.Records[:kept]
	return h, nil
}

// parse works in place, as a Record is large enough for copies to show.
func (p *piece) parse(record *ack.Record, raw []byte) bool {
	in := kbin.Reader{Src: raw}
	in.Int8() // attributes, of which there are none yet
	ms := p.ms
	if delta := in.Varlong(); !p.sameTime {
		ms += delta
	}
	if record.Time = time.UnixMilli(ms); ms < 0 {
		record.Time = time.Time{}
	}
	record.Offset = p.offset + int64(in.Varint())
	record.Key, record.Value, record.Headers = in.VarintBytes(), in.VarintBytes(), nil
	if count := in.VarintArrayLen(); count > 0 {
		record.Headers = make([]ack.Header, count)
		for i := range record.Headers {
			record.Headers[i] = ack.Header{Key: in.VarintBytes(), Value: in.VarintBytes()}
		}
	}
	return in.Ok() && len(in.Src) == 0
}
