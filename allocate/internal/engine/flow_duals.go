package engine

import (
	"math"
	"slices"
	"sort"

	"github.com/muster/muster/allocate/internal/checked"
)

// duals are the potentials of all objectives folded into one number, in which a unit of cost is 1.
type duals struct {
	roots, classes []int64 // for each of a shortlister's trees, and for each class
	// ofCost has for each role its root's potential on the cost alone. It is nil in a rough guess.
	ofCost []int64
}

// fold weighs each objective above all later ones. It reports false if keys could then overflow.
func (s *shortlister) fold(n *network, potentials [][]int64) (q duals, fits bool) {
	const largestDual = math.MaxInt64 >> (tieBits + 3)
	folded, weight := make([]int64, n.Vertices()), int64(1)
	dearest := s.dearest()
	for _, potential := range slices.Backward(potentials) {
		largest := dearest
		dearest = slices.Max(append([]int64{1}, s.MoveCost...)) // an offer costs no more on any objective but the last
		for v, price := range potential {
			price -= potential[n.pool]
			largest = max(largest, price, -price)
			folded[v] += weight * price
		}
		weight, fits = checked.Mul(weight, 4*min(largest, largestDual)+1)
		if !fits || weight > largestDual {
			return duals{}, false
		}
	}
	q.classes = folded[:len(n.Size)]
	for _, t := range s.trees {
		q.roots = append(q.roots, folded[n.treeOf[t.roles[0]].root])
	}
	if ofCost := potentials[len(potentials)-1]; ofCost != nil {
		for _, t := range n.treeOf {
			q.ofCost = append(q.ofCost, ofCost[t.root]-ofCost[n.pool])
		}
	}
	return q, true
}

// guess returns duals for the roots. It solves a scale model, if that would leave each
// tree enough classes to mean something. Otherwise it guesses as [Cost.hint] does.
func (s *shortlister) guess() duals {
	// A model must be this many times smaller to pay, and keep between so many classes for each tree.
	const leastScale, fewestPerTree, plentyPerTree = 16, 16, 48
	if perTree := len(s.Size) / len(s.trees); perTree >= leastScale*fewestPerTree {
		scale := int32(leastScale)
		for perTree >= 2*int(scale)*plentyPerTree {
			scale *= 2
		}
		model := s.sample(scale)
		if n, err := newNetwork(s.meter, model, model.claims(toSolve)); err == nil {
			_, potentials := n.optimize(false)
			if q, fits := s.fold(n, potentials); fits {
				s.expectsFit = len(s.Objectives) == 1 && q.ofCost != nil && s.Served == len(s.Tiers) && n.fillsAllSeats() &&
					s.sum(s.AllRoles(), (*Role).most) <= s.fleet
				return q
			}
		}
	}
	var seats int64
	for tier := range s.Served {
		seats += s.seats(tier)
	}
	margin := s.marginalCost(int32(min(seats, unlimited)))
	var q duals
	for _, t := range s.trees {
		q.roots = append(q.roots, t.offers.bestDiscount-margin)
	}
	return q
}

// matchSeats moves all roots' duals alike, so that about as many nodes would rather have a seat than stay idle
// as there are seats. A scale model gets the duals' differences nearly right, but their level rests on the
// costs of the few nodes in it that are near the margin. It moves the classes' favourites too.
func (s *shortlister) matchSeats(q duals, best []favourites) {
	seats := s.sum(s.AllRoles(), (*Role).most)
	nodesUpTo := func(price int64) (nodes int64) {
		for class := range best {
			nodes += int64(s.Size[class]) * int64(oneIf(best[class].first>>tieBits <= price))
		}
		return nodes
	}
	if nodesUpTo(noKey>>tieBits-1) < seats {
		return
	}
	// The margin is the least price with enough nodes. It is near zero, so gallop from there, and then bisect.
	low, high := int64(-1), int64(0)
	for nodesUpTo(high) < seats {
		low, high = high, 4*high+4
	}
	for seats > 0 && nodesUpTo(low) >= seats {
		low, high = 4*low-4, low
	}
	margin := low + 1 + int64(sort.Search(int(high-low-1), func(i int) bool { return nodesUpTo(low+1+int64(i)) >= seats }))
	for t := range q.roots {
		q.roots[t] -= margin
	}
	for r := range q.ofCost {
		q.ofCost[r] -= margin
	}
	for class := range best {
		best[class].first -= margin << tieBits
		best[class].second -= margin << tieBits
	}
}

func (n *network) fillsAllSeats() bool {
	return !slices.ContainsFunc(n.seatArcs, func(s *seatArc) bool { return int64(n.Flow(s.arc)) < s.seats })
}

// sample returns the problem with one class in so many, and roles to match.
func (s *shortlister) sample(scale int32) *Problem {
	model := *s.Problem
	model.Size, model.Previous, model.Roles = sampled(s.Size, scale), sampled(s.Previous, scale), slices.Clone(s.Roles)
	own, classes := sampled(s.own, scale), upTo(len(model.Size))
	for i := range classes {
		classes[i] *= scale
	}
	shrunk := func(members int32) int32 { return int32((int64(members) + int64(scale)/2) / int64(scale)) }
	s.eachTree(func(_ int, t *tree) {
		offers := t.offers.of(those(classes, t.offers.Has))
		offers.own = own
		for e := range offers.classes {
			offers.classes[e] /= scale
		}
		for _, r := range t.roles {
			role := s.Roles[r]
			model.Roles[r] = Role{Held: shrunk(role.Held), Had: shrunk(role.Had), Count: shrunk(role.Count), Max: shrunk(role.Max), Offers: offers}
		}
	})
	return &model
}

func sampled[T any](column []T, scale int32) (some []T) {
	for class := 0; class < len(column); class += int(scale) {
		some = append(some, column[class])
	}
	return some
}
