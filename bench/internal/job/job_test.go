package job

import (
	"slices"
	"testing"
)

func TestScheduleGivesEachComparedContenderEachPlace(t *testing.T) {
	rounds := len(compared)
	order := schedule(rounds)
	turns := slices.DeleteFunc(slices.Clone(order), func(c string) bool { return !slices.Contains(compared, c) })
	for _, contender := range contenders {
		if !slices.Contains(order, contender) {
			t.Errorf("%s never runs", contender)
		}
	}
	for place := range compared {
		holders := map[string]bool{}
		for round := range slices.Chunk(turns, len(compared)) {
			holders[round[place]] = true
		}
		if len(holders) != rounds {
			t.Errorf("place %d goes only to %v", place, holders)
		}
	}
}
