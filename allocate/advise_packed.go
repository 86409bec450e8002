package allocate

import (
	"cmp"
	"context"
	"maps"
	"slices"
)

// A packAdviser advises on a packing problem. No flow can be repaired there, so each change is solved.
type packAdviser struct {
	*occupancy // with the plan's purchases
	trials     *inquiry
	asked      Problem
	base       Result
	// reserve is the part of the budget that is kept for trying changes, rather than making them smaller.
	reserve int64
	// added counts the nodes that have been named.
	added int
	// completing says that one remedy for each shortage is enough.
	completing bool

	shortage     int
	group, short []*role
	found        []Remedy
}

// The budgets of the remedies and of a completion, in plans.
const plansForRemedies, plansForCompletion = 4, 2

func advisePacked(ctx context.Context, p Problem, o Options, withCompletion bool) (Advice, error) {
	m, err := newModel(ctx, p)
	if err != nil {
		return Advice{}, err
	}
	var base Result
	if o.Solved != nil {
		base, err = *o.Solved, m.checkSolved(*o.Solved)
	} else {
		base, err = Solve(ctx, p, Options{CheckOnly: o.CheckOnly, Seed: o.Seed})
	}
	if err != nil || len(base.Shortages) == 0 {
		return Advice{}, err
	}
	a := &packAdviser{trials: newInquiry(ctx, p, o, plansForRemedies)}
	a.start(p, base)
	advice := Advice{Remedies: a.remedies()}
	if withCompletion && !o.CheckOnly && a.trials.err == nil {
		a.trials, a.completing = newInquiry(ctx, p, o, plansForCompletion), true
		advice.Completion = attributed(base, a.complete(advice.Remedies))
	}
	if err := cmp.Or(a.trials.err, ctx.Err()); err != nil {
		return Advice{}, err
	}
	return advice, nil
}

func (a *packAdviser) start(p Problem, base Result) {
	m, err := modelWithBought(a.trials.ctx, p, base.Assignments)
	if err == nil {
		a.occupancy, err = newOccupancy(m, base.Assignments)
	}
	if a.trials.err = cmp.Or(a.trials.err, err); err == nil {
		a.asked, a.base, a.reserve = p, base, a.trials.left/4
		a.fix(noRole)
	}
}

func (a *packAdviser) isShort(r *role) bool { return a.members[r.index] < r.Count }

func (a *packAdviser) remedies() (all []Remedy) {
	for i, s := range a.base.Shortages {
		if a.trials.err != nil || a.trials.left < a.asked.setup() {
			break
		}
		a.shortage, a.found = i, nil
		a.group = each(s.Roles, func(name string) *role { return a.named[name] })
		a.short = slices.DeleteFunc(slices.Clone(a.group), func(r *role) bool { return !a.isShort(r) })
		// What a completion prefers comes first, and so does what a large problem has the budget for.
		for _, propose := range []func(Shortage){
			a.returnNodes, a.repack, a.buyMore, a.addNodes, a.addRoom, a.releaseSeats, a.shrinkRequests, a.loosenRules, a.loosenConditions,
		} {
			if !a.completing || a.found == nil {
				propose(s)
			}
		}
		all = append(all, bestFirst(a.found)...)
	}
	return all
}

// A proposal is a remedy, with the plan that it led to.
type proposal struct {
	Remedy
	after Result
}

// try reports whether a remedy fills more of the seats that matter most, some of them in the group.
func (a *packAdviser) try(remedy Remedy) (proposal, bool) {
	if a.trials.left < a.asked.setup() {
		return proposal{}, false
	}
	after, ok := a.trials.try(remedy.Apply(a.asked))
	if !ok {
		return proposal{}, false
	}
	return a.judge(remedy, after)
}

func (a *packAdviser) judge(remedy Remedy, after Result) (proposal, bool) {
	remedy.Shortage, remedy.Effects = a.shortage, effects(a.base, after, count)
	remedy.Undecided = doubtsSeats(a.base) || doubtsSeats(after)
	gains, helpsGroup := map[turn]int{}, false
	for _, effect := range remedy.Effects {
		addTo(gains, a.named[effect.Role].turn(), effect.Count)
		helpsGroup = helpsGroup || effect.Count > 0 && slices.Contains(a.group, a.named[effect.Role])
	}
	turns := slices.SortedFunc(maps.Keys(gains), turn.compare)
	return proposal{remedy, after}, helpsGroup && len(turns) > 0 && gains[turns[0]] > 0
}

// keep first plans the changed problem as Solve would, if that might divide the seats in another way
// and the budget allows.
func (a *packAdviser) keep(p proposal) bool {
	helps := true
	if !p.after.Complete && !p.Undecided && a.trials.left > a.reserve+a.trials.budget {
		if after, ok := a.trials.plan(p.Apply(a.asked)); ok {
			p, helps = a.judge(p.Remedy, after)
		}
	}
	if helps {
		a.found = append(a.found, p.Remedy)
	}
	return helps
}

func (a *packAdviser) offer(remedy Remedy) bool {
	p, helps := a.try(remedy)
	return helps && a.keep(p)
}

// least bisects a family of remedies, of which one with a higher number asks more. It returns the lowest
// that still gains enough, given that the one of some number does. If the budget stops it early, the
// remedy is undecided.
func (a *packAdviser) least(best proposal, number, enough int, family func(number int) Remedy) proposal {
	// No one family may take more than about half a plan's worth.
	until := max(a.reserve, a.trials.left-a.trials.budget/2-smallInquiry/8)
	fails := 0
	for number-fails > 1 && a.trials.left > until {
		middle := (fails + number) / 2
		if p, helps := a.try(family(middle)); helps && p.gain() >= enough {
			best, number = p, middle
		} else {
			fails = middle
		}
	}
	best.Undecided = best.Undecided || number-fails > 1
	return best
}

func (a *packAdviser) repack(s Shortage) {
	if !s.Repack {
		return
	}
	p, helps := a.try(Remedy{Kind: RepackSeats})
	if !helps {
		return
	}
	type seat struct{ node, role string }
	leaving := map[seat]int{}
	for by, result := range map[int]Result{-1: a.base, 1: p.after} {
		for _, c := range result.Changes {
			leaving[seat{c.Node, c.From}] += by * oneIf(c.Kind == Move || c.Kind == Release)
		}
	}
	for _, seats := range leaving {
		p.To += max(0, seats)
	}
	a.keep(p)
}

func (a *packAdviser) loosenRules(s Shortage) {
	var subjects []*subject
	add := func(of *subject) {
		if len(of.rules) > 0 && len(subjects) < mostRolesSearched && !slices.Contains(subjects, of) {
			subjects = append(subjects, of)
		}
	}
	for _, of := range a.subjects {
		if slices.ContainsFunc(s.Obstacles, func(o Obstacle) bool { return o.Of == of.name }) {
			add(of)
		}
	}
	// A lack of room can hide a rule that is in the way too.
	for i := 0; i < len(a.short) && len(a.group) <= mostRolesSearched; i++ {
		for _, of := range a.short[i].subjects {
			add(of)
		}
	}
	var tried []Remedy
	for _, of := range subjects {
		for _, rule := range rulesOf[hardRule](of) {
			for _, remedy := range a.loosenings(rule, of) {
				if !slices.ContainsFunc(tried, remedy.changesSameRule) {
					tried = append(tried, remedy)
					a.offer(remedy)
				}
			}
			if spread, _ := rule.(Spread); spread.Skew > 0 {
				a.raiseSkew(of, spread)
			}
		}
	}
	a.allowMoves()
}

func (a *packAdviser) loosenings(rule hardRule, of *subject) []Remedy {
	remedies := rule.loosenings(a.model, of)
	switch rule := rule.(type) {
	case Spread:
		remedies = slices.DeleteFunc(remedies, func(r Remedy) bool { return r.Kind == RaiseLimit && rule.Max == 0 })
	case Together:
		var holders []int32
		for _, r := range of.roles {
			holders = append(holders, r.holders...)
		}
		if holders != nil {
			remedies = append(remedies, Remedy{Kind: RestartRole, Role: of.name, Nodes: slices.Compact(a.sortedNames(holders))})
		}
	}
	return remedies
}

// raiseSkew finds the lowest that gains as much as none at all.
func (a *packAdviser) raiseSkew(of *subject, s Spread) {
	seats := 0
	for _, r := range of.roles {
		seats += min(max(r.Count, len(r.holders)), unbounded-seats)
	}
	family := func(more int) Remedy { return Remedy{Kind: RaiseSkew, Role: of.name, By: s.By, To: s.Skew + more} }
	a.offerLeast(seats-s.Skew, family)
}

func (a *packAdviser) allowMoves() {
	if a.MaxMoves == nil {
		return
	}
	running := 0
	for i := range a.hosts {
		for _, g := range a.hosts[i].guests {
			running += g.running
		}
	}
	a.offerLeast(running-*a.MaxMoves, func(more int) Remedy { return Remedy{Kind: AllowMoves, To: *a.MaxMoves + more} })
}

// offerLeast offers the least of a family that gains as much as the one of some number.
func (a *packAdviser) offerLeast(number int, family func(int) Remedy) bool {
	if number <= 0 {
		return false
	}
	p, helps := a.try(family(number))
	return helps && a.keep(a.least(p, number, p.gain(), family))
}

// firstOf returns so many roles that a shortage of very many still takes few solves.
func firstOf(roles []*role) []*role { return roles[:min(len(roles), mostRolesSearched)] }

func (a *packAdviser) loosenConditions(Shortage) {
	roles := a.group
	if len(roles) > mostRolesSearched {
		roles = firstOf(a.short)
	}
	for _, r := range roles {
		for _, remedy := range a.tolerations(r) {
			a.offer(remedy)
		}
		for _, condition := range r.conditions() {
			if drop, helps := a.try(Remedy{Kind: DropCondition, Role: r.Name, Condition: condition}); helps {
				a.relax(r, drop)
				a.keep(drop)
			}
		}
	}
}

// complete returns changes after which the plan is complete. Each round applies the preferred remedy of
// each shortage, and then looks for remedies for what is still short.
func (a *packAdviser) complete(remedies []Remedy) (set []Remedy) {
	const mostRounds = 6
	p, result := a.asked, a.base
	for round := 1; a.trials.err == nil; round++ {
		applied, eased := len(set), map[int]bool{}
		for _, remedy := range sorted(remedies, func(r, s Remedy) int { return cmp.Compare(r.reluctance(), s.reluctance()) }) {
			if eased[remedy.Shortage] || remedy.gain() <= 0 || result.Complete || slices.ContainsFunc(set, remedy.changesSameNode) {
				continue
			}
			changed := remedy.Apply(p)
			after, ok := a.trials.plan(changed)
			if remedy.Effects = effects(result, after, count); ok && remedy.gain() > 0 {
				p, result, set, eased[remedy.Shortage] = changed, after, append(set, remedy), true
			}
			if a.trials.left <= 0 {
				break
			}
		}
		if result.Complete || len(set) == applied || round == mostRounds || a.trials.left <= 0 {
			break
		}
		a.start(p, result)
		remedies = a.remedies()
	}
	return append(set, lowerCounts(p, result, a.trials.plan)...)
}
