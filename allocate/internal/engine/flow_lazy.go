package engine

import (
	"container/heap"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// Spread limits are lazy constraints. A role with limits needs a tree of its own, unless it has
// a twin, and a thousand such trees make a huge network. But a small role's limits seldom decide
// which nodes are used, only who gets which. So roles with the same offers and limits first share
// one tree, in which each domain has room for all of them together, as if none had a holder. That
// is a relaxation. If its flow can be handed out within every role's own limits, the plan is the
// best. If not, the roles that are over a limit get their own trees, and the network is solved again.

const (
	// fewestDeferred is the trees that must become one for that to pay for a second round.
	fewestDeferred = 8
	// mostLazyRounds bounds the waste. After so many, every role gets its own tree.
	mostLazyRounds = 6
)

// solveLazily reports false, and does not solve, if a test of the network fails.
func solveLazily(meter *flow.Meter, p *Problem, prove bool, suits func(*network) bool) (Solution, bool, error) {
	enforced := make([]bool, len(p.Roles))
	for round := 1; ; round++ {
		c := p.claims(toSolve)
		if round < mostLazyRounds {
			c.deferLimits(enforced)
		}
		n, err := newNetwork(meter, p, c)
		if err != nil || !suits(n) {
			return Solution{}, false, err
		}
		s := n.solve(prove)
		over := n.overLimits(s.Plan)
		if len(over) == 0 {
			return s, true, meter.Err()
		}
		for _, r := range over {
			enforced[r] = true
		}
	}
}

// deferLimits picks the roles that are to share a tree although they are not twins.
func (c *claims) deferLimits(enforced []bool) {
	type likeness struct {
		offers *Offers
		claims string
	}
	trees := map[likeness][]*tree{}
	for _, t := range c.shareTrees() {
		r := t.roles[0]
		isPriced := slices.ContainsFunc(t.levels, func(l level) bool { return len(l.pricedBy) > 0 })
		// A role that could use most of its offers has limits that decide much.
		isSmall := 2*int(c.Roles[r].most()) <= t.offers.Len()
		isEnforced := slices.ContainsFunc(t.roles, func(r int32) bool { return enforced[r] })
		if !c.alone[r] && !isPriced && isSmall && !isEnforced && t.offers != noOffers && (len(t.levels) > 0 || c.counted[r]) {
			like := likeness{t.offers, c.likeness[r]}
			trees[like] = append(trees[like], t)
		}
	}
	for _, alike := range trees {
		for i := 0; i < len(alike) && len(alike) >= fewestDeferred; i++ {
			for _, r := range alike[i].roles {
				c.deferred[r] = true
			}
		}
	}
}

// withoutHolders returns the levels of a tree that roles with different holders can share.
func withoutHolders(own []level) []level {
	levels := slices.Clone(own)
	for l := range levels {
		most := levels[l].most
		levels[l].slack = func(int32) int32 { return most }
	}
	return levels
}

// overLimits returns the roles whose deferred limits a plan breaks.
func (n *network) overLimits(plan Plan) (roles []int32) {
	for _, t := range n.trees {
		if !t.deferred || plan == nil {
			continue
		}
		used := newUsage(n.Keys, t.levels)
		for _, r := range t.roles {
			if !used.restart(n.levelsOf[r], plan[r]) {
				roles = append(roles, r)
			}
		}
	}
	return roles
}

// A usage counts one role's seats in the domains of each level of a tree.
type usage struct {
	keys    []Key
	levels  []level   // those of the role that is counted, in the order of the tree's
	seats   [][]int32 // by level, and by domain plus one
	classes []int32   // those that have been counted
}

func newUsage(keys []Key, levels []level) *usage {
	u := &usage{keys: keys, levels: slices.Clone(levels)}
	for _, l := range levels {
		u.seats = append(u.seats, make([]int32, keys[l.key].Domains+1))
	}
	return u
}

func (u *usage) domain(level int, class int32) int32 {
	return u.keys[u.levels[level].key].Domain[class]
}

func (u *usage) room(level int, domain int32) int32 {
	return u.levels[level].slack(domain) - u.seats[level][domain+1]
}

// restart counts another role's seats instead, and reports whether they are within the limits.
func (u *usage) restart(own []level, seats []Allocation) (within bool) {
	for _, class := range u.classes {
		for l := range u.levels {
			u.seats[l][u.domain(l, class)+1] = 0
		}
	}
	for l := range u.levels {
		u.levels[l].slack = levelOf(own, u.levels[l].key).slack
	}
	u.classes, within = u.classes[:0], true
	for _, a := range seats {
		within = u.add(a) && within
	}
	return within
}

func (u *usage) add(a Allocation) (within bool) {
	u.classes, within = append(u.classes, a.Class), true
	for l := range u.levels {
		u.seats[l][u.domain(l, a.Class)+1] += a.Seats
		within = within && u.room(l, u.domain(l, a.Class)) >= 0
	}
	return within
}

// A stock is the seats that are still to be handed out in one domain. Its parts are a heap, with
// the one that has most first.
type stock struct {
	domain, left int32
	parts        []*stock
	// allocations is set on the finest level.
	allocations []Allocation
	// blocked are the parts in which the present role has no room.
	blocked []*stock
}

func (s *stock) Len() int           { return len(s.parts) }
func (s *stock) Less(i, j int) bool { return s.parts[i].left > s.parts[j].left }
func (s *stock) Swap(i, j int)      { s.parts[i], s.parts[j] = s.parts[j], s.parts[i] }
func (s *stock) Push(part any)      { s.parts = append(s.parts, part.(*stock)) }
func (s *stock) Pop() any           { return swapOut(&s.parts, int32(len(s.parts)-1)) }

func newStock(u *usage, level int, domain int32, allocations []Allocation) *stock {
	s := &stock{domain: domain, left: Plan{allocations}.Seats(0)}
	if level == len(u.levels) {
		s.allocations = allocations
		return s
	}
	slices.SortStableFunc(allocations, func(a, b Allocation) int { return int(u.domain(level, a.Class) - u.domain(level, b.Class)) })
	for len(allocations) > 0 {
		inner, end := u.domain(level, allocations[0].Class), 1
		for end < len(allocations) && u.domain(level, allocations[end].Class) == inner {
			end++
		}
		s.parts, allocations = append(s.parts, newStock(u, level+1, inner, allocations[:end])), allocations[end:]
	}
	heap.Init(s)
	return s
}

// take returns the class of one seat, or None if there is none that the usage has room for. With
// a nil usage there is always room.
func (s *stock) take(u *usage, level int) (class int32) {
	if s.left == 0 {
		return None
	}
	if s.allocations != nil {
		s.left--
		class = s.allocations[0].Class
		if s.allocations[0].Seats--; s.allocations[0].Seats == 0 {
			s.allocations = s.allocations[1:]
		}
		return class
	}
	for len(s.parts) > 0 && s.parts[0].left > 0 {
		if fullest := s.parts[0]; u == nil || u.room(level, fullest.domain) > 0 {
			if class = fullest.take(u, level+1); class != None {
				s.left--
				heap.Fix(s, 0)
				return class
			}
		}
		s.blocked = append(s.blocked, heap.Pop(s).(*stock))
	}
	return None
}

// unblock makes all parts available to the next role.
func (s *stock) unblock(levelsBelow int) {
	for _, part := range s.blocked {
		heap.Push(s, part)
	}
	s.blocked = s.blocked[:0]
	for i := 0; i < len(s.parts) && levelsBelow > 1; i++ {
		s.parts[i].unblock(levelsBelow - 1)
	}
}

// handOutWithinLimits gives each role, the largest first, seats from the domains that have most
// left. For one level and no seat that stays or is held, that succeeds if anything does, by the theorem of
// Gale and Ryser. A role that cannot be served gets its seats all the same, and is over a limit.
func (n *network) handOutWithinLimits(t *tree, allocations []Allocation, sizes []int32, plan Plan) {
	used := newUsage(n.Keys, t.levels)
	all := newStock(used, 0, None, allocations)
	serve := func(r int32, within *usage) {
		for ; sizes[r] > 0; sizes[r]-- {
			class := all.take(within, 0)
			if class == None {
				break
			}
			plan[r] = append(plan[r], Allocation{class, 1})
			used.add(Allocation{class, 1})
		}
		all.unblock(len(t.levels))
	}
	for _, r := range slices.SortedStableFunc(slices.Values(t.roles), func(a, b int32) int { return int(sizes[b] - sizes[a]) }) {
		if sizes[r] > 0 {
			used.restart(n.levelsOf[r], plan[r])
			serve(r, used)
		}
	}
	for _, r := range t.roles {
		if sizes[r] > 0 {
			serve(r, nil)
		}
	}
}
