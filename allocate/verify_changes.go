package allocate

import "slices"

// checkCounts accepts a count of 0, which a plan from elsewhere may leave out.
func (a *audit) checkCounts(plan []Assignment) {
	for _, assignment := range plan {
		role := a.role[assignment.Role]
		if assignment.Count != 0 && assignment.Count != role.Count {
			a.failf("role %q has a count of %d, but the plan was made for %d", role.Name, role.Count, assignment.Count)
			continue
		}
		foreign := func(name string) bool { return a.roleOf[a.node[name]] != role }
		if len(assignment.Surplus) > max(0, len(a.assigned[role])-role.Count) || slices.ContainsFunc(assignment.Surplus, foreign) {
			a.failf("the plan lists a surplus that role %q does not have", role.Name)
		}
	}
}

// checkChanges accepts a result that lists none, as a plan from elsewhere may.
func (a *audit) checkChanges(changes []Change) {
	placed := map[*Node]bool{}
	for _, change := range changes {
		node := a.node[change.Node]
		switch {
		case node == nil:
			a.failf("the changes list node %q, which is unknown", change.Node)
		case !a.isTrue(change, node) || change.Role != "" && placed[node]:
			a.failf("the change %q of node %q does not follow from the assignments and its previous role", change.Kind, change.Node)
		}
		if change.Role != "" {
			placed[node] = true
		}
	}
	if len(changes) > 0 && len(placed) < len(a.roleOf) {
		a.failf("the changes leave out %d of the assigned nodes", len(a.roleOf)-len(placed))
	}
}

func (a *audit) isTrue(c Change, node *Node) bool {
	given := ""
	if role := a.roleOf[node]; role != nil {
		given = role.Name
	}
	takes := given != "" && c.Role == given && c.Holder != isFree(node)
	leaves := c.From != "" && c.From == node.Previous && c.From != given
	switch c.Kind {
	case Keep:
		return takes && c.From == "" && (c.Holder || node.Previous == given)
	case Bind:
		return takes && c.From == "" && !c.Holder && node.Previous == ""
	case Move:
		return takes && leaves && !c.Holder
	case Release:
		return leaves && c.Role == "" && given == "" && isFree(node)
	case Lose:
		return leaves && c.Role == "" && !isFree(node)
	}
	return false
}
