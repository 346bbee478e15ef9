package kafka_test

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"runtime"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/sluice/sluice/internal/testenv"
	"github.com/sluice/sluice/kafka"
)

func TestUntilEndPassesMarkersAndStopsAtAnOpenTransaction(t *testing.T) {
	f := newFixture(t, 1)
	client := f.NewClient(t, kgo.TransactionalID(testenv.Name("writer")), kgo.DefaultProduceTopic(f.topic))
	write := func(value string) {
		must(t, client.BeginTransaction())
		must(t, client.ProduceSync(t.Context(), kgo.StringRecord(value)).FirstErr())
	}
	for _, value := range []string{"a", "aborted", "b", "aborted"} {
		write(value)
		must(t, client.EndTransaction(t.Context(), value != "aborted"))
	}
	write("open")
	f.wantToRead("a b")
	f.wantCommitted(0, 8)
	must(t, client.EndTransaction(t.Context(), kgo.TryAbort))
}

// batch encodes a record batch that spans [first, last] and still has offsets.
func batch(first, last int64, offsets ...int64) []byte {
	b := kmsg.RecordBatch{FirstOffset: first, Magic: 2, LastOffsetDelta: int32(last - first), ProducerID: -1, NumRecords: int32(len(offsets))}
	for _, offset := range offsets {
		record := kmsg.Record{OffsetDelta: int32(offset - first), Value: []byte{'0' + byte(offset)}}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		b.Records = record.AppendTo(b.Records)
	}
	b.Length = int32(len(b.AppendTo(nil)) - 12)
	data := b.AppendTo(nil)
	binary.BigEndian.PutUint32(data[17:], crc32.Checksum(data[21:], crc32.MakeTable(crc32.Castagnoli)))
	return data
}

func TestCompactedLog(t *testing.T) {
	cutShort := batch(5, 9, 5, 9)
	for name, c := range map[string]struct {
		log  map[int64][]byte // the answer to a fetch at each offset
		want string
	}{
		"gaps":                     {map[int64][]byte{0: append(batch(0, 3, 0, 1), batch(5, 9, 5, 9)...)}, "0 1 5 9"},
		"an empty batch ends it":   {map[int64][]byte{0: batch(0, 3, 1), 4: batch(4, 9)}, "1"},
		"empty, then half a batch": {map[int64][]byte{0: append(batch(0, 4), cutShort[:len(cutShort)-3]...), 5: cutShort}, "5 9"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFakeFixture(t, 1)
			f.fill(0, 10)
			f.Fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
				f.Fake.KeepControl()
				partition := kmsg.NewFetchResponseTopicPartition()
				partition.HighWatermark, partition.LastStableOffset = 10, 10
				partition.RecordBatches = append([]byte{}, c.log[request.(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset]...)
				response := request.ResponseKind().(*kmsg.FetchResponse)
				response.Topics = []kmsg.FetchResponseTopic{{Topic: f.topic, Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
				return response, nil, true
			})
			f.wantToRead(c.want)
			f.wantCommitted(0, 10)
		})
	}
}

func TestOffsetsLostToRetentionAreRefused(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 2)
	f.wantToRead("0 1")
	f.ProduceValues(t, f.topic, "2", "3", "4", "5")
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.TimeoutMillis = 10_000
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: f.topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: 5}}}}
	response, err := request.RequestWith(t.Context(), f.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))

	_, err = f.readToEnd()
	wantError(t, err, "offsets 2 to 4 of topic "+f.topic+" partition 0", "skip-lost")
	if !errors.Is(err, kafka.ErrOffsetsLost) {
		t.Fatal(err)
	}
	f.wantCommitted(0, 2)
	f.wantToRead("5", kafka.SkipLost())
}

func TestTopicRecreatedUnderARunningConsumerIsRefused(t *testing.T) {
	f := newFixture(t, 1)
	p := f.tap(0)
	p.await("a commit", func(s kafka.Stats) bool { return s.Commits > 0 })
	f.DeleteTopic(t, f.topic)
	f.CreateTopic(t, f.topic, 1)
	if err := p.result(); !errors.Is(err, kafka.ErrTopicRecreated) {
		t.Fatal(err)
	}
}

func TestForeignCommits(t *testing.T) {
	f := newFixture(t, 1)
	f.fill(0, 3)
	commit := func(offset int64, metadata string) {
		request := kmsg.NewPtrOffsetCommitRequest()
		request.Group = f.group
		partition := kmsg.OffsetCommitRequestTopicPartition{Offset: offset, LeaderEpoch: -1, Metadata: &metadata}
		request.Topics = []kmsg.OffsetCommitRequestTopic{{Topic: f.topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition}}}
		versions := kversion.Stable()
		versions.SetMaxKeyVersion(request.Key(), 8) // which names topics
		client := f.NewClient(t, kgo.MaxVersions(versions))
		testenv.Eventually(t, "the commit", func() bool {
			_, err := request.RequestWith(context.Background(), client)
			return err == nil && f.committed(0) == offset
		})
	}
	commit(0, "sluice/3 something")
	_, err := f.readToEnd()
	wantError(t, err, `format version "3"`)
	commit(1, "sluice/2 something")
	_, err = f.readToEnd()
	wantError(t, err, "not of format version 2")
	commit(99, "")
	_, err = f.readToEnd()
	wantError(t, err, "ends before offset 99", "rewind")
	commit(0, "sluice/1 earlier")
	_, err = f.readToEnd()
	wantError(t, err, "had id earlier")
	commit(1, "sluice/1 ")
	f.wantToRead("1 2")
	commit(2, "another program's")
	f.wantToRead("2")
}

func TestAddedPartitionIsReadFromItsStart(t *testing.T) {
	f := newFixture(t, 1)
	p := f.tap(3, kafka.StartAtNewest())
	p.awaitPartitions(1)
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: f.topic, Count: 2}}
	response, err := request.RequestWith(t.Context(), f.Client)
	must(t, err)
	must(t, kerr.ErrorForCode(response.Topics[0].ErrorCode))
	testenv.Eventually(t, "the new partition", func() bool {
		return f.NewClient(t).ProduceSync(patient(t), &kgo.Record{Topic: f.topic, Partition: 1}).FirstErr() == nil
	})
	if got := p.take(1)[0].Value; got.Partition != 1 || got.Offset != 0 {
		t.Fatalf("%+v", got)
	}
}

// Each answer has one small record, and a megabyte that belongs to no record of that partition.
func TestHeldRecordsDoNotPinWholeFetches(t *testing.T) {
	const fetches = 100
	f := on(t, testenv.FakeKafka(t), 1) // not parallel, as it weighs the heap
	f.Fake.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.Fake.KeepControl()
		offset := request.(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset
		if offset == fetches {
			return nil, nil, true // never answered
		}
		cutShort := append(batch(offset+1, offset+1, offset+1), make([]byte, 1<<20)...)
		binary.BigEndian.PutUint32(cutShort[8:], 2<<20) // its length
		partition := kmsg.NewFetchResponseTopicPartition()
		partition.RecordBatches = append(batch(offset, offset, offset), cutShort...)
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Topic: f.topic, Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
		return response, nil, true
	})
	held := f.tap(fetches).take(fetches)
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	if last := held[fetches-1].Value; memory.HeapAlloc > fetches<<20/2 || last.Value[0] != '0'+fetches-1 {
		t.Fatalf("the heap has %d MiB, and the last record is %+v", memory.HeapAlloc>>20, last)
	}
}
