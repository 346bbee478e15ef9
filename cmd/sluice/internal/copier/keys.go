package copier

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/jdbc"
	"github.com/sluice/sluice/kafka"
)

// A tombstone deletes the row whose primary key is the record's key. That is its own row
// only if the topic's keys are the rows' keys, and a topic may as well be keyed by customer
// or by session. So each record's key is compared with its row's, and what that shows is
// kept with the group's offsets, where it outlasts a restart.

// A tagger keeps what is known of topics. A [kafka.Consumer] is one.
type tagger interface {
	Tag(topic, tag string) error
	Tagged(topic, tag string) bool
}

// keys is what a decoder needs to compare keys, for one description of the table.
type keys struct {
	tags         tagger
	same, differ string    // the tags for a key that was its row's, and for one that was not
	generated    bool      // the table can make up a key, or a part of it
	row          *jdbc.Row // for the record's key alone
	spelled      []byte    // the JSON of a key's column in the record at hand

	tagged map[[2]string]bool // by topic and tag, so that few records have to call the tagger
}

func (k *keys) follow(table *jdbc.Table) {
	*k = keys{tags: k.tags, row: table.NewRow(), tagged: map[[2]string]bool{}}
	var names []string
	for _, column := range table.Key {
		c := &table.Columns[column]
		names, k.generated = append(names, strings.ToLower(c.Name)), k.generated || c.Generated || c.Computed
	}
	sum := sha256.Sum256([]byte(strings.Join(names, ",")))
	k.same, k.differ = fmt.Sprintf("key=%x", sum[:3]), fmt.Sprintf("key!=%x", sum[:3])
}

// learn notes whether a record's key was its row's, before that row can be stored.
func (k *keys) learn(topic string, same bool) error {
	tag := k.differ
	if same {
		tag = k.same
	}
	if same && !k.generated || k.tagged[[2]string{topic, tag}] {
		return nil
	}
	k.tagged[[2]string{topic, tag}] = true
	return jdbc.Stop(k.tags.Tag(topic, tag))
}

// completeKey takes what the row's primary key lacks from the record's key, and compares the two.
func (d *decoder) completeKey(row *jdbc.Row, record *kafka.Record) error {
	k, trusted := &d.keys, d.config.KeyFromRecord
	switch sole := len(d.table.Key) == 1 && k.spelled != nil; { // the usual cases, which need no conversion
	case len(d.table.Key) == 0, sole && len(record.Key) == 0:
		return nil
	case sole && spells(k.spelled, record.Key):
		return k.learn(record.Topic, true)
	}
	lacks := func(column int) bool { return !row.At(column).IsSet() }
	wanted := func(column int) bool {
		c := &d.table.Columns[column]
		return lacks(column) && !c.Computed && (trusted || !c.Generated)
	}
	incomplete := slices.ContainsFunc(d.table.Key, wanted)
	if len(record.Key) == 0 {
		switch {
		case incomplete && trusted:
			return errors.New("it has no key, and its value lacks the primary key")
		case incomplete || !slices.ContainsFunc(d.table.Key, lacks):
			return nil // it is refused, or says nothing of keys
		}
		return k.learn(record.Topic, false)
	}
	if !incomplete && !trusted && k.tagged[[2]string{record.Topic, k.differ}] {
		return nil
	}

	k.row.Reset()
	err := d.readKey(k.row, record.Key, func(int) bool { return true })
	if err = cmp.Or(k.row.Err(), err); incomplete && (err == nil || errors.Is(err, errPartOfKey)) {
		_ = d.readKey(row, record.Key, wanted) // which fails as it just has
	}
	same := err == nil && row.SameKey(k.row)
	switch {
	case row.Err() != nil:
		return nil
	case err != nil && (trusted || slices.ContainsFunc(d.table.Key, wanted)):
		return fmt.Errorf("the record's key does not give the row's: %w", err)
	case !same && trusted:
		return errors.New("the record's key is not the primary key in its value, though --key-from-record says so")
	}
	return k.learn(record.Topic, same)
}

// spells reports whether a JSON value is text, with or without its quotes.
func spells(value, text []byte) bool {
	return bytes.Equal(value, text) || value[0] == '"' && bytes.Equal(value[1:len(value)-1], text) && bytes.IndexByte(text, '\\') < 0
}

func (d *decoder) tombstone(row *jdbc.Row, record *kafka.Record) error {
	if len(d.table.Key) == 0 {
		return fmt.Errorf("a tombstone deletes by primary key, and table %s has none", d.table.Name)
	}
	if record.Key == nil {
		return errors.New("the tombstone has no key")
	}
	// The key is tried in a row that rounds nothing, since 2.2 is not the key of the row 2.
	k, all := &d.keys, func(int) bool { return true }
	k.row.Reset()
	if err := d.readKey(k.row, record.Key, all); err != nil {
		return fmt.Errorf("the tombstone's key must hold just the columns of the primary key, which has %d: %w", len(d.table.Key), err)
	}
	const advice = "so a tombstone could delete another key's row: if each record's key is its row's, pass --key-from-record"
	switch {
	case k.row.Err() != nil:
		return k.row.Err()
	case d.config.KeyFromRecord:
	case slices.ContainsFunc(d.config.Topics, func(topic string) bool { return k.tags.Tagged(strings.TrimSpace(topic), k.differ) }):
		return errors.New("a record has had another key than its row, " + advice)
	case k.generated && !k.tags.Tagged(record.Topic, k.same):
		return errors.New("the table generates its keys, and no record has shown that its key is its row's, " + advice)
	}
	row.Delete()
	return d.readKey(row, record.Key, all)
}

var (
	errKeyNotObject = errors.New("it is not a JSON object")
	errKeyNotText   = errors.New("it starts with a zero byte, as binary numbers and Schema Registry formats do")
	errPartOfKey    = errors.New("only a part of the primary key")
)

// readKey sets the wanted columns of the primary key from a record's key: plain text, a
// JSON string, or a JSON object. After [errPartOfKey] it has set those that the key has.
func (d *decoder) readKey(row *jdbc.Row, key []byte, wanted func(column int) bool) error {
	primary := d.table.Key
	switch {
	case isJSON(key, jsontext.KindBeginObject): // as text, it would match nothing
		return d.readKeyObject(row, key, wanted)
	case len(primary) > 1:
		return errKeyNotObject
	case !wanted(primary[0]):
	case bytes.HasPrefix(key, []byte{0}) && d.table.Columns[primary[0]].Kind != jdbc.Binary:
		return errKeyNotText
	case isJSON(key, jsontext.KindString):
		row.At(primary[0]).FromJSON(bytes.TrimSpace(key))
	default:
		row.At(primary[0]).Text(key)
	}
	return nil
}

func (d *decoder) readKeyObject(row *jdbc.Row, key []byte, wanted func(column int) bool) error {
	var fields int
	var stray error
	err := d.eachField(key, func(f field, value jsontext.Value) {
		switch fields++; {
		case !f.inKey:
			if stray == nil {
				stray = fmt.Errorf("the field %.100q is not one of its columns", f.name)
			}
		case wanted(f.column):
			row.At(f.column).FromJSON(value)
		}
	})
	if err = cmp.Or(err, stray); err == nil && fields < len(d.table.Key) {
		err = fmt.Errorf("it has %d, %w", fields, errPartOfKey)
	}
	return err
}
