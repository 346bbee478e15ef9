package entry

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/kafka"
)

var (
	partition = ack.Partition{Topic: "t", Partition: 3}
	samples   = []ack.Record{
		{Key: []byte("k"), Value: []byte("v"), Headers: []ack.Header{{Key: []byte("h")}, {Key: []byte("h"), Value: []byte{}}}},
		{Key: []byte{}, Value: nil},
		{Key: nil, Value: []byte{}},
	}
)

func TestRoundTripKeepsNilApartFromEmpty(t *testing.T) {
	for _, want := range samples {
		want.Topic, want.Partition, want.Offset, want.Time = "t", 3, 7, time.UnixMilli(1_700_000_000_123)
		got, err := Parse(partition, 7, Of(&want))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, %v; want %#v", got, err, want)
		}
	}
}

func TestUnknownVersionIsRefused(t *testing.T) {
	data := Of(&samples[0])
	data[0] = 2
	if _, err := Parse(partition, 7, data); !errors.Is(err, kafka.ErrJournalFormat) || !strings.Contains(err.Error(), "version 2") {
		t.Fatal(err)
	}
}

func FuzzParse(f *testing.F) {
	for _, record := range samples {
		data := Of(&record)
		f.Add(data)
		f.Add(data[:len(data)-1])
	}
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		record, err := Parse(partition, 0, data)
		if err != nil {
			if !errors.Is(err, kafka.ErrJournalFormat) {
				t.Fatal(err)
			}
			return
		}
		if again, err := Parse(partition, 0, Of(&record)); err != nil || !reflect.DeepEqual(again, record) {
			t.Fatalf("%#v came back as %#v, %v", record, again, err)
		}
	})
}
