package engine

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/muster/muster/allocate/internal/parallel"
)

// The price of an offer is its cost plus its root's dual. A shortlist looks only for the offers whose
// price is near the least of their class, and a sweep finds those without a look at most others.
//
// All offers of one tree with one discount have the same markup: their price less their class's own cost.
// So a sweep takes a word of 64 classes through the markups from the lowest up. It drops each class
// as soon as the markup is past what is wanted for it, and nearly all go after the first few.

// A markup is that of a tree's offers with one of its tariff's discounts.
type markup struct {
	amount int64
	tree   int
	tariff *tariff
	index  uint8
}

// A sweeper visits at least the offers whose price is at most their class's limit, which a visit may lower.
// A tree's offers come in order of class, except within a word.
type sweeper struct {
	limit func(class int32) int64
	visit func(tree int, class int32, price int64)
}

// sweep gives each span of the classes a sweeper of its own, and sweeps them at once. It returns
// what each has come with, in order.
func sweep[T any](s *shortlister, q duals, newSweeper func() (sweeper, T)) []T {
	var markups []markup
	for t, tree := range s.trees {
		s.meter.Spend(tree.offers.Len())
		for i := 0; tree.offers.tariff != nil && i < len(tree.offers.tariff.discounts); i++ {
			markups = append(markups, markup{q.roots[t] - tree.offers.tariff.discounts[i], t, tree.offers.tariff, uint8(i)})
		}
	}
	slices.SortStableFunc(markups, func(a, b markup) int { return cmp.Compare(a.amount, b.amount) })
	return parallel.Map((len(s.Size)+63)/64, pairsPerSpan/(64*len(s.trees)), func(from, to int) T {
		w, result := newSweeper()
		for t, tree := range s.trees {
			if o := tree.offers; o.tariff == nil {
				first, _ := slices.BinarySearch(o.classes, int32(64*from))
				for e := first; e < len(o.classes) && int(o.classes[e]) < 64*to; e++ {
					w.visit(t, o.classes[e], o.costs[e]+q.roots[t])
				}
			}
		}
		for word := from; word < to && markups != nil; word++ {
			w.sweepWord(word, s.trees[0].offers.own, markups)
		}
		return result
	})
}

func (w sweeper) sweepWord(word int, own []int64, markups []markup) {
	first := int32(64 * word)
	live := uint64(1)<<min(64, len(own)-int(first)) - 1
	for i := 0; i < len(markups) && live != 0; i++ {
		m := &markups[i]
		if i == 0 || m.amount != markups[i-1].amount {
			for rest := live; rest != 0; rest &= rest - 1 {
				if class := first + int32(bits.TrailingZeros64(rest)); own[class]+m.amount > w.limit(class) {
					live &^= rest & -rest
				}
			}
		}
		for rest := live & m.tariff.having(m.index, word); rest != 0; rest &= rest - 1 {
			class := first + int32(bits.TrailingZeros64(rest))
			w.visit(m.tree, class, own[class]+m.amount)
		}
	}
}
