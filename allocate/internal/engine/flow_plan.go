package engine

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// plan reads the plan from a flow on the network, or on a clone of it.
func (n *network) plan(f *flow.Network) Plan {
	plan, sizes := make(Plan, len(n.Roles)), n.sizes(f)
	for r := range int32(len(n.Roles)) {
		for _, h := range n.bypasses(r) {
			if seats := f.Flow(h.arc); seats > 0 {
				plan[r], sizes[r] = append(plan[r], Allocation{h.class, seats}), sizes[r]-seats
			}
		}
	}
	all := make([]Allocation, 0, len(n.Size)+len(n.Roles))
	for _, t := range n.trees {
		start := len(all)
		for e, class := range t.offers.Classes() {
			if seats := f.Flow(t.firstOffer + int32(e)); seats > 0 {
				all = append(all, Allocation{class, seats})
			}
		}
		allocations := slices.Clip(all[start:])
		switch {
		case len(t.roles) == 1 && !n.hasJunction(t.roles[0]):
			plan[t.roles[0]] = allocations
		case t.deferred && len(t.levels) > 0:
			n.handOutWithinLimits(t, allocations, sizes, plan)
		case t.twins:
			t.deal(n.Keys, allocations, plan)
		default:
			t.handOut(allocations, sizes, plan)
		}
		n.meter.Spend(t.offers.Len())
	}
	return plan
}

// sizes divides the flow of each seat arc among its roles.
func (n *network) sizes(f *flow.Network) []int32 {
	sizes := make([]int32, len(n.Roles))
	for _, s := range n.seatArcs {
		left := f.Flow(s.arc)
		for i, r := range s.roles {
			share := min(left, n.reachable(r, n.Tiers[s.tier].Kind))
			if waiting := int32(len(s.roles) - i); s.alike {
				share = (left + waiting - 1) / waiting
			}
			sizes[r] += share
			left -= share
		}
	}
	return sizes
}

// handOut gives each role the next nodes in turn.
func (t *tree) handOut(allocations []Allocation, sizes []int32, plan Plan) {
	for _, r := range t.roles {
		for wanted := sizes[r]; wanted > 0; {
			nodes := min(wanted, allocations[0].Seats)
			plan[r] = append(plan[r], Allocation{allocations[0].Class, nodes})
			wanted -= nodes
			allocations[0].Seats -= nodes
			if allocations[0].Seats == 0 {
				allocations = allocations[1:]
			}
		}
	}
}

// deal shares nodes among twins as cards are dealt. The nodes are first sorted so that
// those of each domain, on every level, lie together. Each twin then gets the same number
// from every domain, give or take one. So k twins obey a limit if together they obey k
// times that limit, and are as even as their total allows.
func (t *tree) deal(keys []Key, allocations []Allocation, plan Plan) {
	for _, l := range slices.Backward(t.levels) {
		domainOf := keys[l.key].Domain
		slices.SortStableFunc(allocations, func(a, b Allocation) int { return cmp.Compare(domainOf[a.Class], domainOf[b.Class]) })
	}
	twins, turn := int32(len(t.roles)), int32(0)
	for _, allocation := range allocations {
		for i := range min(allocation.Seats, twins) {
			r := t.roles[(turn+i)%twins]
			plan[r] = append(plan[r], Allocation{allocation.Class, (allocation.Seats - i + twins - 1) / twins})
		}
		turn = (turn + allocation.Seats) % twins
	}
}
