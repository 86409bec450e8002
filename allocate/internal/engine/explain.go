package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// Shortages each prove that no plan is complete. They share no role.
type Shortages struct {
	Cuts  []Cut
	Cores []Core
	// Staying, if set, has the seats that tiers of kind Stay kept. The shortages take those for
	// holders, and Holding is the problem in which they are.
	Staying Plan
	Holding *Problem
	// GainsByRepack then says for each role whether it has more seats in a better plan that moves some.
	GainsByRepack []bool
}

// A Core is some roles that cannot all be complete under some rules, whatever the other
// roles get. No role or rule is left in it that could be shown to be needless.
type Core struct {
	Roles []int32
	// Scopes has that of each rule, or nil for [MaxMoves].
	Scopes []*Scope
	rules  []int32 // their indexes
	// Have is the most new seats that the roles can have of those that they need.
	Have int64
	// Count, if set, shows it without a search.
	Count *Count
	// Resource is the one that runs out on shared nodes, or None.
	Resource int
}

// The shares of the budget for explaining. They come on top of it, so that a search that used all of
// its steps can still say why.
const (
	explainShare = 4  // all questions about cores
	trialShare   = 64 // one of them
	repackShare  = 4  // the search for a plan that moves seats
	// grace is for the questions that bounds settle, even with no budget.
	grace = 1 << 20
)

// explain adds the shortages to a solution.
func explain(meter *flow.Meter, p *Problem, s *Solution, o Options) (err error) {
	if !slices.ContainsFunc(p.countingRoles(), func(r int32) bool { return p.Missing(s.Plan, r) > 0 }) {
		return nil
	}
	if !s.Searched && !o.Explain {
		s.Short = true
		return nil
	}
	staying := p.Protected(s.Plan)
	if staying == nil {
		return findShortages(meter, p, s, o)
	}
	holding := p.Changed(p.Holding(staying))
	held := Solution{Plan: Without(s.Plan, staying), Searched: s.Searched, Short: s.Short}
	err = findShortages(meter, holding, &held, o)
	if s.Short = held.Short; err != nil || !o.Explain || !s.Short {
		return err
	}
	repacked, err := solveUnfixed(meter, p.Repacked().SeatsOnly(), Options{Steps: o.Steps / repackShare, Start: s.Plan})
	if err != nil {
		return err
	}
	// A shortage that holds wherever the seats are says more. Those of a search name fewer roles.
	if !s.Searched && p.shortfall(repacked.Cuts) == holding.shortfall(held.Cuts) && p.cover(repacked.Cuts, s.Plan) {
		s.Cuts = repacked.Cuts
		return nil
	}
	s.Shortages = Shortages{Cuts: held.Cuts, Cores: held.Cores, Staying: staying, Holding: holding, GainsByRepack: make([]bool, len(p.Roles))}
	if slices.Compare(p.seatsFilled(repacked.Plan), p.seatsFilled(s.Plan)) > 0 {
		for _, r := range p.AllRoles() {
			s.GainsByRepack[r] = p.Missing(repacked.Plan, r) < p.Missing(s.Plan, r)
		}
	}
	return nil
}

// countingRoles returns those that need a seat in a tier that is served.
func (p *Problem) countingRoles() (roles []int32) {
	for _, tier := range p.Tiers[:p.Served] {
		if tier.Kind == Needed {
			roles = append(roles, tier.Roles...)
		}
	}
	return slices.DeleteFunc(roles, func(r int32) bool { return p.Roles[r].needs() == 0 })
}

// seatsFilled returns the value of each tier that has seats which roles need.
func (p *Problem) seatsFilled(plan Plan) (filled []int64) {
	for _, tier := range p.Tiers[:p.neededTiers()] {
		var seats int64
		for i := 0; i < len(tier.Roles) && tier.Kind != Stay; i++ {
			seats += int64(p.Roles[tier.Roles[i]].filled(plan.Seats(tier.Roles[i]), tier.Kind))
		}
		filled = append(filled, seats)
	}
	return filled
}

func (p *Problem) shortfall(cuts []Cut) (seats int64) {
	for _, cut := range cuts {
		seats += p.sum(cut.Roles, (*Role).needs) - p.capacity(cut)
	}
	return seats
}

// cover reports whether each role that a plan leaves short is in one of some cuts.
func (p *Problem) cover(cuts []Cut, plan Plan) bool {
	covered := make([]bool, len(p.Roles))
	for _, cut := range cuts {
		for _, r := range cut.Roles {
			covered[r] = true
		}
	}
	return !slices.ContainsFunc(p.countingRoles(), func(r int32) bool { return p.Missing(plan, r) > 0 && !covered[r] })
}

// cutsPreferring finds the groups among some roles that are short of nodes. It uses only the limits
// on single roles, which a verifier can count for itself. Where those cross, it may prefer a key.
func cutsPreferring(meter *flow.Meter, p *Problem, roles []int32, key *int32) ([]Cut, error) {
	counted := *p
	counted.Rules, counted.preferred = slices.DeleteFunc(slices.Clone(p.Rules), func(rule Rule) bool { return limitOf(rule) == nil }), key
	s, _, err := solveLazily(meter, counted.Pooled(roles), false, func(*network) bool { return true })
	return s.Cuts, err
}

// findShortages takes no account of seats that stay.
func findShortages(meter *flow.Meter, p *Problem, s *Solution, o Options) (err error) {
	open := p.countingRoles() // those that are in no cut or core
	if !s.Searched {
		s.Cuts, err = cutsPreferring(meter, p, open, nil)
		s.Short = true
		return err
	}
	f := &coreFinder{Problem: p, meter: meter, until: meter.Steps() + o.Steps/explainShare, each: o.Steps / trialShare}
	proved := s.Short || len(f.cuts(open, f.rulesOn(open))) > 0 || f.count(open, f.rulesOn(open)) != nil
	if s.Short = proved; !o.Explain {
		return f.err
	}
	isShort := func(r int32) bool { return p.Missing(s.Plan, r) > 0 }
	settled := make([]bool, len(p.Roles))
	add := func(roles, rules []int32) {
		for _, r := range f.addFewest(&s.Shortages, roles, rules) {
			settled[r] = true
		}
		open = slices.DeleteFunc(open, func(r int32) bool { return settled[r] })
	}
	// A role that is short by itself is the clearest shortage. Then come the groups that
	// counting finds, and last whatever is left.
	for _, r := range slices.Clone(open) {
		if alone := []int32{r}; isShort(r) && f.mayGoOn() && f.refutes(alone, f.rulesOn(alone)) {
			add(alone, f.rulesOn(alone))
		}
	}
	for _, cut := range f.cuts(open, f.rulesOn(open)) {
		add(cut.Roles, f.rulesOn(cut.Roles))
	}
	for slices.ContainsFunc(open, isShort) && f.err == nil {
		unexplained := proved && len(s.Cuts)+len(s.Cores) == 0
		if !unexplained && !f.mayGoOn() {
			break
		}
		if core := f.count(open, f.rulesOn(open)); core != nil {
			add(core.Roles, core.rules)
		} else if unexplained || f.refutes(open, f.rulesOn(open)) {
			add(open, f.rulesOn(open))
		} else {
			break
		}
	}
	s.Short = len(s.Cuts)+len(s.Cores) > 0
	return f.err
}
