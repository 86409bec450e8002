package engine

import (
	"slices"
)

// The bounds of a search on shared nodes. All are computed in integers.

// A residue is the room that is left once some of the present plan's seats are taken for holders.
type residue struct {
	*packer
	// fixed counts those seats for each role, and isFixed says whose seats that stay are among them.
	fixed   []int32
	isFixed []bool
	// room is that of each listed node, and paid says whether it has one of those seats.
	room [][]int64
	paid []bool
	// short has the tiers that are partly filled in the plans that were last asked about; see sizes.
	short []int
}

func (k *packer) residue(isFixed []bool) *residue {
	r := k.rooms
	d := &residue{k, make([]int32, len(k.Roles)), isFixed, make([][]int64, len(r.Hosts)), make([]bool, len(r.Hosts)), nil}
	for class := range r.Hosts {
		d.room[class] = r.Hosts[class].Room
	}
	for _, a := range k.allocations {
		if !isFixed[a.role] || k.staying(a) == 0 {
			continue
		}
		if !d.paid[a.class] {
			d.room[a.class], d.paid[a.class] = slices.Clone(d.room[a.class]), true
		}
		d.fixed[a.role] += k.staying(a)
		for i, use := range r.Uses[a.role] {
			d.room[a.class][i] -= use * int64(k.staying(a))
		}
	}
	k.meter.Spend(len(r.Hosts)/2 + len(k.allocations)/2)
	return d
}

// sureBefore says whose running seats all stay in each plan that is as good as the present one
// before some element.
func (k *packer) sureBefore(e int) []bool {
	sure := make([]bool, len(k.Roles))
	for _, place := range k.order[:e] {
		if roles := k.guarded(place); all(roles, func(r int32) bool { return k.stays(r) == k.running[r] }) {
			for _, r := range roles {
				sure[r] = true
			}
		}
	}
	return sure
}

// sizes returns the fewest and the most new seats that each role has in those plans.
func (d *residue) sizes(e int) (fewest, most []int32) {
	fewest, most = slices.Clone(d.fixed), make([]int32, len(d.Roles))
	for r := range most {
		most[r] = d.Roles[r].most()
	}
	d.short = nil
	for _, tier := range d.order[:e] {
		if tier >= d.Served || d.Tiers[tier].Kind == Stay {
			continue
		}
		t := d.Tiers[tier]
		if d.filled[tier] < d.full[tier] {
			d.short = append(d.short, tier)
		}
		for _, r := range t.Roles {
			before, after := d.Roles[r].span(t.Kind)
			added := d.added[r]
			switch held := d.Roles[r].Held; {
			case before == after:
			case d.filled[tier] == d.full[tier]:
				fewest[r] = max(fewest[r], after-held)
			case d.filled[tier] == 0 || len(t.Roles) == 1: // so its part of the tier is what it is now
				most[r] = min(most[r], max(added, before-held))
				fewest[r] = max(fewest[r], added*oneIf(added > before-held))
			}
		}
	}
	return fewest, most
}

func (k *packer) sizesAreSettled(e int) bool {
	return slices.Equal(k.residue(k.sureBefore(e)).sizes(e))
}

// ceiling returns the most that an element can be in those plans.
func (k *packer) ceiling(e int) int64 {
	place := k.order[e]
	if place < k.Served && !k.mayGoOn(k.until+grace) {
		return k.full[place]
	}
	d := k.residue(k.sureBefore(e))
	if place < k.Served {
		return d.mostInTier(e)
	}
	fewest, most := d.sizes(e)
	isSettled := func(r int32) bool { return d.fixed[r] >= most[r] }
	_, afterStrays := k.termAt(place - 1).(*Strays)
	var least int64
	for _, term := range k.Objectives[place-k.Served] {
		if all(term.roles(k.Problem), isSettled) {
			least += k.trackerOf[term].reading
			continue
		}
		switch t := term.(type) {
		case Spend:
			least += max(d.leastPrice(fewest, func(h *Host) int64 { return h.Price }), k.priceOfKeeping())
		case Cost:
			least += d.leastCost(fewest, most)
		case *Kept:
			for _, r := range t.roles(k.Problem) {
				least -= int64(min(most[r], d.mostStaying(r))) * t.worth(k.Problem, r)
			}
			least = max(least, -k.mostKept(t, e))
		case *Share:
			least += t.value(k.Roles[t.Role].Held + fewest[t.Role])
		case *Balance:
			least += t.least(k.rooms, fewest)
		case *Compact:
			least += max(int64(len(t.Held)), min(1, d.inDomains(&t.Scope, fewest, afterStrays && k.scoreAt(place-1) < 0)))
		case *Even:
			least += d.leastEven(t, d.inDomains(&t.Scope, fewest, afterStrays && k.scoreAt(place-1) < 0))
		}
	}
	return -least
}

// inDomains returns how many new seats of a scope are sure to be in a domain.
func (d *residue) inDomains(scope *Scope, fewest []int32, strays bool) (seats int64) {
	for _, r := range scope.Roles {
		seats += int64(fewest[r] * oneIf(!strays))
	}
	return seats
}

// leastEven pours some seats into the emptiest domains, like water.
func (d *residue) leastEven(e *Even, seats int64) (sum int64) {
	listed := d.domainsOf(&e.Scope)
	empty, levels := int64(listed.count), []int64{}
	for _, entry := range d.rooms.Catalog {
		empty += int64(entry.Most)*int64(oneIf(entry.OwnDomain[e.Key])) + 1
	}
	for domain, held := range e.Held {
		sum, levels, empty = sum+e.value(int64(held)), append(levels, int64(held)), empty-int64(oneIf(listed.has[domain]))
	}
	slices.Sort(levels)
	for level, wide := int64(0), empty; seats > 0 && wide+int64(len(levels)) > 0; level++ {
		for len(levels) > 0 && levels[0] <= level {
			wide, levels = wide+1, levels[1:]
		}
		sum, seats = sum+min(seats, wide)*e.marginal(level), seats-min(seats, wide)
	}
	return sum
}

func (k *packer) everyHost(holds func(*Host) bool) bool {
	for _, list := range [][]Host{k.rooms.Hosts, k.rooms.Catalog} {
		for i := range list {
			if !holds(&list[i]) {
				return false
			}
		}
	}
	return true
}

func (k *packer) costsNothing() bool { return k.everyHost(func(h *Host) bool { return h.Cost == 0 }) }

func (k *packer) costIsSpend() bool {
	_, spends := k.termAt(k.Served).(Spend)
	return spends && k.everyHost(func(h *Host) bool { return h.Cost == h.Price })
}

func (k *packer) hasPreferences() bool { return k.dearest() > 0 }

// leastCost adds the least that the nodes cost to the least that each seat does.
func (d *residue) leastCost(fewest, most []int32) int64 {
	if d.costIsSpend() {
		return d.value[0] + d.leastSeatCost(fewest, most)
	}
	return d.leastPrice(fewest, func(h *Host) int64 { return max(0, h.Cost) }) + d.gainOfNodes() + d.leastSeatCost(fewest, most)
}

// gainOfNodes sums the costs that are negative.
func (k *packer) gainOfNodes() (cost int64) {
	for _, host := range k.rooms.Hosts {
		cost += min(0, host.Cost)
	}
	var best int64
	for _, entry := range k.rooms.Catalog {
		best = min(best, entry.Cost)
	}
	return cost + best*int64(len(k.rooms.entries))
}

func (d *residue) leastSeatCost(fewest, most []int32) (cost int64) {
	cheapest := map[*Offers]int64{}
	for r, role := range d.Roles {
		if role.Offers.dearest == 0 {
			continue
		}
		if _, known := cheapest[role.Offers]; !known {
			cheapest[role.Offers] = role.Offers.cheapest()
		}
		for _, i := range d.ofRole[r] {
			a := d.allocations[i]
			cost += int64(d.staying(a)*oneIf(d.isFixed[r])) * d.cost(a.role, a.class)
		}
		each := cheapest[role.Offers]
		cost += min(each*int64(fewest[r]-d.fixed[r]), each*min(int64(most[r]-d.fixed[r]), d.rooms.MostSeats))
	}
	return cost
}

// mostInTier takes the least of what its roles could have if each were alone, and of what is left of
// each resource after the tiers before it.
func (d *residue) mostInTier(e int) (most int64) {
	tier := d.order[e]
	t, limits := d.Tiers[tier], map[int32]int32{}
	for _, r := range t.Roles {
		switch role := &d.Roles[r]; {
		case t.Kind == Stay:
			most += int64(min(role.needs(), d.mostStaying(r))) * d.stayWorth(tier, r)
		case d.lacking(r, t.Kind) == 0 && d.added[r] >= role.needs() || !d.mayGoOn(d.until+grace):
			most += int64(role.seats(t.Kind))
		default:
			limits[r], _ = d.alone(r, false)
			most += int64(role.filled(limits[r], t.Kind))
		}
	}
	for i, all := 0, d.volumes(); i < len(all) && t.Kind != Stay && most > d.at(e); i++ {
		most = min(most, d.seatsWithin(all[i], e, limits))
	}
	if t.Atomic && most < d.full[tier] {
		return 0
	}
	return most
}

func (d *residue) mostStaying(role int32) int32 {
	if d.stays(role) == d.running[role] {
		return d.running[role]
	}
	most, _ := d.alone(role, true)
	return most
}
