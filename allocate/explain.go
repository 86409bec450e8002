package allocate

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/profile"
)

// An Explanation accounts for every node of the fleet, as one role sees it.
type Explanation struct {
	_ [0]func()

	Role string
	// Count is how many nodes the role needs, and Filled how many the plan gives it.
	Count, Filled int
	// These four add up to the size of the fleet. Holders are the role's own.
	Unavailable, HeldElsewhere, Holders, Free int
	// Filters shows how each condition in turn thins the free nodes.
	Filters []Filter
	// Eligible counts the free nodes that pass them all, and the role's judge.
	Eligible int
	// Rivals are the other roles that the plan gives eligible nodes, most first.
	Rivals []Seats
	// Misses are the nodes that are neither holders nor eligible, nearest first: by
	// the number of obstacles, and then by how far their values fall short.
	Misses []Miss
	// MoreMisses counts those that [ExplainOptions.Misses] left out.
	MoreMisses int
	// Hints are for the names that no node of the fleet has.
	Hints []Hint
}

// A Filter is the effect of one condition on the free nodes.
type Filter struct {
	_ [0]func()

	Condition profile.Condition
	// Meet counts those that meet it, and Left those that also meet all before it.
	Meet, Left int
}

// Seats is a number of one role's seats, or a change in it.
type Seats struct {
	_ [0]func()

	Role  string
	Count int
}

// ExplainOptions adjusts [Explain].
type ExplainOptions struct {
	_ [0]func()

	// Misses, if positive, is the most to list for each role.
	Misses int
}

// Explain gives an explanation for each role in the shortages of a result, in the
// order that they list them. Its time grows with the nodes times those roles.
func Explain(ctx context.Context, p Problem, result Result, o ExplainOptions) ([]Explanation, error) {
	m, err := newModel(ctx, p)
	if err != nil {
		return nil, err
	}
	var roles []*role
	var conditions []profile.Condition
	for _, shortage := range result.Shortages {
		for _, name := range shortage.Roles {
			r, err := m.role(name)
			if err != nil {
				return nil, err
			}
			roles, conditions = append(roles, r), append(conditions, r.tests()...)
		}
	}
	if roles == nil {
		return nil, nil
	}
	e := &explainer{model: m, tested: profile.NewMatcher(conditions...), given: make([]string, len(m.nodes))}
	roleOf := rolesOf(result)
	for i := range m.nodes {
		e.matches, e.given[i] = e.tested.AppendMatches(e.matches, m.machine(&m.nodes[i])), roleOf[m.nodes[i].Name]
		if !m.meter.Spend(len(conditions)) {
			return nil, m.meter.Err()
		}
	}
	explanations := make([]Explanation, len(roles))
	for n, r := range roles {
		if explanations[n] = e.explain(r, o); ctx.Err() != nil {
			return nil, ctx.Err()
		}
		explanations[n].Filled = len(result.Nodes(r.Name))
	}
	return explanations, nil
}

func rolesOf(result Result) map[string]string {
	roleOf := map[string]string{}
	for _, a := range result.Assignments {
		for _, node := range a.Nodes {
			roleOf[node] = a.Role
		}
	}
	return roleOf
}

type explainer struct {
	*model
	tested     *profile.Matcher
	matches    []uint64 // for each node in turn, its words
	given      []string // each node's role in the plan
	vocabulary *vocabulary
}

// A nearness ranks a miss before the trouble is taken to describe it.
type nearness struct {
	node              int32
	obstacles, failed int
	gap               float64
}

func (e *explainer) explain(r *role, o ExplainOptions) Explanation {
	x, tests := Explanation{Role: r.Name, Count: r.Count}, r.tests()
	bits, metByAny := make([]int, len(tests)), make([]bool, len(tests))
	for t, test := range tests {
		bits[t], x.Filters = e.tested.Bit(test), append(x.Filters, Filter{Condition: test})
	}
	words, rivals := (e.tested.Len()+63)/64, map[string]int{}
	var near []nearness
	for _, i := range e.byName {
		node, state, n := &e.nodes[i], e.holds[i], nearness{node: i}
		for t, bit := range bits {
			met := e.matches[int(i)*words+bit/64]>>(bit%64)&1 == 1
			if metByAny[t] = metByAny[t] || met; !met && (t >= len(r.needs)-len(r.Require) || !r.wouldHold(node)) {
				n.failed++
			}
			if state == free {
				x.Filters[t].Meet += oneIf(met)
				x.Filters[t].Left += oneIf(n.failed == 0)
			}
		}
		x.tally(state, r)
		if state == r.index {
			continue
		}
		if n.failed == 0 && r.Judge != nil && r.Judge(*node).Refusal != "" {
			n.failed++
		}
		if n.obstacles = n.failed + oneIf(state != free); n.obstacles > 0 {
			near = append(near, n)
		} else if x.Eligible++; e.given[i] != "" && e.given[i] != r.Name {
			rivals[e.given[i]]++
		}
	}
	for name, nodes := range rivals {
		x.Rivals = append(x.Rivals, Seats{Role: name, Count: nodes})
	}
	slices.SortFunc(x.Rivals, func(a, b Seats) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Role, b.Role)) })
	for _, n := range e.nearest(near, tests, o.Misses) {
		x.Misses = append(x.Misses, e.miss(r, tests, n.node))
	}
	x.MoreMisses = len(near) - len(x.Misses)
	for t, test := range tests {
		if !metByAny[t] {
			x.Hints = append(x.Hints, e.hints(test)...)
		}
	}
	return x
}

func (x *Explanation) tally(state int32, r *role) {
	switch state {
	case free:
		x.Free++
	case unavailable:
		x.Unavailable++
	case r.index:
		x.Holders++
	default:
		x.HeldElsewhere++
	}
}

// nearest sorts, and keeps the order of names among equals.
func (e *explainer) nearest(near []nearness, tests []profile.Condition, most int) []nearness {
	if most <= 0 || most > len(near) {
		most = len(near)
	}
	// Gaps are dear to find, so only the nodes that could make the list get one.
	byObstacles := make([][]nearness, 2*(len(tests)+2))
	for _, n := range near {
		rank := n.obstacles + n.failed
		byObstacles[rank] = append(byObstacles[rank], n)
	}
	sizes := slices.DeleteFunc(slices.Clone(tests), func(c profile.Condition) bool { return c.Subject() != profile.OnProperty })
	var ranked []nearness
	for _, group := range byObstacles {
		if len(ranked) >= most {
			break
		}
		for g, n := range group {
			group[g].gap = gap(sizes, n.failed, &e.nodes[n.node])
		}
		slices.SortStableFunc(group, func(a, b nearness) int { return cmp.Compare(a.gap, b.gap) })
		ranked = append(ranked, group...)
	}
	return ranked[:most]
}

// gap counts 1 for each failed condition, or for a value beyond a bound the share
// by which it is off.
func gap(sizes []profile.Condition, failed int, node *Node) float64 {
	total := float64(failed)
	for _, c := range sizes {
		first, last, _ := c.Constraint().Bounds()
		actual := node.Properties.Get(c.Name())
		bound := first
		if order, _ := actual.Compare(last); order > 0 {
			bound = last
		}
		has, _ := magnitude(actual)
		if wanted, _ := magnitude(bound); has > 0 && wanted > 0 && !c.Met(node.Machine()) {
			total -= min(has, wanted) / max(has, wanted)
		}
	}
	return total
}
