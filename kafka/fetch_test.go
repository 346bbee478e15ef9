package kafka

import (
	"math/rand/v2"
	"testing"
)

// A model broker fills each response from the partitions in random order, with
// whole batches of 20 kB that unpack to 1 MB.
func TestFetchesSettleNearTheirTarget(t *testing.T) {
	const packed, unpacked = 20_000, 1_000_000
	f := fetcher{target: mostUnpacked, share: mostUnpacked}
	for range 12 {
		p := &partition{fetchSize: leastFetchSize}
		p.end.Store(1)
		f.led = append(f.led, p)
	}
	random := rand.New(rand.NewPCG(1, 1))
	var total int64
	for range 2000 {
		var room int32
		for _, p := range f.led {
			room = max(room, p.fetchSize, leastResponse)
		}
		total = 0
		for _, i := range random.Perm(len(f.led)) {
			p := f.led[i]
			batches := max(0, min(room, p.fetchSize)/packed)
			if total == 0 {
				batches = max(batches, 1)
			}
			room -= batches * packed
			p.unpacked = int64(batches) * unpacked
			total += p.unpacked
		}
		if total > 2*mostUnpacked {
			t.Fatalf("a fetch unpacked to %d bytes", total)
		}
		f.resize()
	}
	if total < mostUnpacked/2 {
		t.Fatalf("fetches stayed at %d bytes", total)
	}
}
