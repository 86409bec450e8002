package engine

import (
	"encoding/binary"
	"slices"
)

// polish keeps what the hard rules decide in the best plan, and lets a flow choose the rest.
// A role is confined to its domains where that is enough. Where its numbers matter too, it
// is cut into cells, one for each combination of domains, and each keeps its size. The flow
// is then exact for everything else, up to an element of the score.
func (s *search) polish(last int) error {
	if s.meter.Err() != nil {
		return s.meter.Err()
	}
	rest := *s.Problem
	rest.Roles, rest.Previous, rest.Rules, rest.Objectives = slices.Clone(s.Roles), slices.Clone(s.Previous), nil, nil
	rest.Tiers, rest.MoveCost = slices.Clone(s.Tiers), slices.Clone(s.MoveCost)
	cutBy := s.keepCarriedParts(&rest, last)
	var owners []int32 // of the cells
	settled := s.settledRoles()
	for r := range int32(len(s.Roles)) {
		if settled[r] != nil {
			continue
		}
		stay := int(s.best.tiers[r][Stay])
		// A unit that stays is a cell that has only its homes.
		stays := stay != None && stay < s.Served && s.Tiers[stay].Atomic && s.best.scoreAt(stay) > 0
		if cutBy[r] == nil && !stays {
			rest.Roles[r].Offers = s.confined(r)
			continue
		}
		offers := s.Roles[r].Offers.only(func(class int32) bool { return !stays || s.Previous[class] == r })
		for _, cell := range s.addCells(&rest, r, offers, cutBy[r]) {
			owners = append(owners, r)
			if stay != None {
				rest.Tiers[stay].Roles = append(slices.Clip(rest.Tiers[stay].Roles), cell)
			}
			if rest.MoveCost != nil {
				rest.MoveCost = append(rest.MoveCost, s.MoveCost[r])
			}
		}
	}
	for t, tier := range rest.Tiers {
		if tier.Kind == Stay && tier.Atomic {
			rest.Tiers[t].Roles = nil
		}
	}
	cells := Tier{Roles: upTo(len(rest.Roles))[len(s.Roles):]}
	rest.Tiers, rest.Served = append([]Tier{cells}, rest.Tiers...), min(last+1, s.Served)+1

	solution, _, err := solveLazily(s.meter, rest.Changed(rest.Holding(settled)), false, func(*network) bool { return true })
	if err != nil {
		return err
	}
	plan := solution.Plan
	for i, r := range owners {
		plan[r] = append(plan[r], plan[len(s.Roles)+i]...)
	}
	for r, seats := range settled {
		plan[r] = append(plan[r], seats...)
	}
	s.consider(plan[:len(s.Roles)])
	return nil
}

// settledRoles returns the seats of the roles that are full and stay whole, if the problem is large.
// They would each need a tree, and the flow would seldom move them.
func (s *search) settledRoles() Plan {
	plan, isLarge := s.best.plan(), s.pairs() > manyPairs
	for r, seats := range plan {
		role := int32(r)
		moves := slices.ContainsFunc(seats, func(a Allocation) bool { return s.Previous[a.Class] != role })
		if !isLarge || moves || len(seats) == 0 || plan.Seats(role) < s.Roles[r].most() {
			plan[r] = nil
		}
	}
	return plan
}

// keepCarriedParts gives the rest of the problem the rules and terms that a flow carries. It
// returns for each role that must be cut into cells all the keys that it is counted by.
func (s *search) keepCarriedParts(rest *Problem, last int) (cutBy [][]int32) {
	keys, cut := make([][]int32, len(s.Roles)), make([]bool, len(s.Roles))
	note := func(m measure, carried bool) {
		if scope := m.scope(); scope != nil {
			for _, r := range scope.Roles {
				keys[r], cut[r] = append(keys[r], scope.Key), cut[r] || !carried && !m.confines()
			}
		}
	}
	for _, rule := range s.Rules {
		_, forces := rule.(forcingRule)
		carried := !forces && rule.carriedBy(s.relaxed.network)
		if carried {
			rest.Rules = append(rest.Rules, rule)
		}
		note(rule, carried)
	}
	for _, objective := range s.Objectives[:max(0, last+1-s.Served)] {
		_, loose := s.relaxed.costs(objective)
		isLoose := map[Term]bool{}
		for _, term := range loose {
			isLoose[term] = true
		}
		for _, term := range objective {
			note(term, !isLoose[term])
		}
		if carried := slices.DeleteFunc(slices.Clone(objective), func(term Term) bool { return isLoose[term] }); len(carried) > 0 {
			rest.Objectives = append(rest.Objectives, carried)
		}
	}
	for r := range keys {
		if !cut[r] {
			keys[r] = nil
		}
	}
	return keys
}

func (s *search) confined(role int32) *Offers {
	ties := s.best.ties[role]
	if len(ties) == 0 {
		return s.Roles[role].Offers
	}
	s.meter.Spend(s.Roles[role].Offers.Len())
	return s.Roles[role].Offers.only(func(class int32) bool {
		return !slices.ContainsFunc(ties, func(t tie) bool { return t.members(class) == 0 && t.domainOf[class] != None })
	})
}

// addCells replaces a role by one for each of its cells, and returns those.
func (s *search) addCells(rest *Problem, role int32, offers *Offers, keys []int32) []int32 {
	var name []byte
	cellOf := func(class int32) []byte {
		name = name[:0]
		for _, key := range keys {
			name = binary.AppendVarint(name, int64(s.Keys[key].Domain[class]))
		}
		return name
	}
	cells := map[string]int32{}
	for _, i := range s.best.ofRole[role] {
		l := s.best.allocations[i]
		if _, known := cells[string(cellOf(l.class))]; !known {
			cells[string(name)] = int32(len(rest.Roles))
			rest.Roles = append(rest.Roles, Role{Offers: offers.none()})
		}
		cell := &rest.Roles[cells[string(name)]]
		cell.Count += l.seats
		cell.Max += l.seats
	}
	for e, class := range offers.Classes() {
		if cell, used := cells[string(cellOf(class))]; used {
			rest.Roles[cell].Offers.add(class, offers.costAt(e))
			if s.Previous[class] == role {
				rest.Previous[class] = cell
			}
		}
	}
	s.meter.Spend(4 * offers.Len())
	rest.Roles[role].Offers = offers.none()
	if len(cells) > 0 { // or else an atomic tier would lack its seats
		rest.Roles[role] = Role{Held: s.Roles[role].Held, Offers: rest.Roles[role].Offers}
	}
	return upTo(len(rest.Roles))[len(rest.Roles)-len(cells):]
}
