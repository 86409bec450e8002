package engine

import (
	"cmp"
	"math/bits"
	"slices"
)

// Serving a tier greedily on shared nodes, without moving any other seat.

// loadRunning starts from all the running seats, or if those are not a valid plan from as many as it can.
func (k *packer) loadRunning() {
	for r := range int32(len(k.Roles)) {
		k.goHome(r, k.Roles[r].most())
	}
	if k.valid() && k.rooms.seats == sumOf(k.running) {
		return
	}
	k.undo(0)
	for t, tier := range k.Tiers[:k.Served] {
		if tier.Kind == Stay {
			k.serve(t)
		}
	}
	for t, tier := range k.Tiers {
		for i := 0; i < len(tier.Roles) && tier.Kind == Needed; i++ {
			unit := tier.Roles[i : i+1]
			if tier.Atomic {
				unit, i = k.Tiers[t].Roles, len(tier.Roles)
			}
			k.keepIfValid(func() {
				for _, r := range unit {
					k.goHome(r, k.Roles[r].most()-k.added[r])
				}
			})
		}
	}
}

// goHome gives a role up to so many more seats where it runs.
func (k *packer) goHome(role, seats int32) {
	var placed int32
	for _, home := range k.homesOf[role] {
		if lacking := min(seats-placed, home.Seats-k.count(role, home.Class)); lacking > 0 && !k.isShut(home.Class) {
			placed += k.put(role, home.Class, lacking)
		}
	}
	k.meter.Spend(len(k.homesOf[role]))
}

func (k *packer) isShut(class int32) bool {
	return k.fitter.frugal && k.used[class] == 0 && k.rooms.hosts[class].Price > 0
}

// keepIfValid takes from a change the seats that break a rule, or else all of it.
func (k *packer) keepIfValid(change func()) {
	mark := len(k.journal)
	change()
	if k.mend(mark); !k.valid() {
		k.undo(mark)
	}
}

// mend takes the seats that break a rule from the roles that have changed since the journal had some length.
func (k *packer) mend(mark int) {
	last := int32(None)
	for i := mark; i < len(k.journal) && k.breach > 0; i++ {
		if r := k.journal[i].role; r != None && r != last {
			k.dropShortUnit(r)
			k.trimBlamed(r)
			last = r
		}
	}
}

// serve gives a tier what it can have of the room that is left.
func (k *packer) serve(tier int) {
	t := k.Tiers[tier]
	if k.scoreAt(tier) == k.full[tier] {
		return
	}
	if t.Kind == Stay {
		k.serveStay(tier)
		return
	}
	roles := slices.SortedStableFunc(slices.Values(t.Roles), func(a, b int32) int {
		// Those with least choice go first.
		return cmp.Or(cmp.Compare(oneIf(k.isRigid(b)), oneIf(k.isRigid(a))), cmp.Compare(k.choice(a), k.choice(b)), k.largestFirst(a, b))
	})
	k.serveInOrder(tier, roles)
}

// choice grows with the kinds of node that a role can take, in rough steps.
func (k *packer) choice(role int32) int { return bits.Len(uint(k.rooms.Tolerated[role].Len())) }

// isRigid reports whether a role's seats cannot go from one domain to another by themselves.
func (k *packer) isRigid(role int32) bool {
	return slices.ContainsFunc(k.ties[role], func(t tie) bool { return !t.optional })
}

func (k *packer) serveInOrder(tier int, roles []int32) {
	t := k.Tiers[tier]
	lacking := func(r int32) int32 { return k.lacking(r, t.Kind) }
	clear(k.fitter.wanted)
	for _, r := range roles {
		for i, use := range k.rooms.Uses[r] {
			k.fitter.wanted[i] += float64(float64(use) * float64(lacking(r)))
		}
	}
	k.fitter.frugal = t.Kind == Extra
	if t.Atomic {
		k.fillUnit(roles, lacking)
	} else {
		var sharing []int32
		inTier := func(r int32) bool { return int(k.tiers[r][t.Kind]) == tier }
		for _, r := range roles {
			if k.shareOf(r) != nil && t.Kind == Extra {
				sharing = append(sharing, r)
			} else if lacking(r) > 0 {
				k.fillUnit(k.companions(r, inTier), lacking)
			}
		}
		k.fillByShare(sharing)
	}
	k.fitter.frugal = false
}

// companions returns a role, and those of some others that a group keeps in one domain with it.
func (k *packer) companions(role int32, among func(int32) bool) []int32 {
	if t := k.ties[role]; len(t) > 0 && t[0].indivisible && len(t[0].Roles) > 1 {
		return those(t[0].Roles, among)
	}
	return []int32{role}
}

func (k *packer) shareOf(role int32) *shareGauge {
	for _, t := range k.trackers[role] {
		if g, isShare := t.gauge.(*shareGauge); isShare {
			return g
		}
	}
	return nil
}

// fillByShare gives the next extra seat to the role whose next member adds least.
func (k *packer) fillByShare(roles []int32) {
	marginal := func(r int32) int64 { g := k.shareOf(r); return g.value(g.members+1) - g.value(g.members) }
	slices.SortStableFunc(roles, func(a, b int32) int { return cmp.Compare(marginal(a), marginal(b)) })
	for len(roles) > 0 && k.meter.Err() == nil {
		r, step := roles[0], int32(1)
		for _, t := range k.ties[r] {
			step = max(step, t.multiple)
		}
		before := k.added[r]
		k.fillUnit(roles[:1], func(int32) int32 { return min(before+step-k.added[r], k.lacking(r, Extra)) })
		if k.added[r] == before {
			roles = roles[1:]
			continue
		}
		at, _ := slices.BinarySearchFunc(roles[1:], marginal(r), func(other int32, own int64) int { return cmp.Compare(marginal(other), own+1) })
		copy(roles, roles[1:at+1])
		roles[at] = r
	}
}

// fillUnit places some roles that go together. It tries their homes first, and buys last.
func (k *packer) fillUnit(roles []int32, lacking func(int32) int32) {
	left := func() (seats int64) {
		for _, r := range roles {
			seats += int64(lacking(r))
		}
		return seats
	}
	try := func(homes, frugal bool) {
		was := k.fitter.frugal
		k.fitter.frugal = was || frugal
		k.keepIfValid(func() {
			for i := 0; i < len(roles) && homes; i++ {
				k.goHome(roles[i], lacking(roles[i]))
			}
			k.placeAll(roles, lacking, left)
		})
		k.fitter.frugal = was
	}
	if len(roles) == 1 && len(k.ties[roles[0]]) == 0 {
		try(true, false)
		return
	}
	runs := slices.ContainsFunc(roles, func(r int32) bool { return k.running[r] > 0 })
	type way struct{ homes, frugal bool }
	best, fewest := way{true, false}, left()
	for _, w := range []way{{true, true}, {true, false}, {false, true}, {false, false}} {
		if !w.homes && !runs || w.frugal && len(k.rooms.Catalog) == 0 {
			continue
		}
		mark := len(k.journal)
		if try(w.homes, w.frugal); left() == 0 || !runs && !w.frugal && best.homes && !best.frugal {
			return
		} else if left() < fewest {
			best, fewest = w, left()
		}
		k.undo(mark)
	}
	try(best.homes, best.frugal)
}

// placeAll finds one domain that takes all the roles that a group keeps together, if there is one.
func (k *packer) placeAll(roles []int32, lacking func(int32) int32, left func() int64) {
	each := func(t *tie, part *area) {
		for _, r := range roles {
			if ties := k.ties[r]; t != nil && len(ties) > 0 && ties[0].Scope == t.Scope {
				k.place(r, lacking(r), part, ties[1:])
			} else {
				k.place(r, lacking(r), k.fleetFor(r), ties)
			}
		}
	}
	at := slices.IndexFunc(roles, func(r int32) bool { return len(k.companions(r, func(int32) bool { return true })) > 1 })
	if at >= 0 && len(roles) > 1 && !k.hasMembers(&k.ties[roles[at]][0]) {
		t := &k.ties[roles[at]][0]
		k.rotated(k.partsOf(k.fleet, t.Key), func(part *area) bool {
			mark := len(k.journal)
			if part.fresh { // the first role buys the node, and the rule keeps the others to it
				k.place(roles[at], lacking(roles[at]), part, nil)
				each(nil, nil)
			} else {
				each(t, part)
			}
			if left() > 0 {
				k.undo(mark)
			}
			return left() > 0
		})
	}
	each(nil, nil)
}

// serveStay brings a tier's seats back to where they run, a whole unit at a time or else the dearest role first.
func (k *packer) serveStay(tier int) {
	t := k.Tiers[tier]
	roles := slices.SortedStableFunc(slices.Values(t.Roles), func(a, b int32) int {
		return cmp.Or(cmp.Compare(k.moveCost(b), k.moveCost(a)), k.largestFirst(b, a))
	})
	size := 1
	if t.Atomic {
		size = max(1, len(roles))
	}
	for unit := range slices.Chunk(roles, size) {
		if all(unit, func(r int32) bool { return k.stays(r) == min(k.running[r], k.Roles[r].most()) }) {
			continue
		}
		mark, before, seats := len(k.journal), k.scoreAt(tier), k.rooms.seats
		for _, r := range unit {
			k.leaveAway(r)
			k.goHome(r, k.Roles[r].most()-k.added[r])
		}
		// Its other seats are put back, and a block that has lost one can stay only if it is filled up.
		for i := 0; i < len(unit) && (!k.valid() || k.rooms.seats < seats); i++ {
			k.place(unit[i], k.lacking(unit[i], Needed), k.fleetFor(unit[i]), k.ties[unit[i]])
		}
		if k.mend(mark); !k.valid() || k.scoreAt(tier) <= before {
			k.undo(mark)
		}
	}
}

// stays counts the seats of a role that do.
func (k *packer) stays(role int32) (seats int32) {
	for _, i := range k.ofRole[role] {
		seats += k.staying(k.allocations[i])
	}
	k.meter.Spend(len(k.ofRole[role]))
	return seats
}

// leaveAway takes from a role the seats that do not stay.
func (k *packer) leaveAway(role int32) {
	k.takeFrom(role, func(a allocation) int32 { return a.seats - k.staying(a) })
}

// takeFrom takes some seats from each of a role's allocations.
func (k *packer) takeFrom(role int32, seats func(allocation) int32) {
	for i := len(k.ofRole[role]) - 1; i >= 0; i-- {
		a := k.allocations[k.ofRole[role][i]]
		if n := seats(a); n > 0 {
			k.shift(role, a.class, -n)
		}
	}
}
