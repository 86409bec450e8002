package engine

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A search solves a problem that no flow can. It keeps the best valid plan that it has found, and
// takes the elements of the score in order. For each it asks the relaxation for a bound, given the
// plan's values on those before. If the plan meets the bound, that element is proved.
// If not, heuristics try to raise the plan and the brancher to lower the bound, each with
// some effort. The search then goes on to the next element either way, and repeats the whole
// round with more effort until all are proved or the budget is spent.
//
// Bounds, a greedy plan and one last polish take polynomial time, and do not stop for the budget.
type search struct {
	*Problem
	meter *flow.Meter
	until int64 // the reading of the meter at which the budget is spent

	best  *state
	found bool   // best is valid, which only a forcingRule can put in doubt
	seen  *state // for looking at other plans

	reporter reporter
	annealer *annealer
	counts   *counts
	relaxed  *relaxation
	brancher *brancher
	// bounds[k] holds for the plans whose score starts with basis[:k].
	bounds, basis score
	rounded       int  // the element whose values are not exact, or None
	isReplan      bool // some seat could stay
}

// How the budget is shared out.
const (
	// looksPerItem is the first round's effort for each class and role, and for leastItems more.
	looksPerItem, leastItems = 400, 10
	// effortGrowth is from one round to the next. All earlier rounds together then cost a third of the last.
	effortGrowth = 4
	// laterShare divides the effort for an element that comes after an open one, since its gain may not last.
	laterShare = 4
	// brancherShare divides an element's effort. The annealer gets the rest, as it gains more on large problems.
	brancherShare = 4
	// leastBranches is the nodes of its tree that the brancher must be able to afford.
	leastBranches = 30
)

func solveBySearch(meter *flow.Meter, p *Problem, o Options) (Solution, error) {
	exact, scale, rounded := p.presolved().withAtomicRules().exactShares()
	s := &search{Problem: exact, meter: meter, best: newState(meter, exact), seen: newState(meter, exact), rounded: None}
	if rounded != None {
		s.rounded = p.Served + rounded
	}
	s.annealer, s.isReplan = newAnnealer(s.best), slices.ContainsFunc(s.best.homes, func(homes []int32) bool { return homes != nil })
	s.counts, s.reporter.to, s.annealer.report = newCounts(exact), o.Progress, s.report
	err := s.relax()
	if err == nil {
		err = s.counts.addCrossingCuts(s.relaxed.network)
	}
	if err != nil {
		return Solution{}, err
	}
	s.until = meter.Steps() + min(o.Steps, math.MaxInt64/4)
	solution, err := s.run(o.Start)
	solution.Searched, solution.ShareScale = true, scale
	return solution, cmp.Or(meter.Err(), err)
}

func (s *search) left() int64 { return s.meter.Left(s.until) }

func (s *search) elements() int { return s.Served + len(s.Objectives) }

func (s *search) firstEffort() int64 {
	return looksPerItem * int64(s.classesInUse()+s.rolesInPlay()+leastItems)
}

func (p *Problem) rolesInPlay() (roles int) {
	for i := range p.Roles {
		roles += int(oneIf(p.Roles[i].most() > 0))
	}
	return roles
}

func (s *search) run(start Plan) (Solution, error) {
	if !s.relaxed.feasible() {
		return Solution{NoPlan: true}, nil
	}
	s.startFromKnownPlans(start)
	s.report()
	if s.isReplan && s.found {
		// The running plan with a few ejection chains is often the best, and moves least.
		if _, err := s.round(s.left(), s.workGreedily); err != nil {
			return Solution{}, err
		}
	}
	if err := s.repairRelaxedPlan(); err != nil {
		return Solution{}, err
	}
	if none, err := s.findAnyPlan(); !s.found {
		if none {
			return Solution{NoPlan: true}, err
		}
		return Solution{NoPlan: true, Gap: &Gap{Tier: None, Objective: None}}, err
	}
	first := s.firstEffort()
	open, err := s.round(first, s.work)
	for effort := first; err == nil && open != None && open != s.rounded && s.left() >= first; {
		effort = min(effort, s.left()) * effortGrowth
		open, err = s.round(effort, s.work)
	}
	if err == nil && open != None {
		err = s.polish(s.elements() - 1)
	}
	if err == nil {
		open, err = s.round(0, s.workGreedily)
	}
	if err != nil {
		return Solution{}, err
	}
	return Solution{Plan: s.best.plan(), Gap: s.gap(open), Short: s.short()}, nil
}

// consider adopts a plan if it is valid, and better than the best.
func (s *search) consider(plan Plan) {
	s.seen.load(plan)
	if s.seen.valid() && (!s.found || slices.Compare(s.seen.score(), s.best.score()) > 0) {
		s.best.load(plan)
		s.found = true
	}
}

// attempt lets a change work on the best plan itself, and takes it back if that is then worse.
func (s *search) attempt(change func()) {
	saved, before := s.best.plan(), s.best.score()
	change()
	if s.best.valid() && (!s.found || slices.Compare(s.best.score(), before) >= 0) {
		s.found = true
		return
	}
	s.best.load(saved)
}

// A worker tries to close the gap on one element.
type worker func(k int, effort int64) error

// round works on each element in turn, and returns the first that is not proved, or None.
func (s *search) round(effort int64, work worker) (open int, err error) {
	s.forgetBounds()
	for from := 0; from < s.elements() && err == nil; {
		from, err = s.sweep(from, min(effort, s.left()), work)
	}
	return s.firstOpen(s.elements()), cmp.Or(err, s.meter.Err())
}

// sweep goes from one element to the last, unless its work improves an earlier one. That opens the
// successors of the earlier one again, so it stops and returns where to go on.
func (s *search) sweep(from int, effort int64, work worker) (next int, err error) {
	allProved := s.firstOpen(from) == None
	for k := from; k < s.elements(); k++ {
		allowance := min(effort, s.left()*2/3) // so that later elements always get some
		if !allProved {
			allowance = min(effort, s.left()) / laterShare
		}
		if err := s.findBound(k); err != nil {
			return 0, err
		}
		s.report()
		if err := work(k, allowance); err != nil {
			return 0, err
		}
		if changed := s.forgetBounds(); changed < k {
			return changed + 1, nil
		}
		allProved = allProved && !s.isOpen(k)
	}
	return s.elements(), nil
}

func (s *search) isClosed(k int) bool { return s.best.scoreAt(k) >= s.bounds[k] }

func (s *search) isOpen(k int) bool { return !s.isClosed(k) || k == s.rounded }

// firstOpen looks at the elements before one.
func (s *search) firstOpen(end int) int {
	for k := range min(end, len(s.bounds)) {
		if s.isOpen(k) {
			return k
		}
	}
	return None
}

// forgetBounds drops those that were for another start than the best plan's, and returns the
// first element that differs.
func (s *search) forgetBounds() (same int) {
	for same < len(s.basis) && s.basis[same] == s.best.scoreAt(same) {
		same++
	}
	s.basis, s.bounds = s.basis[:same], s.bounds[:min(len(s.bounds), same+1)]
	return same
}

// findBound needs those of all earlier elements.
func (s *search) findBound(k int) error {
	if k < len(s.bounds) {
		return nil
	}
	for len(s.basis) < k {
		s.basis = append(s.basis, s.best.scoreAt(len(s.basis)))
	}
	if !s.relaxed.allows(s.basis) {
		if err := s.relax(); err != nil {
			return err
		}
	}
	s.relaxed.fix(s.basis) // which the best plan shows to be possible
	if s.meter.Err() == nil {
		s.bounds = append(s.bounds, s.relaxed.bound())
	}
	return s.meter.Err()
}

// workGreedily uses only the means that disturb little.
func (s *search) workGreedily(k int, effort int64) error {
	switch {
	case s.isClosed(k):
	case k >= s.Served:
		until := s.meter.Steps() + effort
		for _, term := range s.Objectives[k-s.Served] {
			if even, isEven := term.(*Even); isEven && s.isReplan && s.meter.Left(until) > 0 {
				even.level(s.best, k-s.Served, until)
			}
		}
	case s.Tiers[k].Kind == Stay:
		if s.returnHome(k); !s.isClosed(k) {
			s.attempt(func() {
				s.best.clearAfter(k)
				s.returnHome(k)
			})
		}
	default:
		if s.fillGreedily(k); !s.isClosed(k) && s.isReplan {
			s.eject(k, s.meter.Steps()+effort/laterShare)
		}
	}
	return nil
}

// work goes on to ever dearer means.
func (s *search) work(k int, effort int64) error {
	if err := s.workGreedily(k, effort); err != nil || s.isClosed(k) || effort == 0 {
		return err
	}
	s.attempt(func() { s.anneal(k, s.meter.Steps()+effort-effort/brancherShare) })
	last := k
	if k >= s.Served {
		last = s.elements() - 1
	}
	if !s.isClosed(k) && effort >= s.pairs() {
		if err := s.polish(last); err != nil {
			return err
		}
	}
	if s.isClosed(k) || s.forgetBounds() < k {
		return nil
	}
	proved, err := s.prove(k, effort/brancherShare)
	if proved && s.forgetBounds() >= k {
		s.bounds[k] = s.best.scoreAt(k)
	}
	return err
}

func (s *search) anneal(k int, until int64) {
	if k >= s.Served {
		s.annealer.improve(k, s.bounds[k], until)
		return
	}
	b, t := s.best, s.Tiers[k]
	if !s.isForced() {
		b.clearAfter(k)
		if t.Kind != Stay {
			s.fillGreedily(k)
		}
	}
	if !t.Atomic {
		s.annealer.improve(k, s.bounds[k], until)
		return
	}
	floor := b.score()[:k+1]
	floor[k] = s.seats(k)
	for _, r := range t.Roles {
		if t.Kind == Stay {
			b.clear(r)
			for _, class := range b.homes[r] {
				s.annealer.putDown(lot{role: r, seats: min(s.Size[class], b.lacking(r, Needed)), key: None}, class)
			}
		}
		s.annealer.anywhere(r, s.Roles[r].needs()-b.added[r], true)
	}
	s.annealer.repair(floor, until)
}

// pairs counts the offers of all roles, shared or not.
func (p *Problem) pairs() (pairs int64) {
	for _, role := range p.Roles {
		pairs += int64(role.Offers.Len())
	}
	return pairs
}

// prove does not start on a budget that would be gone after a few nodes.
func (s *search) prove(goal int, budget int64) (proved bool, err error) {
	if budget < leastBranches*s.pairs() {
		return false, nil
	}
	if s.brancher == nil {
		s.brancher, err = newBrancher(s)
	}
	if errors.Is(err, ErrTooManyPairs) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return s.brancher.prove(goal, budget), nil
}

func (s *search) gap(open int) *Gap {
	if open == None {
		return nil
	}
	gap := s.best.gapAt(open, s.bounds[open])
	if open == s.rounded {
		gap.Bound = 0 // rounding leaves no other that is sure
	}
	return gap
}

func (s *search) report() {
	s.reporter.report(s.best, func(k int) int { return k }, func(start score) (int64, bool) {
		if k := len(start); k < len(s.bounds) && k != s.rounded && slices.Equal(s.basis[:k], start) {
			return s.bounds[k], true
		}
		return 0, false
	})
}

// short reports whether the bounds show that no plan fills the seats that roles need.
func (s *search) short() bool {
	for k, tier := range s.Tiers[:s.neededTiers()] {
		if tier.Kind != Stay && s.best.filled[k] < s.best.full[k] {
			return s.bounds[k] < s.best.full[k]
		}
	}
	return false
}
