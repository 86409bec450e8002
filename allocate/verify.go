package allocate

// The verify files share no logic with the solver but Problem.Check.
// They read the problem one node and one role at a time, to be easy to audit.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/profile"
)

// A PlanError lists what is false or not allowed in a plan.
type PlanError struct {
	_ [0]func()

	Faults []source.Diagnostic
}

// Error returns one line for each fault, and cuts a very long list.
func (e *PlanError) Error() string { return (&source.Error{Faults: e.Faults}).Error() }

// Is reports whether target is the [source.Kind] of one of the faults.
func (e *PlanError) Is(target error) bool { return (&source.Error{Faults: e.Faults}).Is(target) }

// Verify checks a result against its problem without solving it: that the plan is
// valid, that its cost, counts and changes are as stated, and that its shortages are
// true and account for its empty seats. Only with a [Proof] does it confirm that no
// better plan exists, or that an atomic role had to be refused.
//
// It returns nil, a [*PlanError], or a [*source.Error] if the problem is malformed.
func Verify(p Problem, r Result) error {
	a, err := newAudit(p, r.Assignments)
	if err != nil {
		return err
	}
	a.checkOnly = r.CheckOnly
	score := a.checkPlan()
	if a.faults != nil {
		return a.err()
	}
	if score.Cost != r.Cost {
		a.failf("the plan costs %d, not %d", score.Cost, r.Cost)
	}
	if complete := a.emptySeats() == 0; complete != r.Complete {
		claim := map[bool]string{true: "complete, but it has empty seats", false: "not complete, but every seat is filled"}
		a.failf("the plan says that it is %s", claim[r.Complete])
	}
	a.checkCounts(r.Assignments)
	a.checkChanges(r.Changes)
	a.checkShortages(r.Shortages)
	if r.Proof != nil && a.faults == nil {
		a.checkProof(r.Proof)
	}
	return a.err()
}

// A Score is the value of a plan on each objective.
type Score struct {
	_ [0]func()

	// Seats has the filled seats in the order that they are served: at each
	// priority, those of each atomic role and then those of the others together.
	Seats []int
	// Kept counts the nodes, holders aside, that stay in their previous role.
	Kept int
	// Cost is as in [Result].
	Cost int64
}

// Compare returns 1 if s is better than another score for the same problem, -1
// if it is worse, and 0 if they tie.
func (s Score) Compare(other Score) int {
	return cmp.Or(slices.Compare(s.Seats, other.Seats), cmp.Compare(s.Kept, other.Kept), cmp.Compare(other.Cost, s.Cost))
}

// Evaluate scores a plan from any source. It reads only the Role and Nodes of each
// assignment, and returns errors as [Verify] does if the plan is not valid.
func Evaluate(p Problem, plan []Assignment) (Score, error) {
	a, err := newAudit(p, plan)
	if err != nil {
		return Score{}, err
	}
	if score := a.checkPlan(); a.faults == nil {
		return score, nil
	}
	return Score{}, a.err()
}

type audit struct {
	Problem
	checkOnly bool
	faults    []source.Diagnostic

	node     map[string]*Node
	role     map[string]*Role
	ranked   []*Role // by priority, then name
	roleOf   map[*Node]*Role
	assigned map[*Role][]*Node
}

func newAudit(p Problem, plan []Assignment) (*audit, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	a := &audit{
		Problem: p, node: map[string]*Node{}, role: map[string]*Role{},
		roleOf: map[*Node]*Role{}, assigned: map[*Role][]*Node{},
	}
	for i := range p.Nodes {
		a.node[p.Nodes[i].Name] = &p.Nodes[i]
	}
	for i := range p.Roles {
		a.role[p.Roles[i].Name], a.ranked = &p.Roles[i], append(a.ranked, &p.Roles[i])
	}
	slices.SortFunc(a.ranked, func(r, s *Role) int {
		return cmp.Or(cmp.Compare(s.Priority, r.Priority), cmp.Compare(r.Name, s.Name))
	})
	for _, assignment := range plan {
		role := a.role[assignment.Role]
		if role == nil {
			a.failf("the problem has no role %q", assignment.Role)
			continue
		}
		for _, name := range assignment.Nodes {
			switch node := a.node[name]; {
			case node == nil:
				a.failf("the problem has no node %q", name)
			case a.roleOf[node] != nil:
				a.failf("node %q is assigned twice", name)
			default:
				a.roleOf[node], a.assigned[role] = role, append(a.assigned[role], node)
			}
		}
	}
	return a, nil
}

// failf takes the names among its arguments as the subjects of the fault.
func (a *audit) failf(format string, args ...any) {
	fault := source.Diagnostic{Kind: source.Conflict, Message: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		if name, ok := arg.(string); ok && (a.node[name] != nil || a.role[name] != nil) {
			fault.Subjects = append(fault.Subjects, name)
		}
	}
	a.faults = append(a.faults, fault)
}

func (a *audit) err() error {
	if a.faults == nil {
		return nil
	}
	return &PlanError{Faults: a.faults}
}

func (a *audit) checkPlan() Score {
	a.checkHolders()
	var score Score
	for _, tier := range a.tiers() {
		seats := 0
		for _, role := range tier {
			a.checkRole(role, &score)
			seats += min(role.Count, len(a.assigned[role]))
		}
		score.Seats = append(score.Seats, seats)
	}
	return score
}

func (a *audit) tiers() [][]*Role {
	roles := slices.Clone(a.ranked)
	slices.SortStableFunc(roles, func(r, s *Role) int {
		return cmp.Or(cmp.Compare(s.Priority, r.Priority), cmp.Compare(oneIf(s.Atomic), oneIf(r.Atomic)))
	})
	var tiers [][]*Role
	for i, role := range roles {
		if i == 0 || roles[i-1].Atomic || roles[i-1].Priority != role.Priority {
			tiers = append(tiers, nil)
		}
		tiers[len(tiers)-1] = append(tiers[len(tiers)-1], role)
	}
	return tiers
}

func (a *audit) checkRole(role *Role, score *Score) {
	var added []*Node
	for _, node := range a.assigned[role] {
		if !isFree(node) {
			continue
		}
		added = append(added, node)
		cost, objection := a.offer(node, role)
		if objection != nil {
			a.failf("node %q cannot take role %q: it %s", node.Name, role.Name, objection())
		}
		score.Cost += cost
		score.Kept += oneIf(node.Previous == role.Name)
	}
	if size := len(a.assigned[role]); added != nil && size > role.Count {
		a.failf("role %q has %d nodes, and its count is %d", role.Name, size, role.Count)
	} else if added != nil && role.Atomic && size < role.Count {
		a.failf("role %q is atomic, but is given new nodes without being complete", role.Name)
	}
	for _, spread := range role.Spread {
		all := perDomain(a.assigned[role], spread.By)
		for _, node := range added {
			if domain, ok := node.Labels.Get(spread.By); ok && all[domain] > spread.Max {
				a.failf("role %q has %d nodes with %q = %q, and its limit is %d", role.Name, all[domain], spread.By, domain, spread.Max)
				delete(all, domain)
			}
		}
	}
}

// checkHolders requires that no node that is not free has been moved or dropped.
func (a *audit) checkHolders() {
	lastOfProfile, unshared := map[string]*Role{}, map[string]int{}
	for _, role := range a.ranked {
		lastOfProfile[role.Profile] = role
	}
	named, shared := map[*Role]int{}, map[*Role]int{}
	for i := range a.Nodes {
		node := &a.Nodes[i]
		given := a.roleOf[node]
		profile, _ := node.Labels.Get(ProfileLabel)
		switch {
		case isFree(node):
		case node.Unavailable:
			if given != nil {
				a.failf("node %q is unavailable", node.Name)
			}
		case node.Role != "":
			if named[given]++; given != a.role[node.Role] {
				a.failf("node %q holds role %q, and must stay in it", node.Name, node.Role)
			}
		case given == nil && lastOfProfile[profile] != nil || given != nil && given.Profile != profile:
			a.failf("node %q holds profile %q, and must stay in it", node.Name, profile)
		default:
			unshared[profile]++
			shared[given]++
		}
	}
	for _, role := range a.ranked {
		due := unshared[role.Profile]
		if role != lastOfProfile[role.Profile] {
			due = min(due, max(0, role.Count-named[role]))
		}
		if unshared[role.Profile] -= due; shared[role] != due {
			a.failf("role %q has %d holders of profile %q, and its share is %d", role.Name, shared[role], role.Profile, due)
		}
	}
}

// offer returns what a free node costs in a role, or why it cannot take it.
func (a *audit) offer(node *Node, role *Role) (cost int64, objection func() string) {
	because := func(words ...string) func() string {
		return func() string { return strings.Join(words, " ") }
	}
	machine := node.Machine()
	unmet := func(c profile.Condition) bool { return !c.Met(machine) }
	if a.checkOnly {
		return 0, because("holds no role, and the plan only checks")
	}
	if slices.ContainsFunc(role.Require, unmet) {
		return 0, func() string { return profile.Mismatches(role.Require, node.Machine())[0].String() }
	}
	if role.Profile != "" {
		if mark, _ := node.Labels.Get(role.Profile + "_profile"); mark != "1" && !strings.EqualFold(mark, "true") {
			return 0, because("is not a candidate for the profile")
		}
	}
	for _, spread := range role.Spread {
		if _, ok := node.Labels.Get(spread.By); !ok {
			return 0, because("lacks a label that the role spreads by")
		}
	}
	if role.Judge != nil {
		verdict := role.Judge(*node)
		if verdict.Refusal != "" {
			return 0, because("is refused:", verdict.Refusal)
		}
		cost = verdict.Cost
	}
	for _, preference := range role.Prefer {
		if !slices.ContainsFunc(preference.When, unmet) {
			cost -= preference.Weight
		}
	}
	return cost + node.Cost, nil
}

func (a *audit) emptySeats() (empty int) {
	for _, role := range a.ranked {
		empty += max(0, role.Count-len(a.assigned[role]))
	}
	return empty
}

func (a *audit) holders(role *Role) []*Node {
	return slices.DeleteFunc(slices.Clone(a.assigned[role]), isFree)
}

func isFree(node *Node) bool {
	profile, _ := node.Labels.Get(ProfileLabel)
	return !node.Unavailable && node.Role == "" && profile == ""
}

func perDomain(nodes []*Node, key string) map[string]int {
	counts := map[string]int{}
	for _, node := range nodes {
		if domain, ok := node.Labels.Get(key); ok {
			counts[domain]++
		}
	}
	return counts
}
