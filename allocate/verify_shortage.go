package allocate

import "slices"

// A place is a role, or one of its domains.
type place struct{ role, by, value string }

// places returns a role, and the domains that a node would take room in.
func places(role *Role, node *Node) []place {
	list := []place{{role: role.Name}}
	for _, spread := range role.Spread {
		if value, ok := node.Labels.Get(spread.By); ok {
			list = append(list, place{role.Name, spread.By, value})
		}
	}
	return list
}

// rooms returns a function that gives the room that these nodes leave in a place
// of the role. It reports false for a place that the role does not have.
func rooms(role *Role, nodes []*Node) func(place) (int, bool) {
	taken := map[place]int{}
	for _, node := range nodes {
		for _, at := range places(role, node) {
			taken[at]++
		}
	}
	return func(at place) (int, bool) {
		if at == (place{role: role.Name}) {
			return max(0, role.Count-taken[at]), true
		}
		s := slices.IndexFunc(role.Spread, func(s Spread) bool { return s.By == at.by })
		if s < 0 || at.role != role.Name {
			return 0, false
		}
		return max(0, role.Spread[s].Max-taken[at]), true
	}
}

func (a *audit) checkShortages(shortages []Shortage) {
	explained, shortfall := a.checkCuts(shortages)
	anyAtomic := false
	for _, role := range a.ranked {
		if len(a.assigned[role]) < role.Count && !explained[role] {
			a.failf("role %q has empty seats, but is in no shortage", role.Name)
		}
		anyAtomic = anyAtomic || role.Atomic && len(a.assigned[role]) < role.Count
	}
	if empty := a.emptySeats(); !anyAtomic && shortfall != empty && a.faults == nil {
		a.failf("the plan has %d empty seats, but its shortages account for %d", empty, shortfall)
	}
}

// checkCuts returns the roles in the shortages, and how many seats they must lack.
func (a *audit) checkCuts(shortages []Shortage) (covered map[*Role]bool, shortfall int) {
	covered = map[*Role]bool{}
	for _, s := range shortages {
		listed, need, have := map[*Node]bool{}, 0, 0
		for _, name := range s.Nodes {
			if a.node[name] == nil || listed[a.node[name]] {
				a.failf("a shortage lists node %q, which is unknown or listed twice", name)
			}
			listed[a.node[name]] = true
			have++
		}
		domains := map[place]int{}
		for _, d := range s.Domains {
			if d.By == "" || !slices.Contains(s.Roles, d.Role) {
				a.failf("a shortage lists a domain of %q that is not one of its own", d.Role)
			}
			domains[place{d.Role, d.By, d.Value}] += d.Room
			have += d.Room
		}
		for _, name := range s.Roles {
			role := a.role[name]
			if role == nil || covered[role] {
				a.failf("a shortage lists role %q, which is unknown or listed twice", name)
				continue
			}
			covered[role] = true
			need += role.Count
			a.checkCut(role, listed, s.Domains, domains)
		}
		if need != s.Need || have != s.Have || have >= need {
			a.failf("a shortage of %q claims to need %d and have %d, but its lists give %d and %d", s.Roles, s.Need, s.Have, need, have)
		}
		shortfall += need - have
	}
	return covered, shortfall
}

// checkCut requires that a role can get no node but through the cut.
func (a *audit) checkCut(role *Role, listed map[*Node]bool, list []Domain, domains map[place]int) {
	room := rooms(role, a.holders(role))
	for _, d := range list {
		at := place{d.Role, d.By, d.Value}
		if actual, ok := room(at); d.Role == role.Name && (!ok || actual != domains[at]) {
			a.failf("a shortage misstates the room of role %q where %q = %q", role.Name, d.By, d.Value)
		}
	}
	limited := func(at place) bool { _, ok := domains[at]; return ok }
	for i := range a.Nodes {
		node := &a.Nodes[i]
		if listed[node] {
			continue
		}
		escapes := a.roleOf[node] == role
		if isFree(node) {
			_, objection := a.offer(node, role)
			escapes = objection == nil && !slices.ContainsFunc(places(role, node), limited)
		}
		if escapes {
			a.failf("a shortage overlooks node %q, which can serve role %q", node.Name, role.Name)
			return
		}
	}
}
