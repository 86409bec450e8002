package engine

import (
	"cmp"
	"slices"
)

// Repacking is the largest move of the local search. In a full fleet a role can seldom leave one of its
// domains by small moves, since the domains that would hold it whole are taken by many small gangs, which
// must all fit into the gaps that it leaves. So this move empties much of a region, such as a spine, and
// fills it again: first the roles that want to be compact, and then the others by best fit, the largest
// first. What does not fit is left overfull, for an excursion to repair.

// These were chosen on generated fleets, with other seeds than the benchmarks use.
const (
	percentRepacking  = 50 // of the effort on a compact objective
	percentTwoRegions = 60 // the role's region is repacked together with another
	percentShuffled   = 50 // the compact roles go in a random order, and not the largest first
	percentLeftAlone  = 50 // an allocation of another role stays, which leaves less to repair
	percentLevel      = 30 // a repack that gains nothing is repaired all the same, to get elsewhere
	// shortestRepair is in steps. It is longer than other excursions, since more is out of place.
	shortestRepair = 4 * shortestExcursion
)

// mostRepacked bounds the classes of a region, and so the cost of the move.
const mostRepacked = 256

// A repacker has the annealer's scratch space for the move.
type repacker struct {
	region []int32 // its classes
	lifted []lot
}

// isCompacting reports whether an element of the score counts the domains that roles are in.
func (a *annealer) isCompacting(k int) bool {
	return k >= a.Served && slices.ContainsFunc(a.Objectives[k-a.Served], func(term Term) bool { _, ok := term.(*Compact); return ok })
}

// tryRepack takes the move back if it makes element k of the score worse.
func (a *annealer) tryRepack(k int) {
	mark, before := len(a.journal), a.scoreAt(k)
	a.repack()
	if after := a.scoreAt(k); after < before || after == before && a.violation() > 0 && !a.percent(percentLevel) {
		a.undo(mark)
	}
}

// repack changes nothing if the region that it draws is too large.
func (a *annealer) repack() {
	role := a.pick(a.goalRoles)
	a.meter.Spend(stepOverhead)
	if len(a.ofRole[role]) == 0 || len(a.ties[role]) == 0 || !a.drawRegion(role) {
		return
	}
	a.lifted = a.lifted[:0]
	for _, class := range a.region {
		for i := len(a.ofClass[class]) - 1; i >= 0; i-- {
			// Seats that stay nearly always count for more than an arrangement.
			if here := a.allocations[a.ofClass[class][i]]; a.Previous[class] != here.role && (a.wantsFewDomains(here.role) || !a.percent(percentLeftAlone)) {
				a.liftInto(here)
			}
		}
	}
	shuffled := a.percent(percentShuffled)
	for i := range a.lifted {
		other := a.below(i + 1)
		a.lifted[i], a.lifted[other] = a.lifted[other], a.lifted[i]
	}
	rank := func(l lot) int64 {
		switch {
		case !a.wantsFewDomains(l.role):
			return int64(l.seats) * int64(oneIf(len(a.ties[l.role]) > 0))
		case shuffled:
			return unlimited
		}
		return unlimited + int64(l.seats)
	}
	slices.SortStableFunc(a.lifted, func(x, y lot) int { return cmp.Compare(rank(y), rank(x)) })
	for _, l := range a.lifted {
		a.place(request{l.role, l.seats, a.region, None, true}, a.ties[l.role])
	}
}

func (a *annealer) wantsFewDomains(role int32) bool {
	return slices.ContainsFunc(a.ties[role], func(t tie) bool { return t.optional })
}

// liftInto adds an allocation to its role's lot.
func (a *annealer) liftInto(from allocation) {
	at := slices.IndexFunc(a.lifted, func(l lot) bool { return l.role == from.role })
	if at < 0 {
		at, a.lifted = len(a.lifted), append(a.lifted, lot{role: from.role})
	}
	a.lifted[at].seats += from.seats
	a.shift(from.role, from.class, -from.seats)
	a.meter.Spend(at / 4)
}

// drawRegion takes the domains of a role's outermost tie that it is in, and often one more.
// It reports false if those have too many classes.
func (a *annealer) drawRegion(role int32) bool {
	t := &a.ties[role][0]
	a.region = a.region[:0]
	add := func(class int32) bool {
		domain := t.domainOf[class]
		if domain == None || slices.Contains(a.region, class) {
			return true
		}
		if len(a.region)+len(a.inDomain[t.Key][domain]) > mostRepacked {
			return false
		}
		a.region = append(a.region, a.inDomain[t.Key][domain]...)
		return true
	}
	for _, i := range a.ofRole[role] {
		if !add(a.allocations[i].class) {
			return false
		}
	}
	if a.percent(percentTwoRegions) {
		add(a.pick(a.Roles[role].Offers.Classes()))
	}
	a.meter.Spend(len(a.region))
	return true
}
