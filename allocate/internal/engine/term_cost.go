package engine

import (
	"fmt"

	"github.com/muster/muster/allocate/internal/flow"
	"github.com/muster/muster/allocate/internal/radix"
)

// Cost is the term that sums the offers of all new seats.
type Cost struct {
	unscoped
	neverBranched
}

func (c Cost) changed(*changing) measure { return c }

// claim gives each role that has favours seats of its own.
func (Cost) claim(c *claims) {
	for r := range c.Roles {
		if c.favouring[r] = c.Roles[r].Offers.base != nil; c.favouring[r] {
			c.seatLikeness[r] += fmt.Sprintln("favours of", r)
		}
	}
}

func (Cost) price(n *network, costs *flow.Costs) bool {
	if costs == nil {
		return true
	}
	for _, t := range n.trees {
		if t.offers.dearest > 0 {
			t.offers.writeCosts(n.linear(costs)[t.firstOffer:])
		}
	}
	for r, role := range n.Roles {
		for i := 0; i < len(n.junctions[r].bypasses) && role.Offers.dearest > 0; i++ {
			h := n.junctions[r].bypasses[i]
			n.linear(costs)[h.arc] = role.Offers.costOf(h.class)
		}
	}
	return true
}

// checkRange makes sure that no sum of costs can overflow.
func (p *Problem) checkRange() error {
	// Neither a path nor a plan has more than two offers for each node.
	return flow.CheckRange(p.dearest(), 2*int(p.nodes()))
}

func (p *Problem) dearest() (cost int64) {
	for _, role := range p.Roles {
		cost = max(cost, role.Offers.dearest)
	}
	return cost
}

// minimize starts from the best guess at the potentials that there is.
func (c Cost) minimize(n *network, costs []int64) []int64 {
	if n.knownRoots == nil {
		return n.Minimize(costs, c.hint(n))
	}
	start := make([]int64, n.Vertices())
	for r, t := range n.treeOf {
		start[t.root] = n.knownRoots[r]
	}
	return n.MinimizeFrom(costs, start)
}

// hint guesses the potentials as if each role could have the nodes that suit it best, and
// the dearest nodes were left idle.
func (Cost) hint(n *network) []int64 {
	var seats int32
	for _, arc := range n.tierArcs {
		seats += n.Flow(arc)
	}
	margin := n.marginalCost(seats)
	hint := make([]int64, n.Vertices())
	for _, t := range n.trees {
		hint[t.root] = t.offers.bestDiscount - margin
		for _, l := range t.levels {
			for _, d := range l.arcs {
				_, domain := n.Ends(d.arc)
				hint[domain] = hint[t.root]
			}
		}
	}
	return hint
}

// marginalCost returns that of the dearest node which so many seats need, by the nodes' own costs.
func (p *Problem) marginalCost(seats int32) (margin int64) {
	own := p.Roles[0].Offers.own
	keys := make([]uint64, len(own))
	for class, cost := range own {
		keys[class] = uint64(cost + 1<<32) // so that negative costs sort first
	}
	for _, class := range radix.OfNumbers(keys) {
		margin = own[class]
		seats -= p.Size[class]
		if seats <= 0 {
			break
		}
	}
	return margin
}

type costGauge struct{ plan *state }

func (Cost) gauge(s *state) (gauge, int64) {
	if s.rooms != nil {
		return sharedCostGauge{costGauge{s}}, 0
	}
	return costGauge{s}, 0
}

// A sharedCostGauge adds the cost of a node with its first seat.
type sharedCostGauge struct{ costGauge }

func (g sharedCostGauge) shift(role, class, by int32) int64 {
	cost := int64(g.plan.rooms.opened) * g.plan.rooms.hosts[class].Cost
	if g.plan.Roles[role].Offers.dearest == 0 {
		return cost
	}
	return cost + g.costGauge.shift(role, class, by)
}

func (g costGauge) shift(role, class, by int32) int64 { return int64(by) * g.plan.cost(role, class) }

// unit is half the mean difference in cost between neighbouring offers that differ at all.
func (Cost) unit(s *state) float64 {
	const rolesSampled = 64
	var sum, pairs float64
	for _, role := range s.Roles[:min(len(s.Roles), rolesSampled)] {
		for e := 1; e < role.Offers.Len(); e++ {
			if difference := role.Offers.costAt(e) - role.Offers.costAt(e-1); difference != 0 {
				sum += float64(max(difference, -difference))
				pairs++
			}
		}
	}
	return max(1, sum/max(1, pairs)/2)
}
