package engine

import (
	"cmp"
	"iter"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A brancher finds a plan that is better than the search's, or proves that there is none, by
// branch and bound. Each node of its tree is the network with some bounds tightened:
//
//  1. Repair the flow. If there is none, or its score is no better, the node is done.
//  2. If the flow's plan is valid and as good as its bound, adopt it.
//  3. Otherwise a rule that it breaks, or a term that it underrates, offers choices that each
//     exclude that plan. Try each in turn, and take it back.
type brancher struct {
	*network
	search *search
	seen   *state // the plan of the latest flow
	rules  []Rule // in the order that they are looked at
	goal   int    // the last element of the score that counts
	// floors has what loose tiers of kind Stay must be worth, where bounds cannot say it.
	floors []stayFloor
	kept   map[int]*Kept // the term of each such tier
	// interrupted is set when a plan is adopted that changes the question.
	interrupted bool
	undo        []func()

	// Objectives narrow the bounds of a copy, which keeps its flow and potentials from one
	// node to the next.
	narrowed   *flow.Network
	costs      []flow.Costs
	loose      [][]Term
	potentials [][]int64
}

type stayFloor struct {
	keptFloor
	tier int
}

// A choice tightens some bounds. It reports false if they then contradict each other.
type choice func() bool

func newBrancher(s *search) (*brancher, error) {
	n, err := newNetwork(s.meter, s.Problem, s.claims(toBranch))
	if err != nil {
		return nil, err
	}
	n.Repair()
	n.counts, n.opened = s.counts, map[opening]bool{}
	b := &brancher{network: n, search: s, seen: s.seen, kept: map[int]*Kept{}, narrowed: n.Clone(), potentials: make([][]int64, len(s.Objectives))}
	for _, objective := range s.Objectives {
		costs, loose := n.costs(objective)
		b.costs, b.loose = append(b.costs, costs), append(b.loose, loose)
	}
	// Large pieces have the fewest places, so they fail soonest.
	size := func(rule Rule) int32 {
		if roles := rule.roles(s.Problem); len(roles) > 0 {
			return rule.piece(s.Roles[roles[0]].needs())
		}
		return 0
	}
	b.rules = slices.SortedStableFunc(slices.Values(s.Rules), func(x, y Rule) int { return cmp.Compare(size(y), size(x)) })
	return b, nil
}

// prove reports whether, in the end, no plan beats the search's on the score up to a goal.
// It looks only at plans that fill the tiers before the goal as the search's does. With a
// goal of None, it looks for any valid plan.
func (b *brancher) prove(goal int, budget int64) bool {
	b.goal, b.interrupted, b.floors = goal, false, nil
	finished := b.meter.Within(budget, func() {
		b.Try(func() bool {
			if b.restrict() {
				b.explore()
			}
			return false
		})
	})
	return finished && !b.interrupted
}

func (b *brancher) restrict() bool {
	for tier := range min(max(b.goal, 0), b.Served) {
		value := b.search.best.scoreAt(tier)
		possible, said := b.fixTier(tier, value)
		if !possible {
			return false
		}
		if !said {
			b.floors = append(b.floors, b.stayFloor(tier, value))
		}
	}
	if b.goal >= b.Served || b.isForced() {
		return true
	}
	// Later tiers would only give the search more to mend.
	for r, seats := range b.seatsOf {
		for _, s := range seats {
			if s != nil && int(b.seen.tiers[r].first()) > b.goal {
				b.atMost(s.arc, 0)
			}
		}
	}
	return true
}

func (b *brancher) stayFloor(tier int, least int64) stayFloor {
	if b.kept[tier] == nil {
		b.kept[tier] = b.keptIn(tier)
	}
	return stayFloor{keptFloor{b.kept[tier], least}, tier}
}

// meets reports whether a valid plan might lie within the bounds, and meet some floors.
func (b *brancher) meets(floors []stayFloor) bool {
	return b.feasible() && !slices.ContainsFunc(floors, func(f stayFloor) bool { return f.refutes(b.network) })
}

func (b *brancher) explore() {
	var choices []choice
	if b.goal < b.Served {
		choices = b.examineSeats()
	} else {
		choices = b.examineObjectives()
	}
	for _, choose := range choices {
		if b.interrupted || b.meter.Err() != nil {
			return
		}
		mark := len(b.undo)
		b.Try(func() bool {
			if choose() {
				b.explore()
			}
			return false
		})
		for _, undo := range b.undo[mark:] {
			undo()
		}
		b.undo = b.undo[:mark]
	}
}

// onUndo is for a choice that changes more than bounds.
func (b *brancher) onUndo(undo func()) { b.undo = append(b.undo, undo) }

func (b *brancher) examineSeats() []choice {
	floors, possible := b.floors, !b.search.found
	if b.goal != None {
		floors, possible = b.demandMore()
	}
	if !possible || !b.meets(floors) {
		return nil
	}
	if b.goal != None && b.Tiers[b.goal].Kind != Stay {
		b.Raise(b.tierArcs[b.goal])
	}
	if !b.look(b.Network) {
		return nil
	}
	if choices, broken := b.mend(floors); broken {
		return choices
	}
	b.adopt()
	if b.goal != None && !b.interrupted && !b.Tiers[b.goal].Atomic && b.Tiers[b.goal].Kind == Stay {
		return []choice{func() bool { return true }} // a floor does not make the flow keep most, so ask again
	}
	return nil
}

// demandMore asks the goal's tier for more than it has in the search's plan.
func (b *brancher) demandMore() (floors []stayFloor, possible bool) {
	switch value, t := b.search.best.scoreAt(b.goal), b.Tiers[b.goal]; {
	case t.Atomic:
		if value > 0 {
			return nil, false
		}
		possible, _ = b.fixTier(b.goal, b.seats(b.goal))
		return b.floors, possible
	case t.Kind == Stay:
		return append(slices.Clip(b.floors), b.stayFloor(b.goal, value+1)), true
	default:
		return b.floors, b.atLeast(b.tierArcs[b.goal], int32(value)+1)
	}
}

// examineObjectives compares each objective's bound with the best plan's value. A worse bound
// ends the node, an equal one leads on to the next objective, and a better one branches or adopts.
func (b *brancher) examineObjectives() []choice {
	if !b.meets(b.floors) {
		return nil
	}
	b.narrowed.CopyBounds(b.Network)
	var bounds []map[Term]int64
	for k, objective := range b.Objectives[:b.goal-b.Served+1] {
		bounds = append(bounds, b.looseBounds(b.loose[k]))
		if len(b.loose[k]) < len(objective) {
			b.potentials[k] = b.narrowed.Reoptimize(b.costs[k], b.potentials[k])
		}
		if !b.narrowed.Repair() || !b.look(b.narrowed) {
			return nil
		}
		least := b.seen.relaxedValue(objective, bounds[k])
		if least < b.search.best.value[k] {
			if choices, broken := b.mend(b.floors); broken {
				return choices
			}
			b.adopt()
			if term := b.underrated(bounds); term != nil && least < b.search.best.value[k] && !b.interrupted {
				return term.branch(b)
			}
		}
		if least > b.search.best.value[k] || b.interrupted {
			return nil
		}
	}
	return nil
}

// look reads a flow's plan, unless the work has been stopped.
func (b *brancher) look(f *flow.Network) bool {
	if b.meter.Err() == nil {
		b.seen.load(b.plan(f))
	}
	return b.meter.Err() == nil
}

func (b *brancher) adopt() {
	fixed := min(max(b.goal, 0), b.Served)
	before := b.search.best.score()[:fixed]
	b.search.consider(b.seen.plan())
	b.interrupted = !slices.Equal(before, b.search.best.score()[:fixed])
}

// mend returns the choices of a rule or a floor that the plan breaks, if there is one.
func (b *brancher) mend(floors []stayFloor) (choices []choice, broken bool) {
	for _, f := range floors {
		if b.seen.filled[f.tier] < f.least {
			return f.branch(b), true
		}
	}
	if b.seen.valid() {
		return nil, false
	}
	b.meter.Spend(4 * len(b.rules))
	for _, rule := range b.rules {
		if b.seen.trackerOf[rule].reading > 0 {
			return rule.branch(b), true
		}
	}
	return nil, true
}

// underrated returns a loose term whose value in the plan is more than its bound, or nil.
func (b *brancher) underrated(bounds []map[Term]int64) Term {
	for k := range bounds {
		for _, term := range b.loose[k] {
			if b.seen.trackerOf[term].reading > bounds[k][term] {
				return term
			}
		}
	}
	return nil
}

// What follows is for rules and terms to build their choices from.

func (b *brancher) gaugeOf(m measure) gauge { return b.seen.trackerOf[m].gauge }

// unforced returns the allocations of some roles that have more seats than they must.
func (b *brancher) unforced(roles []int32) iter.Seq[allocation] {
	return func(yield func(allocation) bool) {
		for _, r := range roles {
			for _, i := range b.seen.ofRole[r] {
				l := b.seen.allocations[i]
				if low, _ := b.Bounds(b.offer(r, l.class)); l.seats > low && !yield(l) {
					return
				}
			}
		}
	}
}

// fewerOrNot returns the choices that an allocation has fewer nodes, and that it has not.
func (b *brancher) fewerOrNot(l allocation) (fewer, not choice) {
	arc := b.offer(l.role, l.class)
	return func() bool { return b.atMost(arc, l.seats-1) }, func() bool { return b.atLeast(arc, l.seats) }
}

// offersIn returns the offer arcs of some roles in some domains.
func (b *brancher) offersIn(roles []int32, key int32, domains func(int32) bool) iter.Seq[flow.Arc] {
	return func(yield func(flow.Arc) bool) {
		for _, r := range roles {
			t := b.treeOf[r]
			b.meter.Spend(t.offers.Len())
			for e, class := range t.offers.Classes() {
				if domains(b.Keys[key].Domain[class]) && !yield(t.firstOffer+int32(e)) {
					return
				}
			}
		}
	}
}

// shut keeps some roles out of some domains.
func (b *brancher) shut(roles []int32, key int32, domains func(int32) bool) bool {
	for arc := range b.offersIn(roles, key, domains) {
		if !b.atMost(arc, 0) {
			return false
		}
	}
	return true
}

// shareRoom leaves each offer in a domain only the room that all lower bounds there leave over.
func (b *brancher) shareRoom(scope *Scope, domain, room int32) bool {
	for arc := range b.offersIn(scope.Roles, scope.Key, is(domain)) {
		low, _ := b.Bounds(arc)
		room -= low
	}
	for arc := range b.offersIn(scope.Roles, scope.Key, is(domain)) {
		if low, _ := b.Bounds(arc); !b.atMost(arc, low+room) {
			return false
		}
	}
	return true
}

func is(domain int32) func(int32) bool { return func(other int32) bool { return other == domain } }
