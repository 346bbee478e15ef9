//go:build servers

package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/testenv"
)

// modelColumns are those of version 1. Version n adds the column cn, and note then takes n characters.
const modelColumns = "id BIGINT PRIMARY KEY, note VARCHAR(1), c1 INT"

// A model makes changes to a keyed table, and knows what they leave.
type model struct {
	version atomic.Int64
	random  *rand.Rand
	rows    map[int]map[string]string
	changes int
}

func newModel(seed uint64) *model {
	m := &model{random: rand.New(rand.NewPCG(seed, 1)), rows: map[int]map[string]string{}}
	m.version.Store(1)
	return m
}

// next returns a key, and a put of some columns or else nil for a tombstone. A key is in
// use only for a while, so that later changes do not cover up a mistake.
func (m *model) next() (id int, value []byte) {
	m.changes++
	id = m.changes/4 + m.random.IntN(20)
	if m.random.IntN(6) == 0 {
		delete(m.rows, id)
		return id, nil
	}
	version, fields := int(m.version.Load()), map[string]string{}
	for _, column := range []int{version, 1 + m.random.IntN(version)} {
		if m.random.IntN(4) > 0 {
			fields[fmt.Sprint("c", column)] = fmt.Sprint(m.changes)
		}
	}
	if m.random.IntN(2) == 0 {
		fields["note"] = strings.Repeat(string(rune('a'+m.changes%26)), version)
	}
	if m.random.IntN(2) == 0 { // and else it comes from the record's key
		fields["id"] = fmt.Sprint(id)
	}
	if m.rows[id] == nil {
		m.rows[id] = map[string]string{}
	}
	maps.Copy(m.rows[id], fields)
	value, _ = json.Marshal(fields)
	return id, value
}

func (m *model) compare(t *testing.T, name string, db *testenv.Database) {
	t.Helper()
	var want []string
	for _, id := range slices.Sorted(maps.Keys(m.rows)) {
		row := fmt.Sprint(id, "|", cmp.Or(m.rows[id]["note"], "NULL"))
		for column := range m.version.Load() {
			row += "|" + cmp.Or(m.rows[id][fmt.Sprint("c", column+1)], "NULL")
		}
		want = append(want, row)
	}
	got := db.Rows(t, "SELECT * FROM items ORDER BY id")
	for i := range max(len(got), len(want)) {
		if i == len(got) || i == len(want) || got[i] != want[i] {
			t.Errorf("%s has %d rows, and the model %d; they part at\n%q\n%q", name, len(got), len(want), got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
			return
		}
	}
	t.Logf("%s equals the model: %d rows after %d changes and %d alterations", name, len(got), m.changes, m.version.Load()-1)
}
