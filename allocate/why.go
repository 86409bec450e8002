package allocate

import (
	"context"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/prose"
)

// An Answer says why a node does not have a role in a plan.
type Answer struct {
	_ [0]func()

	Node, Role string
	Cause      Cause
	// Has is the role that the plan does give the node, if any.
	Has string
	// Miss is set for [Unfit].
	Miss Miss
	// Domain is set for [DomainFull].
	Domain Domain
	// The rest is how the best plan that gives the node the role differs from the
	// plan in question. Effects is set for [LosesSeats], and the others from [MovesNodes] on.
	Effects []Seats
	Kept    int
	Cost    int64
}

// A Cause is one of the constants below. More may be added.
type Cause string

// The causes, of which an answer gives the first that applies.
const (
	Assigned    Cause = "assigned"     // the node does have the role
	Unfit       Cause = "unfit"        // it is unavailable, held or not qualified
	RoleFull    Cause = "role-full"    // holders fill the role
	DomainFull  Cause = "domain-full"  // holders use up the limit of its rack or zone
	OnlyChecked Cause = "only-checked" // the result is of [Options.CheckOnly], which assigns nothing
	Incomplete  Cause = "incomplete"   // the role is atomic, and would not be complete
	LosesSeats  Cause = "loses-seats"  // a seat that matters as much or more would be empty
	MovesNodes  Cause = "moves-nodes"  // fewer nodes would keep their previous role
	CostsMore   Cause = "costs-more"   // the plan would cost more
	Tie         Cause = "tie"          // a plan in which it has the role is as good
)

// Why says why a result of [Solve] does not give a node a role. If the node could
// take the role, Why solves once more with it there, and reports what gets worse.
func Why(ctx context.Context, p Problem, result Result, node, role string) (Answer, error) {
	m, err := newModel(ctx, p)
	if err != nil {
		return Answer{}, err
	}
	i, err := m.node(node)
	if err != nil {
		return Answer{}, err
	}
	r, err := m.role(role)
	if err != nil {
		return Answer{}, err
	}
	answer := Answer{Node: node, Role: role, Has: rolesOf(result)[node]}
	miss := m.miss(r, r.tests(), i)
	domain, full := r.fullDomain(r.heldIn, &m.nodes[i])
	switch {
	case answer.Has == role:
		answer.Cause = Assigned
	case m.holds[i] != free || !miss.fits():
		answer.Cause, answer.Miss = Unfit, miss
	case r.seats() == 0:
		answer.Cause = RoleFull
	case full:
		answer.Cause, answer.Domain = DomainFull, domain
	case result.CheckOnly:
		answer.Cause = OnlyChecked
	default:
		return answer.weigh(ctx, p, result, i, r)
	}
	return answer, nil
}

func (a Answer) weigh(ctx context.Context, p Problem, result Result, node int32, r *role) (Answer, error) {
	forced := p
	forced.Nodes = slices.Clone(p.Nodes)
	forced.Nodes[node].Role = r.Name
	other, err := Solve(ctx, forced, Options{})
	if err != nil {
		return Answer{}, err
	}
	if r.Atomic && len(other.Nodes(r.Name)) < r.Count {
		a.Cause = Incomplete
		return a, nil
	}
	before, err := Evaluate(p, result.Assignments)
	if err != nil {
		return Answer{}, err
	}
	after, err := Evaluate(p, other.Assignments)
	if err != nil {
		return Answer{}, err
	}
	if slices.Compare(after.Seats, before.Seats) < 0 {
		a.Cause, a.Effects = LosesSeats, effects(result, other)
		return a, nil
	}
	switch a.Kept, a.Cost = after.Kept-before.Kept, after.Cost-before.Cost; {
	case after.Compare(before) >= 0:
		a.Cause = Tie
	case a.Kept < 0:
		a.Cause = MovesNodes
	default:
		a.Cause = CostsMore
	}
	return a, nil
}

// effects lists the roles whose filled seats differ between two results.
func effects(before, after Result) []Seats {
	filled := map[string]int{}
	for _, a := range before.Assignments {
		filled[a.Role] = len(a.Nodes)
	}
	var changed []Seats
	for _, a := range after.Assignments {
		if change := min(len(a.Nodes), a.Count) - min(filled[a.Role], a.Count); change != 0 {
			changed = append(changed, Seats{Role: a.Role, Count: change})
		}
	}
	return changed
}

func describeEffects(effects []Seats) string {
	return prose.List(effects, func(s Seats) string {
		if s.Count < 0 {
			return prose.Name(s.Role) + " loses " + prose.Count(-s.Count, "seat")
		}
		return prose.Name(s.Role) + " gains " + prose.Count(s.Count, "seat")
	}, "and")
}

// String returns the answer as a sentence.
func (a Answer) String() string {
	node, role := prose.Name(a.Node), prose.Name(a.Role)
	could := node + " could take " + role
	if a.Has != "" {
		could += " instead of " + prose.Name(a.Has)
	}
	switch a.Cause {
	case Assigned:
		return node + " has the role " + role
	case Unfit:
		return fmt.Sprintf("%s cannot take %s: it %s", node, role, a.Miss.Summary())
	case RoleFull:
		return fmt.Sprintf("%s qualifies for %s, but that role has no seat beyond its holders", node, role)
	case DomainFull:
		return fmt.Sprintf("%s qualifies for %s, but that role is at its limit in %s %s",
			node, role, prose.Name(a.Domain.By), prose.Name(a.Domain.Value))
	case OnlyChecked:
		return fmt.Sprintf("%s qualifies for %s, but the plan only counts holders", node, role)
	case Incomplete:
		return fmt.Sprintf("%s qualifies for %s, but that role is atomic and cannot be completed", node, role)
	case LosesSeats:
		return could + ", but then " + describeEffects(a.Effects)
	case MovesNodes:
		return fmt.Sprintf("%s, but then %s would leave a previous role", could, prose.Count(-a.Kept, "more node"))
	case CostsMore:
		return fmt.Sprintf("%s, but then the plan would cost %d more", could, a.Cost)
	default:
		return could + " in a plan that is as good; the tie went the other way"
	}
}
