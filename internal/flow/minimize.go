package flow

import (
	"errors"

	"github.com/muster/muster/internal/checked"
)

// ErrOverflow says that the costs along a path could exceed 64 bits.
var ErrOverflow = errors.New("the costs are too large to add up in 64 bits")

// largestPotential leaves room to subtract two potentials and add a cost.
const largestPotential = 1 << 61

// CheckRange returns ErrOverflow unless Minimize can work with paths that have
// so many arcs of up to that cost.
func CheckRange(largestCost int64, costlyArcs int) error {
	if total, ok := checked.Mul(largestCost, int64(costlyArcs)); !ok || total > largestPotential/8 {
		return ErrOverflow
	}
	return nil
}

// A minimizer holds potentials and a flow that agree: no half with room has a
// negative reduced cost, to the precision in use. Its flow may leave excess and
// deficits, and is cheapest once they are gone.
type minimizer struct {
	*Network
	cost      []int64
	potential []int64
	excess    []int64
}

// Minimize reroutes the flow so that it costs least, keeping the balance at every
// vertex. It returns potentials that prove it: an arc with a positive reduced
// cost is empty, and one with a negative reduced cost is full, unless frozen.
func (n *Network) Minimize(cost []int64) []int64 {
	n.ensureLinked()
	m := &minimizer{Network: n, cost: cost, potential: n.guessPotentials(cost), excess: make([]int64, n.Vertices())}
	m.settleParts()

	// The guess is usually within a few units, and then one window is enough. If
	// not, ever more low bits of the costs are ignored until the flow balances, and
	// are then brought back two at a time.
	const bitsPerStep = 2
	w, shift := &window{minimizer: m}, 0
	for !w.balance(shift, narrowest) {
		shift += bitsPerStep
	}
	for shift > 0 {
		shift -= bitsPerStep
		for width := int32(narrowest); !w.balance(shift, width); {
			width = min(2*width, widest)
		}
	}
	return m.potential
}

// reduced returns the reduced cost of a half.
func (m *minimizer) reduced(h int32) int64 {
	cost := m.cost[h>>1]
	if h&1 != 0 {
		cost = -cost
	}
	return cost + m.potential[m.halves[h^1].to] - m.potential[m.halves[h].to]
}

// fill pushes all that a half has room for.
func (m *minimizer) fill(h int32) {
	amount := m.halves[h].room
	m.push(h, amount)
	m.excess[m.halves[h].to] += int64(amount)
	m.excess[m.halves[h^1].to] -= int64(amount)
}
