package engine

import (
	"cmp"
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
// One visit has those classes of a word whose offers from one tree have the same markup. Words are visited
// at once, but each by one goroutine.
type sweeper struct {
	limit func(class int32) int64
	visit func(tree, word int, classes uint64, markup int64)
}

func (s *shortlister) sweep(q duals, w sweeper) {
	var markups []markup
	for t, tree := range s.trees {
		s.meter.Spend(tree.offers.Len())
		for i := 0; tree.offers.tariff != nil && i < len(tree.offers.tariff.discounts); i++ {
			markups = append(markups, markup{q.roots[t] - tree.offers.tariff.discounts[i], t, tree.offers.tariff, uint8(i)})
		}
	}
	slices.SortStableFunc(markups, func(a, b markup) int { return cmp.Compare(a.amount, b.amount) })
	parallel.For((len(s.Size)+63)/64, pairsPerSpan/(64*len(s.trees)), func(from, to int) {
		for t, tree := range s.trees {
			if o := tree.offers; o.tariff == nil {
				first, _ := slices.BinarySearch(o.classes, int32(64*from))
				for e := first; e < len(o.classes) && int(o.classes[e]) < 64*to; e++ {
					class := o.classes[e]
					w.visit(t, int(class/64), 1<<(class%64), o.costs[e]-s.own[class]+q.roots[t])
				}
			}
		}
		for word := from; word < to && markups != nil; word++ {
			w.sweepWord(word, s.own, markups)
		}
	})
}

func (w sweeper) sweepWord(word int, own []int64, markups []markup) {
	live := uint64(1)<<min(64, len(own)-64*word) - 1
	for i := 0; i < len(markups) && live != 0; i++ {
		m := &markups[i]
		if i == 0 || m.amount != markups[i-1].amount {
			for class := range inWord(word, live) {
				live &^= uint64(oneIf(own[class]+m.amount > w.limit(class))) << (class & 63)
			}
		}
		if classes := live & m.tariff.having(m.index, word); classes != 0 {
			w.visit(m.tree, word, classes, m.amount)
		}
	}
}
