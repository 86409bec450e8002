package allocate

import (
	"cmp"
	"slices"
)

// complete returns one set of changes after which the plan is complete. Each round takes the
// remedies for what is still short, and applies those that gain as much after the ones before.
func (a *adviser) complete(remedies []Remedy) (set []Remedy) {
	const mostRounds = 6
	now := a
	for round := 1; ; round++ {
		p, result, applied := now.applyBest(remedies)
		set = append(set, applied...)
		switch {
		case now.err != nil:
			a.err = now.err
			return nil
		case result.Complete:
			return attributed(a.base, set)
		case len(applied) == 0 || round == mostRounds:
			return attributed(a.base, append(set, lowerCounts(p, result, a.solveSurely)...))
		}
		added := now.added
		now = newAdviser(a.ctx, p, a.Options)
		now.added, now.completing, now.effort = added, true, a.effort
		remedies = now.remedies()
	}
}

// applyBest applies for each shortage its first remedy, if that still works.
func (a *adviser) applyBest(remedies []Remedy) (p Problem, result Result, applied []Remedy) {
	if a.err != nil {
		return p, result, nil
	}
	remedies = slices.Clone(remedies)
	slices.SortStableFunc(remedies, func(r, s Remedy) int { return cmp.Compare(r.reluctance(), s.reluctance()) })
	apart, others := a.firstOfEach(remedies)
	p, result = a.given, a.base
	if len(apart) > 0 {
		changed := applyToNodes(p, apart)
		if after, ok := a.solveSurely(changed); ok {
			p, result, applied = changed, after, apart
		}
	}
	for _, remedy := range others {
		if result.Complete {
			break
		}
		if slices.ContainsFunc(applied, remedy.changesSameNode) {
			continue
		}
		changed := remedy.Apply(p)
		after, ok := a.solveSurely(changed)
		alone := remedy.gain()
		remedy.Effects = effects(result, after, count)
		// If it now gains less, it may ask too much. The next round will know better.
		if ok && remedy.gain() >= alone {
			p, result, applied = changed, after, append(applied, remedy)
		}
	}
	return p, result, applied
}

func (a *adviser) solveSurely(p Problem) (Result, bool) {
	t, ok := a.solve(p, compileOptions{})
	if !ok {
		return Result{}, false
	}
	return a.confirmed(t, func() Problem { return p })
}

// firstOfEach returns one remedy for each shortage. Those that are apart change only nodes that no
// other shortage wants, so that none of them alters what another gains.
func (a *adviser) firstOfEach(remedies []Remedy) (apart, others []Remedy) {
	eased := map[int]bool{}
	for _, remedy := range remedies {
		if eased[remedy.Shortage] || a.waits[remedy.Shortage] || remedy.gain() <= 0 || len(remedy.Add) == mostAdded {
			continue
		}
		eased[remedy.Shortage] = true
		if len(remedy.Nodes)+len(remedy.Add) > 0 && a.staysInPart(remedy) {
			apart = append(apart, remedy)
		} else {
			others = append(others, remedy)
		}
	}
	// One that serves many shortages would gain less after any of theirs, and so be passed over.
	slices.SortStableFunc(others, func(r, s Remedy) int {
		return cmp.Or(cmp.Compare(r.reluctance(), s.reluctance()), cmp.Compare(a.shortagesEased(s), a.shortagesEased(r)))
	})
	return apart, others
}

func (a *adviser) shortagesEased(remedy Remedy) int {
	eased := map[int]bool{}
	for _, effect := range remedy.Effects {
		if effect.Count > 0 {
			eased[a.shortageOf[a.named[effect.Role].index]] = true
		}
	}
	return len(eased)
}

// applyToNodes applies many remedies that only change nodes, in a few passes over the fleet.
func applyToNodes(p Problem, remedies []Remedy) Problem {
	for _, kind := range []RemedyKind{ReturnNodes, ReleaseHolders, AddNodes} {
		all := Remedy{Kind: kind}
		for _, r := range remedies {
			if r.Kind == kind {
				all.Nodes, all.Add = append(all.Nodes, r.Nodes...), append(all.Add, r.Add...)
			}
		}
		p = all.Apply(p)
	}
	return p
}

// changesSameNode reports whether a remedy would repeat part of another. The next round proposes what is left of it.
func (r Remedy) changesSameNode(other Remedy) bool {
	if r.Kind != other.Kind || r.Kind != ReturnNodes && r.Kind != ReleaseHolders {
		return false
	}
	both := slices.Concat(r.Nodes, other.Nodes)
	slices.Sort(both)
	return len(slices.Compact(both)) < len(r.Nodes)+len(other.Nodes)
}

// reluctance is lowest for what only uses the fleet better, and highest for what gives up on
// something that a role asks for.
func (r Remedy) reluctance() int {
	return slices.Index([]RemedyKind{
		ReturnNodes, DeclareTopology, RepackSeats, AllowMoves, RestartRole, RaiseMax, AddNodes, AddRoom, ReleaseHolders,
		RaiseSkew, RaiseLimit, ShrinkBlocks, WidenDomain, ShrinkRequest, RelaxCondition, DropTogether, DropApart, TolerateTaints, DropCondition,
	}, r.Kind)
}

// lowerCounts asks for no more than a plan gives. That can pass holders on to another role of
// their profile, so it goes on until the plan is complete, as it is once every count is zero.
func lowerCounts(p Problem, result Result, solve func(Problem) (Result, bool)) (remedies []Remedy) {
	for ok := true; ok && !result.Complete; result, ok = solve(p) {
		members := result.ByRole()
		p.Roles = sorted(p.Roles, func(r, s Role) int { return cmp.Compare(r.Name, s.Name) })
		for i := range p.Roles {
			if r := &p.Roles[i]; len(members[r.Name]) < r.Count {
				remedy := Remedy{Kind: LowerCount, Role: r.Name, To: len(members[r.Name]) / r.blockSize() * r.blockSize()}
				remedy.editRole(r)
				remedies = append(remedies, remedy)
			}
		}
	}
	return remedies
}

// attributed points each change at the first plan's shortage that it is for.
func attributed(base Result, set []Remedy) []Remedy {
	shortageOf := map[string]int{}
	for i, s := range base.Shortages {
		for _, name := range s.Roles {
			shortageOf[name] = i
		}
	}
	for i, remedy := range set {
		name := remedy.Role
		if at := slices.IndexFunc(remedy.Effects, func(s Seats) bool { return s.Count > 0 }); at >= 0 {
			name = remedy.Effects[at].Role
		}
		set[i].Shortage = shortageOf[name]
	}
	return set
}
