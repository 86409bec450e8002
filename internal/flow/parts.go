package flow

import "math"

// settleParts gives each part its cheapest flow, as if the hubs had no end of
// supply at their present potentials. After it only hubs are out of balance.
func (m *minimizer) settleParts() {
	m.startFromHubs()
	s := &localSearch{minimizer: m, seen: make([]visit, m.Vertices())}
	for _, direction := range []direction{backward, forward} {
		for v, hub := range m.hub {
			for !hub && direction.sign*m.excess[v] > 0 {
				if !s.settle(Vertex(v), direction) {
					return
				}
			}
		}
	}
}

// startFromHubs empties the parts, and gives each of their vertices the cost of
// the cheapest way to it.
func (m *minimizer) startFromHubs() {
	priced := make([]bool, m.Vertices())
	for a := range m.Arcs() {
		tail, head := m.Ends(a)
		if m.hub[head] || m.halves[2*a].room|m.halves[2*a+1].room == 0 {
			continue
		}
		if way := m.potential[tail] + m.cost[a]; !priced[head] || way < m.potential[head] {
			m.potential[head], priced[head] = way, true
		}
	}
	for a := range m.Arcs() {
		tail, head := m.Ends(a)
		reduced := m.cost[a] + m.potential[tail] - m.potential[head]
		if reduced < 0 {
			m.fill(2 * a)
		} else if m.halves[2*a+1].room > 0 && (reduced > 0 || !m.hub[head]) {
			m.fill(2*a + 1)
		}
	}
	m.meter.Spend(2 * len(m.cost))
}

// A direction lets one search serve both an excess and a deficit.
type direction struct {
	sign int64
	flip int32 // turns a half that leaves a vertex into the one that flow would take
}

var (
	forward  = direction{sign: 1}
	backward = direction{sign: -1, flip: 1}
)

// A localSearch is Dijkstra's, from one vertex to the nearest that can balance it.
type localSearch struct {
	*minimizer
	seen    []visit
	round   int64
	queue   []queued // a binary heap
	settled []Vertex
}

type visit struct {
	distance int64
	round    int64
	by       int32 // the half that the search came along
}

type queued struct {
	distance int64
	vertex   Vertex
}

// settle moves what it can along the cheapest path, and reports whether to go on.
func (s *localSearch) settle(start Vertex, d direction) bool {
	exit, distance := s.nearestExit(start, d)
	if exit < 0 {
		return false
	}
	for _, v := range s.settled {
		s.potential[v] -= d.sign * (distance - s.seen[v].distance)
	}
	end := s.halves[exit].to
	amount := d.sign * s.excess[start]
	if !s.hub[end] {
		amount = min(amount, -d.sign*s.excess[end])
	}
	for h := exit; h >= 0; h = s.seen[s.halves[h^1].to].by {
		amount = min(amount, int64(s.halves[h^d.flip].room))
	}
	for h := exit; h >= 0; h = s.seen[s.halves[h^1].to].by {
		s.push(h^d.flip, int32(amount))
	}
	s.excess[start] -= d.sign * amount
	s.excess[end] += d.sign * amount
	return true
}

// nearestExit returns the last half of the cheapest path, or -1 if told to stop.
// Of equally near exits it takes the one that needs the flow most.
func (s *localSearch) nearestExit(start Vertex, d direction) (exit int32, distance int64) {
	exit, distance = -1, math.MaxInt64
	var need int64
	s.round++
	s.seen[start] = visit{round: s.round, by: -1}
	s.queue, s.settled = append(s.queue[:0], queued{0, start}), s.settled[:0]
	for len(s.queue) > 0 && s.queue[0].distance < distance {
		here := s.pop()
		if here.distance > s.seen[here.vertex].distance {
			continue
		}
		s.settled = append(s.settled, here.vertex)
		leaving := s.leaving(here.vertex)
		if !s.meter.Spend(len(leaving)) {
			return -1, 0
		}
		for _, h := range leaving {
			if s.halves[h^d.flip].room == 0 {
				continue
			}
			there, far := s.halves[h].to, here.distance+s.reduced(h^d.flip)
			if far > distance {
				continue
			}
			if wants := -d.sign * s.excess[there]; s.hub[there] || wants > 0 {
				if far < distance || wants > need {
					exit, distance, need = h, far, wants
				}
			} else if seen := &s.seen[there]; far < distance && (seen.round != s.round || far < seen.distance) {
				*seen = visit{far, s.round, h}
				s.enqueue(queued{far, there})
			}
		}
	}
	return exit, distance
}

func (s *localSearch) enqueue(item queued) {
	s.queue = append(s.queue, item)
	i := len(s.queue) - 1
	for ; i > 0 && item.distance < s.queue[(i-1)/2].distance; i = (i - 1) / 2 {
		s.queue[i] = s.queue[(i-1)/2]
	}
	s.queue[i] = item
}

func (s *localSearch) pop() queued {
	last := len(s.queue) - 1
	top, item, i := s.queue[0], s.queue[last], 0
	for child := 1; child < last; child = 2*i + 1 {
		if child+1 < last && s.queue[child+1].distance < s.queue[child].distance {
			child++
		}
		if item.distance <= s.queue[child].distance {
			break
		}
		s.queue[i], i = s.queue[child], child
	}
	s.queue[i], s.queue = item, s.queue[:last]
	return top
}
