package engine

import (
	"slices"
	"sort"

	"github.com/muster/muster/allocate/internal/flow"
)

// A relaxation bounds the score of every valid plan, one element after another. Its network
// leaves rules out, so it allows all of those plans and some more.
type relaxation struct {
	*network
	seen *state // for reading the value of a flow
	// fixed is how the score starts in all plans that are still allowed.
	fixed score
	// next is the bound on the following element, once it is known.
	next *int64
	// wider has the bounds of the arcs from before the following objective narrowed them.
	wider *flow.Network
}

// manyPairs of a role and a class take some tens of megabytes, if each has an arc.
const manyPairs = 1 << 19

// relax starts a new relaxation.
func (s *search) relax() error {
	// Deferring limits weakens the bounds, so it is only for a network that would not be small.
	c := s.claims(toSolve)
	if c.pairsOfTrees() > manyPairs {
		c.deferLimits(make([]bool, len(s.Roles)))
	}
	n, err := newNetwork(s.meter, s.Problem, c)
	if err == nil {
		n.counts, s.relaxed = s.counts, &relaxation{network: n, seen: s.seen}
	}
	return err
}

func (c *claims) pairsOfTrees() (pairs int) {
	for _, t := range c.shareTrees() {
		pairs += t.offers.Len()
	}
	return pairs
}

// allows reports whether the relaxation can go on to plans whose score starts in some way.
func (r *relaxation) allows(start score) bool {
	return len(r.fixed) <= len(start) && slices.Equal(r.fixed, start[:len(r.fixed)])
}

// fix keeps to the plans whose score starts in some way. It reports false if there is no
// such flow.
func (r *relaxation) fix(start score) bool {
	for k := len(r.fixed); k < len(start) && r.Repair(); k++ {
		// A bound may have narrowed the network to its cheapest flows. A plan that is worse need not be among those.
		isCheapest := (k >= r.Served || r.Tiers[k].Kind == Stay) && start[k] == r.bound()
		if r.wider != nil && !isCheapest {
			r.CopyBounds(r.wider)
		}
		if k < r.Served {
			if possible, _ := r.fixTier(k, start[k]); !possible {
				return false
			}
		}
		r.fixed, r.next, r.wider = append(r.fixed, start[k]), nil, nil
	}
	return r.Repair()
}

// fixTier keeps to the flows in which a tier has some value, if bounds alone can say that. It
// reports false if they contradict it.
func (n *network) fixTier(tier int, value int64) (possible, said bool) {
	switch t := n.Tiers[tier]; {
	case t.Kind == Stay:
		return n.fixStay(tier, value)
	case t.Atomic && value < n.seats(tier):
		return n.refuse(tier), true
	}
	return n.atLeast(n.tierArcs[tier], int32(value)) && n.atMost(n.tierArcs[tier], int32(value)), true
}

// bound returns the most that the element after the fixed ones can be.
func (r *relaxation) bound() int64 {
	if r.next != nil {
		return *r.next
	}
	switch k := len(r.fixed); {
	case k >= r.Served:
		r.next = new(-r.leastValue(r.Objectives[k-r.Served]))
	case r.Tiers[k].Kind == Stay:
		r.next = new(r.mostStaying(k))
	default:
		r.next = new(r.mostSeats(k))
	}
	return *r.next
}

// allowsValue reports whether a valid plan might give a tier some value, as far as bounds can say it.
func (r *relaxation) allowsValue(tier int, value int64) (ok bool) {
	r.Try(func() bool {
		ok, _ = r.fixTier(tier, value)
		ok = ok && r.feasible()
		return false
	})
	return ok
}

func (r *relaxation) mostStaying(tier int) int64 {
	if r.Tiers[tier].Atomic {
		return r.seats(tier) * int64(oneIf(r.allowsValue(tier, r.seats(tier))))
	}
	if all := r.allHomes(tier); r.allowsValue(tier, all) {
		return all
	}
	r.wider = r.Clone()
	r.minimize(Objective{r.keptIn(tier)}, false)
	return keptFloor{Kept: r.keptIn(tier)}.worthIn(r.network)
}

func (r *relaxation) mostSeats(tier int) int64 {
	arc := r.tierArcs[tier]
	possible := func(seats int32) (ok bool) {
		r.Try(func() bool {
			ok = r.atLeast(arc, seats) && r.feasible()
			return false
		})
		return ok
	}
	if r.Tiers[tier].Atomic {
		return r.seats(tier) * int64(oneIf(possible(r.capacity(r.seats(tier)))))
	}
	r.Raise(arc)
	most := r.Flow(arc)
	if possible(most) {
		return int64(most)
	}
	return int64(sort.Search(int(most)-1, func(seats int) bool { return !possible(int32(seats) + 1) }))
}

func (r *relaxation) leastValue(objective Objective) int64 {
	_, loose := r.costs(objective)
	bounds := r.looseBounds(loose)
	if len(objective) == 0 {
		return 0
	}
	r.wider = r.Clone()
	r.minimize(objective, false)
	if r.meter.Err() != nil {
		return 0
	}
	r.seen.load(r.plan(r.Network))
	return r.seen.relaxedValue(objective, bounds)
}

// looseBounds returns the least value of each term that the network cannot express. The entry
// for nil is what they must have together, beyond that.
func (n *network) looseBounds(terms []Term) map[Term]int64 {
	bounds := make(map[Term]int64, len(terms)+1)
	bounds[nil] = n.unownedSeats(terms)
	for _, term := range terms {
		bounds[term] = term.lowerBound(n)
	}
	return bounds
}

// relaxedValue sums the terms of an objective, with the bounds in place of the loose ones.
func (s *state) relaxedValue(objective Objective, bounds map[Term]int64) (sum int64) {
	sum = bounds[nil]
	for _, term := range objective {
		value, loose := bounds[term]
		if !loose {
			value = s.trackerOf[term].reading
		}
		sum += value
	}
	return sum
}

// domainBounds returns the fewest and the most new seats that a scope can have in each
// domain. Both are indexed by the domain plus one, so that None has a place.
func (n *network) domainBounds(scope *Scope) (low, high []int64) {
	key := n.Keys[scope.Key]
	low, high = make([]int64, key.Domains+1), make([]int64, key.Domains+1)
	var counted []int32 // of each class, where several roles might take the same nodes
	if len(scope.Roles) > 1 {
		counted = make([]int32, len(n.Size))
	}
	for _, r := range scope.Roles {
		t := n.treeOf[r]
		for e, class := range t.offers.Classes() {
			least, most := n.Bounds(t.firstOffer + int32(e))
			most = min(most, n.Size[class])
			if counted != nil {
				most = min(most, n.Size[class]-counted[class])
				counted[class] += most
			}
			// The lower bound of a shared arc could be met by another role.
			low[key.Domain[class]+1] += int64(least * oneIf(len(t.roles) == 1))
			high[key.Domain[class]+1] += int64(most)
		}
		for _, h := range n.bypasses(r) {
			least, most := n.Bounds(h.arc)
			low[key.Domain[h.class]+1] += int64(least)
			high[key.Domain[h.class]+1] += int64(min(most, n.Size[h.class]))
		}
		n.meter.Spend(t.offers.Len())
	}
	return low, high
}
