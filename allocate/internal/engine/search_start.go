package engine

import (
	"cmp"
	"slices"
)

// startFromKnownPlans tries the empty plan, the caller's, any that a rule comes with, and the running one.
func (s *search) startFromKnownPlans(given Plan) {
	s.found = s.best.valid()
	if given != nil {
		s.consider(s.within(given))
	}
	for _, rule := range everything[*MaxMoves](s.Problem) {
		s.consider(s.within(rule.Witness))
	}
	s.attempt(func() {
		b := s.best
		b.load(nil)
		for r := range int32(len(s.Roles)) {
			for _, class := range b.homes[r] {
				if seats := min(s.Size[class], s.Roles[r].most()-b.added[r]); seats > 0 {
					b.shift(r, class, seats)
				}
			}
		}
		b.dropBlamed()
	})
}

// The shares of mendingEffort for each aim: the whole score, which is seldom reached if it is not
// reached soon; all seats, which matter most; and each retreat from those.
const (
	wholeScoreShare = 8
	seatsShare      = 3
	retreatShare    = 16
)

// repairRelaxedPlan tries to reach the relaxation's own score at once, by repairing its plan. That often
// works, and then all that the score covers is proved. Failing that, it tries for its seats.
func (s *search) repairRelaxedPlan() error {
	if len(s.bounds) == s.elements() && s.firstOpen(s.Served) == None {
		return nil // a greedy plan has settled the seats
	}
	if len(s.relaxed.fixed) > 0 {
		if err := s.relax(); err != nil {
			return err
		}
	}
	var aim score
	for k := 0; k < s.elements() && !s.isLoose(k); k++ {
		aim = append(aim, s.relaxed.bound())
		if !s.relaxed.fix(aim) || s.meter.Err() != nil {
			s.bounds, s.basis = nil, nil
			return s.relax()
		}
	}
	s.bounds, s.basis = slices.Clone(aim), slices.Clone(aim)
	start := s.relaxed.plan(s.relaxed.Network)
	reached := func(length int) bool { return s.found && slices.Compare(s.best.score()[:length], aim[:length]) >= 0 }
	restart := func() {
		s.best.load(start)
		s.placeRigidFirst(s.best.lift(s.isUnsettled))
	}
	effort := func(share int64) int64 { return s.meter.Steps() + min(s.left(), s.mendingEffort())/share }
	if len(aim) > s.Served && !reached(len(aim)) {
		s.attempt(func() {
			restart()
			s.annealer.repair(aim, effort(wholeScoreShare))
		})
	}
	if reached(s.Served) {
		return nil
	}
	s.attempt(func() {
		restart()
		s.annealer.repair(aim[:s.Served], effort(seatsShare))
		// A near miss is worth keeping: it only needs to give up the last tiers.
		for tiers, drop := s.Served, 1; !s.best.valid() && tiers > 0 && s.left() > 0 && !s.isForced(); drop *= 2 {
			for dropped := 0; tiers > 0 && dropped < drop; tiers-- {
				dropped += int(oneIf(aim[tiers-1] > 0))
			}
			s.best.clearAfter(tiers - 1)
			s.annealer.repair(aim[:tiers], effort(retreatShare))
		}
	})
	return nil
}

// isUnsettled holds for a role with ties that breaks a rule, or runs nowhere.
func (s *search) isUnsettled(role int32) bool {
	return len(s.best.ties[role]) > 0 && (s.best.isBlamed(role) || len(s.best.homes[role]) == 0)
}

// mendingEffort grows with the square of the problem. The brancher settles a small one in less than
// the annealer would waste on it, and from about a hundred classes on this is the whole budget.
func (s *search) mendingEffort() int64 {
	const least, perPair = 20_000, 5000
	size := int64(min(s.classesInUse()+s.rolesInPlay(), 1<<20)) // so that the square cannot overflow
	return least + perPair*size*size
}

// isLoose reports whether an element has a term that the relaxation cannot express.
func (s *search) isLoose(k int) bool {
	return k >= s.Served && slices.ContainsFunc(s.Objectives[k-s.Served], func(term Term) bool { return !term.price(s.relaxed.network, nil) })
}

// placeRigidFirst starts with the roles that have the narrowest domains, and of those the largest.
func (s *search) placeRigidFirst(lifted []allocation) {
	rigidity := func(a allocation) (domains int, size int32) {
		for _, t := range s.best.ties[a.role] {
			if (t.indivisible || t.multiple > 0) && s.Keys[t.Key].Domains >= domains {
				domains, size = s.Keys[t.Key].Domains, cmp.Or(t.multiple, a.seats)
			}
		}
		return domains, size
	}
	slices.SortStableFunc(lifted, func(a, b allocation) int {
		domainsA, sizeA := rigidity(a)
		domainsB, sizeB := rigidity(b)
		choices := cmp.Compare(s.Roles[a.role].Offers.Len(), s.Roles[b.role].Offers.Len())
		return cmp.Or(cmp.Compare(domainsB, domainsA), cmp.Compare(sizeB, sizeA), choices)
	})
	for _, a := range lifted {
		s.annealer.anywhere(a.role, a.seats, s.Tiers[s.best.tiers[a.role][Needed]].Atomic)
	}
}

// findAnyPlan reports whether it proved that there is none.
func (s *search) findAnyPlan() (none bool, err error) {
	for effort := s.firstEffort(); !s.found && s.left() > 0 && s.meter.Err() == nil; effort *= effortGrowth {
		effort = min(effort, s.left())
		s.attempt(func() { s.annealer.repair(nil, s.meter.Steps()+effort) })
		if s.found {
			break
		}
		if proved, err := s.prove(None, effort); proved || err != nil {
			return proved, err
		}
	}
	return false, nil
}
