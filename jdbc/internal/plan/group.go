package plan

import (
	"math/bits"
	"slices"
	"sort"
)

// group splits rows into groups of one statement that, written one after the other,
// have the effect of the rows in their order. Unless ordered, a row may join
// any earlier group that does not come before the last row with its key.
func group(rows []Row, ordered bool) [][]Row {
	first := rows[0].Statement
	if !slices.ContainsFunc(rows, func(r Row) bool { return r.Statement != first }) && (first.repeatsKeys() || distinctKeys(rows)) {
		return [][]Row{rows}
	}
	// A key that is generated too early may be one that a row gives.
	ordered = ordered || slices.ContainsFunc(rows, func(r Row) bool { return r.Statement.Keyed != first.Keyed })
	var groups [][]Row
	groupsOf := map[*Statement][]int{}
	groupOfKey := make(map[uint64]int, len(rows))
	for _, row := range rows {
		earliest := 0
		if last, seen := groupOfKey[row.Key]; seen && row.Statement.Keyed {
			if earliest = last; !row.Statement.repeatsKeys() {
				earliest++
			}
		}
		if ordered {
			earliest = max(earliest, len(groups)-1)
		}
		candidates := groupsOf[row.Statement]
		i := sort.SearchInts(candidates, earliest)
		if i == len(candidates) {
			candidates = append(candidates, len(groups))
			groupsOf[row.Statement], groups = candidates, append(groups, nil)
		}
		groups[candidates[i]] = append(groups[candidates[i]], row)
		if row.Statement.Keyed {
			groupOfKey[row.Key] = candidates[i]
		}
	}
	return groups
}

// distinctKeys reports whether no key comes twice. Keys are hashes already, so a
// plain table does this several times as fast as a map.
func distinctKeys(rows []Row) bool {
	slots := make([]int32, 2<<bits.Len(uint(len(rows)))) // a row's index plus one
	mask := uint64(len(slots) - 1)
	for i, row := range rows {
		at := row.Key & mask
		for ; slots[at] != 0; at = (at + 1) & mask {
			if rows[slots[at]-1].Key == row.Key {
				return false
			}
		}
		slots[at] = int32(i + 1)
	}
	return true
}
