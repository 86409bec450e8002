package allocate

import (
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/allocate/internal/parallel"
	"github.com/muster/muster/config/source"
)

// A Result is a plan: the best complete one, or else the best partial one with
// the reasons why it cannot be completed.
type Result struct {
	// Complete reports whether every role has its count.
	Complete bool
	// CheckOnly repeats [Options.CheckOnly].
	CheckOnly bool
	// Cost has that of each node with a seat and no held one. For each seat that is not held, it
	// also has the judge's cost, less the weight of each preference that its node meets.
	Cost int64
	// Spend is what the bought nodes cost, each counting for at least 1. With [Problem.Consolidate] it
	// counts every node that has a seat, and Saving is how much less that is than before the plan.
	Spend, Saving int64 `json:",omitzero"`
	// Bought has an entry for each kind of node that the plan buys, in order of name.
	Bought []Purchase `json:",omitzero"`
	// Emptied names the available nodes that have running seats and get none, if the problem
	// has Consolidate or shares nodes.
	Emptied []string `json:",omitzero"`
	// Assignments has an entry for each role, in order of name.
	Assignments []Assignment
	// Groups has the roles of each of the problem's groups, in order of name.
	Groups map[string][]string `json:",omitzero"`
	// Changes compares the plan with the holders and the previous roles. It has one for each
	// seat, in order of node.
	Changes []Change
	// Shortages prove that no plan is complete. It is empty if this one is, and also if a
	// search could not tell whether one exists, in which case Undecided is set.
	Shortages []Shortage
	// Undecided is nil if no plan is better than this one. Only a search can leave it set.
	Undecided *Undecided
	// Warnings has the kinds below, and [source.Suspect] for a name that no node has and
	// that looks like a slip. The subjects of each are the role or group, and then the nodes.
	Warnings []source.Diagnostic
	// Proof is set if [Options.Prove] was, unless the problem needs a search.
	Proof *Proof
	// Edition is that of the order of objectives by which the shortages and the proof are meant.
	// It is 1. In a result from before release 0.3.0 it is 0: no running seat then had to stay, and a
	// node needed a domain for each arrangement.
	Edition int
}

const edition = 1

// The kinds of warning. The first five are about holders, which the plan keeps all the same.
const (
	Unqualified source.Kind = "unqualified" // could not take its role today
	OverSpread  source.Kind = "over-spread" // in a domain that is past a spread limit
	Misplaced   source.Kind = "misplaced"   // not together, or not apart, as a rule asks
	Overfull    source.Kind = "overfull"    // uses more than its node has room for
	Surplus     source.Kind = "surplus"     // beyond its role's max
	Displaced   source.Kind = "displaced"   // taken from a role that runs on it, and that has a use for it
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
	Role string
	// Count is how many seats the role asked for.
	Count int
	// Nodes names a node once for each seat on it, held or not, in order of name.
	Nodes []string
	// Surplus proposes which of the holders to release, if there are more than the
	// role takes. The plan itself never releases one.
	Surplus []string
}

// Missing returns the number of empty seats.
func (a Assignment) Missing() int { return max(0, a.Count-len(a.Nodes)) }

// placement gives each node its role's index, or its state.
func (c *compiled) placement(plan engine.Plan) (roleOf []int32) {
	roleOf = slices.Clone(c.holds)
	taken := make([]int32, len(c.Size))
	idle := c.Idle(plan)
	parallel.For(len(idle), 1+nodesPerSpan*len(idle)/max(1, len(c.Nodes)), func(from, to int) {
		for class := from; class < to; class++ {
			if idle[class] > 0 && idle[class] < c.Size[class] {
				c.leastHardwareFirst(c.classes.Members(int32(class)))
			}
		}
	})
	// The seats that stay get the first nodes of their class.
	for _, staying := range []bool{true, false} {
		for r, allocations := range plan {
			for _, a := range allocations {
				if staying != (c.Previous[a.Class] == int32(r)) {
					continue
				}
				for _, node := range c.classes.Members(a.Class)[taken[a.Class]:][:a.Seats] {
					roleOf[node] = int32(r)
				}
				taken[a.Class] += a.Seats
			}
		}
	}
	return roleOf
}

// assign returns a result with only its assignments, changes and cost.
func (c *compiled) assign(plan engine.Plan) (result Result, roleOf []int32) {
	result = Result{Complete: true, CheckOnly: c.CheckOnly, Edition: edition}
	var nodes [][]string
	c.atOnce(func() { roleOf = c.placement(plan) }, func() {
		for r, allocations := range plan {
			result.Cost += c.offers(int32(r)).Total(allocations)
		}
	})
	c.atOnce(func() { result.Changes = c.changes(roleOf) }, func() { nodes = c.membersByRole(plan, roleOf) })
	for _, r := range c.rolesByName() {
		a := Assignment{Role: r.Name, Count: r.Count, Nodes: nodes[r.index]}
		result.Assignments = append(result.Assignments, a)
		result.Complete = result.Complete && a.Missing() == 0
	}
	return result, roleOf
}

func (c *compiled) membersByRole(plan engine.Plan, roleOf []int32) [][]string {
	nodes := make([][]string, len(c.roles))
	for i, r := range c.roles {
		nodes[i] = slices.Grow(nodes[i], len(r.holders)+int(plan.Seats(r.index)))
	}
	for _, i := range c.byName {
		if r := roleOf[i]; r >= 0 {
			nodes[r] = append(nodes[r], c.nodeNames[i])
		}
	}
	return nodes
}

func (c *compiled) result(s engine.Solution) (Result, error) {
	result, roleOf := c.assign(s.Plan)
	surplus := make([]release, len(c.roles))
	for i, a := range result.Assignments {
		r := c.named[a.Role]
		var err error
		surplus[r.index], err = c.surplus(r)
		if err != nil {
			return Result{}, err
		}
		result.Assignments[i].Surplus = c.names(surplus[r.index].nodes)
	}
	var report source.Report
	c.warnOfHolders(surplus, &report)
	if c.anyLeaves(roleOf) {
		c.addCauses(result.Changes, roleOf)
		c.warnOfDisplaced(result.Changes, &report)
	}
	result.Changes = c.withGone(result.Changes)
	c.warnOfSlips(&report)
	result.Warnings = report.Warnings()
	result.Shortages, result.Undecided = c.shortages(s.Shortages, &c.Problem, c.holds), c.undecided(s)
	if s.Proof != nil && !s.Searched {
		result.Proof = c.proof(s.Proof)
	}
	return result, nil
}

// ByNode returns the role of each node that has one in the plan, by the node's name. For a node with
// several it has the last by name, so use [Result.SeatsByNode] if [Problem.SharesNodes] is true.
func (r Result) ByNode() map[string]string {
	roleOf := map[string]string{}
	for _, a := range r.Assignments {
		for _, node := range a.Nodes {
			roleOf[node] = a.Role
		}
	}
	return roleOf
}

// SeatsByNode returns the seats of each node that has any, in order of role.
func (r Result) SeatsByNode() map[string][]Seats {
	byNode := map[string][]Seats{}
	for _, a := range r.Assignments {
		for _, node := range a.Nodes {
			if seats := byNode[node]; len(seats) > 0 && seats[len(seats)-1].Role == a.Role {
				seats[len(seats)-1].Count++
			} else {
				byNode[node] = append(seats, Seats{Role: a.Role, Count: 1})
			}
		}
	}
	return byNode
}
