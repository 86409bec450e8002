package engine

import "slices"

// A tariff is the short form of offers: a few bits for each class, from which they are worked out when
// wanted. A shortlist then never lists most of a large fleet's offers, and passes over 64 at a time.
type tariff struct {
	eligible bitset
	count    int
	// preferred has the classes that meet each preference. A class's bits in those are its index in discounts.
	preferred []bitset
	discounts []int64
}

// mostPreferences keeps the discounts of a tariff few.
const mostPreferences = 5

// build makes the offers for a need. They are listed at once if a tariff cannot hold them, or would be longer.
func (c *Classes) build(o *Offers, need Need) {
	const sparsest = 32
	eligible := c.eligible(need)
	count := eligible.count()
	if need.Judge != None || len(need.Prefer) > mostPreferences || sparsest*count < len(c.Size) || count == 0 {
		o.classes = eligible.list()
		c.listCosts(o, need)
		return
	}
	t := &tariff{eligible: eligible, count: count, discounts: make([]int64, 1, 1<<len(need.Prefer))}
	for _, p := range need.Prefer {
		t.preferred = append(t.preferred, c.meeting(p.When))
		for _, others := range t.discounts {
			t.discounts = append(t.discounts, others+p.Weight)
		}
	}
	o.tariff, o.bestDiscount = t, slices.Max(t.discounts)
	o.dearest = c.dearest + max(o.bestDiscount, -slices.Min(t.discounts))
}

func (c *Classes) listCosts(o *Offers, need Need) {
	o.costs = make([]int64, len(o.classes))
	for e := 0; e < len(o.classes) && need.Judge != None; e++ {
		o.costs[e] = c.verdicts[need.Judge][o.classes[e]]
	}
	for _, p := range need.Prefer {
		met := c.meeting(p.When)
		for e, class := range o.classes {
			o.costs[e] -= p.Weight * met.has(class)
		}
	}
	for e, class := range o.classes {
		o.bestDiscount = max(o.bestDiscount, -o.costs[e])
		o.costs[e] += o.own[class]
		o.dearest = max(o.dearest, o.costs[e], -o.costs[e])
	}
}

// costByTariff is for offers that have one.
func (o *Offers) costByTariff(class int32) int64 {
	var index int64
	for k, met := range o.tariff.preferred {
		index |= met.has(class) << (k % 64) // the remainder spares a test for a long shift
	}
	return o.own[class] - o.tariff.discounts[index]
}

// having returns the offers, among the classes of one word, whose discount has some index.
func (t *tariff) having(index uint8, word int) uint64 {
	classes := t.eligible[word]
	for _, met := range t.preferred {
		classes &= met[word] ^ (uint64(index&1) - 1) // which inverts the word where the bit is zero
		index >>= 1
	}
	return classes
}

// writeCosts writes that of each offer. They must have no favours.
func (o *Offers) writeCosts(costs []int64) {
	if o.tariff == nil {
		copy(costs, o.costs)
		return
	}
	for e, class := range o.Classes() {
		costs[e] = o.costByTariff(class)
	}
}
