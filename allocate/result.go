package allocate

import (
	"iter"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
)

// A Result is a plan: the best complete one, or else the best partial one with
// the reasons why it cannot be completed.
type Result struct {
	_ [0]func()

	// Complete reports whether every role has its count.
	Complete bool
	// CheckOnly repeats [Options.CheckOnly].
	CheckOnly bool
	// Cost is the sum, over the assigned nodes that are not holders, of the node's
	// cost and the judge's, less the weight of each preference that it meets.
	Cost int64
	// Assignments has an entry for each role, in order of name.
	Assignments []Assignment
	// Changes compares the plan with the holders and the previous roles, in order
	// of node.
	Changes []Change
	// Shortages is empty exactly when the plan is complete.
	Shortages []Shortage
	// Warnings names the holders that are [Unqualified], [OverSpread] or [Surplus], or
	// are left alone because they spell a role in another way ([source.Dangling]).
	// The subjects of each are the role and then those nodes.
	Warnings []source.Diagnostic
	// Proof is set if [Options.Prove] was.
	Proof *Proof
}

// The kinds of warning about holders, which the plan keeps all the same.
const (
	Unqualified source.Kind = "unqualified" // could not take its role today
	OverSpread  source.Kind = "over-spread" // in a domain that is past a spread limit
	Surplus     source.Kind = "surplus"     // beyond its role's count
)

// Nodes returns the nodes that have a role in the plan.
func (r Result) Nodes(role string) []string {
	for _, a := range r.Assignments {
		if a.Role == role {
			return a.Nodes
		}
	}
	return nil
}

// ByRole returns the nodes of each role, by the role's name.
func (r Result) ByRole() map[string][]string {
	byRole := make(map[string][]string, len(r.Assignments))
	for _, a := range r.Assignments {
		byRole[a.Role] = a.Nodes
	}
	return byRole
}

// An Assignment is the nodes of one role.
type Assignment struct {
	_ [0]func()

	Role string
	// Count is how many nodes the role asked for.
	Count int
	// Nodes includes the holders, and is in order of name.
	Nodes []string
	// Surplus proposes which of the holders to release, if there are more than
	// Count. The plan itself never releases one.
	Surplus []string
}

// Missing returns the number of empty seats.
func (a Assignment) Missing() int { return max(0, a.Count-len(a.Nodes)) }

// A Change says what becomes of one node.
type Change struct {
	_ [0]func()

	Kind ChangeKind
	Node string
	// Role is the node's role in the plan. It is empty for Release and Lose.
	Role string
	// From is the previous role that the node leaves, for Move, Release and Lose.
	From string
	// Holder reports that the node holds Role already. Any other node is given its
	// role on the assumption that it is still free.
	Holder bool
	// Reason says what happened to a node that is lost.
	Reason string
}

// A ChangeKind is one of the constants below. More may be added.
type ChangeKind string

// The kinds of change. A node that has become a holder of another role than its
// previous one has two: a Lose, then a Keep.
const (
	Keep    ChangeKind = "keep"    // a holder, or a node that stays in its previous role
	Bind    ChangeKind = "bind"    // a node without a previous role takes one
	Move    ChangeKind = "move"    // a node takes another role than its previous one
	Release ChangeKind = "release" // a node with a previous role is given none
	Lose    ChangeKind = "lose"    // a node with a previous role is unavailable or held by another
)

// WithPrevious returns a copy of the problem in which the previous roles are
// those of a plan, and the names of the plan's nodes that the fleet no longer has.
func (p Problem) WithPrevious(plan []Assignment) (next Problem, gone []string) {
	previous := map[string]string{}
	for _, a := range plan {
		for _, node := range a.Nodes {
			previous[node] = a.Role
		}
	}
	p.Nodes = slices.Clone(p.Nodes)
	for i := range p.Nodes {
		node := &p.Nodes[i]
		node.Previous = previous[node.Name]
		delete(previous, node.Name)
	}
	for node := range previous {
		gone = append(gone, node)
	}
	slices.Sort(gone)
	return p, gone
}

// placement reads the flow. It gives each node its role's index, or its state.
func (n *network) placement() (roleOf []int32, sizes []int, cost int64) {
	roleOf, sizes = slices.Clone(n.holds), make([]int, len(n.roles))
	next := slices.Clone(n.classes.first)
	for i, t := range n.trees {
		sizes[i] = len(n.roles[i].holders)
		for a := t.firstOffer; a < t.endOffers; a++ {
			taken := n.Flow(a)
			if taken == 0 {
				continue
			}
			_, class := n.Ends(a)
			for _, node := range n.classes.members[next[class]:][:taken] {
				roleOf[node] = int32(i)
			}
			next[class] += taken
			sizes[i] += int(taken)
			cost += int64(taken) * n.cost[a]
		}
	}
	return roleOf, sizes, cost
}

func (n *network) result(o Options) Result {
	roleOf, sizes, cost := n.placement()
	result := Result{Complete: true, CheckOnly: o.CheckOnly, Cost: cost, Warnings: append(n.warnings(), n.lookalikes()...)}
	nodes, assigned := make([][]string, len(n.roles)), 0
	for i, size := range sizes {
		nodes[i] = slices.Grow(nodes[i], size)
		assigned += size
	}
	result.Changes = slices.Grow(result.Changes, assigned)
	for node := range n.placedByName(roleOf) {
		role := ""
		if r := node.role; r >= 0 {
			role, nodes[r] = n.roles[r].Name, append(nodes[r], node.name)
		}
		if node.state != free || !o.CheckOnly {
			result.Changes = n.appendChanges(result.Changes, node, role)
		}
	}
	for _, r := range n.rolesByName() {
		a := Assignment{Role: r.Name, Count: r.Count, Nodes: nodes[r.index], Surplus: n.names(n.surplus(r))}
		result.Assignments = append(result.Assignments, a)
		result.Complete = result.Complete && a.Missing() == 0
	}
	return result
}

// A placed node has at hand what a result says of most nodes.
type placed struct {
	whole          *Node
	name, previous string
	state, role    int32
}

// placedByName fetches nodes a batch ahead. In order of name they lie far apart in
// memory, and a short loop lets the processor wait for many at once.
func (m *model) placedByName(roleOf []int32) iter.Seq[*placed] {
	return func(yield func(*placed) bool) {
		var batch [64]placed
		for indexes := range slices.Chunk(m.byName, len(batch)) {
			for k, i := range indexes {
				node, to := &m.nodes[i], &batch[k]
				to.whole, to.name, to.previous, to.state, to.role = node, node.Name, node.Previous, m.holds[i], roleOf[i]
			}
			for k := range indexes {
				if !yield(&batch[k]) {
					return
				}
			}
		}
	}
}

func (m *model) appendChanges(changes []Change, node *placed, role string) []Change {
	change := Change{Node: node.name, Role: role}
	switch {
	case node.state != free:
		stays := node.previous == role || node.state == leftAlone && node.previous == held(node.whole)
		if node.previous != "" && !stays {
			changes = append(changes, Change{Kind: Lose, Node: node.name, From: node.previous, Reason: m.whyNotFree(node.whole, node.state)})
		}
		if role == "" {
			return changes
		}
		change.Kind, change.Holder = Keep, true
	case role == "" && node.previous == "":
		return changes
	case node.previous == "":
		change.Kind = Bind
	case node.previous == role:
		change.Kind = Keep
	case role == "":
		change.Kind, change.From = Release, node.previous
	default:
		change.Kind, change.From = Move, node.previous
	}
	return append(changes, change)
}

// held returns the role or profile that a node says it holds.
func held(node *Node) string {
	if node.Role != "" {
		return node.Role
	}
	profile, _ := node.Labels.Get(ProfileLabel)
	return profile
}

func (m *model) whyNotFree(node *Node, state int32) string {
	switch {
	case state >= 0:
		return "holds " + prose.Name(m.roles[state].Name)
	case state == leftAlone:
		return "holds " + prose.Name(held(node))
	}
	return isUnavailable(node.Reason)
}

func isUnavailable(reason string) string {
	if reason == "" {
		return "is unavailable"
	}
	return "is unavailable (" + prose.Line(reason) + ")"
}
