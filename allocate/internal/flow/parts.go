package flow

import (
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/parallel"
)

// startFromHubs makes the flow agree with the hubs' potentials. It gives each other
// vertex the cost of the cheapest way to it from a hub, and empties the arcs into it,
// which leaves it a deficit. One pass is enough, since the arcs into a vertex come
// before those out of it.
func (m *minimizer) startFromHubs() {
	priced := slices.Clone(m.hub)
	for i, cost := range m.cost {
		a := Arc(i)
		forth, back := m.halves[along(a)], m.halves[against(a)]
		if forth.room+back.room == 0 {
			continue
		}
		tail, head := back.to, forth.to
		way := m.potential[tail] + cost
		if !priced[head] || way < m.potential[head] && !m.hub[head] {
			m.potential[head], m.anchor[head], priced[head] = way, m.anchor[tail], true
		}
		if way < m.potential[head] {
			m.saturate(along(a))
		} else if back.room > 0 && (way > m.potential[head] || !m.hub[head]) {
			m.saturate(against(a))
		}
	}
	m.meter.Spend(len(m.cost))
}

// seams divides the vertices into runs that only hubs join. It returns where each starts, and the last one's end.
func (n *Network) seams() []Vertex {
	const mostRuns = 4 // more would each have too few parts to even out the hubs' ties
	runs, vertices := min(mostRuns, int(n.Arcs())/arcsPerSpan), n.Vertices()
	seams := []Vertex{0}
	if runs > 1 && n.journal.depth == 0 {
		farthest := make([]Vertex, vertices) // the last vertex that an arc joins each to
		for a := range n.Arcs() {
			if tail, head := n.Ends(a); !n.hub[tail] && !n.hub[head] {
				farthest[min(tail, head)] = max(farthest[min(tail, head)], tail, head)
			}
		}
		var joined Vertex
		for v, last := range farthest {
			if Vertex(v) > joined && v >= len(seams)*vertices/runs {
				seams = append(seams, Vertex(v))
			}
			joined = max(joined, last)
		}
	}
	return append(seams, Vertex(vertices))
}

// settleParts balances every vertex but the hubs. It works between all seams at once: each search
// writes only to its own vertices and arcs, and to its own share of the hubs' excess.
func (m *minimizer) settleParts() {
	seams := m.seams()
	runs, start := len(seams)-1, m.meter.steps
	if runs > 1 {
		m.useAllOfHubs() // so that no search reorders their halves
	}
	searches := parallel.Map(runs, 1, func(run, _ int) *localSearch {
		s := m.newLocalSearch(m.meter.fork())
		s.share = make([]int64, len(m.hubs))
		for k, hub := range m.hubs {
			s.share[k] = m.excess[hub] / int64(runs)
		}
		s.settleAll(seams[run], seams[run+1], backward, forward)
		return s
	})
	for _, hub := range m.hubs {
		m.excess[hub] %= int64(runs)
	}
	for _, s := range searches {
		for k, hub := range m.hubs {
			m.excess[hub] += s.share[k]
		}
		m.round = max(m.round, s.round)
		m.meter.join(s.meter, start)
	}
}

// settleAll balances those of some vertices that are not open.
func (s *localSearch) settleAll(from, to Vertex, directions ...direction) {
	for _, d := range directions {
		for v := from; v < to; v++ {
			for !s.isOpen(v) && d.sign*s.excess[v] > 0 {
				if taken := d == backward && s.takeFromHub(v); !taken && !s.settle(v, d) {
					return
				}
			}
		}
	}
}

// takeFromHub is a quick settle for a vertex whose tight halves all come straight from open hubs. It
// reports false for any other.
func (s *localSearch) takeFromHub(v Vertex) bool {
	best, most := int32(-1), int64(math.MinInt64)
	for _, h := range s.leaving(v) {
		from, taken := s.head(h), opposite(h)
		if s.halves[taken].room == 0 || s.reduced(taken) != 0 {
			continue
		}
		if !s.isOpen(from) {
			return false
		}
		if offered := s.share[s.anchor[from]]; offered > most {
			best, most = taken, offered
		}
	}
	if best < 0 || !s.meter.Spend(len(s.leaving(v))) {
		return false
	}
	amount := min(-s.excess[v], int64(s.halves[best].room))
	s.push(best, int32(amount))
	s.anchor[v] = s.anchor[s.tail(best)]
	s.excess[v], s.share[s.anchor[v]] = s.excess[v]+amount, most-amount
	return true
}

// A direction lets one search serve both ways: forward from an excess, the way that
// the flow will go, or backward from a deficit.
type direction struct {
	sign int64 // of the excess that the search starts from
	flip int32
}

// taken returns the half that flow takes where the search goes along h: h itself, or
// its opposite, whose number differs in the lowest bit.
func (d direction) taken(h int32) int32 { return d.flip ^ h }

var (
	forward  = direction{sign: 1}
	backward = direction{sign: -1, flip: 1}
)

// toSearch returns the halves of v that a search in that direction must look at.
func (g *graph) toSearch(v Vertex, d direction) []int32 {
	if d == forward {
		return g.usable(v)
	}
	return g.leaving(v)
}

// A localSearch is Dijkstra's, from one vertex to the nearest that can balance it.
type localSearch struct {
	*minimizer
	meter *Meter
	// share, if set, has the search's part of each hub's excess, and the hubs are then open: each
	// gives or takes any amount at its present potential.
	share   []int64
	round   int32
	queue   queue
	settled []Vertex
	buffer  []step
	// weighsTies lets a search go on among equally near vertices, for an exit that needs the flow more.
	weighsTies bool
}

func (m *minimizer) newLocalSearch(meter *Meter) *localSearch {
	const manyArcs = 1 << 12 // with fewer, there is little to trade however ties fall
	return &localSearch{minimizer: m, meter: meter, round: m.round, weighsTies: m.Arcs() > manyArcs}
}

func (s *localSearch) isOpen(v Vertex) bool { return s.share != nil && s.hub[v] }

func (s *localSearch) excessOf(v Vertex) *int64 {
	if s.isOpen(v) {
		return &s.share[s.anchor[v]]
	}
	return &s.excess[v]
}

// settle moves what it can along the cheapest path, and reports whether to go on.
func (s *localSearch) settle(start Vertex, d direction) bool {
	exit, distance := s.nearestExit(start, d)
	if exit < 0 {
		return false
	}
	end := s.head(exit)
	for _, v := range s.settled {
		// This makes the path tight, and leaves no reduced cost negative.
		s.potential[v] = s.meter.checked(s.potential[v] - d.sign*(distance-s.seen[v].distance))
		if s.seen[v].distance < distance || !s.weighsTies {
			s.anchor[v] = s.anchor[end]
		}
	}
	amount := d.sign * s.excess[start]
	if !s.isOpen(end) {
		amount = min(amount, -d.sign*s.excess[end])
	}
	for h := exit; h >= 0; h = s.seen[s.tail(h)].by {
		amount = min(amount, int64(s.halves[d.taken(h)].room))
	}
	for h := exit; h >= 0; h = s.seen[s.tail(h)].by {
		s.push(d.taken(h), int32(amount))
		s.anchor[s.tail(h)] = s.anchor[end]
	}
	s.excess[start] -= d.sign * amount
	*s.excessOf(end) += d.sign * amount
	return true
}

// nearestExit returns the last half of the cheapest path, or -1 if told to stop.
// Of equally near exits it looks for the one that needs the flow most. Otherwise a few hubs
// would win every tie, and all of that would have to be traded back.
func (s *localSearch) nearestExit(start Vertex, d direction) (exit int32, distance int64) {
	exit, distance = -1, math.MaxInt64
	var need int64
	mayBeat := func(q queued) bool {
		return q.distance < distance || q.distance == distance && int64(q.urgency) > need && len(s.settled) < mostSettledForTies
	}
	s.round++
	s.seen[start] = visit{round: s.round, by: -1}
	s.queue, s.settled = append(s.queue[:0], queued{item: start}), s.settled[:0]
	for len(s.queue) > 0 && mayBeat(s.queue[0]) {
		here := s.queue.pop()
		if here.distance > s.seen[here.item].distance {
			continue
		}
		s.settled = append(s.settled, here.item)
		if !s.meter.Spend(len(s.toSearch(here.item, d))) {
			return -1, 0
		}
		for _, step := range s.steps(here, distance, d) {
			h, there, far := step.half, step.to, step.distance
			if far > distance {
				continue
			}
			if wants := -d.sign * *s.excessOf(there); s.isOpen(there) || wants > 0 {
				if far < distance || wants > need {
					exit, distance, need = h, far, wants
				}
			} else if seen, next := &s.seen[there], (queued{far, there, s.urgency(there, d)}); mayBeat(next) && (seen.round != s.round || far < seen.distance) {
				*seen = visit{far, s.round, h}
				s.queue.push(next)
			}
		}
	}
	return exit, distance
}

// mostSettledForTies ends the look at ties, which in a large part could cost more than the trade that it spares.
const mostSettledForTies = 8

// urgency is the excess of the hub that a backward search from a vertex is likely to end at.
func (s *localSearch) urgency(v Vertex, d direction) int32 {
	if d == forward || !s.weighsTies || len(s.settled) >= mostSettledForTies {
		return math.MinInt32
	}
	return int32(s.share[s.anchor[v]])
}

// A step is a half that a search can take, with the distance that it then has come.
type step struct {
	half     int32
	to       Vertex
	distance int64
}

// steps returns the halves from a vertex that have room, stay within a distance and
// beat the best way known. They lie far apart in memory, and a loop without a branch
// lets the processor fetch many at once.
func (s *localSearch) steps(from queued, within int64, d direction) []step {
	leaving := s.toSearch(from.item, d)
	s.buffer = slices.Grow(s.buffer[:0], len(leaving))
	steps, kept := s.buffer[:len(leaving)], 0
	halves, cost, potential, seen, round := s.halves, s.cost, s.potential, s.seen, s.round
	// This is s.reduced with the fixed end taken out of the loop, which is faster.
	start := from.distance + d.sign*potential[from.item]
	for _, h := range leaving {
		to, taken := halves[h].to, d.taken(h)
		far := start + sign(taken)*cost[arcOf(h)] - d.sign*potential[to]
		// Every step is written, and the next overwrites it unless it counts.
		steps[kept] = step{h, to, far}
		better := oneIf(seen[to].round != round) | oneIf(far < seen[to].distance)
		kept += better & oneIf(halves[taken].room > 0) & oneIf(far <= within)
	}
	return steps[:kept]
}

// oneIf compiles to no branch.
func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
