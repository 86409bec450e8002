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
	// Classes is in rising order.
	Classes []int32

	// Unless there are favours, they have a cost each, or a rate that indexes discount; see offer_costs.go.
	cost, discount []int64
	rate           []uint8

	base         *Offers // those without the favours, if there are any
	favours      []favour
	whole        *Offers // if these are a shortlist, all that the role has
	own          []int64 // the cost of every class, before preferences and judges
	dearest      int64   // no cost is larger in size
	bestDiscount int64   // no more is taken off a class's own cost
}

// Eligible returns the classes that meet a need, in rising order. It is the solver's
// only test of who can take a role.
func (c *Classes) Eligible(need Need) []int32 {
	met := c.meeting(need.All)
	if len(need.AnyOf) > 0 {
		some := make(bitset, len(met))
		for _, alternative := range need.AnyOf {
			for w, word := range c.meeting(alternative) {
				some[w] |= word & met[w]
			}
		}
		met = some
	}
	list := met.list()
	for _, key := range need.Keys {
		domainOf := c.Keys[key].Domain
		list = slices.DeleteFunc(list, func(class int32) bool { return domainOf[class] == None })
	}
	if need.Judge != None {
		verdicts := c.verdicts[need.Judge]
		list = slices.DeleteFunc(list, func(class int32) bool { return verdicts[class] == Refused })
	}
	if len(list) < cap(list)/2 { // the limit on pairs counts only those that are left
		return slices.Clone(list)
	}
	return slices.Clip(list)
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
			fresh[k].Classes = c.Eligible(unmet[k])
			c.price(fresh[k], unmet[k])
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
	if !slices.ContainsFunc(o.Classes, func(class int32) bool { return !keep(class) }) {
		return o
	}
	kept := o.none()
	for e, class := range o.Classes {
		if keep(class) {
			kept.add(class, o.costAt(e))
		}
	}
	return kept
}

// at returns the offers with some indexes, as a shortlist.
func (o *Offers) at(indexes []int32) *Offers {
	some := o.none()
	some.whole, some.Classes = o, picked(o.Classes, indexes)
	some.cost, some.rate, some.discount = picked(o.cost, indexes), picked(o.rate, indexes), o.discount
	return some
}

// picked returns some items of a list, or nil if that is nil.
func picked[T any](list []T, indexes []int32) []T {
	if list == nil {
		return nil
	}
	some := make([]T, len(indexes))
	for i, e := range indexes {
		some[i] = list[e]
	}
	return some
}

// none returns a list to add some of the offers to.
func (o *Offers) none() *Offers {
	return &Offers{own: o.own, dearest: o.dearest, bestDiscount: o.bestDiscount}
}

func (o *Offers) add(class int32, cost int64) {
	o.Classes, o.cost = append(o.Classes, class), append(o.cost, cost)
}

// findFrom is find for a class that has an offer, which is likely to come soon after another.
func (o *Offers) findFrom(other int, class int32) int {
	const near = 128
	if end := min(other+near, len(o.Classes)); o.Classes[other] <= class && class <= o.Classes[end-1] {
		at, _ := slices.BinarySearch(o.Classes[other:end], class)
		return other + at
	}
	return int(o.find(class))
}

// Has reports whether a class is among the offers.
func (o *Offers) Has(class int32) bool { return o.find(class) != None }

// find returns the index of a class's offer, or None.
func (o *Offers) find(class int32) int32 {
	if at, found := slices.BinarySearch(o.Classes, class); found {
		return int32(at)
	}
	return None
}
