package flow

import (
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/parallel"
)

// lanes lets a search treat each hub, with the vertices near it, as one vertex.
//
// Every vertex has a hub as its anchor, and its true potential is its stored one plus
// its anchor's shift. One number thus moves a whole region. The lane from hub A to hub B
// is the halves with room that lead from A's region to B's:
//
//	 region of A            region of B
//	(A)─ a1 ──── key 3 ───> b1 ─(B)
//	  └─ a2 ──── key 7 ───> b2 ──┘
//
// A half's key is its reduced cost without the shifts. Shifts change all reduced costs
// in a lane alike, so its order lasts.
//
// Invariants: each half of a lane is waiting or among its entries, and none has a key below its least. An entry
// may be stale, because its half has lost its room or changed lanes; cheapest drops those as it meets them.
type lanes struct {
	*minimizer
	shift []int64 // of each hub, still to be added to the potentials of its vertices

	// These have an element for each pair of hubs. Most lanes are never taken, so the halves that
	// a lane starts with wait, and join its entries when one is first asked for.
	entries []queue
	waiting [][]int32
	least   []int64
}

const endless = math.MaxInt64

// newLanes is a counting sort of the halves by lane, in which spans of arcs are counted and placed at once.
func newLanes(m *minimizer) *lanes {
	hubs := len(m.hubs)
	count := hubs * hubs
	l := &lanes{minimizer: m, shift: make([]int64, hubs), entries: make([]queue, count), waiting: make([][]int32, count)}
	type span struct {
		from, to Arc
		next     []int32 // first the size of its part of each lane, and then the place of its next entry
		least    []int64
	}
	const arcsPerLane = 8 // so that a span's counts take less room than its entries
	spans := parallel.Map(len(m.cost), max(arcsPerSpan, arcsPerLane*count), func(from, to int) span {
		s := span{Arc(from), Arc(to), make([]int32, count), slices.Repeat([]int64{endless}, count)}
		for a := s.from; a < s.to; a++ {
			forth, back := m.halves[along(a)], m.halves[against(a)]
			if from, to := int(m.anchor[back.to]), int(m.anchor[forth.to]); from != to {
				s.next[from*hubs+to] += int32(oneIf(forth.room > 0))
				s.next[to*hubs+from] += int32(oneIf(back.room > 0))
			}
		}
		return s
	})
	first := make([]int32, count+1)
	for lane := range count {
		end := first[lane]
		for _, s := range spans {
			end, s.next[lane] = end+s.next[lane], end
		}
		first[lane+1] = end
	}
	all := make([]int32, first[count])
	parallel.For(len(spans), 1, func(from, to int) {
		for _, s := range spans[from:to] {
			place := func(lane int, key int64, h int32) {
				all[s.next[lane]], s.least[lane] = h, min(s.least[lane], key)
				s.next[lane]++
			}
			for a := s.from; a < s.to; a++ {
				forth, back := m.halves[along(a)], m.halves[against(a)]
				from, to := int(m.anchor[back.to]), int(m.anchor[forth.to])
				if from == to {
					continue
				}
				key := m.cost[a] + m.potential[back.to] - m.potential[forth.to]
				if forth.room > 0 {
					place(from*hubs+to, key, along(a))
				}
				if back.room > 0 {
					place(to*hubs+from, -key, against(a))
				}
			}
		}
	})
	l.least = spans[0].least
	for lane := range count {
		l.waiting[lane] = all[first[lane]:first[lane+1]]
		for _, s := range spans {
			l.least[lane] = min(l.least[lane], s.least[lane])
		}
	}
	m.meter.Spend(len(m.cost))
	return l
}

// laneOf returns the lane that a half belongs in, or -1.
func (l *lanes) laneOf(h int32) int {
	if l.halves[h].room <= 0 {
		return -1
	}
	from, to := l.anchor[l.tail(h)], l.anchor[l.head(h)]
	if from == to {
		return -1
	}
	return int(from)*len(l.hubs) + int(to)
}

// insert takes note of a half that has gained room or changed lanes. It returns
// the lane if its least key fell, or else -1.
func (l *lanes) insert(h int32) int {
	lane := l.laneOf(h)
	if lane < 0 {
		return -1
	}
	// Its urgency has it tried before the first entries with the same key, which are likelier to be stale.
	e := queued{distance: l.reduced(h), item: h, urgency: 1}
	l.entries[lane].push(e)
	if e.distance >= l.least[lane] {
		return -1
	}
	l.least[lane] = e.distance
	return lane
}

// cheapest returns a half of the lane whose key is its least. If there is none, it
// corrects the least key, and reports false.
func (l *lanes) cheapest(lane int) (half int32, ok bool) {
	least, entries := l.least[lane], &l.entries[lane]
	if waiting := l.waiting[lane]; waiting != nil {
		*entries, l.waiting[lane] = slices.Grow(*entries, len(waiting)), nil
		for _, h := range waiting {
			if l.laneOf(h) == lane {
				*entries = append(*entries, queued{distance: l.reduced(h), item: h})
			}
		}
		entries.order()
		l.meter.Spend(len(waiting))
	}
	for ; len(*entries) > 0; entries.pop() {
		if e := (*entries)[0]; l.laneOf(e.item) == lane && l.reduced(e.item) == e.distance {
			l.least[lane] = e.distance
			return e.item, e.distance == least
		}
	}
	l.least[lane] = endless
	return 0, false
}

// tight reports whether a half has room and a reduced cost of zero.
func (l *lanes) tight(h int32) bool {
	return l.halves[h].room > 0 && l.reduced(h)+l.shift[l.anchor[l.tail(h)]] == l.shift[l.anchor[l.head(h)]]
}
