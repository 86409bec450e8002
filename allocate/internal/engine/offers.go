package engine

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/muster/muster/allocate/internal/parallel"
)

// Conditions are numbered as their bits in [Facts.Matches], and are in rising order.
type Conditions []int

// A Need is what a role asks of a node.
type Need struct {
	// A node must meet All, and one of AnyOf if there are any.
	All   Conditions
	AnyOf []Conditions
	// It must have a domain for each of Keys.
	Keys []int32
	// Judge is the index of a verdict that must not be Refused, or None.
	Judge  int
	Prefer []Preference
	// MayFavour lets rare preferences be favours; see favours.go. No rule may count the role by
	// domain, and the problem must not be for [Pack].
	MayFavour bool
}

// A Preference takes its weight off the cost of a node that meets it.
type Preference struct {
	When   Conditions
	Weight int64
}

// Offers are the classes that can take a role. Roles with the same need share them.
type Offers struct {
	// They have a tariff, or favours, or else a list of costs. With a tariff, classes is nil until it is asked for.
	classes []int32
	costs   []int64
	tariff  *tariff

	base         *Offers // those without the favours, if there are any
	favours      []favour
	whole        *Offers // if these are a shortlist, all that the role has
	own          []int64 // the cost of every class, before preferences and judges
	dearest      int64   // no cost is larger in size
	bestDiscount int64   // no more is taken off a class's own cost
}

// Len counts the offers.
func (o *Offers) Len() int {
	if t := o.shared().tariff; t != nil {
		return t.count
	}
	return len(o.shared().classes)
}

// Classes returns those that have an offer, in rising order. The first call is not safe for concurrent use.
func (o *Offers) Classes() []int32 {
	if o.classes == nil {
		o.list()
	}
	return o.classes
}

func (o *Offers) list() {
	if o.base != nil {
		o.classes = o.base.Classes()
	} else if o.tariff != nil {
		o.classes = o.tariff.eligible.list()
	}
}

// Eligible returns the classes that meet a need, in rising order.
func (c *Classes) Eligible(need Need) []int32 { return c.eligible(need).list() }

// eligible is the solver's only test of who can take a role.
func (c *Classes) eligible(need Need) bitset {
	met := slices.Clone(c.meeting(need.All))
	if len(need.AnyOf) > 0 {
		some := make(bitset, len(met))
		for _, alternative := range need.AnyOf {
			for w, word := range c.meeting(alternative) {
				some[w] |= word
			}
		}
		met.keep(some)
	}
	for _, key := range need.Keys {
		met.keep(c.inSomeDomain[key])
	}
	if need.Judge != None {
		met.keep(bitsetOf(c.verdicts[need.Judge], func(verdict int64) bool { return verdict != Refused }))
	}
	return met
}

// Offers returns those for a need, and whether they are new rather than shared.
func (c *Classes) Offers(need Need) (offers *Offers, isNew bool) {
	all, fresh := c.OffersOfEach([]Need{need})
	return all[0], len(fresh) > 0
}

// pairsPerSpan are enough to be worth a goroutine.
const pairsPerSpan = 1 << 17

// OffersOfEach returns those for each need, and all that are new.
func (c *Classes) OffersOfEach(needs []Need) (all, fresh []*Offers) {
	var unmet []Need
	favours := make([][]favour, len(needs))
	for k, need := range needs {
		if need.MayFavour {
			need, favours[k] = c.withoutFavours(need)
		}
		key := need.key()
		if c.offers[key] == nil {
			c.offers[key] = &Offers{own: c.cost}
			fresh, unmet = append(fresh, c.offers[key]), append(unmet, need)
		}
		all = append(all, c.offers[key])
	}
	parallel.For(len(fresh), pairsPerSpan/max(1, len(c.Size)), func(from, to int) {
		for k := from; k < to; k++ {
			c.build(fresh[k], unmet[k])
		}
	})
	for k, own := range favours {
		if own != nil {
			all[k] = all[k].favouring(own)
			fresh = append(fresh, all[k])
		}
	}
	return all, fresh
}

// key is the same for needs that differ only in the order of their lists.
func (need Need) key() string {
	parts := make([]string, 0, 1+len(need.AnyOf)+len(need.Prefer))
	add := func(kind byte, conditions Conditions, numbers ...int64) {
		part := append(make([]byte, 0, 64), kind)
		part = binary.AppendVarint(part, int64(len(conditions)))
		for _, condition := range conditions {
			part = binary.AppendVarint(part, int64(condition))
		}
		for _, number := range numbers {
			part = binary.AppendVarint(part, number)
		}
		parts = append(parts, string(part))
	}
	add('r', need.All, int64(need.Judge))
	for _, alternative := range need.AnyOf {
		add('a', alternative)
	}
	for _, key := range need.Keys {
		add('k', nil, int64(key))
	}
	for _, preference := range need.Prefer {
		add('p', preference.When, preference.Weight)
	}
	slices.Sort(parts)
	return strings.Join(parts, "")
}

// only returns the offers of the classes to keep, or the same ones if that is all.
func (o *Offers) only(keep func(class int32) bool) *Offers {
	if !slices.ContainsFunc(o.Classes(), func(class int32) bool { return !keep(class) }) {
		return o
	}
	kept := o.none()
	for e, class := range o.Classes() {
		if keep(class) {
			kept.add(class, o.costAt(e))
		}
	}
	return kept
}

// of returns the offers of some classes, which must each have one. They must have no favours.
func (o *Offers) of(classes []int32) *Offers {
	some := o.none()
	some.classes, some.costs = classes, make([]int64, len(classes))
	e := 0
	for i, class := range classes {
		some.costs[i] = o.costNear(&e, class)
	}
	return some
}

// none returns a list to add some of the offers to.
func (o *Offers) none() *Offers {
	return &Offers{own: o.own, dearest: o.dearest, bestDiscount: o.bestDiscount}
}

func (o *Offers) add(class int32, cost int64) {
	o.classes, o.costs = append(o.classes, class), append(o.costs, cost)
}

// costAt returns that of the offer with some index.
func (o *Offers) costAt(e int) int64 {
	switch {
	case o.tariff != nil:
		return o.costByTariff(o.Classes()[e])
	case o.base != nil:
		return o.base.costAt(e) - o.favourOn(o.Classes()[e])
	}
	return o.costs[e]
}

// costOf returns that of a class that has an offer.
func (o *Offers) costOf(class int32) int64 { return o.costAt(int(o.find(class))) }

// costNear returns that of a class that has an offer. It looks first just after some index, and moves that.
func (o *Offers) costNear(e *int, class int32) int64 {
	switch {
	case o.tariff != nil:
		return o.costByTariff(class)
	case o.base != nil:
		return o.base.costNear(e, class) - o.favourOn(class)
	}
	const near = 128
	if end := min(*e+near, len(o.classes)); o.classes[*e] <= class && class <= o.classes[end-1] {
		ahead, _ := slices.BinarySearch(o.classes[*e:end], class)
		*e += ahead
	} else {
		*e = int(o.find(class))
	}
	return o.costs[*e]
}

// Total returns the cost of some nodes.
func (o *Offers) Total(allocations []Allocation) (cost int64) {
	e := 0
	for i := 0; i < len(allocations) && o.dearest > 0; i++ {
		cost += int64(allocations[i].Seats) * o.costNear(&e, allocations[i].Class)
	}
	return cost
}

// cheapest returns the least cost of any offer, or zero if there is none.
func (o *Offers) cheapest() (least int64) {
	for e := range o.Len() {
		if cost := o.costAt(e); e == 0 || cost < least {
			least = cost
		}
	}
	return least
}

// Has reports whether a class is among the offers.
func (o *Offers) Has(class int32) bool {
	if t := o.shared().tariff; t != nil {
		return uint(class) < uint(64*len(t.eligible)) && t.eligible.has(class) == 1
	}
	return o.shared().find(class) != None
}

// find returns the index of a class's offer, or None.
func (o *Offers) find(class int32) int32 {
	if at, found := slices.BinarySearch(o.Classes(), class); found {
		return int32(at)
	}
	return None
}
