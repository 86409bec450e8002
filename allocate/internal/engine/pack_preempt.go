package engine

import (
	"cmp"
	"slices"
)

// Making room on shared nodes for a tier that first fit has left short.

// makeRoom goes on to ever dearer means, and to those that disturb more.
func (k *packer) makeRoom(e int, until int64) {
	tier := k.order[e]
	t := k.Tiers[tier]
	isOpen := func() bool { return !k.isClosed(e) }
	// Pushing out later tiers is part of a greedy plan, unless very many tiers are short.
	if !k.mayGoOn(k.until + grace) {
		return
	}
	if k.mayGoOn(until) && t.Kind != Stay {
		k.squeezeIn(e, k.partOf(until, 1, 2))
	}
	if k.hasLater(tier) {
		if isOpen() && t.Kind != Stay {
			k.attempt(e, func() { k.preempt(tier) })
		}
		if isOpen() {
			k.attempt(e, func() {
				k.clearLater(tier)
				k.serve(tier)
			})
		}
	}
	if t.Kind != Stay && !t.Atomic && isOpen() {
		k.attempt(e, func() { k.serveSmallestFirst(tier) })
	}
	if t.Kind != Stay && k.mayGoOn(until) && isOpen() {
		k.fillByPatterns(e, k.partOf(until, 1, 2))
	}
	for k.mayGoOn(until) && isOpen() {
		k.journal = k.journal[:0]
		k.attempt(e, func() {
			k.clearLater(tier)
			k.squeezeIn(e, k.partOf(until, 1, 2))
		})
		for i := 0; i < ruinsPerTurn && k.mayGoOn(until) && isOpen(); i++ {
			k.attempt(e, func() { k.ruin(e) })
		}
	}
}

const ruinsPerTurn = 16

// owed returns how many of a role's new seats would count for the tiers up to one.
func (k *packer) owed(role int32, tier int) (seats int32) {
	r := &k.Roles[role]
	for _, kind := range seatKinds {
		if t := k.tiers[role][kind]; t != None && int(t) <= tier {
			_, members := r.span(kind)
			seats = members - r.Held
		}
	}
	return seats
}

// spare returns how many of a role's seats count only for the tiers after one.
func (k *packer) spare(role int32, tier int) int32 { return max(0, k.added[role]-k.owed(role, tier)) }

// evictable returns how many of an allocation's seats may go for the sake of a tier.
func (k *packer) evictable(a allocation, tier int) int32 {
	if int(k.tiers[a.role][Stay]) == tier {
		return min(a.seats-k.staying(a), k.spare(a.role, tier))
	}
	return min(k.movable(a), k.spare(a.role, tier))
}

func (k *packer) hasLater(tier int) bool {
	k.meter.Spend(len(k.allocations) / 4)
	return slices.ContainsFunc(k.allocations, func(a allocation) bool { return k.evictable(a, tier) > 0 })
}

// clearLater takes out all the seats that count only for the tiers after one.
func (k *packer) clearLater(tier int) {
	if k.isForced() {
		return
	}
	k.keepIfValid(func() {
		for r := range int32(len(k.Roles)) {
			k.takeFrom(r, func(a allocation) int32 { return min(a.seats-k.staying(a), k.evictable(a, tier)) })
			k.takeFrom(r, func(a allocation) int32 { return k.evictable(a, tier) })
		}
	})
	k.meter.Spend(len(k.allocations))
}

// preempt gives each seat that a tier lacks the node where it does least harm for each seat that then fits, among some that it tries.
func (k *packer) preempt(tier int) {
	const nodesTried = 200
	t, mark := k.Tiers[tier], len(k.journal)
	for _, r := range slices.SortedStableFunc(slices.Values(t.Roles), k.largestFirst) {
		for k.lacking(r, t.Kind) > 0 && !k.isRigid(r) && k.mayGoOn(k.until+grace) {
			best, least, tried := int32(None), 0.0, 0
			offset := k.below(max(1, len(k.fleet.hosts)))
			for i := 0; i < len(k.fleet.hosts) && tried < nodesTried; i++ {
				class, undo := k.fleet.hosts[(offset+i)%len(k.fleet.hosts)], len(k.journal)
				if harm, fits := k.evictFor(r, class, tier); fits {
					harm /= float64(max(1, k.takes(r, class, k.lacking(r, t.Kind))))
					if tried++; best == None || harm < least {
						best, least = class, harm
					}
				}
				k.undo(undo)
			}
			if best == None {
				break
			}
			k.evictFor(r, best, tier)
			k.put(r, best, k.lacking(r, t.Kind))
		}
	}
	k.mend(mark)
}

// evictFor takes seats from a node, the cheapest first, until a role fits there. It puts back those
// that need not have gone.
func (k *packer) evictFor(role, class int32, tier int) (harm float64, fits bool) {
	if !k.canTake(role, class) || fitting(k.rooms.Uses[role], k.rooms.hosts[class].Room, 1) == 0 {
		return 0, false
	}
	var victims, gone []allocation
	for _, i := range k.ofClass[class] {
		if a := k.allocations[i]; k.evictable(a, tier) > 0 && a.role != role {
			victims = append(victims, a)
		}
	}
	k.meter.Spend(len(k.ofClass[class]))
	slices.SortStableFunc(victims, func(a, b allocation) int {
		return cmp.Or(cmp.Compare(k.harmTo(a), k.harmTo(b)), k.largestFirst(a.role, b.role))
	})
	for _, a := range victims {
		for n := k.evictable(a, tier); n > 0 && k.takes(role, class, 1) == 0; n-- {
			k.shift(a.role, class, -1)
			gone = append(gone, a)
		}
	}
	if k.takes(role, class, 1) == 0 {
		return 0, false
	}
	for _, a := range slices.Backward(gone) {
		mark := len(k.journal)
		if k.shift(a.role, class, 1); k.takes(role, class, 1) == 0 {
			k.undo(mark)
			harm += k.harmTo(a)
		}
	}
	return harm, true
}

// harmTo makes a seat of an earlier tier dearer than several of a later one.
func (k *packer) harmTo(a allocation) float64 {
	const perTier, notRunning = 1000, 1e-3
	if k.staying(a) < a.seats {
		return notRunning
	}
	whole := max(1, k.added[a.role]*oneIf(k.Tiers[k.tiers[a.role][Needed]].Atomic))
	return float64(k.moveCost(a.role) * int64(whole) * (1 + perTier*int64(len(k.Tiers)-int(k.tiers[a.role].first()))))
}

// serveSmallestFirst fills more seats than largest first, where not all can be filled.
func (k *packer) serveSmallestFirst(tier int) {
	t := k.Tiers[tier]
	k.keepIfValid(func() {
		for _, r := range t.Roles {
			k.takeFrom(r, func(a allocation) int32 { return min(a.seats-k.staying(a), k.spare(r, tier-1)) })
		}
	})
	// One size at a time, since shares count only after the number of seats.
	for roles := slices.SortedStableFunc(slices.Values(t.Roles), func(a, b int32) int { return k.largestFirst(b, a) }); len(roles) > 0; {
		larger := slices.IndexFunc(roles, func(r int32) bool { return t.Kind == Extra && k.bulk[r] > k.bulk[roles[0]] })
		if larger < 0 {
			larger = len(roles)
		}
		k.serveInOrder(tier, roles[:larger])
		roles = roles[larger:]
	}
}

// squeezeIn puts the seats that a tier lacks where they overfill least, and repairs that. Each time
// that this fails, it tries with half as many.
func (k *packer) squeezeIn(e int, until int64) {
	tier := k.order[e]
	t := k.Tiers[tier]
	roles := slices.SortedStableFunc(slices.Values(t.Roles), func(a, b int32) int { return k.largestFirst(b, a) })
	k.meter.Spend(4 * len(roles))
	for wanted := k.rooms.seats/2 + mostEnumerated; k.mayGoOn(until) && !k.isClosed(e) && wanted > 0; {
		if wanted = min(wanted, k.bound(e)-k.at(e)); t.Atomic {
			wanted = min(k.full[tier], k.rooms.MostSeats)
		}
		gained := k.attempt(e, func() {
			mark, goal := len(k.journal), k.at(e)+wanted
			k.useAllBut(func(h *Host) int64 { return h.Price * int64(oneIf(t.Kind == Extra)) })
			for _, r := range roles {
				if t.Kind == Stay {
					k.pushHome(r)
				}
				if t.Kind != Stay {
					k.pushAll(r, int32(min(int64(k.lacking(r, t.Kind)), goal-k.filled[tier])))
				}
			}
			was := k.lockStayers(tier)
			k.mend(mark)
			k.repair(k.partOf(until, 3, 4))
			k.shed(tier)
			k.mend(mark)
			if copy(k.locked, was); k.valid() {
				k.serve(tier)
			}
		})
		if wanted /= 2 - int64(oneIf(gained)); t.Atomic {
			return
		}
	}
}

// pushHome gives a role all of its running seats that the rules allow, with room or without.
func (k *packer) pushHome(role int32) {
	k.leaveAway(role)
	for _, home := range k.homesOf[role] {
		seats := min(home.Seats-k.count(role, home.Class), k.Roles[role].most()-k.added[role], k.allowed(role, home.Class))
		if seats > 0 {
			k.shift(role, home.Class, seats)
		}
	}
}

// lockStayers locks those of a tier of kind Stay too, and returns the locks as they were.
func (k *packer) lockStayers(tier int) (was []bool) {
	if k.Tiers[tier].Kind != Stay {
		return nil
	}
	was = slices.Clone(k.locked)
	for _, r := range k.Tiers[tier].Roles {
		k.locked[r] = true
	}
	return was
}

// shed takes from each overfull node the largest seats that count for a tier or a later one.
func (k *packer) shed(tier int) {
	for _, class := range slices.Clone(k.rooms.overfull.items) {
		for k.rooms.overfull.has(class) {
			victim := int32(None)
			for _, i := range k.ofClass[class] {
				a := k.allocations[i]
				if k.spare(a.role, tier-1) > 0 && k.movable(a) > 0 && (victim == None || k.largestFirst(a.role, victim) < 0) {
					victim = a.role
				}
			}
			if victim == None {
				return
			}
			k.shift(victim, class, -1)
		}
	}
}
