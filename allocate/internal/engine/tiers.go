package engine

import (
	"cmp"
	"slices"
)

// A Ranking is all that decides the order in which seats are served. Each list has an entry for each role.
type Ranking struct {
	// Priority must not rise from one role to the next.
	Priority []int64
	// Unit is the same for the roles of an atomic role or group, and lower for one that is served first.
	// It is None for a loose role.
	Unit []int32
	// Had counts the members that a role had before, whether or not they are still there.
	Had []int32
	// Running, if set, counts the seats that could stay, in place of the problem's Previous.
	Running []int32
	// Repack lets running seats move for the sake of any seat.
	Repack bool
}

// Ranked returns the problem with its tiers, all of them served. For each priority they are:
//
//	stay    each unit that could stay whole, and then the running seats of the loose roles
//	refill  each unit that had all of its seats, and then the seats that the loose roles had
//	grow    each other unit, and then the other seats of the loose roles
//
// The extra seats of each priority come last. A role that takes any has said that it can give
// way, so none of its seats need stay.
func (p *Problem) Ranked(r Ranking) *Problem {
	ranked := *p
	ranked.Roles, ranked.Tiers = slices.Clone(p.Roles), nil
	t := &tierLister{Problem: &ranked, Ranking: r, running: r.Running}
	if t.running == nil {
		t.running = p.running()
	}
	var priorities [][]int32
	for role := range int32(len(p.Roles)) {
		if role == 0 || r.Priority[role-1] != r.Priority[role] {
			priorities = append(priorities, nil)
		}
		priorities[len(priorities)-1] = append(priorities[len(priorities)-1], role)
	}
	for _, peers := range priorities {
		t.addPriority(peers)
	}
	for _, peers := range priorities {
		t.add(Extra, false, those(peers, func(role int32) bool { return p.Roles[role].Max > p.Roles[role].Count }))
	}
	ranked.Served = len(ranked.Tiers)
	return &ranked
}

type tierLister struct {
	*Problem
	Ranking
	running []int32
}

func (t *tierLister) add(kind TierKind, atomic bool, roles []int32) {
	if len(roles) > 0 {
		t.Tiers = append(t.Tiers, Tier{Roles: roles, Kind: kind, Atomic: atomic})
	}
}

func (t *tierLister) addPriority(peers []int32) {
	loose, units := t.split(peers)
	mustStay := func(r int32) bool { return !t.Repack && t.Roles[r].Max == t.Roles[r].Count }
	for _, unit := range units {
		if t.sum(unit, (*Role).needs) > 0 && all(unit, func(r int32) bool { return mustStay(r) && t.running[r] >= t.Roles[r].needs() }) {
			t.add(Stay, true, unit)
		}
	}
	t.add(Stay, false, those(loose, func(r int32) bool { return mustStay(r) && t.running[r] > 0 && t.Roles[r].needs() > 0 }))

	ran := func(unit []int32) bool { return all(unit, func(r int32) bool { return t.Had[r] >= t.Roles[r].Count }) }
	for _, unit := range units {
		if ran(unit) {
			t.add(Needed, true, unit)
		}
	}
	for _, r := range loose {
		if role := &t.Roles[r]; min(t.Had[r], role.Count) > role.Held {
			role.Had = min(t.Had[r], role.Count)
		}
	}
	t.add(Refill, false, those(loose, func(r int32) bool { return t.Roles[r].Had > 0 }))

	for _, unit := range units {
		if !ran(unit) {
			t.add(Needed, true, unit)
		}
	}
	t.add(Needed, false, loose)
}

func (t *tierLister) split(peers []int32) (loose []int32, units [][]int32) {
	byUnit := slices.SortedStableFunc(slices.Values(peers), func(a, b int32) int { return cmp.Compare(t.Unit[a], t.Unit[b]) })
	for i, r := range byUnit {
		t.Roles[r].Had = 0
		switch {
		case t.Unit[r] == None:
			loose = append(loose, r)
		case i == 0 || t.Unit[byUnit[i-1]] != t.Unit[r]:
			units = append(units, []int32{r})
		default:
			units[len(units)-1] = append(units[len(units)-1], r)
		}
	}
	return loose, units
}

// HasStays reports whether some seats must stay before others are served.
func (p *Problem) HasStays() bool { return p.has(Stay) }

// AllStay reports whether every running seat that must stay if it can does so in a plan.
func (p *Problem) AllStay(plan Plan) bool {
	running, protected := p.running(), p.Protected(plan)
	return !slices.ContainsFunc(p.Tiers[:p.Served], func(t Tier) bool {
		return t.Kind == Stay && !all(t.Roles, func(r int32) bool { return protected != nil && protected.Seats(r) == running[r] })
	})
}

// HasTies reports whether a plan leaves short a tier of several loose roles, which another plan
// that is as good might divide among them in another way.
func (p *Problem) HasTies(plan Plan) bool {
	return slices.ContainsFunc(p.Tiers, func(t Tier) bool {
		return t.Kind == Needed && !t.Atomic && len(t.Roles) > 1 && !all(t.Roles, func(r int32) bool { return p.Missing(plan, r) == 0 })
	})
}
