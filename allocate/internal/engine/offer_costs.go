package engine

import "slices"

// The costs of offers have two forms. Usually a cost is the class's own, less one of a few discounts, and
// a byte for each offer says which. That takes an eighth of the memory of the other form, a list, and for
// a large fleet filling memory is the dearer part of the work.

// mostRated is how many preferences a byte has a bit for.
const mostRated = 8

// price gives offers their costs.
func (c *Classes) price(o *Offers, need Need) {
	if need.Judge != None || len(need.Prefer) > mostRated {
		c.listCosts(o, need)
		return
	}
	o.rate, o.discount = make([]uint8, len(o.Classes)), make([]int64, 1, 1<<len(need.Prefer))
	for k, p := range need.Prefer {
		met, rate := c.meeting(p.When), o.rate[:len(o.Classes)]
		for e, class := range o.Classes {
			rate[e] |= uint8(met.has(class)) << (k % mostRated)
		}
		for _, others := range o.discount {
			o.discount = append(o.discount, others+p.Weight)
		}
	}
	o.bestDiscount = slices.Max(o.discount)
	o.dearest = c.dearest + max(o.bestDiscount, -slices.Min(o.discount))
}

func (c *Classes) listCosts(o *Offers, need Need) {
	o.cost = make([]int64, len(o.Classes))
	for e := 0; e < len(o.Classes) && need.Judge != None; e++ {
		o.cost[e] = c.verdicts[need.Judge][o.Classes[e]]
	}
	for _, p := range need.Prefer {
		met := c.meeting(p.When)
		for e, class := range o.Classes {
			o.cost[e] -= p.Weight * met.has(class)
		}
	}
	for e, class := range o.Classes {
		o.bestDiscount = max(o.bestDiscount, -o.cost[e])
		o.cost[e] += o.own[class]
		o.dearest = max(o.dearest, o.cost[e], -o.cost[e])
	}
}

// costAt returns that of the offer with some index.
func (o *Offers) costAt(e int) int64 {
	switch {
	case o.rate != nil:
		return o.own[o.Classes[e]] - o.discount[o.rate[e]]
	case o.base != nil:
		return o.base.costAt(e) - o.favourOn(o.Classes[e])
	}
	return o.cost[e]
}

// writeCosts writes those of the offers between two indexes, which must have no favours.
func (o *Offers) writeCosts(from, to int, costs []int64) {
	if o.rate == nil {
		copy(costs, o.cost[from:to])
		return
	}
	classes, own, discount := o.Classes[from:to], o.own, o.discount
	costs, rate := costs[:len(classes)], o.rate[from:][:len(classes)]
	for e, class := range classes {
		costs[e] = own[class] - discount[rate[e]]
	}
}

// cheapest returns the least cost of any offer, or zero if there is none.
func (o *Offers) cheapest() (least int64) {
	for e := range o.Classes {
		if cost := o.costAt(e); e == 0 || cost < least {
			least = cost
		}
	}
	return least
}

// Total returns the cost of some nodes.
func (o *Offers) Total(allocations []Allocation) (cost int64) {
	e := 0
	for i := 0; i < len(allocations) && o.dearest > 0; i++ {
		e = o.findFrom(e, allocations[i].Class)
		cost += int64(allocations[i].Seats) * o.costAt(e)
	}
	return cost
}
