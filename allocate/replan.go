package allocate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
)

// WithPrevious returns a copy of the problem in which the running seats are those of a plan, and
// the names of the plan's nodes that the fleet no longer has. One of the problem's roles that the plan
// does not name keeps the previous nodes that the problem gives it, unless the plan has those in another.
// A role that is in neither is taken to have ended. If it still runs, list it with a count of 0.
func (p Problem) WithPrevious(plan []Assignment) (next Problem, gone []string) {
	planned, goneOf, unnamed := map[string][]string{}, map[string][]string{}, map[string]bool{}
	for _, a := range plan {
		goneOf[a.Role] = nil
		for _, node := range a.Nodes {
			planned[node] = append(planned[node], a.Role)
		}
	}
	p.Nodes, p.Roles = slices.Clone(p.Nodes), slices.Clone(p.Roles)
	shares := map[string]bool{}
	for i := range p.Roles {
		_, isNamed := goneOf[p.Roles[i].Name]
		unnamed[p.Roles[i].Name], shares[p.Roles[i].Name] = !isNamed, p.Roles[i].Uses.Len() > 0
	}
	for i := range p.Nodes {
		p.Nodes[i].run(planned[p.Nodes[i].Name], unnamed, shares)
		delete(planned, p.Nodes[i].Name)
	}
	gone = slices.Sorted(maps.Keys(planned))
	for _, node := range gone {
		for _, role := range planned[node] {
			goneOf[role] = append(goneOf[role], node)
		}
	}
	for i := range p.Roles {
		if nodes, isNamed := goneOf[p.Roles[i].Name]; isNamed {
			p.Roles[i].Gone = nodes
		}
	}
	return p, gone
}

// run gives the node a running seat for each of some roles, apart from those that it holds.
func (n *Node) run(roles []string, unnamed, shares map[string]bool) {
	isWhole := len(roles) == 1 && !shares[roles[0]]
	if len(n.Running) == 0 && (isWhole || len(roles) == 0) {
		if isWhole {
			n.Previous = roles[0]
		} else if !unnamed[n.Previous] {
			n.Previous = ""
		}
		return
	}
	running, held := map[string]int{}, n.HeldSeats()
	for role, seats := range n.RunningSeats() {
		if unnamed[role] && !isWhole && (shares[role] || len(roles) == 0) {
			running[role] = seats
		}
	}
	for _, role := range roles {
		if held[role] > 0 {
			held[role]--
		} else {
			running[role]++
		}
	}
	if n.Previous, n.Running = "", running; len(running) == 0 {
		n.Running = nil
	}
}

// countHad counts the seats that each role had.
func (m *model) countHad() {
	for _, r := range m.roles {
		r.had = len(r.holders) + len(r.Gone)
	}
	for i, r := range m.ranAs {
		if r >= 0 && m.holds[i] == free {
			m.roles[r].had++
		}
	}
	for _, i := range m.notable {
		if m.holds[i] != unavailable {
			continue
		}
		node := &m.Nodes[i]
		if role, profile := m.held(node); profile == "" && m.named[cmp.Or(role, node.Previous)] != nil {
			m.named[cmp.Or(role, node.Previous)].had++
		}
	}
	m.shareLostHolders()
}

// shareLostHolders gives the unavailable holders of each profile to its roles, in order.
func (m *model) shareLostHolders() {
	lost := map[string]int{}
	for k := 0; k < len(m.notable) && len(m.candidates) > 0; k++ {
		node := &m.Nodes[m.notable[k]]
		if _, profile := m.held(node); profile != "" && node.Unavailable {
			lost[profile]++
		}
	}
	for _, r := range m.roles {
		share := min(lost[r.Profile], max(0, r.Count-r.had))
		r.had, lost[r.Profile] = r.had+share, lost[r.Profile]-share
	}
}

// withGone adds a loss for each node that has left the fleet, and keeps the changes in order of node.
func (m *model) withGone(changes []Change) []Change {
	listed := len(changes)
	for _, r := range m.rolesByName() {
		for _, node := range sorted(r.Gone, cmp.Compare) {
			if _, isBack := m.find(node); !isBack {
				changes = append(changes, Change{Kind: Lose, Node: node, From: r.Name, Cause: NodeGone, Reason: "has left the fleet"})
			}
		}
	}
	if len(changes) > listed {
		slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Node, b.Node) })
	}
	return changes
}

// leeway says how a migration may move a role's seats.
func (r *role) leeway() engine.Leeway {
	limits := []*int{r.MaxDown}
	for _, group := range r.subjects[1:] {
		limits = append(limits, group.maxDown)
	}
	limits = slices.DeleteFunc(limits, func(limit *int) bool { return limit == nil })
	switch {
	case len(limits) > 0 && !slices.ContainsFunc(limits, func(limit *int) bool { return *limit == 0 }):
		return engine.StopsFirst
	case r.MaxSurge != nil && *r.MaxSurge == 0:
		return engine.Frozen
	}
	return engine.StartsFirst
}
