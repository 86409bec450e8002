package engine

import (
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
	"github.com/muster/muster/allocate/internal/parallel"
)

// A shortlister solves a problem with very many offers on a network that has few of them.
// The method is column generation. When nodes all differ, each has an offer from dozens of
// roles, yet once the roles' prices are roughly known only two or three could be the best.
//
//  1. Guess the prices (flow_duals.go).
//  2. List each class's two best choices at those prices. Add for each role twice as many
//     offers as it has seats: those that come nearest to being the best of their class.
//  3. Solve with the listed offers alone, which gives new prices.
//  4. If no class would now do better with an offer that was left out, the prices prove the
//     plan for the whole problem. Otherwise go back to step 2, and keep what was listed.
type shortlister struct {
	*Problem
	meter *flow.Meter
	trees []*tree
	fleet int64 // its nodes
	// listed has for each tree the indexes of some of its offers, in rising order.
	listed [][]int32
	// expectsFit says that only the cost counts, and that every seat of a scale model was filled.
	expectsFit bool
}

// suitsShortlist reports whether a shortlist is possible, and offers far outnumber nodes.
func (p *Problem) suitsShortlist() bool {
	// Below these, the rounds of a shortlist cost more than the arcs that it spares.
	const fewestPairs, pairsPerClass = 1 << 16, 8
	if !p.canShortlist() {
		return false
	}
	trees, pairs := p.claims(toSolve).shareTrees(), 0
	for _, t := range trees {
		pairs += len(t.offers.Classes)
	}
	return pairs >= max(fewestPairs, pairsPerClass*(len(p.Size)+len(trees))) && pairs <= p.Pairs
}

// canShortlist reports whether every offer comes straight from a root, and one round of prices proves a plan.
func (p *Problem) canShortlist() bool {
	endsWithCost := len(p.Objectives) > 0 && slices.Equal(p.Objectives[len(p.Objectives)-1], Objective{Cost{}})
	anyAtomic := slices.ContainsFunc(p.Tiers, func(t Tier) bool { return t.Atomic && len(t.Roles) > 0 })
	return endsWithCost && !anyAtomic && !p.has(Stay) && len(p.Rules) == 0 && len(p.scoped()) == 0
}

// solveByShortlist reports false if it gave up, and the whole network must be built after all.
func solveByShortlist(meter *flow.Meter, p *Problem, trees []*tree, prove bool) (Solution, bool) {
	const mostRounds = 6 // two or three usually do
	s := &shortlister{Problem: p, meter: meter, trees: trees, fleet: int64(p.nodes()), listed: make([][]int32, len(trees))}
	s.listHomes()
	q := s.guess()
	for range mostRounds {
		s.extend(q)
		n, seating, potentials := s.solveRestricted(q, prove)
		if n == nil {
			break
		}
		var fits bool
		q, fits = s.fold(n, potentials)
		if !fits || meter.Err() != nil {
			break
		}
		if s.proves(q) {
			return n.solution(seating, potentials, prove), true
		}
	}
	return Solution{}, false
}

// solveRestricted returns no network if that would be too large, or if the meter has stopped.
func (s *shortlister) solveRestricted(q duals, prove bool) (*network, *seating, [][]int64) {
	restricted := s.restricted()
	n, err := newNetwork(s.meter, restricted, restricted.claims(toSolve))
	if err != nil {
		return nil, nil, nil
	}
	n.knownRoots = q.ofCost
	if !s.expectsFit {
		seating, potentials := n.optimize(prove)
		return n, seating, potentials
	}
	// Minimizing starts by taking every node from its role, so filling the seats first is wasted if all fit.
	for _, seats := range n.seatArcs {
		n.SetBounds(seats.arc, n.capacity(seats.seats), n.capacity(seats.seats))
	}
	for tier, arc := range n.tierArcs {
		n.SetBounds(arc, n.capacity(n.seatsOfTier[tier]), n.capacity(n.seatsOfTier[tier]))
	}
	costs, _ := n.costs(n.Objectives[0])
	if potential := (Cost{}).minimize(n, n.linear(&costs)); potential != nil {
		return n, n.newSeating(), [][]int64{make([]int64, n.Vertices()), potential}
	}
	s.expectsFit = false
	return s.solveRestricted(q, prove)
}

// listHomes lists the offers that keep a node in its previous role. They alone have a cost on an
// earlier objective, which keys leave out.
func (s *shortlister) listHomes() {
	treeOf := make([]int, len(s.Roles))
	for t, tree := range s.trees {
		for _, r := range tree.roles {
			treeOf[r] = t
		}
	}
	for class, role := range s.Previous {
		if role == None {
			continue
		}
		t := treeOf[role]
		if e := s.trees[t].offers.find(int32(class)); e != None {
			s.listed[t] = append(s.listed[t], e)
		}
	}
}

// proves reports whether no offer is better for its class than what the class has.
func (s *shortlister) proves(q duals) bool {
	return !slices.Contains(sweep(s, func(gains *bool, b block) {
		dual, costs, least := q.roots[b.tree], b.costs[:len(b.classes)], int64(0)
		for e, class := range b.classes {
			least = min(least, costs[e]+dual-q.classes[class])
		}
		*gains = *gains || least < 0
	}), true)
}

// A block is some offers of one tree, from the one with the index first.
type block struct {
	tree, first int
	classes     []int32
	costs       []int64
}

// sweep visits every offer, a block at a time. It takes all trees through one run of classes before the
// next, so that what is known of those stays in the cache. Spans of runs are swept at once, and
// each has a result of its own.
func sweep[T any](s *shortlister, visit func(result *T, b block)) []T {
	const classesPerRun = 1 << 11
	results := parallel.Map(len(s.Size), pairsPerSpan/len(s.trees), func(from, to int) (result T) {
		next, room := make([]int, len(s.trees)), make([]int64, min(classesPerRun, to-from))
		for t, tree := range s.trees {
			next[t], _ = slices.BinarySearch(tree.offers.Classes, int32(from))
		}
		for ; from < to; from += classesPerRun {
			for t, tree := range s.trees {
				first, rest, size := next[t], tree.offers.Classes[next[t]:], 0
				for end := int32(min(from+classesPerRun, to)); size < len(rest) && rest[size] < end; {
					size++
				}
				tree.offers.writeCosts(first, first+size, room)
				visit(&result, block{t, first, rest[:size], room[:size]})
				next[t] += size
			}
		}
		return result
	})
	for _, tree := range s.trees {
		s.meter.Spend(len(tree.offers.Classes))
	}
	return results
}

// The key of an offer is its cost plus its root's dual, followed by some bits of a hash. Those
// break ties differently for each tree, which would otherwise all list the same classes.
const (
	tieBits = 8
	tieMask = 1<<tieBits - 1
)

func key(cost, dual int64, class int32, salt uint32) int64 {
	return (cost+dual)<<tieBits | int64(uint32(class+1)*salt>>(32-tieBits))
}

func salt(tree int) uint32 { return uint32(Mix(0, uint64(tree))) | 1 }

// favourites are the two least keys of a class. Staying idle has the key zero. With only the
// first, a role that is priced a little too low would be the only choice of far too many classes.
type favourites struct{ first, second int64 }

func (s *shortlister) favourites(q duals) []favourites {
	best := slices.Repeat([]favourites{{0, math.MaxInt64}}, len(s.Size))
	sweep(s, func(_ *struct{}, b block) {
		dual, salt, costs := q.roots[b.tree], salt(b.tree), b.costs[:len(b.classes)]
		for e, class := range b.classes {
			key, was := key(costs[e], dual, class, salt), &best[class]
			was.first, was.second = min(was.first, key), min(was.second, max(was.first, key))
		}
	})
	return best
}

// extend adds to each tree's list.
func (s *shortlister) extend(q duals) {
	best, farthest := s.favourites(q), make([]int64, len(s.trees))
	for t, tree := range s.trees {
		offers, dual, salt := tree.offers, q.roots[t], salt(t)
		farthest[t] = nthLeast(len(offers.Classes), s.wanted(tree), func(e int) int64 {
			return key(offers.costAt(e), dual, offers.Classes[e], salt) - best[offers.Classes[e]].first&^tieMask
		})
	}
	type found struct {
		ofTree [][]int32
		room   []int32
	}
	spans := sweep(s, func(f *found, b block) {
		if f.ofTree == nil {
			f.ofTree = make([][]int32, len(s.trees))
		}
		f.room = slices.Grow(f.room[:0], len(b.classes))
		dual, salt, costs, farthest := q.roots[b.tree], salt(b.tree), b.costs[:len(b.classes)], farthest[b.tree]
		// Each index is written, and the next overwrites it unless it is kept.
		indexes, kept := f.room[:len(b.classes)], int32(0)
		for e, class := range b.classes {
			key, best := key(costs[e], dual, class, salt), &best[class]
			indexes[kept] = int32(b.first + e)
			kept += oneIf(key <= max(best.second, best.first&^tieMask+farthest))
		}
		f.ofTree[b.tree] = append(f.ofTree[b.tree], indexes[:kept]...)
	})
	lists := make([][]int32, len(spans))
	for t := range s.trees {
		for k, f := range spans {
			lists[k] = f.ofTree[t]
		}
		s.listed[t] = union(s.listed[t], slices.Concat(lists...))
	}
}

// wanted returns how many offers a tree should have on its list.
func (s *shortlister) wanted(t *tree) int {
	const fewestOffers, offersPerSeat = 8, 2
	return fewestOffers + int(min(offersPerSeat*s.sum(t.roles, (*Role).most), s.fleet)*int64(len(s.Size))/s.fleet)
}

// nthLeast estimates the nth least of some values from a sample of them, in which it
// is among the first few.
func nthLeast(count, n int, value func(int) int64) int64 {
	const fewestHits, mostHits = 4, 32
	hits := min(max(n/16, fewestHits), mostHits)
	var room [mostHits]int64
	least := room[:hits]
	for i := range least {
		least[i] = math.MaxInt64
	}
	for i, stride := 0, (n+hits-1)/hits; i < count; i += stride {
		v, at := value(i), hits-1
		if v >= least[at] {
			continue
		}
		for ; at > 0 && least[at-1] > v; at-- {
			least[at] = least[at-1]
		}
		least[at] = v
	}
	return min(least[hits-1], math.MaxInt64/2) // which leaves room to add a key
}

// union merges two rising lists. It may return the second.
func union(a, b []int32) []int32 {
	if len(a) == 0 {
		return slices.Clip(b)
	}
	both := make([]int32, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		next := min(a[0], b[0])
		both, a, b = append(both, next), a[oneIf(a[0] == next):], b[oneIf(b[0] == next):]
	}
	return append(append(both, a...), b...)
}

// restricted returns the problem with only the listed offers.
func (s *shortlister) restricted() *Problem {
	p := *s.Problem
	p.Roles = slices.Clone(p.Roles)
	for t, tree := range s.trees {
		offers := tree.offers.at(s.listed[t])
		for _, r := range tree.roles {
			p.Roles[r].Offers = offers
		}
	}
	return &p
}
