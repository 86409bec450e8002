package flow

import "slices"

// A trader balances the hubs by successive shortest paths. It is Dijkstra's search on
// the hubs alone, with the lanes as arcs, and grows a tree of hubs from one with an excess:
//
//  1. Take the cheapest half that leaves the tree's regions, and lower the potentials
//     of those regions until it is tight.
//
//  2. Follow tight halves from it, back to a hub in the tree and on to one outside.
//
//     (source)═══(A)══ a1 ──h──> b1 ══(B)        ═ tight already
//
//  3. If both are found, B joins the tree, and flow is sent if B has a deficit.
//
//  4. If not, one end of the half has no tight path to its own side, so it does not
//     belong there. It moves to the other side's region with all that it reaches by
//     tight halves, the half stops being part of a lane, and the search goes on.
//
// Invariants: no half with room has a negative reduced cost, shifts included, and each
// hub in the tree has a tight path from its parent.
type trader struct {
	*lanes

	// The tree of hubs that the source reaches at a reduced cost of zero.
	inTree []bool
	tree   []int32
	parent []int32
	way    [][]int32 // the halves from the parent

	// For each hub outside the tree, the least reduced cost of a lane to it from inside.
	slack []int64
	from  []int32
	// remoteness is a hub's excess if that is negative, or else roughly how many tight lanes lead from it
	// to a deficit. It only breaks ties, and keeps the tree from growing where there is nothing to find.
	remoteness []int64
	hopQueue   []int

	visited []Vertex
	path    []int32
}

func (m *minimizer) trade() {
	hubs := len(m.hubs)
	t := &trader{
		lanes:  newLanes(m),
		inTree: make([]bool, hubs), parent: make([]int32, hubs), way: make([][]int32, hubs),
		slack: make([]int64, hubs), from: make([]int32, hubs), remoteness: make([]int64, hubs), hopQueue: make([]int, hubs),
	}
	// Taking turns spreads the work over the lanes, so that few run dry.
	sendsPerCount := 1 + hubs/4 // so that counting costs less than sending
	for sends, busy := 0, true; busy; {
		busy = false
		for source, v := range m.hubs {
			if m.excess[v] <= 0 || m.meter.err != nil {
				continue
			}
			if sends%sendsPerCount == 0 {
				t.countHops()
			}
			if !t.sendFrom(int32(source)) && m.meter.err == nil {
				return
			}
			sends, busy = sends+1, true
		}
	}
	for v, anchor := range m.anchor {
		m.potential[v] += t.shift[anchor]
	}
}

// sendFrom grows the tree until it holds a deficit, and sends flow there. It reports false if it could not.
func (t *trader) sendFrom(source int32) bool {
	t.tree = t.tree[:0]
	for hub := range t.hubs {
		t.inTree[hub], t.slack[hub] = false, endless
	}
	t.join(source)
	for t.meter.Spend(2 * len(t.hubs)) {
		to := t.nearest()
		if t.slack[to] == endless {
			return false
		}
		from := t.from[to]
		h, ok := t.cheapest(int(from)*len(t.hubs) + int(to))
		if !ok || t.reduced(h)+t.shift[from]-t.shift[to] != t.slack[to] {
			t.findSlack(to) // it rested on a stale entry
			continue
		}
		t.lower(t.slack[to])
		reached := t.cross(h)
		if reached < 0 {
			continue
		}
		if t.excess[t.hubs[reached]] < 0 {
			t.augment(source, reached)
			return true
		}
		t.join(reached)
	}
	return false
}

func (t *trader) join(hub int32) {
	t.inTree[hub], t.slack[hub], t.tree = true, endless, append(t.tree, hub)
	// This is relax for every other hub, with its fixed parts taken out of the loop.
	lanes := t.least[int(hub)*len(t.hubs):][:len(t.hubs)]
	shift, slack, inTree := t.shift[:len(lanes)], t.slack[:len(lanes)], t.inTree[:len(lanes)]
	for to, least := range lanes {
		if by := least + shift[hub] - shift[to]; by < slack[to] && least != endless && !inTree[to] {
			slack[to], t.from[to] = by, hub
		}
	}
}

func (t *trader) relax(from, to int32) {
	if least := t.least[int(from)*len(t.hubs)+int(to)]; least != endless && !t.inTree[to] {
		if slack := least + t.shift[from] - t.shift[to]; slack < t.slack[to] {
			t.slack[to], t.from[to] = slack, from
		}
	}
}

func (t *trader) findSlack(to int32) {
	t.slack[to] = endless
	for _, from := range t.tree {
		t.relax(from, to)
	}
}

// nearest returns the hub with the least slack, and of those the least remote.
func (t *trader) nearest() int32 {
	best, least, leastRemote := 0, int64(endless), int64(endless)
	remoteness := t.remoteness[:len(t.slack)]
	for hub, slack := range t.slack {
		if remote := remoteness[hub]; oneIf(slack < least)|oneIf(slack == least)&oneIf(remote < leastRemote) != 0 {
			best, least, leastRemote = hub, slack, remote
		}
	}
	return int32(best)
}

// countHops searches breadth first, backward from the deficits.
func (t *trader) countHops() {
	hubs := len(t.hubs)
	queue := t.hopQueue[:0]
	for hub, v := range t.hubs {
		t.remoteness[hub] = endless
		if t.excess[v] < 0 {
			t.remoteness[hub], queue = t.excess[v], append(queue, hub)
		}
	}
	for i := 0; i < len(queue) && len(queue) < hubs; i++ {
		to := queue[i]
		for from := range hubs {
			if t.remoteness[from] == endless && t.least[from*hubs+to] == t.shift[to]-t.shift[from] {
				t.remoteness[from], queue = max(0, t.remoteness[to])+1, append(queue, from)
			}
		}
		t.meter.Spend(hubs)
	}
}

// lower moves the potentials of the tree's regions.
func (t *trader) lower(by int64) {
	if by == 0 {
		return
	}
	for hub, inTree := range t.inTree {
		if inTree {
			t.shift[hub] = t.meter.checked(t.shift[hub] - by)
		} else if t.slack[hub] != endless {
			t.slack[hub] -= by
		}
	}
}

// cross tries to extend a tight half to a tight path from a hub in the tree to one
// outside, and returns that hub. If there is no such path it returns -1, and moves the
// end of the half that is cut off to the region of the other end.
func (t *trader) cross(h int32) (reached int32) {
	tail, head := t.tail(h), t.head(h)
	start := t.probe(tail, backward)
	if start < 0 {
		t.reanchor(t.anchor[head])
		return -1
	}
	t.path = append(t.trace(t.path[:0], start, backward), h)
	end := t.probe(head, forward)
	if end < 0 {
		t.reanchor(t.anchor[tail])
		return -1
	}
	crossed := len(t.path)
	t.path = t.trace(t.path, end, forward)
	slices.Reverse(t.path[crossed:])
	reached = t.anchor[end]
	t.parent[reached], t.way[reached] = t.anchor[start], append(t.way[reached][:0], t.path...)
	return reached
}

// probe follows tight halves to a hub: backward to one in the tree, or forward to
// one outside. If it finds none it returns -1, and visited holds all that it met.
func (t *trader) probe(start Vertex, d direction) Vertex {
	t.round++
	t.seen[start], t.visited = visit{round: t.round, by: -1}, append(t.visited[:0], start)
	if t.hub[start] {
		return start
	}
	for i := 0; i < len(t.visited); i++ {
		leaving, here := t.toSearch(t.visited[i], d), t.truePotential(t.visited[i])
		t.meter.Spend(len(leaving))
		for _, h := range leaving {
			there, taken := t.head(h), d.taken(h)
			if t.halves[taken].room == 0 || sign(taken)*t.cost[arcOf(h)] != d.sign*(t.truePotential(there)-here) || t.seen[there].round == t.round {
				continue
			}
			t.seen[there] = visit{round: t.round, by: h}
			if !t.hub[there] {
				t.visited = append(t.visited, there)
			} else if t.inTree[t.anchor[there]] == (d == backward) {
				return there
			}
		}
	}
	return -1
}

// trace appends the halves between a vertex that probe found and its start.
func (t *trader) trace(path []int32, v Vertex, d direction) []int32 {
	for h := t.seen[v].by; h >= 0; h = t.seen[t.tail(h)].by {
		path = append(path, d.taken(h))
	}
	return path
}

// reanchor moves the visited vertices to the side of the tree that a hub is on.
func (t *trader) reanchor(hub int32) {
	t.visited = slices.DeleteFunc(t.visited, func(v Vertex) bool { return t.inTree[t.anchor[v]] == t.inTree[hub] })
	for _, v := range t.visited {
		t.potential[v] = t.meter.checked(t.potential[v] + t.shift[t.anchor[v]] - t.shift[hub])
		t.anchor[v] = hub
	}
	for _, v := range t.visited {
		t.meter.Spend(2 * len(t.leaving(v)))
		for _, h := range t.leaving(v) {
			t.note(h)
			t.note(opposite(h))
		}
	}
}

// note enters a half in its lane, and lowers a slack that depends on the lane.
func (t *trader) note(h int32) {
	if lane := t.insert(h); lane >= 0 && t.inTree[lane/len(t.hubs)] {
		t.relax(int32(lane/len(t.hubs)), int32(lane%len(t.hubs)))
	}
}

// augment pushes along the tree. Two of its ways may pass through one part, so
// any loop is cut out first.
func (t *trader) augment(source, sink int32) {
	t.round++
	for hub := sink; hub != source; hub = t.parent[hub] {
		for _, h := range slices.Backward(t.way[hub]) {
			// The last half out of a vertex skips whatever loops start there.
			if tail := &t.seen[t.tail(h)]; tail.round != t.round {
				*tail = visit{round: t.round, by: h}
			}
		}
	}
	from, to := t.hubs[source], t.hubs[sink]
	amount := min(t.excess[from], -t.excess[to])
	t.path = t.path[:0]
	for v := from; v != to; v = t.halves[t.seen[v].by].to {
		t.path = append(t.path, t.seen[v].by)
		amount = min(amount, int64(t.halves[t.seen[v].by].room))
	}
	for _, h := range t.path {
		t.push(h, int32(amount))
		if gainedRoom := int64(t.halves[opposite(h)].room) == amount; gainedRoom {
			t.insert(opposite(h))
		}
	}
	t.excess[from] -= amount
	t.excess[to] += amount
	t.remoteness[sink] = t.excess[to]
}
