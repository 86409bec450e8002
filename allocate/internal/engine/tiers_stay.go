package engine

import "slices"

// A tier of kind Stay rewards running seats for staying where they are, before any later tier is
// served. Its roles take no extra seats.
//
// An atomic one is all or nothing, so a network either restricts its roles to their homes or
// leaves them alone. A loose one is an objective in the midst of the tiers. Nearly always all of
// its seats can stay, which lower bounds say at once. Only otherwise does it take a cheapest flow.

// isHome reports whether the seats that run on a class could stay.
func (p *Problem) isHome(class int32) bool {
	role := p.Previous[class]
	return role != None && p.Roles[role].Offers.Has(class)
}

// running counts the seats of each role that could stay.
func (p *Problem) running() []int32 {
	seats := make([]int32, len(p.Roles))
	for class, role := range p.Previous {
		if p.isHome(int32(class)) {
			seats[role] += p.Size[class]
		}
	}
	return seats
}

// stayWorth is that of one of a role's seats to a tier of kind Stay.
func (p *Problem) stayWorth(tier int, role int32) int64 {
	if p.Tiers[tier].Atomic {
		return 1
	}
	return p.moveCost(role)
}

// Protected returns the seats of a plan that its tiers of kind Stay kept, or nil if there are none.
func (p *Problem) Protected(plan Plan) (protected Plan) {
	for t, tier := range p.Tiers[:p.Served] {
		if tier.Kind != Stay {
			continue
		}
		staying, seats := make([][]Allocation, len(tier.Roles)), int64(0)
		for i, r := range tier.Roles {
			staying[i] = slices.DeleteFunc(slices.Clone(plan[r]), func(a Allocation) bool { return p.Previous[a.Class] != r })
			seats += int64(Plan(staying).Seats(int32(i)))
		}
		if seats == 0 || tier.Atomic && seats < p.seats(t) {
			continue
		}
		if protected == nil {
			protected = make(Plan, len(plan))
		}
		for i, r := range tier.Roles {
			protected[r] = staying[i]
		}
	}
	return protected
}

// keptIn returns the term whose value is minus that of a loose tier.
func (p *Problem) keptIn(tier int) *Kept { return &Kept{Roles: p.Tiers[tier].Roles, ByMoveCost: true} }

// staysDecide reports whether an objective is only the sum of the loose tiers, once those are served.
func (n *network) staysDecide(objective Objective) bool {
	if len(objective) != 1 || !n.has(Stay) {
		return false
	}
	if kept, isKept := objective[0].(*Kept); !isKept || kept.Roles != nil || !kept.ByMoveCost {
		return false
	}
	tiers := n.tiersOfRoles()
	return all(n.AllRoles(), func(r int32) bool {
		stay := int(tiers[r][Stay])
		return len(n.homes[r]) == 0 || stay != None && stay < n.Served && !n.Tiers[stay].Atomic
	})
}

// serveStay makes as much of a tier stay as the tiers before it allow, and holds later ones to that.
func (n *network) serveStay(s *seating, tier int, prove bool) {
	switch {
	case len(n.Tiers[tier].Roles) == 0:
	case n.Tiers[tier].Atomic:
		n.serveUnitStay(s, tier, prove)
	case !n.Try(func() bool { return n.keepAllHomes(tier) && n.Repair() }):
		n.Reopen()
		n.keepSeats(s)
		potential := n.minimize(Objective{n.keptIn(tier)}, false)
		if prove {
			s.notePotential(tier, potential, n.pool)
		}
	}
}

func (n *network) serveUnitStay(s *seating, tier int, prove bool) {
	own := n.ownTier(tier)
	stays := n.Try(func() bool {
		if !n.shutAllButHomes(tier) || !n.Repair() {
			return false
		}
		cut := n.Raise(n.tierArcs[own])
		complete := int64(n.Flow(n.tierArcs[own])) == n.seats(own)
		if !complete && prove {
			s.refusals = append(s.refusals, n.refusalByPrices(tier, cut))
		}
		return complete
	})
	if stays {
		n.admit(own)
	}
}

// ownTier returns the tier that has the seats of an atomic one of kind Stay.
func (n *network) ownTier(stay int) int { return n.seatsOf[n.Tiers[stay].Roles[0]][Needed].tier }

// allHomes returns what a loose tier is worth if all of its seats stay.
func (n *network) allHomes(tier int) (worth int64) {
	for _, r := range n.Tiers[tier].Roles {
		for _, h := range n.homes[r] {
			worth += int64(n.Size[h.class]) * n.moveCost(r)
		}
	}
	return worth
}

// keepAllHomes reports false if the bounds do not let all of a loose tier's seats stay.
func (n *network) keepAllHomes(tier int) bool {
	for _, r := range n.Tiers[tier].Roles {
		for _, h := range n.homes[r] {
			if !n.atLeast(h.arc, n.Size[h.class]) {
				return false
			}
		}
	}
	return true
}

// shutAllButHomes reports false if the bounds give a tier's roles another node.
func (n *network) shutAllButHomes(tier int) bool {
	for _, r := range n.Tiers[tier].Roles {
		if n.hasJunction(r) {
			staysOpen := func(h home) bool { return !n.atMost(h.arc, 0) }
			if !n.atMost(n.junctions[r].onward, 0) || slices.ContainsFunc(n.bypasses(r)[len(n.homes[r]):], staysOpen) {
				return false
			}
			continue
		}
		t := n.treeOf[r]
		n.meter.Spend(t.offers.Len())
		for e, class := range t.offers.Classes() {
			if n.Previous[class] != r && !n.atMost(t.firstOffer+int32(e), 0) {
				return false
			}
		}
	}
	return true
}

// fixStay keeps to the flows in which a tier of kind Stay has some value, if bounds alone can say
// that. It reports false if they contradict it.
func (n *network) fixStay(tier int, value int64) (possible, said bool) {
	switch {
	case value == 0:
		return true, true
	case n.Tiers[tier].Atomic:
		return n.shutAllButHomes(tier) && n.admit(n.ownTier(tier)), true
	case value >= n.allHomes(tier):
		return value == n.allHomes(tier) && n.keepAllHomes(tier), true
	}
	return true, false
}

// returnHome is the greedy step for a tier of kind Stay. It moves roles to those of their homes
// that are idle, a whole unit at a time or else the dearest role first.
func (s *search) returnHome(tier int) {
	t := s.Tiers[tier]
	if t.Atomic {
		s.tryHomes(tier, t.Roles)
		return
	}
	dearestFirst := slices.SortedStableFunc(slices.Values(t.Roles), func(a, b int32) int { return int(s.moveCost(b) - s.moveCost(a)) })
	for i := range dearestFirst {
		s.tryHomes(tier, dearestFirst[i:i+1])
	}
}

// tryHomes takes its changes back unless they raise a tier, and harm none before it.
func (s *search) tryHomes(tier int, roles []int32) {
	b := s.best
	canReturn := func(r int32) bool {
		return slices.ContainsFunc(b.homes[r], func(class int32) bool { return b.idle(class) > 0 })
	}
	if !slices.ContainsFunc(roles, canReturn) {
		return
	}
	b.journal = b.journal[:0]
	before := b.scoreAt(tier)
	for _, r := range roles {
		b.clearAway(r)
		for _, class := range b.homes[r] {
			if seats := min(b.idle(class), b.room(r, class), s.Roles[r].most()-b.added[r]); seats > 0 {
				b.shift(r, class, seats)
			}
		}
	}
	// A block that has lost a node can stay only if it is filled up.
	for i := 0; i < len(roles) && !b.valid(); i++ {
		s.annealer.anywhere(roles[i], s.Roles[roles[i]].needs()-b.added[roles[i]], false)
	}
	for i := 0; i < len(roles) && !b.valid(); i++ {
		b.trimBlamed(roles[i])
	}
	if !b.valid() || b.scoreAt(tier) <= before {
		b.undo(0)
	}
}
