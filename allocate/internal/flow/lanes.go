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

	// These have an element for each pair of hubs. Most halves are never the cheapest of their lane. So
	// they wait, and join its entries only when the least key of those that wait is wanted.
	entries             []queue
	waiting             [][]int32
	least, leastWaiting []int64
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
		l.waiting[lane] = slices.Clip(all[first[lane]:first[lane+1]])
		for _, s := range spans {
			l.least[lane] = min(l.least[lane], s.least[lane])
		}
	}
	l.leastWaiting = slices.Clone(l.least)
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
	key, least := l.reduced(h), l.least[lane]
	if key > least {
		l.waiting[lane], l.leastWaiting[lane] = append(l.waiting[lane], h), min(l.leastWaiting[lane], key)
		return -1
	}
	// Its urgency has it tried before the older entries with the same key, which are likelier to be stale.
	l.entries[lane].push(queued{distance: key, item: h, urgency: 1})
	if l.least[lane] = key; key == least {
		return -1
	}
	return lane
}

// cheapest returns a half of the lane whose key is its least. If there is none, it
// corrects the least key, and reports false.
func (l *lanes) cheapest(lane int) (half int32, ok bool) {
	least, entries := l.least[lane], &l.entries[lane]
	for {
		for len(*entries) > 0 && (l.laneOf((*entries)[0].item) != lane || l.reduced((*entries)[0].item) != (*entries)[0].distance) {
			entries.pop()
		}
		if l.least[lane] = l.leastWaiting[lane]; len(*entries) > 0 && (*entries)[0].distance <= l.least[lane] {
			l.least[lane] = (*entries)[0].distance
			return (*entries)[0].item, l.least[lane] == least
		}
		if l.least[lane] > least || len(l.waiting[lane]) == 0 {
			return 0, false
		}
		l.admit(lane)
	}
}

// admit makes entries of the halves that wait.
func (l *lanes) admit(lane int) {
	entries := slices.Grow(l.entries[lane], len(l.waiting[lane]))
	for _, h := range l.waiting[lane] {
		if l.laneOf(h) == lane {
			entries = append(entries, queued{distance: l.reduced(h), item: h})
		}
	}
	entries.order()
	l.meter.Spend(len(entries))
	l.entries[lane], l.waiting[lane], l.leastWaiting[lane] = entries, l.waiting[lane][:0], endless
}

// truePotential includes the shift of a vertex's anchor.
func (l *lanes) truePotential(v Vertex) int64 { return l.potential[v] + l.shift[l.anchor[v]] }
