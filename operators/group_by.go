package operators

import (
	"github.com/sluice/sluice/internal/check"
	"github.com/sluice/sluice/reactive"
)

// GroupBy emits what wrap makes of each group of items with the same key. At
// most limit items wait in groups that have no subscriber; zero means the default.
func GroupBy[T any, K comparable, G any](src Source[T], key func(T) K, limit int, wrap func(Part[K, T]) G) Source[G] {
	check.NotNil("GroupBy", "key", key != nil)
	return split("GroupBy", src, limit, wrap, func(s *splitter[K, T]) { new(grouper[K, T]).start(s, key) })
}

type grouper[K comparable, T any] struct {
	*splitter[K, T]
	key    func(T) K
	groups map[K]*part[K, T]
	// numbered has the groups of small int keys, such as shards, since the
	// map costs as much as the rest of an item's way.
	numbered [64]*part[K, T]
}

func (g *grouper[K, T]) start(s *splitter[K, T], key func(T) K) {
	g.splitter, g.key, g.groups = s, key, map[K]*part[K, T]{}
	s.lasting, s.router = true, g
}

// slot returns the place of key's group, or nil if that is the map.
func (g *grouper[K, T]) slot(key K) **part[K, T] {
	if i, ok := any(key).(int); ok && uint(i) < uint(len(g.numbered)) {
		return &g.numbered[i]
	}
	return nil
}

func (g *grouper[K, T]) find(key K) *part[K, T] {
	if place := g.slot(key); place != nil {
		return *place
	}
	return g.groups[key]
}

func (g *grouper[K, T]) set(key K, p *part[K, T]) {
	if place := g.slot(key); place != nil {
		*place = p
	} else if p != nil {
		g.groups[key] = p
	} else {
		delete(g.groups, key)
	}
}

func (g *grouper[K, T]) route(run []T) bool {
	if !g.hasRoom() {
		return g.stall()
	}
	for _, item := range run {
		key := g.key(item)
		var p *part[K, T]
		if place := g.slot(key); place != nil {
			p = *place
		} else {
			p = g.groups[key]
		}
		if p == nil {
			p = g.begin(key)
		}
		if g.in.taken++; p == nil {
			g.in.Discard.Item(item, reactive.Cancelled)
			break
		}
		if !p.flowing() || !p.port.Lend(&g.lease, item) {
			if g.place(p, item); !g.hasRoom() {
				break
			}
		}
		if g.events.Len() > 0 || g.outer.Stopped() {
			break
		}
	}
	return true
}

// begin returns nil once no further group is wanted.
func (g *grouper[K, T]) begin(key K) *part[K, T] {
	if g.outer.Stopped() {
		return nil
	}
	if key != key { //nolint:gocritic // true for NaN, whose group could never be found again
		panic("sluice: GroupBy: a key is not equal to itself")
	}
	p := g.newPart(key)
	g.set(key, p)
	g.announce(p)
	return p
}

func (g *grouper[K, T]) closed(p *part[K, T]) { g.set(p.Key, nil) }
func (g *grouper[K, T]) tend()                {}
func (g *grouper[K, T]) stop()                {}
