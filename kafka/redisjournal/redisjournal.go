// Package redisjournal is a [kafka.Journal] in Redis, from which a partition's
// next owner replays.
//
// Each partition is the hash sluice:journal:TOPIC:TOPIC-ID:PARTITION:GROUP, with
// a field for each offset. Once a record's offset is committed the journal has
// the only note of it, so run Redis with appendonly yes and appendfsync always,
// and with no maxmemory-policy that evicts keys without an expiry.
package redisjournal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/kafka/internal/entry"
)

// A Journal keeps records in Redis.
type Journal struct{ client redis.Cmdable }

var _ kafka.Journal = (*Journal)(nil)

// New returns a journal on client, which stays the caller's to close. It checks
// that the server answers, so that a wrong address does not pass for an outage.
func New(ctx context.Context, client redis.Cmdable) (*Journal, error) {
	if err := client.Ping(ctx).Err(); err != nil {
		return nil, fmt.Errorf("redisjournal: %w", err)
	}
	return &Journal{client}, nil
}

// Shared reports true: all members see the same hashes.
func (*Journal) Shared() bool { return true }

func hash(p ack.Partition) string { return "sluice:journal:" + entry.Name(p) }

// Put stores records with one command.
func (j *Journal) Put(ctx context.Context, p ack.Partition, records []kafka.Record) error {
	if len(records) == 0 {
		return nil
	}
	fields := make([]any, 0, 2*len(records))
	for i := range records {
		record := &records[i]
		fields = append(fields, record.Offset, entry.Of(record))
	}
	return j.client.HSet(ctx, hash(p), fields...).Err()
}

// Remove deletes records with one command.
func (j *Journal) Remove(ctx context.Context, p ack.Partition, offsets []int64) error {
	if len(offsets) == 0 {
		return nil
	}
	fields := make([]string, len(offsets))
	for i, offset := range offsets {
		fields[i] = strconv.FormatInt(offset, 10)
	}
	return j.client.HDel(ctx, hash(p), fields...).Err()
}

// Load returns the records of p, in offset order.
func (j *Journal) Load(ctx context.Context, p ack.Partition) ([]kafka.Record, error) {
	fields, err := j.client.HGetAll(ctx, hash(p)).Result()
	if redis.HasErrorPrefix(err, "WRONGTYPE") {
		return nil, fmt.Errorf("%w: %s is not a hash", kafka.ErrJournalFormat, hash(p))
	}
	if err != nil {
		return nil, err
	}
	records := make([]kafka.Record, 0, len(fields))
	for field, data := range fields {
		offset, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%w: field %q is not an offset", kafka.ErrJournalFormat, field)
		}
		record, err := entry.Parse(p, offset, []byte(data))
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	slices.SortFunc(records, func(a, b kafka.Record) int { return cmp.Compare(a.Offset, b.Offset) })
	return records, nil
}
