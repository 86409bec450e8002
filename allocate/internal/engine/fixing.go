package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A fixer makes a replan cheap by variable fixing. Nearly always everything stays, so it makes
// holders of the running seats and solves the small problem that is left.
//
// Each running seat has a guard: the first element of the score that rewards it for staying.
// Each element has a ceiling, which is what its roles could have if each were alone. If the small
// problem's plan reaches every ceiling up to a guard, so does each best plan of the whole problem,
// and each of those keeps the seats that it guards. Fixing them then lost nothing. The other seats
// are set free, and the problem is solved again.
type fixer struct {
	*Problem
	meter *flow.Meter
	whole *state
	// running counts the seats of each role that could stay.
	running []int32
	// fixed has those that are taken for holders, and guard the element that guards each role's.
	fixed Plan
	guard []int
	// keptAt is the element of the objective Kept, or None if it is beyond all ceilings.
	keptAt int
}

// solveFromRunningPlan reports whether it had to solve the whole problem.
func solveFromRunningPlan(meter *flow.Meter, p *Problem, o Options) (s Solution, isUnfixed bool, err error) {
	f := newFixer(meter, p)
	// Each solve gets what the earlier ones left of the budget, but never less than this share of it.
	const leastShare = 4
	start, budget := meter.Steps(), o.Steps
	left := func() int64 { return max(budget/leastShare, budget-(meter.Steps()-start)) }
	for probing := f.fixesAny(); probing; {
		probe, err := f.solve(Options{Steps: left(), Start: o.Start}, f.lastGuard())
		if err != nil {
			return Solution{}, false, err
		}
		reached := f.ceilingsReached(probe)
		if !probe.NoPlan {
			o.Start = f.validPart()
		}
		// Seats that only Kept guards may be what kept an earlier tier short, so they go first.
		lastOnly := reached <= f.keptAt && f.lastGuard() == f.keptAt && f.release(f.keptAt)
		if !lastOnly {
			f.release(reached)
		}
		probing = lastOnly && f.fixesAny()
	}
	o.Steps = left()
	if !f.fixesAny() {
		s, err = solveUnfixed(meter, p, o)
		return s, true, err
	}
	s, err = f.solve(Options{Steps: o.Steps, Start: o.Start, Progress: o.Progress}, p.Served+len(p.Objectives)-1)
	return s, false, err
}

// newFixer fixes the roles whose running seats can all stay, as far as those seats alone show.
func newFixer(meter *flow.Meter, p *Problem) *fixer {
	f := &fixer{Problem: p, meter: meter, keptAt: p.keptElement()}
	hasPin := len(everything[Pin](p)) > 0 // whose node may be one that is fixed
	if f.keptAt == None && !p.has(Stay) || hasPin {
		return f
	}
	f.running, f.fixed, f.guard = p.running(), make(Plan, len(p.Roles)), make([]int, len(p.Roles))
	for r, tiers := range p.tiersOfRoles() {
		f.guard[r] = f.keptAt
		if stay := int(tiers[Stay]); stay != None && stay < p.Served && f.ceiling(stay, nil) > 0 {
			f.guard[r] = stay
		}
	}
	for class, r := range p.Previous {
		if p.isHome(int32(class)) && f.guard[r] != None && f.running[r] <= p.Roles[r].most() {
			f.fixed[r] = append(f.fixed[r], Allocation{int32(class), p.Size[class]})
		}
	}
	if !f.fixesAny() {
		return f
	}
	// A holder may break a rule, so a seat that breaks one must not pass for a holder. An atomic
	// unit that lacks seats is fixed all the same, since the rest of the plan may complete it.
	f.whole = newState(meter, p)
	f.whole.load(f.fixed)
	f.whole.dropBlamed()
	wanted := f.fixed
	f.fixed = f.whole.plan()
	// The guard of such a seat will hardly reach its ceiling. Only a search has a use for a probe that shows this.
	if !p.outgrowsFlows() {
		f.release(f.firstGuardThatLost(wanted))
	}
	exact, _, _ := p.withAtomicRules().exactShares()
	if len(exact.Rules) > len(p.Rules) || len(everything[*Share](p)) > 0 {
		f.whole = newState(meter, exact)
	}
	return f
}

// keptElement returns the place of Kept in the score, if nothing but shares comes between it and the tiers.
func (p *Problem) keptElement() int {
	for k, objective := range p.Objectives {
		if len(objective) == 0 {
			continue
		}
		switch objective[0].(type) {
		case *Kept:
			return p.Served + k
		case *Share:
		default:
			return None
		}
	}
	return None
}

func (f *fixer) fixesAny() bool { return f.lastGuard() != None }

func (f *fixer) lastGuard() (last int) {
	last = None
	for r, seats := range f.fixed {
		if len(seats) > 0 {
			last = max(last, f.guard[r])
		}
	}
	return last
}

func (f *fixer) firstGuardThatLost(wanted Plan) int {
	first := f.Served + len(f.Objectives)
	for r := range int32(len(wanted)) {
		if f.fixed.Seats(r) < wanted.Seats(r) {
			first = min(first, f.guard[r])
		}
	}
	return first
}

// release frees the seats whose guard is an element or a later one, and reports whether there were any.
func (f *fixer) release(from int) (some bool) {
	for r, seats := range f.fixed {
		if len(seats) > 0 && f.guard[r] >= from {
			f.fixed[r], some = nil, true
		}
	}
	return some
}

// solve serves every tier, and the objectives up to an element. It returns the solution for the
// whole problem, and leaves its plan in the fixer's state.
func (f *fixer) solve(o Options, last int) (Solution, error) {
	rest := f.Changed(f.Holding(f.fixed))
	rest.Objectives = rest.Objectives[:max(0, last+1-f.Served)]
	o.Start = Without(o.Start, f.fixed)
	if report := o.Progress; report != nil {
		o.Progress = func(s Solution) { report(f.withFixed(s)) }
	}
	s, err := solveUnfixed(f.meter, rest, o)
	if err != nil || s.NoPlan {
		return s, err
	}
	return f.withFixed(s), nil
}

// withFixed turns a solution of the small problem into one of the whole.
func (f *fixer) withFixed(s Solution) Solution {
	for r := range s.Plan {
		s.Plan[r] = append(slices.Clip(s.Plan[r]), f.fixed[r]...)
	}
	f.whole.load(s.Plan)
	if gap := s.Gap; gap != nil {
		var value int64
		if gap.Tier != None {
			value = f.whole.scoreAt(gap.Tier)
		} else {
			value = f.whole.value[gap.Objective]
		}
		gap.Value, gap.Bound = value, gap.Bound+value-gap.Value
	}
	s.Shortages = Shortages{}
	return s
}

// Without takes some seats out of a plan, as far as it has them.
func Without(plan, seats Plan) Plan {
	if plan == nil {
		return nil
	}
	rest := make(Plan, len(plan))
	for r, allocations := range plan {
		taken := make(map[int32]int32, len(seats[r]))
		for _, a := range seats[r] {
			taken[a.Class] += a.Seats
		}
		for _, a := range allocations {
			out := min(a.Seats, taken[a.Class])
			taken[a.Class] -= out
			if a.Seats > out {
				rest[r] = append(rest[r], Allocation{a.Class, a.Seats - out})
			}
		}
	}
	return rest
}

// validPart returns the plan in the fixer's state, without the units that it leaves incomplete.
func (f *fixer) validPart() Plan {
	f.whole.dropBlamed()
	return f.whole.plan()
}

// ceilingsReached counts the first elements of a probe's score that no plan can better.
func (f *fixer) ceilingsReached(probe Solution) int {
	if probe.NoPlan {
		return 0
	}
	offered, allFull := map[*Offers]int32{}, true
	for tier := range f.Served {
		value := f.whole.scoreAt(tier)
		if value < f.ceiling(tier, offered) {
			return tier
		}
		allFull = allFull && (f.Tiers[tier].Kind == Stay || value == f.seats(tier))
	}
	// Shares are settled only if every role has all of its seats.
	if f.lastGuard() != f.keptAt || f.keptAt > f.Served && !allFull || !f.whole.valid() {
		return f.Served
	}
	kept, most := f.Objectives[f.keptAt-f.Served][0].(*Kept), int64(0)
	for r, running := range f.running {
		most += int64(min(running, f.Roles[r].most())) * kept.worth(f.Problem, int32(r))
	}
	return f.keptAt + int(oneIf(f.whole.scoreAt(f.keptAt) == most))
}

// ceiling remembers how many nodes some offers have.
func (f *fixer) ceiling(tier int, offered map[*Offers]int32) (most int64) {
	t := f.Tiers[tier]
	for _, r := range t.Roles {
		role := &f.Roles[r]
		if t.Kind == Stay {
			most += int64(min(f.running[r], role.needs())) * f.stayWorth(tier, r)
			continue
		}
		offers := role.Offers.shared()
		if _, known := offered[offers]; !known {
			offered[offers] = f.nodesIn(offers.Classes())
		}
		most += int64(role.filled(offered[offers], t.Kind))
	}
	if t.Atomic && most < f.seats(tier) {
		return 0
	}
	return most
}
