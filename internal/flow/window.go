package flow

import "slices"

// How far potentials may move within one window, in units of its precision.
const (
	narrowest = 8
	widest    = 64
)

// A window is the part of the network that a small change of potentials can
// affect: the arcs whose reduced cost is near zero, less the branches that lead
// nowhere. It is usually a small share, and is searched many times.
type window struct {
	*minimizer
	view    graph
	search  router
	arcs    []Arc    // in the network, for each arc of the view
	slack   []int32  // the reduced cost of each, with the low bits dropped
	members []Vertex // in the network, for each vertex of the view
	drop    []int32  // how far the potential of each has fallen
	pruned  []branch

	links   []links
	inView  []Vertex
	sources []Vertex
}

// A branch is a vertex that hangs on another by a single arc of the window.
type branch struct{ leaf, stem Vertex }

// links finds the last neighbour of a vertex without a list of them.
type links struct {
	count int32
	xor   Vertex
}

// balance is the primal-dual method. It sends excess along arcs of zero reduced
// cost, lowers the potential of all that it can still reach, and repeats. It
// reports false if the potentials would have to move by more than width.
func (w *window) balance(shift int, width int32) (done bool) {
	w.gather(shift, width)
	w.prune()
	deficits := w.buildView()
	for left := width; ; {
		w.findTight()
		if w.sources = w.search.route(w.sources, &deficits); len(w.sources) == 0 || w.meter.err != nil {
			break
		}
		step := w.nextStep(left)
		for _, v := range w.search.reached {
			w.drop[v] += step
		}
		if left -= step; left == 0 {
			break
		}
	}
	w.writeBack(shift)
	return len(w.sources) == 0 || w.meter.err != nil
}

// gather collects the arcs, and fills those that this precision shows to be wrong.
func (w *window) gather(shift int, width int32) {
	w.arcs, w.slack = w.arcs[:0], w.slack[:0]
	w.links = zeroed(w.links, w.Vertices())
	for i, cost := range w.cost {
		a := Arc(i)
		along, against := w.halves[2*a], w.halves[2*a+1]
		reduced := cost + w.potential[against.to] - w.potential[along.to]
		slack := reduced >> shift
		if reduced < 0 {
			slack = -(-reduced >> shift)
		}
		if slack < 0 && along.room > 0 {
			w.fill(2 * a)
		} else if against.room > 0 && slack > 0 {
			w.fill(2*a + 1)
		}
		if uint64(slack+int64(width)-1) < uint64(2*width-1) && along.room|against.room != 0 {
			w.arcs, w.slack = append(w.arcs, a), append(w.slack, int32(slack))
			w.links[along.to].add(against.to, 1)
			w.links[against.to].add(along.to, 1)
		}
	}
	w.meter.Spend(len(w.cost))
}

func (l *links) add(neighbour Vertex, count int32) {
	l.count += count
	l.xor ^= neighbour
}

// prune removes balanced vertices with one arc, until there are none.
func (w *window) prune() {
	w.pruned = w.pruned[:0]
	for start := range w.links {
		for v := Vertex(start); w.links[v].count == 1 && w.excess[v] == 0; {
			stem := w.links[v].xor
			w.links[v] = links{}
			w.links[stem].add(v, -1)
			w.pruned = append(w.pruned, branch{v, stem})
			v = stem
		}
	}
}

// buildView copies what is left into a small graph, and counts its deficits.
func (w *window) buildView() (deficits int) {
	s := &w.search
	w.members, w.sources, s.excess = w.members[:0], w.sources[:0], s.excess[:0]
	w.inView = resized(w.inView, w.Vertices())
	for v, excess := range w.excess {
		if w.inView[v] = -1; w.links[v].count == 0 && excess == 0 {
			continue
		}
		w.inView[v] = Vertex(len(w.members))
		w.members, s.excess = append(w.members, Vertex(v)), append(s.excess, excess)
		if excess > 0 {
			w.sources = append(w.sources, w.inView[v])
		} else if excess < 0 {
			deficits++
		}
	}
	kept := 0
	w.view.halves = resized(w.view.halves, 2*len(w.arcs))
	for i, a := range w.arcs {
		along, against := w.halves[2*a], w.halves[2*a+1]
		if along.to, against.to = w.inView[along.to], w.inView[against.to]; along.to|against.to >= 0 {
			w.arcs[kept], w.slack[kept] = a, w.slack[i]
			w.view.halves[2*kept], w.view.halves[2*kept+1] = along, against
			kept++
		}
	}
	w.meter.Spend(len(w.arcs) + len(w.excess))
	w.arcs, w.slack, w.view.halves = w.arcs[:kept], w.slack[:kept], w.view.halves[:2*kept]

	size := len(w.members)
	w.view.link(size)
	w.drop = zeroed(w.drop, size)
	s.graph, s.meter, s.reached = &w.view, w.meter, s.reached[:0]
	s.level, s.next, s.end = zeroed(s.level, size), resized(s.next, size), resized(s.end, size)
	return deficits
}

// slackOf returns the present reduced cost of a half of the view that leaves v.
func (w *window) slackOf(v Vertex, h int32) int32 {
	return w.slack[h>>1]*(1-2*(h&1)) - w.drop[v] + w.drop[w.view.halves[h].to]
}

// findTight moves the halves of zero reduced cost to where the search uses them.
func (w *window) findTight() {
	for v := range Vertex(len(w.members)) {
		leaving, tight := w.view.leaving(v), 0
		for i, h := range leaving {
			if w.slackOf(v, h) == 0 {
				leaving[i], leaving[tight] = leaving[tight], h
				tight++
			}
		}
		w.search.end[v] = w.view.first[v] + int32(tight)
	}
	w.meter.Spend(len(w.view.halves))
}

// nextStep returns how far the reached vertices must fall for a new arc to open.
func (w *window) nextStep(most int32) int32 {
	for _, v := range w.search.reached {
		loose := w.view.out[w.search.end[v]:w.view.first[v+1]]
		for _, h := range loose {
			if e := w.view.halves[h]; e.room > 0 && w.search.level[e.to] == unseen {
				most = min(most, w.slackOf(v, h))
			}
		}
		if w.meter.Spend(len(loose)); most == 1 {
			break
		}
	}
	return most
}

// writeBack returns flows and potentials to the network. A pruned vertex moves
// with its stem, so that the arc between them keeps its reduced cost.
func (w *window) writeBack(shift int) {
	for i, a := range w.arcs {
		w.halves[2*a].room, w.halves[2*a+1].room = w.view.halves[2*i].room, w.view.halves[2*i+1].room
	}
	for i, v := range w.members {
		w.excess[v] = w.search.excess[i]
	}
	for _, b := range slices.Backward(w.pruned) {
		w.inView[b.leaf] = w.inView[b.stem]
	}
	for v, i := range w.inView {
		if i < 0 {
			continue
		}
		if w.potential[v] -= int64(w.drop[i]) << shift; w.potential[v] < -largestPotential && w.meter.err == nil {
			w.meter.err = ErrOverflow
		}
	}
}
