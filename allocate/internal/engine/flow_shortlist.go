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
//  2. List each class's two best choices at those prices. Add for each role somewhat more
//     offers than it has seats: those that come nearest to being the best of their class.
//  3. Solve with the listed offers alone, which gives new prices.
//  4. If no class would now do better with an offer that was left out, the prices prove the
//     plan for the whole problem. Otherwise go back to step 2, and keep what was listed.
type shortlister struct {
	*Problem
	meter *flow.Meter
	trees []*tree
	fleet int64   // its nodes
	own   []int64 // the cost of each class
	// listed has for each tree the classes of some of its offers.
	listed []bitset
	// expectsFit says that only the cost counts, and that every seat of a scale model was filled.
	expectsFit bool
}

// suitsShortlist reports whether a shortlist is possible, and offers far outnumber nodes.
func (p *Problem) suitsShortlist() bool {
	// Below these, the rounds of a shortlist cost more than the arcs that it spares.
	const fewestPairs, pairsPerClass = 1 << 16, 8
	// The lists have a bit for each tree and class, and an arc takes about this many.
	const bitsPerArc = 256
	if !p.canShortlist() {
		return false
	}
	trees, pairs := p.claims(toSolve).shareTrees(), 0
	for _, t := range trees {
		pairs += t.offers.Len()
	}
	return pairs >= max(fewestPairs, pairsPerClass*(len(p.Size)+len(trees)), len(p.Size)*len(trees)/bitsPerArc) && pairs <= p.Pairs
}

// canShortlist reports whether every offer comes straight from a root, and one round of prices proves a plan.
func (p *Problem) canShortlist() bool {
	endsWithCost := len(p.Objectives) > 0 && slices.Equal(p.Objectives[len(p.Objectives)-1], Objective{Cost{}})
	anyAtomic := slices.ContainsFunc(p.Tiers, func(t Tier) bool { return t.Atomic && len(t.Roles) > 0 })
	return endsWithCost && !anyAtomic && !p.has(Stay) && len(p.Rules) == 0 && len(p.scoped()) == 0
}

// solveByShortlist reports false if it gave up, and the whole network must be built after all.
func solveByShortlist(meter *flow.Meter, p *Problem, trees []*tree, prove bool) (Solution, bool) {
	const mostRounds = 6 // one usually does, and three with rare preferences
	s := &shortlister{Problem: p, meter: meter, trees: trees, fleet: int64(p.nodes()), own: trees[0].offers.own}
	for range trees {
		s.listed = append(s.listed, newBitset(len(p.Size)))
	}
	s.listHomes()
	q := s.guess()
	for round := range mostRounds {
		best := s.favourites(q)
		if round == 0 && s.expectsFit {
			s.matchSeats(q, best)
		}
		s.extend(q, best, round)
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
		if t := treeOf[role]; s.trees[t].offers.Has(int32(class)) {
			s.listed[t].add(int32(class))
		}
	}
}

// proves reports whether no offer is better for its class than what the class has.
func (s *shortlister) proves(q duals) bool {
	gains := newBitset(len(s.Size))
	s.sweep(q, sweeper{
		limit: func(class int32) int64 { return q.classes[class] - 1 },
		visit: func(_, word int, classes uint64, markup int64) {
			for class := range inWord(word, classes) {
				if s.own[class]+markup < q.classes[class] {
					gains.add(class)
				}
			}
		},
	})
	return gains.count() == 0
}

// The key of an offer is its price, followed by some bits of a hash. Those
// break ties differently for each tree, which would otherwise all list the same classes.
const (
	tieBits = 8
	tieMask = 1<<tieBits - 1
)

func key(price int64, class int32, salt uint32) int64 {
	return price<<tieBits | int64(uint32(class+1)*salt>>(32-tieBits))
}

func salts(trees int) []uint32 {
	salts := make([]uint32, trees)
	for t := range salts {
		salts[t] = uint32(Mix(0, uint64(t))) | 1
	}
	return salts
}

// favourites are the two least keys of a class. With only the first, a role that is priced a
// little too low would be the only choice of far too many classes.
type favourites struct{ first, second int64 }

// noKey is above all others, and leaves room to add one.
const noKey = math.MaxInt64 / 2

func (f *favourites) consider(key int64) {
	f.first, f.second = min(f.first, key), min(f.second, max(f.first, key))
}

func (s *shortlister) favourites(q duals) []favourites {
	best, salt := slices.Repeat([]favourites{{noKey, noKey}}, len(s.Size)), salts(len(s.trees))
	s.sweep(q, sweeper{
		limit: func(class int32) int64 { return best[class].second >> tieBits },
		visit: func(t, word int, classes uint64, markup int64) {
			for class := range inWord(word, classes) {
				best[class].consider(key(s.own[class]+markup, class, salt[t]))
			}
		},
	})
	return best
}

// extend adds to each tree's list. A tree's reach is how much worse than its class's best a listed offer may be.
func (s *shortlister) extend(q duals, best []favourites, round int) {
	for class := range best {
		best[class].consider(0) // staying idle
	}
	salt, reach := salts(len(s.trees)), make([]int64, len(s.trees))
	s.eachTree(func(t int, tree *tree) {
		// The sample is of all classes, unless the offers are listed.
		offers, e, count := tree.offers, 0, len(s.Size)
		if offers.tariff == nil {
			count = offers.Len()
		}
		reach[t] = nthLeast(count, s.wanted(tree, round), func(i int) int64 {
			class := int32(i)
			if offers.tariff == nil {
				class = offers.classes[i]
			} else if !offers.Has(class) {
				return math.MaxInt64
			}
			return key(offers.costNear(&e, class)+q.roots[t], class, salt[t]) - best[class].first&^tieMask
		})
	})
	// With each root's dual lowered by its reach, every offer that is wanted is no dearer than its class's second.
	lowered := duals{roots: slices.Clone(q.roots)}
	for t := range lowered.roots {
		lowered.roots[t] -= reach[t] >> tieBits
	}
	s.sweep(lowered, sweeper{
		limit: func(class int32) int64 { return best[class].second >> tieBits },
		visit: func(t, word int, classes uint64, markup int64) {
			var wanted uint64
			for class := range inWord(word, classes) {
				key, best := key(s.own[class]+markup+reach[t]>>tieBits, class, salt[t]), &best[class]
				wanted |= uint64(oneIf(key <= max(best.second, best.first&^tieMask+reach[t]))) << (class & 63)
			}
			s.listed[t][word] |= wanted
		},
	})
}

// wanted returns how many offers a tree should have on its list: three for every two seats, and one more
// for each round that proved too short.
func (s *shortlister) wanted(t *tree, round int) int {
	const fewestOffers = 8
	nodes := min(s.sum(t.roles, (*Role).most)*int64(3+round)/2, s.fleet)
	return fewestOffers + int(nodes*int64(len(s.Size))/s.fleet)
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
	return min(least[hits-1], noKey)
}

// restricted returns the problem with only the listed offers.
func (s *shortlister) restricted() *Problem {
	p := *s.Problem
	p.Roles = slices.Clone(p.Roles)
	s.eachTree(func(t int, tree *tree) {
		offers := tree.offers.of(s.listed[t].list())
		offers.whole = tree.offers
		for _, r := range tree.roles {
			p.Roles[r].Offers = offers
		}
	})
	return &p
}

// eachTree works on several trees at once.
func (s *shortlister) eachTree(work func(t int, tree *tree)) {
	parallel.For(len(s.trees), pairsPerSpan/len(s.Size), func(from, to int) {
		for t := from; t < to; t++ {
			work(t, s.trees[t])
		}
	})
}
