package engine

import (
	"cmp"
	"slices"
)

// A preference that few classes meet, as for one named host, is a favour. Thousands of roles that
// differ only in their favours would each need an offer and an arc for most classes. Instead they share
// the offers that they would have without any, and each has a list of its exceptions. In a network
// those are arcs that bypass the shared tree (flow_junction.go). That is exact because a favour only ever
// lowers a cost: a cheapest flow never takes the dearer way to the same class.
type favour struct {
	class    int32
	discount int64
}

// rarity is how many times more classes there must be than meet a preference, for it to be a favour.
const rarity = 64

// withoutFavours returns a need with only its other preferences, and its favours in order of class.
func (c *Classes) withoutFavours(need Need) (Need, []favour) {
	var favours []favour
	need.Prefer = slices.DeleteFunc(slices.Clone(need.Prefer), func(p Preference) bool {
		met := c.meeting(p.When)
		if p.Weight <= 0 || rarity*met.count() > len(c.Size) {
			return false
		}
		for _, class := range met.list() {
			favours = append(favours, favour{class, p.Weight})
		}
		return true
	})
	slices.SortFunc(favours, func(a, b favour) int { return cmp.Compare(a.class, b.class) })
	return need, favours
}

// favouring returns the offers with some favours, which must be in order of class.
func (o *Offers) favouring(favours []favour) *Offers {
	own := o.none()
	own.base = o
	for _, f := range favours {
		if last := len(own.favours) - 1; last >= 0 && own.favours[last].class == f.class {
			own.favours[last].discount += f.discount
		} else if o.Has(f.class) {
			own.favours = append(own.favours, f)
		}
	}
	for _, f := range own.favours {
		own.dearest, own.bestDiscount = max(own.dearest, o.dearest+f.discount), max(own.bestDiscount, o.bestDiscount+f.discount)
	}
	if own.favours == nil {
		return o
	}
	return own
}

// shared returns the offers without their favours.
func (o *Offers) shared() *Offers { return cmp.Or(o.base, o) }

func (o *Offers) favourOn(class int32) (discount int64) {
	if at, found := slices.BinarySearchFunc(o.favours, class, func(f favour, class int32) int { return cmp.Compare(f.class, class) }); found {
		return o.favours[at].discount
	}
	return 0
}

// IsShared reports whether these are the offers of all roles with the same need, and have no favours.
func (o *Offers) IsShared() bool { return o.base == nil }

// spelledOut returns the same offers with their favours taken off their costs.
func (o *Offers) spelledOut() *Offers {
	if o.base == nil {
		return o
	}
	all := o.none()
	all.classes, all.costs = o.Classes(), make([]int64, o.Len())
	o.base.writeCosts(all.costs)
	for _, f := range o.favours {
		all.costs[o.find(f.class)] -= f.discount
	}
	return all
}

// spelledOut returns the same problem with all offers spelled out.
func (p *Problem) spelledOut() *Problem {
	spelled, offers := *p, map[*Offers]*Offers{}
	spelled.Roles = slices.Clone(p.Roles)
	for r, role := range p.Roles {
		if offers[role.Offers] == nil {
			offers[role.Offers] = role.Offers.spelledOut()
		}
		spelled.Roles[r].Offers = offers[role.Offers]
	}
	return &spelled
}
