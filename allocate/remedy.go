package allocate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/config/source"
	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// A Remedy is one change to a problem that eases a shortage.
type Remedy struct {
	_ [0]func()

	Kind RemedyKind
	// Shortage is its index in the result of [Solve].
	Shortage int
	// Nodes are those to return or release.
	Nodes []string
	// Role is the one whose condition or limit changes, or that added nodes are made for.
	Role string
	// Condition is the one to drop.
	Condition profile.Condition
	// By is the label of the spread limit to raise by one.
	By string
	// Add are the nodes to add. They are copies of the node Like, or if that is
	// empty have just what Role requires. Each has a value of its own for the
	// labels in NewDomains.
	Add        []Node
	Like       string
	NewDomains []string
	// Effects is what each role gained or lost when the problem was solved with
	// this remedy alone applied.
	Effects []Seats
}

// A RemedyKind is one of the constants below. More may be added.
type RemedyKind string

// The kinds of remedy.
const (
	ReturnNodes    RemedyKind = "return-nodes"    // make unavailable nodes available
	ReleaseHolders RemedyKind = "release-holders" // free the holders of other roles
	DropCondition  RemedyKind = "drop-condition"  // remove one of a role's conditions
	RaiseLimit     RemedyKind = "raise-limit"     // allow one more per rack or zone
	AddNodes       RemedyKind = "add-nodes"       // add to the fleet
)

// Remedies returns, for each shortage of the best plan, the changes that would
// fill more seats. It checks each by solving with it applied, so it takes one solve
// for each condition and limit of the roles in a shortage, and a few more.
func Remedies(ctx context.Context, p Problem, o Options) ([]Remedy, error) {
	o.Prove = false
	n, err := newNetwork(ctx, p, o)
	if err != nil {
		return nil, err
	}
	a := &adviser{model: n.model, ctx: ctx, problem: p, options: o}
	if a.base, err = n.solve(o); err != nil {
		return nil, err
	}
	for i, shortage := range a.base.Shortages {
		a.shortage = i
		if a.advise(shortage); a.err != nil {
			return nil, a.err
		}
	}
	return a.remedies, nil
}

// Apply returns a copy of the problem with the remedy carried out.
func (r Remedy) Apply(p Problem) Problem {
	p.Nodes, p.Roles = slices.Concat(p.Nodes, r.Add), slices.Clone(p.Roles)
	named := map[string]bool{}
	for _, name := range r.Nodes {
		named[name] = true
	}
	for i := range p.Nodes {
		if node := &p.Nodes[i]; named[node.Name] && r.Kind == ReturnNodes {
			node.Unavailable, node.Reason = false, ""
		} else if named[node.Name] {
			*node = released(*node)
		}
	}
	for i := range p.Roles {
		if role := &p.Roles[i]; role.Name == r.Role && r.Kind == DropCondition {
			role.Require = slices.DeleteFunc(slices.Clone(role.Require), r.Condition.Equal)
		} else if role.Name == r.Role && r.Kind == RaiseLimit {
			role.Spread = slices.Clone(role.Spread)
			for s := range role.Spread {
				role.Spread[s].Max += oneIf(role.Spread[s].By == r.By)
			}
		}
	}
	return p
}

func released(node Node) Node {
	node.Role, node.Labels = "", node.Labels.Without(ProfileLabel)
	return node
}

// String returns a sentence such as "return n4 to service: db gains 1 seat".
func (r Remedy) String() string {
	var action string
	switch role := prose.Name(r.Role); r.Kind {
	case ReturnNodes:
		action = "return " + prose.Names(r.Nodes) + " to service"
	case ReleaseHolders:
		action = "release " + prose.Names(r.Nodes)
	case DropCondition:
		action = fmt.Sprintf("let %s do without %q", role, r.Condition)
	case RaiseLimit:
		action = fmt.Sprintf("allow %s one more per %s", role, prose.Name(r.By))
	default:
		if action = "add " + prose.Count(len(r.Add), "node"); r.Like != "" {
			action += " like " + prose.Name(r.Like)
		} else {
			action += " with what " + role + " requires"
		}
		if len(r.NewDomains) > 0 {
			action += prose.Agree(len(r.Add), ",", ", each") + " in a new " + prose.Names(r.NewDomains)
		}
	}
	return action + ": " + describeEffects(r.Effects)
}

type adviser struct {
	*model
	ctx      context.Context
	problem  Problem
	options  Options
	base     Result
	shortage int
	group    []*role

	remedies []Remedy
	err      error
}

func (a *adviser) advise(s Shortage) {
	a.group = a.group[:0]
	for _, name := range s.Roles {
		a.group = append(a.group, a.named[name])
	}
	serves := a.rolesServed()
	returnable, releasable := Remedy{Kind: ReturnNodes}, Remedy{Kind: ReleaseHolders}
	for _, i := range a.byName {
		switch state := a.holds[i]; {
		case serves[i] == 0 || state == free || state >= 0 && slices.Contains(a.group, a.roles[state]):
		case state == unavailable:
			returnable.Nodes = append(returnable.Nodes, a.nodes[i].Name)
		default:
			releasable.Nodes = append(releasable.Nodes, a.nodes[i].Name)
		}
	}
	a.offer(a.trimmed(returnable))
	a.offer(a.trimmed(releasable))
	for _, r := range a.group {
		for _, condition := range slices.CompactFunc(slices.Clone(r.Require), profile.Condition.Equal) {
			a.offer(Remedy{Kind: DropCondition, Role: r.Name, Condition: condition})
		}
		for _, spread := range r.Spread {
			if slices.ContainsFunc(s.Domains, func(d Domain) bool { return d.Role == r.Name }) {
				a.offer(Remedy{Kind: RaiseLimit, Role: r.Name, By: spread.By})
			}
		}
	}
	a.offer(a.addition(s, serves))
}

// rolesServed counts for each node the roles of the group that it fits.
func (a *adviser) rolesServed() []int {
	serves := make([]int, len(a.nodes))
	for _, r := range a.group {
		tests := r.tests()
		for i := range a.nodes {
			serves[i] += oneIf(a.miss(r, tests, int32(i)).fits())
		}
		if a.err = a.ctx.Err(); a.err != nil {
			break
		}
	}
	return serves
}

// solve reports false if the changed problem is bad input, as when a returned node
// makes two spread keys cross.
func (a *adviser) solve(p Problem) (Result, bool) {
	result, err := Solve(a.ctx, p, a.options)
	if _, badInput := errors.AsType[*source.Error](err); !badInput {
		a.err = err
	}
	return result, err == nil
}

// offer keeps a remedy that fills more of the seats that matter most, some of them
// in the group.
func (a *adviser) offer(remedy Remedy) {
	if remedy.Kind == "" || a.err != nil {
		return
	}
	result, ok := a.solve(remedy.Apply(a.problem))
	if !ok {
		return
	}
	remedy.Shortage, remedy.Effects = a.shortage, effects(a.base, result)
	gains, helpsGroup := map[*role]int{}, false
	for _, effect := range remedy.Effects {
		r := a.named[effect.Role]
		gains[r], helpsGroup = effect.Count, helpsGroup || effect.Count > 0 && slices.Contains(a.group, r)
	}
	for _, tier := range a.tiers() {
		gain := 0
		for _, r := range tier {
			gain += gains[r]
		}
		if gain > 0 && helpsGroup {
			a.remedies = append(a.remedies, remedy)
		}
		if gain != 0 {
			return
		}
	}
}

// trimmed cuts a remedy down to the fewest of its nodes that do the group as much
// good, by making them the only nodes that cost anything. It returns the zero
// Remedy if none helps.
func (a *adviser) trimmed(remedy Remedy) Remedy {
	offered := map[string]bool{}
	for _, name := range remedy.Nodes {
		offered[name] = true
	}
	for _, node := range remedy.Add {
		offered[node.Name] = true
	}
	if len(offered) == 0 || a.err != nil {
		return Remedy{}
	}
	trial := withoutCosts(remedy.Apply(a.problem))
	for i := range trial.Nodes {
		if node := &trial.Nodes[i]; offered[node.Name] {
			if node.Cost = 1; remedy.Kind == ReleaseHolders && a.holds[i] >= 0 {
				node.Previous = a.roles[a.holds[i]].Name
			}
		}
	}
	result, _ := a.solve(trial)
	used := map[string]bool{}
	for _, r := range a.group {
		for _, name := range result.Nodes(r.Name) {
			used[name] = true
		}
	}
	remedy.Nodes = slices.DeleteFunc(remedy.Nodes, func(name string) bool { return !used[name] })
	remedy.Add = slices.DeleteFunc(remedy.Add, func(node Node) bool { return !used[node.Name] })
	if len(remedy.Nodes)+len(remedy.Add) == 0 {
		return Remedy{}
	}
	return remedy
}

// withoutCosts returns a copy of the problem in which only seats matter. Holders
// keep their previous role, which decides how a profile's are shared.
func withoutCosts(p Problem) Problem {
	// A judge may refuse a node for its cost or previous role, so it still sees them.
	original := map[string]*Node{}
	if slices.ContainsFunc(p.Roles, func(role Role) bool { return role.Judge != nil }) {
		for i := range p.Nodes {
			original[p.Nodes[i].Name] = &p.Nodes[i]
		}
	}
	p.Nodes, p.Roles = slices.Clone(p.Nodes), slices.Clone(p.Roles)
	for i := range p.Nodes {
		if node := &p.Nodes[i]; held(node) == "" {
			node.Cost, node.Previous = 0, ""
		}
	}
	for i, role := range p.Roles {
		if p.Roles[i].Prefer = nil; role.Judge != nil {
			p.Roles[i].Judge = func(node Node) Judgment { return Judgment{Refusal: role.Judge(*original[node.Name]).Refusal} }
		}
	}
	return p
}
