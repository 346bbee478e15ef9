// Package filejournal is a [kafka.Journal] in a local file, on bbolt.
//
// The file belongs to one process, which finishes its records even after their
// partitions have moved to other members. So the process must come back, with
// its file, after a crash.
package filejournal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/sluice/sluice/ack"
	"github.com/sluice/sluice/kafka"
	"github.com/sluice/sluice/kafka/internal/entry"
)

// The file has a bucket for each partition, keyed by big-endian offset, and one
// that holds the version of this layout.
var (
	metaBucket = []byte("sluice-journal")
	versionKey = []byte("version")
)

const version = "1"

// A Journal is an open journal file.
type Journal struct{ db *bbolt.DB }

var _ kafka.Journal = (*Journal)(nil)

// Open opens or creates the journal at path, readable by its owner alone.
func Open(path string) (*Journal, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = errors.New("it is open in another process, and each needs a file of its own")
	}
	if err == nil {
		if err = db.Update(checkVersion); err == nil {
			return &Journal{db}, nil
		}
		err = errors.Join(err, db.Close())
	}
	return nil, fmt.Errorf("filejournal: open %s: %w", path, err)
}

func checkVersion(tx *bbolt.Tx) error {
	if meta := tx.Bucket(metaBucket); meta != nil {
		if found := meta.Get(versionKey); string(found) != version {
			return fmt.Errorf("%w: it has version %q, and this Sluice knows only %s", kafka.ErrJournalFormat, found, version)
		}
		return nil
	}
	if first, _ := tx.Cursor().First(); first != nil {
		return fmt.Errorf("%w: the file holds another program's data", kafka.ErrJournalFormat)
	}
	meta, err := tx.CreateBucket(metaBucket)
	if err != nil {
		return err
	}
	return meta.Put(versionKey, []byte(version))
}

// Close closes the file. Call it after the stream has ended.
func (j *Journal) Close() error { return j.db.Close() }

// Shared reports false: no other member can see the file.
func (*Journal) Shared() bool { return false }

// Put stores records in one transaction, and returns when that is on disk.
func (j *Journal) Put(_ context.Context, p ack.Partition, records []kafka.Record) error {
	return j.update(p, func(bucket *bbolt.Bucket) error {
		bucket.FillPercent = 1 // offsets only grow
		for i := range records {
			record := &records[i]
			if err := bucket.Put(key(record.Offset), entry.Of(record)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Remove deletes records in one transaction.
func (j *Journal) Remove(_ context.Context, p ack.Partition, offsets []int64) error {
	return j.update(p, func(bucket *bbolt.Bucket) error {
		for _, offset := range offsets {
			if err := bucket.Delete(key(offset)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (j *Journal) update(p ack.Partition, change func(*bbolt.Bucket) error) error {
	return j.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte(entry.Name(p)))
		if err != nil {
			return err
		}
		return change(bucket)
	})
}

// Load returns the records of p, in offset order.
func (j *Journal) Load(_ context.Context, p ack.Partition) (records []kafka.Record, err error) {
	err = j.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket([]byte(entry.Name(p)))
		if bucket == nil {
			return nil
		}
		return bucket.ForEach(func(key, data []byte) error {
			if len(key) != 8 {
				return fmt.Errorf("%w: key %q is not an offset", kafka.ErrJournalFormat, key)
			}
			record, err := entry.Parse(p, int64(binary.BigEndian.Uint64(key)), data)
			records = append(records, record)
			return err
		})
	})
	return records, err
}

func key(offset int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(offset)) }
