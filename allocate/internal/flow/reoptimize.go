package flow

import (
	"math"
	"math/bits"
	"sort"
)

// A Curve makes the cost of an arc convex.
type Curve struct {
	Arc Arc
	// Marginal returns the cost of one more unit when the arc carries so many. It is
	// not negative, and never falls as the flow rises.
	Marginal func(flow int32) int64
}

// Costs says what a flow costs. An arc with a curve has no linear cost.
type Costs struct {
	Linear []int64 // of each arc; nil is all zero
	Curves []Curve
}

// Reoptimize makes the flow cheapest, and narrows the bounds so that only the cheapest
// flows remain. It returns potentials that prove it. The network may need a repair
// beforehand, but some flow must lie within its bounds.
//
// It starts from the given potentials and overwrites them. After a small change to the
// bounds, the last ones leave little to do. With nil it starts afresh.
//
// This is the primal-dual method. Potentials confine each arc to the flows at which
// its next unit costs no less than the rise in potential, and its last unit no more.
// A flow that obeys all of those bounds is cheapest, and Repair looks for one. If there is
// none, Dijkstra's search moves the potentials just so far that each deficit can be reached.
//
// Each unit of a curve has a cost of its own, which could take a round for each unit. So a
// fresh start first ignores the low bits of all costs, and restores a few at a time.
func (n *Network) Reoptimize(costs Costs, potential []int64) []int64 {
	const bitsAtATime = 2
	d := newDual(n, costs, potential)
	if potential == nil {
		d.potential = make([]int64, n.Vertices())
		d.ignored = max(0, bits.Len64(uint64(d.dearest()))-1) / bitsAtATime * bitsAtATime
	}
	for d.solve() && d.ignored > 0 {
		d.ignored -= bitsAtATime
		for v := range d.potential {
			d.potential[v] <<= bitsAtATime
		}
	}
	return d.potential
}

type dual struct {
	*Network
	Costs
	potential []int64
	ignored   int     // low bits of each cost
	arcs      []Arc   // those that were not frozen
	given     []span  // each arc's bounds at the start
	curve     []int32 // each arc's index in Curves, plus one

	distance []int64
	queue    queue
	level    []Vertex // those at the present distance that are still to be scanned
}

type span struct{ low, high int32 }

func newDual(n *Network, costs Costs, potential []int64) *dual {
	d := &dual{
		Network: n, Costs: costs, potential: potential,
		given: make([]span, n.Arcs()), curve: make([]int32, n.Arcs()), distance: make([]int64, n.Vertices()),
	}
	for a := range n.Arcs() {
		d.given[a].low, d.given[a].high = n.Bounds(a)
		if !n.frozen(a) {
			d.arcs = append(d.arcs, a)
		}
	}
	for i, c := range costs.Curves {
		d.curve[c.Arc] = int32(i + 1)
	}
	n.meter.Spend(int(n.Arcs()))
	return d
}

// marginal returns the cost of one more unit on an arc that carries so many.
func (d *dual) marginal(a Arc, flow int32) int64 {
	if c := d.curve[a]; c > 0 {
		return d.Curves[c-1].Marginal(flow) >> d.ignored
	}
	return costOf(d.Linear, a) >> d.ignored
}

func (d *dual) dearest() (cost int64) {
	for _, a := range d.arcs {
		next := d.marginal(a, min(d.Flow(a), d.given[a].high-1))
		cost = max(cost, next, -next)
	}
	return cost
}

// solve reports false if it was stopped.
func (d *dual) solve() bool {
	for {
		for _, a := range d.arcs {
			low, high := d.allowed(a)
			d.changeBounds(a, low, high)
		}
		if !d.meter.Spend(len(d.arcs)) {
			return false
		}
		if d.Repair() {
			return true
		}
		d.movePotentials()
	}
}

// allowed returns the flows on an arc that agree with the potentials.
func (d *dual) allowed(a Arc) (low, high int32) {
	given, rise := d.given[a], -d.ReducedCost(a, 0, d.potential)
	if d.curve[a] == 0 {
		switch cost := d.marginal(a, 0); {
		case cost < rise:
			return given.high, given.high
		case cost > rise:
			return given.low, given.low
		}
		return given.low, given.high
	}
	low, high = d.Bounds(a)
	return d.firstDearer(a, rise-1, low), d.firstDearer(a, rise, high)
}

// firstDearer returns the least flow at which the next unit costs more than a price.
func (d *dual) firstDearer(a Arc, price int64, guess int32) int32 {
	low, high := d.given[a].low, d.given[a].high
	switch {
	case guess < high && d.marginal(a, guess) <= price:
		low = guess + 1
	case guess > low && d.marginal(a, guess-1) > price:
		high = guess - 1
	default:
		return guess
	}
	return low + int32(sort.Search(int(high-low), func(i int) bool { return d.marginal(a, low+int32(i)) > price }))
}

// movePotentials adds to each its distance from an excess, up to that of the farthest
// deficit. The flow still agrees with them, and a tight path leads to each deficit.
func (d *dual) movePotentials() {
	for v := range d.distance {
		d.distance[v] = math.MaxInt64
	}
	d.queue, d.level = d.queue[:0], d.level[:0]
	deficits := 0
	for v, excess := range d.excess {
		if excess > 0 {
			d.distance[v], d.level = 0, append(d.level, Vertex(v))
		} else if excess < 0 {
			deficits++
		}
	}
	var farthest int64
	for deficits > 0 && len(d.level)+len(d.queue) > 0 && d.meter.err == nil {
		v, ok := d.nearest()
		if !ok {
			continue
		}
		farthest = d.distance[v]
		if d.excess[v] < 0 {
			deficits--
		}
		d.scan(v)
	}
	atSink := d.potential[d.sink] + min(d.distance[d.sink], farthest)
	for v, distance := range d.distance {
		d.potential[v] = d.meter.checked(d.potential[v] + min(distance, farthest) - atSink)
	}
	d.meter.Spend(2 * len(d.distance))
}

// nearest reports false for an entry that a shorter path has made stale.
func (d *dual) nearest() (Vertex, bool) {
	if last := len(d.level) - 1; last >= 0 {
		v := d.level[last]
		d.level = d.level[:last]
		return v, true
	}
	top := d.queue.pop()
	return top.item, top.distance == d.distance[top.item]
}

func (d *dual) scan(v Vertex) {
	here := d.distance[v]
	for _, h := range d.leaving(v) {
		there := d.head(h)
		if d.distance[there] <= here {
			continue
		}
		switch far := here + d.length(h); {
		case far == here:
			d.distance[there], d.level = far, append(d.level, there)
		case far-here < unreachable && far < d.distance[there]:
			d.distance[there] = far
			d.queue.push(queued{distance: far, item: there})
		}
	}
	d.meter.Spend(len(d.leaving(v)))
}

const unreachable = 4 * largestPotential

// length is the reduced cost of a half within the given bounds, or unreachable.
func (d *dual) length(h int32) int64 {
	if d.halves[h].room > 0 {
		return 0
	}
	a := arcOf(h)
	flow := d.Flow(a)
	switch {
	case h == along(a) && flow < d.given[a].high:
		return d.ReducedCost(a, d.marginal(a, flow), d.potential)
	case h == against(a) && flow > d.given[a].low:
		return -d.ReducedCost(a, d.marginal(a, flow-1), d.potential)
	}
	return unreachable
}
