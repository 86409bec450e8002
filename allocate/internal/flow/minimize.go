package flow

import (
	"errors"
	"slices"

	"github.com/muster/muster/allocate/internal/checked"
)

// ErrOverflow says that the costs along a path could exceed 64 bits.
var ErrOverflow = errors.New("the costs are too large to add up in 64 bits")

// largestPotential leaves room to add up four potentials or shifts and a cost.
const largestPotential = 1 << 60

// arcsPerSpan are enough to be worth a goroutine.
const arcsPerSpan = 1 << 15

// CheckRange returns ErrOverflow unless Minimize can work with paths that have
// so many arcs of up to that cost.
func CheckRange(largestCost int64, costlyArcs int) error {
	if total, ok := checked.Mul(largestCost, int64(costlyArcs)); !ok || total > largestPotential/4 {
		return ErrOverflow
	}
	return nil
}

// Minimize reroutes the flow so that it costs least. It returns potentials that prove
// it. The hint, which may be nil, guesses the potentials of the hubs. The network must
// not need a repair beforehand.
//
// The method is successive shortest paths, arranged for a network in which taking away
// a few hubs leaves many small parts:
//
//	hubs     (A)       (B)       (C)        roles, and the pool
//	          | \     / | \     / |
//	          |  \   /  |  \   /  |
//	parts    [a]  [b c] [d] [e f] [g]       one class, or one rack with its classes
//
// Once the potentials of the hubs are known, each part can be solved by itself.
//
//  1. Guess those potentials from a scale model (sample.go).
//  2. Let each part take its flow from the hubs that are cheapest for it (parts.go).
//     Only hubs now have an excess or a deficit, and a good guess leaves little.
//  3. Trade that between the hubs, by a search that visits hubs alone (trade.go). The
//     lanes (lanes.go) tell it the cheapest way from one hub's parts to another's.
//
// Throughout steps 2 and 3, no half with room has a negative reduced cost. So the flow
// is cheapest as soon as it is balanced, and a poor guess costs time but never exactness.
// A large network is first copied into a form that suits those steps (regroup.go).
func (n *Network) Minimize(cost, hint []int64) []int64 {
	if r := n.regrouped(cost); r != nil {
		return r.minimize(n, cost, hint)
	}
	return n.MinimizeFrom(cost, n.guessPotentials(cost, hint))
}

// MinimizeFrom is Minimize without step 1, for a caller with a good guess. It overwrites that.
// The hubs may need a repair beforehand. It then returns nil if no flow lies within the bounds,
// and the network is of no further use.
func (n *Network) MinimizeFrom(cost, guess []int64) []int64 {
	m := &minimizer{Network: n, cost: cost, potential: guess, anchor: make([]int32, n.Vertices()), seen: make([]visit, n.Vertices())}
	defer clear(n.excess) // which is not zero if the meter stopped the work
	for v, hub := range n.hub {
		if hub {
			m.anchor[v] = int32(len(m.hubs))
			m.hubs = append(m.hubs, Vertex(v))
		}
	}
	m.startFromHubs()
	m.settleParts()
	if m.isBalanced() {
		return m.potential
	}
	if n.HasFewHubs() {
		m.trade()
	} else {
		m.settleHubs()
	}
	if m.meter.err == nil && !m.isBalanced() {
		return nil
	}
	return m.potential
}

// settleHubs does without lanes. Each excess ends at a deficit, and forward searches have less to look at.
// They pass each hub many times, so its frozen arcs are set aside meanwhile.
func (m *minimizer) settleHubs() {
	var frozen []int32
	for _, hub := range m.hubs {
		leaving, open := m.leaving(hub), 0
		frozen = frozen[:0]
		for _, h := range leaving {
			if m.frozen(arcOf(h)) {
				frozen = append(frozen, h)
			} else {
				leaving[open], open = h, open+1
			}
		}
		copy(leaving[open:], frozen)
		m.used[hub] = m.first[hub] + int32(open)
	}
	m.newLocalSearch(m.meter).settleAll(0, Vertex(m.Vertices()), forward)
	m.useAllOfHubs()
}

func (m *minimizer) useAllOfHubs() {
	for _, hub := range m.hubs {
		m.used[hub] = m.first[hub+1]
	}
}

// HasFewHubs reports whether [Network.Minimize] can trade along lanes, which take memory and time for each pair
// of hubs. Otherwise it takes a search for each path, and [Network.Reoptimize] is quicker if most costs are equal.
func (n *Network) HasFewHubs() bool {
	hubs := n.hubCount()
	return hubs*hubs <= max(int(n.Arcs())/8, 1<<16)
}

func (n *Network) isBalanced() bool {
	return !slices.ContainsFunc(n.excess, func(excess int64) bool { return excess != 0 })
}

// A minimizer holds a pseudoflow, and potentials that agree with it.
type minimizer struct {
	*Network
	cost      []int64
	potential []int64

	hubs   []Vertex
	anchor []int32 // for each vertex, an index in hubs; see lanes

	// A search has seen a vertex if its visit is of the search's round. No visit's is above round.
	seen  []visit
	round int32
}

type visit struct {
	distance int64
	round    int32
	by       int32 // the half that the search came along
}

// checked stops the work if a potential has grown too large.
func (m *Meter) checked(potential int64) int64 {
	if max(potential, -potential) > largestPotential && m.err == nil {
		m.err = ErrOverflow
	}
	return potential
}

// reduced returns the reduced cost of a half.
func (m *minimizer) reduced(h int32) int64 {
	return sign(h)*m.cost[arcOf(h)] + m.potential[m.tail(h)] - m.potential[m.head(h)]
}

// saturate pushes all that a half has room for.
func (m *minimizer) saturate(h int32) { m.move(h, m.halves[h].room) }

func (m *minimizer) move(h, amount int32) {
	m.push(h, amount)
	m.excess[m.head(h)] += int64(amount)
	m.excess[m.tail(h)] -= int64(amount)
}
