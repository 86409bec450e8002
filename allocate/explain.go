package allocate

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/internal/prose"
	"github.com/muster/muster/profile"
)

// An Explanation accounts for every node of the fleet, as one role sees it.
type Explanation struct {
	Role string
	// Like, if set, is an earlier role that asks the same of a node. Where many roles are
	// explained, only the first of them has long lists of rivals and misses.
	Like string
	// Count is how many nodes the role needs, and Filled how many the plan gives it.
	Count, Filled int
	// These four add up to the size of the fleet. Unavailable includes the drained nodes that hold
	// nothing, and Holders are the role's own. Among shared nodes, one is free if its holders do not keep the
	// role off it outright. A catalog adds one free node for each entry, named as the next to be bought.
	Unavailable, HeldElsewhere, Holders, Free int
	// Filters shows how each condition in turn thins the free nodes.
	Filters []Filter
	// Eligible counts the free nodes that pass them all, and the role's judge.
	Eligible int
	// Rivals are the other roles that the plan gives eligible nodes, most first.
	Rivals []Seats
	// MoreRivals counts those that were left out.
	MoreRivals int
	// Misses are the nodes that are neither holders nor eligible, nearest first: by
	// the number of obstacles, and then by how far their values fall short.
	Misses []Miss
	// MoreMisses counts those that were left out.
	MoreMisses int
	// Hints are for the names that no node of the fleet has.
	Hints []Hint
}

// A Filter is the effect of one condition on the free nodes.
type Filter struct {
	Condition profile.Condition
	// AnyOf is set instead of Condition for the role's alternatives.
	AnyOf [][]profile.Condition
	// Untainted is set instead for having no taint that the role does not tolerate.
	Untainted bool
	// Resource is set instead for having Amount of that free, as [Miss.Deficits] counts it.
	Resource string        `json:",omitzero"`
	Amount   profile.Value `json:",omitzero"`
	// Meet counts those that meet it, and Left those that also meet all before it.
	Meet, Left int
}

// String returns the condition, or the alternatives, as a phrase.
func (f Filter) String() string {
	if f.Untainted {
		return "no untolerated taint"
	}
	if f.Resource != "" {
		return amountOf(f.Amount, f.Resource) + " free"
	}
	if f.AnyOf == nil {
		return f.Condition.String()
	}
	return "one of: " + prose.List(f.AnyOf, func(set []profile.Condition) string {
		return "(" + cmp.Or(prose.List(set, profile.Condition.String, "and"), "anything") + ")"
	}, "or")
}

// Seats is a number of one role's seats, or a change in it.
type Seats struct {
	Role  string
	Count int
}

// ExplainOptions adjusts [Explain].
type ExplainOptions struct {
	// Misses, if positive, is the most to list for each role. It also lets lists be cut short
	// where there would be more than 20,000 rivals, or some megabytes of misses, in all.
	Misses int
	// UnlikeRoles, if positive, is the most roles to work out, those that lack nodes first.
	// Roles that are like one of them are explained too, and the rest are left out.
	UnlikeRoles int
}

// Explain gives an explanation for each role in the shortages of a result, in the
// order that they list them. Roles that ask the same of a node, and have no holder or judge,
// are worked out once, so its time grows with the nodes times the roles that differ.
// See [Explanation.Like].
func Explain(ctx context.Context, p Problem, result Result, o ExplainOptions) ([]Explanation, error) {
	m, err := explainedModel(ctx, p, result)
	if err != nil {
		return nil, err
	}
	var roles []*role
	var shortageOf []Shortage
	for _, shortage := range result.Shortages {
		for _, name := range shortage.Roles {
			r, err := m.role(name)
			if err != nil {
				return nil, err
			}
			roles, shortageOf = append(roles, r), append(shortageOf, shortage)
		}
	}
	if roles == nil {
		return nil, nil
	}
	nodes := result.ByRole()
	sets := neediest(m.alike(roles), o.UnlikeRoles, func(n int) bool { return len(nodes[roles[n].Name]) < roles[n].Count })
	var conditions []profile.Condition
	for _, like := range sets {
		r := roles[like[0]]
		conditions = append(append(conditions, m.tests(r)...), slices.Concat(r.AnyOf...)...)
	}
	e, err := newExplainer(m, conditions, result)
	if err != nil {
		return nil, err
	}
	explanations := make([]Explanation, len(roles))
	for _, like := range sets {
		shared := e.explain(roles[like[0]], o.Misses, o.roomForMisses(len(roles)))
		for place, n := range like {
			r, x := roles[n], shared
			x.Role, x.Count, x.Filled = r.Name, r.Count, len(nodes[r.Name])
			if place > 0 {
				x.Like = shared.Role
			}
			x.takeOwnLists(len(roles), o)
			x.Hints = append(x.Hints, m.topologyHints(r, shortageOf[n])...)
			explanations[n] = x
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(explanations, func(x Explanation) bool { return x.Role == "" }), nil
}

type explainer struct {
	*model
	tested       *profile.Matcher
	matches      []uint64 // for each node in turn, its words
	wordsPerNode int
	// planned has for each node the roles that the plan gives it, as indexes in rivals.
	planned [][]int32
	rivals  []string
	// rivalNodes counts for each of those. It is all zero between roles, so that a role costs only its own rivals.
	rivalNodes  []int
	placeByName []int32
	// room is set for a packing problem. Staying says that some running seats leave it no room either.
	room       *occupancy
	staying    bool
	fixedAt    *int64 // the priority for which the room was last worked out
	vocabulary *vocabulary
	compared   int // the names that hints have looked at
}

func newExplainer(m *model, conditions []profile.Condition, result Result) (*explainer, error) {
	e := &explainer{model: m, tested: profile.NewMatcher(conditions...), placeByName: make([]int32, len(m.Nodes))}
	if m.packs() {
		var err error
		if e.room, err = newOccupancy(m, result.Assignments); err != nil {
			return nil, err
		}
		e.staying = slices.ContainsFunc(result.Shortages, func(s Shortage) bool { return s.Staying })
	}
	e.wordsPerNode = (e.tested.Len() + 63) / 64
	for place, i := range m.byName {
		e.placeByName[i] = int32(place)
	}
	e.findPlanned(result.Assignments)
	for i := range m.Nodes {
		e.matches = e.tested.AppendMatches(e.matches, m.machine(&m.Nodes[i]))
		if !m.meter.Spend(1 + e.tested.Len()) {
			return nil, m.meter.Err()
		}
	}
	return e, nil
}

func (e *explainer) findPlanned(assignments []Assignment) {
	indexes := make(map[string]int32, len(e.Nodes))
	for i, name := range e.nodeNames {
		indexes[name] = int32(i)
	}
	e.planned = make([][]int32, len(e.Nodes))
	for _, a := range assignments {
		only := []int32{int32(len(e.rivals))} // which all nodes with no other role share
		e.rivals = append(e.rivals, a.Role)
		for _, name := range a.Nodes {
			switch i, listed := indexes[name]; {
			case !listed:
			case e.planned[i] == nil:
				e.planned[i] = only
			case e.planned[i][len(e.planned[i])-1] != only[0]:
				e.planned[i] = append(e.planned[i], only[0])
			}
		}
	}
	e.rivalNodes = make([]int, len(e.rivals))
}

func (e *explainer) meets(node int32, bit int) bool {
	return e.matches[int(node)*e.wordsPerNode+bit>>6]>>(bit&63)&1 == 1
}

// A probe is a condition as the explainer tests it, and whether any node has met it.
type probe struct {
	condition profile.Condition
	bit       int
	metByAny  bool
}

// probes returns a filter's alternatives. One that is a single condition has just that.
func (e *explainer) probes(f Filter) (alternatives [][]probe) {
	if f.Untainted || f.Resource != "" {
		return nil
	}
	sets := f.AnyOf
	if sets == nil {
		sets = [][]profile.Condition{{f.Condition}}
	}
	for _, set := range sets {
		probes := make([]probe, len(set))
		for i, condition := range set {
			probes[i] = probe{condition: condition, bit: e.tested.Bit(condition)}
		}
		alternatives = append(alternatives, probes)
	}
	return alternatives
}

// failures returns how many conditions a node fails of the alternative that it is nearest to.
func (e *explainer) failures(node int32, alternatives [][]probe) (fewest int) {
	for a, probes := range alternatives {
		failed := 0
		for i := range probes {
			p := &probes[i]
			met := e.meets(node, p.bit)
			p.metByAny = p.metByAny || met
			failed += oneIf(!met)
		}
		if a == 0 || failed < fewest {
			fewest = failed
		}
	}
	return fewest
}

// explain counts the role among its own rivals, so that the work serves for like roles too.
// It ends half done if the context ends.
func (e *explainer) explain(r *role, mostMisses, room int) Explanation {
	x := Explanation{Role: r.Name}
	for _, test := range e.tests(r) {
		x.Filters = append(x.Filters, Filter{Condition: test})
	}
	if len(r.AnyOf) > 0 {
		x.Filters = append(x.Filters, Filter{AnyOf: r.AnyOf})
	}
	if e.repelsAny(r) {
		x.Filters = append(x.Filters, Filter{Untainted: true})
	}
	x.Filters = append(x.Filters, e.roomFilters(r)...)
	var probes [][][]probe
	for _, f := range x.Filters {
		probes = append(probes, e.probes(f))
	}
	near := e.newNearestMisses(r, mostMisses)
	var rivals []int32
	for i := range int32(len(e.Nodes)) {
		if !e.goesOn(r) {
			return x
		}
		n := e.sift(r, i, x.Filters, probes)
		x.tally(e.state(r, i), r)
		switch {
		case e.holds[i] == r.index:
		case n.obstacles > 0:
			near.add(n)
		default:
			x.Eligible++
			for _, rival := range e.planned[i] {
				if e.rivalNodes[rival]++; e.rivalNodes[rival] == 1 {
					rivals = append(rivals, rival)
				}
			}
		}
	}
	for _, rival := range rivals {
		x.Rivals, e.rivalNodes[rival] = append(x.Rivals, Seats{Role: e.rivals[rival], Count: e.rivalNodes[rival]}), 0
	}
	slices.SortFunc(x.Rivals, func(a, b Seats) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Role, b.Role)) })
	for _, n := range near.sorted() {
		if !e.goesOn(r) {
			return x
		}
		miss := e.describe(r, n.node)
		room -= miss.size()
		if room < 0 {
			break
		}
		x.Misses = append(x.Misses, miss)
	}
	x.MoreMisses = near.count - len(x.Misses)
	for _, p := range slices.Concat(slices.Concat(probes...)...) {
		if !p.metByAny && e.meter.Spend(1) {
			x.Hints = append(x.Hints, e.hints(p.condition)...)
		}
	}
	x.Hints = append(x.Hints, e.resourceHints(x.Filters)...)
	return x
}

// goesOn pays for a look at one node, and reports false once the context has ended.
func (e *explainer) goesOn(r *role) bool {
	const slowJudge = 1 << 14 // enough steps for a look at the context
	return e.meter.Spend(1 + len(r.tests) + len(r.AnyOf) + slowJudge*oneIf(r.Judge != nil))
}

// sift passes a node through a role's filters, and counts it in them if it is free.
func (e *explainer) sift(r *role, i int32, filters []Filter, probes [][][]probe) nearness {
	node, state, n := &e.Nodes[i], e.state(r, i), nearness{node: i}
	size := e.seatSize(r, i)
	for f := range filters {
		failed := e.failures(i, probes[f])
		if filters[f].Untainted {
			failed = len(e.repelling(r, node))
		}
		if filters[f].Resource != "" && len(size) > 0 { // these are in the same order
			failed, size = oneIf(e.room.hosts[i].fixed.left[size[0].resource] < size[0].steps), size[1:]
		}
		isCandidacy := f == 0 && r.Profile != ""
		if !isCandidacy || !e.wouldHold(r, node) {
			n.failed += failed
		}
		if state == free {
			filters[f].Meet += oneIf(failed == 0)
			filters[f].Left += oneIf(n.failed == 0)
		}
	}
	if n.failed == 0 && state != r.index && r.Judge != nil && r.Judge(*node).Refusal != "" {
		n.failed++
	}
	n.obstacles = n.failed + oneIf(state != free)
	return n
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
