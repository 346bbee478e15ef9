package unpack

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/snappy/xerial"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/ack"
)

func with(codec kgo.CompressionCodec) func([]byte) ([]byte, int16) {
	compressor, _ := kgo.DefaultCompressor(codec)
	return func(plain []byte) ([]byte, int16) {
		packed, used := compressor.Compress(new(bytes.Buffer), plain)
		return packed, int16(used)
	}
}

func plain(records []byte) ([]byte, int16) { return records, 0 }

var packers = map[string]func([]byte) ([]byte, int16){
	"none": plain, "gzip": with(kgo.GzipCompression()), "snappy": with(kgo.SnappyCompression()),
	"lz4": with(kgo.Lz4Compression()), "zstd": with(kgo.ZstdCompression()),
	"Java's snappy": func(records []byte) ([]byte, int16) { return xerial.Encode(nil, records), 2 },
}

// encode returns records as one batch, by franz-go's encoders.
func encode(pack func([]byte) ([]byte, int16), b kmsg.RecordBatch, records ...ack.Record) []byte {
	b.Magic, b.FirstOffset, b.FirstTimestamp = 2, records[0].Offset, records[0].Time.UnixMilli()
	b.NumRecords += int32(len(records))
	for _, r := range records {
		b.LastOffsetDelta = int32(r.Offset - b.FirstOffset)
		raw := kmsg.Record{OffsetDelta: b.LastOffsetDelta, TimestampDelta64: r.Time.UnixMilli() - b.FirstTimestamp, Key: r.Key, Value: r.Value}
		for _, h := range r.Headers {
			raw.Headers = append(raw.Headers, kmsg.Header{Key: string(h.Key), Value: h.Value})
		}
		raw.Length = int32(len(raw.AppendTo(nil)) - 1)
		b.Records = raw.AppendTo(b.Records)
	}
	var codec int16
	b.Records, codec = pack(b.Records)
	b.Attributes |= codec
	return seal(b.AppendTo(nil))
}

// seal sets a batch's length and checksum.
func seal(batch []byte) []byte {
	if len(batch) >= crcEnd {
		binary.BigEndian.PutUint32(batch[lengthAt:], uint32(len(batch)-lengthEnd))
		binary.BigEndian.PutUint32(batch[magicAt+1:], crc32.Checksum(batch[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	}
	return batch
}

// sample has gaps, nil and empty fields, headers, and times that go back.
func sample(count, valueBytes int) []ack.Record {
	random, records := rand.New(rand.NewPCG(1, 1)), make([]ack.Record, count)
	field := func(size int) []byte {
		return [][]byte{nil, {}, bytes.Repeat([]byte{byte(random.Int())}, size), bytes.Repeat([]byte("x"), size)}[random.IntN(4)]
	}
	for i := range records {
		records[i] = ack.Record{Topic: "t", Offset: int64(3*i + random.IntN(3)), Time: time.UnixMilli(random.Int64N(1 << 41)), Key: field(5), Value: field(valueBytes)}
		for range random.IntN(3) {
			records[i].Headers = append(records[i].Headers, ack.Header{Key: []byte("name"), Value: field(3)})
		}
	}
	return records
}

func readAll(r *Reader, fetched *kmsg.FetchResponseTopicPartition, from, limit int64) (records []ack.Record, next, largest int64, err error) {
	r.Start("t", fetched, from, limit)
	for next = from; r.More(); {
		h, err := r.Next(math.MaxInt64)
		if err != nil {
			return nil, 0, 0, err
		}
		records, next, largest = append(records, h.Records...), h.Next, max(largest, h.Bytes)
	}
	return records, next, largest, nil
}

func fetchOf(batches ...[]byte) *kmsg.FetchResponseTopicPartition {
	return &kmsg.FetchResponseTopicPartition{RecordBatches: slices.Concat(batches...)}
}

func TestRecordsComeInSmallHaulsUnderEveryCodec(t *testing.T) {
	var r Reader
	records := sample(4000, 2000)
	for name, pack := range packers {
		last := encode(pack, kmsg.RecordBatch{}, records[3990:]...)
		fetched := fetchOf(encode(pack, kmsg.RecordBatch{}, records[:5]...), encode(pack, kmsg.RecordBatch{}, records[5:3990]...), last[:len(last)-1])
		for _, span := range [][2]int{{0, 3999}, {2, 2500}, {2500, 3999}} {
			want := records[span[0]:min(span[1], 3990)]
			got, next, largest, err := readAll(&r, fetched, want[0].Offset, records[span[1]].Offset)
			if err != nil || !reflect.DeepEqual(got, want) || next <= want[len(want)-1].Offset || next > records[min(span[1], 3990)].Offset {
				t.Fatalf("%s, records %v: got %d and offset %d, %v", name, span, len(got), next, err)
			}
			if largest > mostHaul*5/4 {
				t.Errorf("%s: a haul has %d bytes", name, largest)
			}
		}
	}
}

func TestRecordLargerThanAHaul(t *testing.T) {
	want := []ack.Record{{Topic: "t", Time: time.UnixMilli(1), Value: make([]byte, 5*mostHaul)}, {Topic: "t", Time: time.UnixMilli(1), Offset: 1}}
	for name, pack := range packers {
		if got, _, _, err := readAll(new(Reader), fetchOf(encode(pack, kmsg.RecordBatch{}, want...)), 0, 9); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %d records, %v", name, len(got), err)
		}
	}
}

func TestTransactionsAndBrokerTime(t *testing.T) {
	one := func(offset, producer int64, attributes int16) []byte {
		return encode(plain, kmsg.RecordBatch{ProducerID: producer, Attributes: attributes | logAppendTime, MaxTimestamp: 99}, ack.Record{Offset: offset})
	}
	const marker = transactional | control
	fetched := fetchOf(one(0, 1, transactional), one(1, 1, marker), one(2, 1, transactional), one(3, 2, transactional), one(4, 3, transactional),
		one(5, -1, 0), one(6, 1, marker), one(7, 1, transactional), one(8, 3, transactional), one(9, 3, marker))
	fetched.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 3, FirstOffset: 4}, {ProducerID: 1, FirstOffset: 2}}
	records, next, _, err := readAll(new(Reader), fetched, 0, 99)
	var offsets []int64
	for _, record := range records {
		if offsets = append(offsets, record.Offset); record.Time.UnixMilli() != 99 {
			t.Errorf("offset %d has the time %v", record.Offset, record.Time)
		}
	}
	if !slices.Equal(offsets, []int64{0, 3, 5, 7}) || next != 10 || err != nil {
		t.Fatal(offsets, next, err)
	}
}

func TestBrokenBatchesAreRefused(t *testing.T) {
	records := sample(3, 10)
	changed := func(at int, to byte) []byte {
		batch := encode(plain, kmsg.RecordBatch{}, records...)
		batch[at] = to
		return batch
	}
	for _, c := range []struct {
		batch []byte
		want  string
	}{
		{changed(magicAt, 1), "Kafka 0.10"}, {changed(magicAt, 3), "newer"}, {changed(crcEnd, 1), "checksum"},
		{seal(changed(crcEnd+1, 5)), "compression 5"},
		{encode(plain, kmsg.RecordBatch{NumRecords: 1}, records...), "lengths"}, {encode(plain, kmsg.RecordBatch{NumRecords: -1}, records...), "lengths"},
	} {
		if _, _, _, err := readAll(new(Reader), fetchOf(c.batch), 0, 99); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error with %q", err, c.want)
		}
	}
}

func TestAllocationsAreForHaulsNotRecords(t *testing.T) {
	records := make([]ack.Record, 1000)
	for i := range records {
		records[i] = ack.Record{Offset: int64(i), Value: []byte("value")}
	}
	var r Reader
	fetched := fetchOf(encode(plain, kmsg.RecordBatch{}, records...))
	if n := testing.AllocsPerRun(10, func() { _, _, _, _ = readAll(&r, fetched, 0, 1000) }); n > 4 {
		t.Errorf("%v allocations", n)
	}
}

// Whatever a batch holds, it gives an error or records in order, and spoils no later fetch.
func FuzzReader(f *testing.F) {
	want := sample(4, 20)
	good := map[string][]byte{}
	for name, pack := range packers {
		good[name] = encode(pack, kmsg.RecordBatch{}, want...)
		f.Add(good[name], name != "none")
	}
	var r Reader
	f.Fuzz(func(t *testing.T, data []byte, sealed bool) {
		if data = bytes.Clone(data); sealed {
			seal(data)
		}
		records, next, _, _ := readAll(&r, fetchOf(data), 1, 1<<40)
		for i, record := range records {
			if record.Offset < 1 || record.Offset >= next || i > 0 && record.Offset <= records[i-1].Offset {
				t.Fatalf("record %d has offset %d, and the next is %d", i, record.Offset, next)
			}
		}
		for name, batch := range good {
			if got, _, _, err := readAll(&r, fetchOf(batch), 0, 99); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s afterwards: %v", name, err)
			}
		}
	})
}
