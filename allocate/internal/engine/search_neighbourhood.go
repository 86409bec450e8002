package engine

// The neighbourhood of the local search. Each move picks up a lot of seats that makes sense under
// its role's ties (a whole gang, a block, all that a role has in a rack, or a few seats), and
// puts it down elsewhere, pushing others out if it must. None of this has to be right:
// the state's gauges judge the outcome, and a bad move is taken back.

// How often each choice is made, in percent. They affect only speed, and little. They were chosen on
// generated fleets, with other seeds than the benchmarks use.
const (
	// What a step does.
	percentGrow          = 15 // give a role more seats
	percentGrowWhenShort = 60 // the same, if empty seats are all that is wrong
	percentShrink        = 10 // take seats away, while some tier is still in play
	percentGrowAndPush   = 25 // in growing, take an occupant's nodes too

	// Which seats move.
	percentAtFault = 92 // when infeasible, some that are at fault
	percentAtStake = 80 // when feasible, some that the goal depends on
	percentAlone   = 40 // some without the rest that their role has in the domain, if that is only a wish

	// Where they go: up to each of these, in turn. The rest go to any offer.
	upToIdle         = 30 // a class with an idle node
	upToNear         = 60 // one that shares a domain with where they are
	upToOwn          = 75 // one that the role has, or that is near one
	upToHome         = 88 // one where the role runs
	percentOwnItself = 50
	percentFar       = 15 // to go through with moving a gang that lies in several classes

	// What becomes of those that are there.
	percentSwap       = 85 // they come the other way
	percentSwapEnough = 75 // and only as many as must
	percentMayDrop    = 30 // they might be dropped although the step has left nodes idle
	percentDrop       = 70 // they are dropped, if they might be
	percentElsewhere  = 25 // they go elsewhere than to the nodes that the step has left idle
)

// A lot is seats that have been picked up.
type lot struct {
	role, seats int32
	// They go to the target's domain of this key, or if that is None to its class.
	key int32
	// A lot that fills takes all the idle nodes that its role can, and pushes no one out.
	fills bool
}

// begin makes the first move of a step.
func (a *annealer) begin(infeasible bool) {
	growing := percentGrow
	if infeasible && a.overflow == 0 && a.shortfall > 0 {
		growing = percentGrowWhenShort
	}
	if len(a.growable.items) > 0 && (len(a.allocations) == 0 || a.percent(growing)) {
		a.grow(a.pick(a.growable.items))
		return
	}
	if len(a.allocations) == 0 {
		return
	}
	from := a.source(infeasible)
	// Once the seats are settled, giving one up only causes a violation.
	if (infeasible || len(a.floorScore) < a.Served || a.Served == 0) && a.mayShrink(from.role) && a.percent(percentShrink) {
		a.shrink(from, max(1, a.used[from.class]-a.Size[from.class]))
		return
	}
	if target := a.target(from.role, from.class); target != None {
		a.exchange(from, target)
	}
}

// source prefers an allocation that is at fault, or else one that the goal depends on.
func (a *annealer) source(infeasible bool) allocation {
	for infeasible && len(a.conflicts.items) > 0 && a.percent(percentAtFault) {
		class := a.pick(a.conflicts.items)
		if here := a.ofClass[class]; len(here) > 0 {
			offset := a.below(len(here))
			for i := range here {
				from := a.allocations[here[(i+offset)%len(here)]]
				if a.used[class] > a.Size[class] || a.blamed(from.role, class) {
					return from
				}
			}
		}
		a.conflicts.put(class, false)
	}
	if !infeasible && len(a.goalRoles) > 0 && a.percent(percentAtStake) {
		if own := a.ofRole[a.pick(a.goalRoles)]; len(own) > 0 {
			return a.allocations[a.pick(own)]
		}
	}
	return a.allocations[a.below(len(a.allocations))]
}

// target returns another class that a role can take, or None. From may be None.
func (a *annealer) target(role, from int32) int32 {
	const tries = 6 // a role that few classes suit should not use up the step
	for range tries {
		class := a.candidate(role, from)
		if class == None || class == from || !a.canTake(role, class) {
			continue
		}
		// Moving a gang that lies in many classes is dear, and seldom pays.
		if from != None && len(a.ofRole[role]) > 1 && a.dividedTie(role, from, class) != nil && !a.percent(percentFar) {
			continue
		}
		return class
	}
	return None
}

func (a *annealer) candidate(role, from int32) int32 {
	a.meter.Spend(2)
	switch draw := a.below(100); {
	case draw < upToIdle && len(a.vacant.items) > 0:
		return a.pick(a.vacant.items)
	case draw < upToNear && from != None:
		return a.near(from)
	case draw < upToOwn && len(a.ofRole[role]) > int(oneIf(from != None)):
		own := a.allocations[a.pick(a.ofRole[role])].class
		if a.percent(percentOwnItself) {
			return own
		}
		return a.near(own)
	case draw < upToHome && len(a.homes[role]) > 0:
		return a.pick(a.homes[role])
	case a.Roles[role].Offers.Len() > 0:
		return a.pick(a.Roles[role].Offers.Classes())
	}
	return None
}

// near returns a class that shares some domain with another, or None.
func (a *annealer) near(class int32) int32 {
	if len(a.Keys) == 0 {
		return None
	}
	key := a.below(len(a.Keys))
	if domain := a.Keys[key].Domain[class]; domain != None {
		return a.pick(a.inDomain[key][domain])
	}
	return None
}

// dividedTie returns the outermost indivisible tie whose domain a move would leave, or nil.
func (a *annealer) dividedTie(role, from, to int32) *tie {
	for i := range a.ties[role] {
		if t := &a.ties[role][i]; t.indivisible && t.domainOf[from] != t.domainOf[to] {
			return t
		}
	}
	return nil
}

// exchange moves an allocation to a target. If there is too little room there, another role
// there usually comes the other way.
func (a *annealer) exchange(from allocation, target int32) {
	partner, idle := a.occupant(target, from.role), a.idle(target)
	// As many as are too many, as fit, as fit in exchange, or all.
	sizes := [...]int32{max(a.used[from.class]-a.Size[from.class], 1), idle, idle + partner.seats, 0}
	a.lots = a.lots[:0]
	going := a.pickUp(from, target, sizes[a.below(len(sizes))])
	first := len(a.lots)
	crowded := going > idle || a.lots[0].fills
	if partner.seats > 0 && crowded && a.percent(percentSwap) && a.canTake(partner.role, from.class) {
		partner.seats = a.count(partner.role, target) // it may have left with the first
		if partner.seats > 0 {
			a.pickUp(partner, from.class, max(0, going-idle)*oneIf(a.percent(percentSwapEnough)))
		}
	}
	trades := a.tradeMoreDomains(first)
	for i, l := range a.lots {
		if i < first {
			a.putDown(l, target)
		} else {
			a.putDown(l, from.class)
		}
	}
	for _, t := range trades {
		a.putDown(t.lot, t.class)
	}
}

// occupant returns an allocation in a class that is not of one role, or one without seats.
func (a *annealer) occupant(class, except int32) allocation {
	here := a.ofClass[class]
	offset := a.below(max(1, len(here)))
	for i := range min(2, len(here)) {
		if other := a.allocations[here[(i+offset)%len(here)]]; other.role != except {
			return other
		}
	}
	return allocation{}
}

// makeRoom is for a class that the step has overfilled. It reports false if there is none.
func (a *annealer) makeRoom(mark int) bool {
	var crowded shift
	vacated, crowds, vacancies := int32(None), 0, 0
	for _, s := range a.journal[mark:] {
		switch {
		case s.by > 0 && a.used[s.class] > a.Size[s.class]:
			crowds++
			if a.below(crowds) == 0 {
				crowded = s
			}
		case s.by < 0 && a.idle(s.class) > 0:
			vacancies++
			if a.below(vacancies) == 0 {
				vacated = s.class
			}
		}
	}
	if crowds == 0 {
		return false
	}
	victim, over := a.occupant(crowded.class, crowded.role), a.used[crowded.class]-a.Size[crowded.class]
	if victim.seats == 0 {
		return false
	}
	if a.mayShrink(victim.role) && (vacated == None || a.percent(percentMayDrop)) && a.percent(percentDrop) {
		a.shrink(victim, over)
		return true
	}
	if vacated == None || !a.canTake(victim.role, vacated) || a.percent(percentElsewhere) {
		vacated = a.target(victim.role, victim.class)
	}
	if vacated == None {
		return false
	}
	a.lots = a.lots[:0]
	a.pickUp(victim, vacated, over)
	for _, l := range a.lots {
		a.putDown(l, vacated)
	}
	return true
}

// pickUp adds to the lots all that must move if an allocation goes to a target, or if that is
// None leaves its role. It takes about as many seats as are wanted, or if that is 0 all that
// lie together. It returns how many it took.
func (a *annealer) pickUp(from allocation, target, wanted int32) (seats int32) {
	if target != None {
		if t := a.dividedTie(from.role, from.class, target); t != nil {
			for _, r := range t.Roles {
				a.lots = append(a.lots, lot{role: r, seats: a.added[r], key: t.Key})
				seats += a.clear(r)
			}
			return seats
		}
	}
	l := lot{role: from.role, seats: from.seats, key: None}
	if t := a.crossedTie(from, target); t != nil {
		l = t.moves.lift(a, t, from, wanted)
	} else {
		if wanted > 0 {
			l.seats = min(l.seats, wanted)
		}
		a.shift(from.role, from.class, -l.seats)
	}
	a.lots = append(a.lots, l)
	return l.seats
}

// crossedTie returns one of the ties whose domain an allocation would leave, or nil if it may go alone.
func (a *annealer) crossedTie(from allocation, target int32) (chosen *tie) {
	crossed, alone := 0, true
	for i := range a.ties[from.role] {
		t := &a.ties[from.role][i]
		domain := t.domainOf[from.class]
		if t.indivisible || domain == None || target != None && (t.domainOf[target] == domain || t.domainOf[target] == None) {
			continue
		}
		crossed++
		alone = alone && t.optional
		if a.below(crossed) == 0 {
			chosen = t
		}
	}
	if chosen != nil && alone && a.percent(percentAlone) {
		return nil
	}
	return chosen
}

// clearDomain takes up to so many seats from a role in an allocation's domain, that one's first.
func (a *annealer) clearDomain(from allocation, t *tie, limit int32) (seats int32) {
	seats = min(limit, from.seats)
	a.shift(from.role, from.class, -seats)
	domain := t.domainOf[from.class]
	for i := len(a.ofRole[from.role]) - 1; i >= 0 && seats < limit && t.newSeatsIn(domain) > 0; i-- {
		if other := a.allocations[a.ofRole[from.role][i]]; t.domainOf[other.class] == domain {
			taken := min(limit-seats, other.seats)
			a.shift(other.role, other.class, -taken)
			seats += taken
		}
		a.meter.Spend(1)
	}
	return seats
}

func (a *annealer) putDown(l lot, target int32) {
	a.only[0] = target
	r := request{l.role, l.seats, a.only[:], target, !l.fills}
	if l.key != None && a.Keys[l.key].Domain[target] != None {
		r.among = a.inDomain[l.key][a.Keys[l.key].Domain[target]]
	}
	if l.fills {
		r.seats = a.Roles[l.role].most() - a.added[l.role]
	}
	a.place(r, a.ties[l.role])
}

// grow gives a role more seats. An atomic tier with none gets them all.
func (a *annealer) grow(role int32) {
	if a.growUnit(role) {
		return
	}
	target := a.target(role, None)
	if target == None {
		return
	}
	rival := a.occupant(target, role)
	l := lot{role: role, seats: max(1, a.idle(target)+rival.seats*oneIf(a.percent(percentGrowAndPush))), key: None}
	for i := range a.ties[role] {
		t := &a.ties[role][i]
		l = t.moves.grow(t, l, target)
	}
	if l.fills && rival.seats > 0 && a.room(role, target) == 0 {
		a.shrink(rival, 0)
	}
	l.seats = min(l.seats, a.Roles[role].most()-a.added[role])
	a.putDown(l, target)
}

// shrink takes seats from a role for good.
func (a *annealer) shrink(from allocation, wanted int32) {
	a.pickUp(from, None, wanted)
	a.dropShortUnit(from.role)
}

// mayShrink reports whether a role could have fewer seats in a plan that is as good.
func (a *annealer) mayShrink(role int32) bool {
	return a.isElastic(role) || a.added[role] > a.Roles[role].needs()
}

// isElastic reports whether a role's tiers may leave some of the seats that it needs empty.
func (a *annealer) isElastic(role int32) bool {
	return a.slack[a.tiers[role][Needed]] || a.slack[a.tiers[role].firstOfSeats()]
}
