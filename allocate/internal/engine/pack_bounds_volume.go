package engine

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// A valuation gives the seats of each role a value, and says the most that each node can hold of that. The
// plainest is what they use of one resource; column generation finds sharper ones.
type valuation struct {
	seat func(role int32) int64
	// host takes a listed node's index, or that of an entry after all of those.
	host func(i int) int64
	// resource is None for any other valuation.
	resource int
}

func (d *residue) hostAt(i int) (host *Host, room []int64, copies int64) {
	if r := d.rooms; i >= len(r.Hosts) {
		host = &r.Catalog[i-len(r.Hosts)]
		return host, host.Room, int64(host.Most)
	}
	return &d.rooms.Hosts[i], d.room[i], 1
}

func (d *residue) hostCount() int { return len(d.rooms.Hosts) + len(d.rooms.Catalog) }

// volumes returns the valuation of each resource: for all roles, and for those that can take only the same nodes.
func (d *residue) volumes() (all []valuation) {
	const mostReaches = 16
	r := d.rooms
	for i := range r.resources {
		for _, example := range d.reaches[:min(len(d.reaches), mostReaches)] {
			offers := d.Roles[example].Offers
			if offers.Len() == len(r.Listed) {
				continue
			}
			all = append(all, valuation{
				func(role int32) int64 { return r.Uses[role][i] * int64(oneIf(d.Roles[role].Offers == offers)) },
				func(h int) int64 { host, room, _ := d.hostAt(h); return room[i] * int64(oneIf(offers.Has(host.Kind))) }, i,
			})
		}
		all = append(all, valuation{func(role int32) int64 { return r.Uses[role][i] }, func(h int) int64 { _, room, _ := d.hostAt(h); return room[i] }, i})
	}
	return all
}

// capacity returns the value that all nodes hold, or if a price is set, all that can be had for no more.
func (d *residue) capacity(v valuation, price int64) int64 {
	var free, priced, affordable int64
	for i := range d.hostCount() {
		host, _, copies := d.hostAt(i)
		value := v.host(i)
		if host.Price == 0 || price == None {
			free = plus(free, times(value, copies))
		} else if host.Price <= price {
			priced, affordable = plus(priced, times(value, copies)), max(affordable, times(value, (price+host.Price-1)/host.Price))
		}
	}
	d.meter.Spend(d.hostCount())
	return plus(free, min(priced, affordable))
}

// A batch is so many seats of one value.
type batch struct{ value, seats int64 }

// cheapestSeats takes up to so many seats that are worth up to so much in all, the cheapest first.
func cheapestSeats(batches []batch, seats, value int64) (taken, worth int64) {
	slices.SortFunc(batches, func(a, b batch) int { return cmp.Compare(a.value, b.value) })
	for _, b := range batches {
		n := min(b.seats, seats-taken)
		if b.value > 0 {
			n = min(n, (value-worth)/b.value)
		}
		taken, worth = taken+n, worth+n*b.value
	}
	return taken, worth
}

// seatsWithin returns the most that a tier can have, of the value that the tiers before it leave. Some
// roles have a limit on their new seats.
func (d *residue) seatsWithin(v valuation, e int, limits map[int32]int32) (most int64) {
	price := int64(None)
	if _, spends := d.termAt(d.Served).(Spend); spends && d.Tiers[d.order[e]].Kind == Extra {
		price = d.value[0]
	}
	left := d.capacity(v, price)
	if left == math.MaxInt64 {
		return unlimited * unlimited
	}
	var batches []batch
	for _, tier := range d.order[:e+1] {
		if tier >= d.Served || d.Tiers[tier].Kind == Stay {
			continue
		}
		batches = batches[:0]
		t, fixed := d.Tiers[tier], int64(0)
		for _, r := range t.Roles {
			role := &d.Roles[r]
			limit, isLimited := limits[r]
			if !isLimited {
				limit = role.most()
			}
			own := int64(role.filled(d.fixed[r], t.Kind))
			batches, fixed = append(batches, batch{v.seat(r), max(0, int64(role.filled(limit, t.Kind))-own)}), fixed+own
		}
		d.meter.Spend(4 * len(batches))
		if tier == d.order[e] {
			most, _ = cheapestSeats(batches, math.MaxInt64, left)
			return most + fixed
		}
		_, worth := cheapestSeats(batches, max(0, d.filled[tier]-fixed), left)
		left -= worth
	}
	return most
}

// leastPrice returns the least that the nodes for so many seats of each role cost.
func (d *residue) leastPrice(seats []int32, price func(*Host) int64) (least int64) {
	for _, v := range append(d.volumes(), d.fewestNodes(seats)) {
		least = max(least, d.priceOfCovering(v, seats, price))
	}
	return least
}

// fewestNodes is the valuation that counts the seats of the role that its limit per node spreads widest.
func (d *residue) fewestNodes(seats []int32) valuation {
	widest, most := int32(None), int64(1)
	for r, limit := range d.perNode() {
		if widest == None || int64(seats[r])*most > int64(seats[widest])*int64(limit) {
			widest, most = int32(r), int64(limit)
		}
	}
	return valuation{func(r int32) int64 { return int64(oneIf(r == widest)) }, func(int) int64 { return most }, None}
}

// perNode returns the most new seats that its limits let each role have on one node.
func (k *packer) perNode() []int32 {
	limits := make([]int32, len(k.Roles))
	for r := range limits {
		limits[r] = max(1, k.Roles[r].most())
	}
	for _, s := range everything[*Spread](k.Problem) {
		for _, r := range s.Roles {
			limits[r] = min(limits[r], max(1, s.Max))
		}
	}
	return limits
}

// priceOfCovering takes the nodes with most value for their price, the last of them in part, until they hold the seats.
func (d *residue) priceOfCovering(v valuation, seats []int32, price func(*Host) int64) (least int64) {
	var needed, step, sunk int64
	for r, count := range seats {
		needed = plus(needed, times(v.seat(int32(r)), int64(max(0, count-d.fixed[r]))))
	}
	// A short tier has so many seats, whichever they are.
	for _, tier := range d.short {
		var batches []batch
		t, lacking := d.Tiers[tier], d.filled[tier]
		for _, r := range t.Roles {
			own := int64(d.Roles[r].filled(seats[r], t.Kind))
			batches, lacking = append(batches, batch{v.seat(r), int64(d.Roles[r].seats(t.Kind)) - own}), lacking-own
		}
		_, worth := cheapestSeats(batches, max(0, lacking), math.MaxInt64)
		needed = plus(needed, worth)
		d.meter.Spend(4 * len(batches))
	}
	type offer struct{ price, value, copies int64 }
	var offers []offer
	for i := range d.hostCount() {
		host, _, copies := d.hostAt(i)
		switch o := (offer{price(host), v.host(i), copies}); {
		case o.price == 0 || i < len(d.paid) && d.paid[i]:
			needed, sunk = needed-min(needed, times(o.value, copies)), sunk+o.price
		case o.value > 0 && len(offers) > 0 && offers[len(offers)-1].price == o.price && offers[len(offers)-1].value == o.value:
			offers[len(offers)-1].copies += copies
		default:
			if step = gcd(step, o.price); o.value > 0 {
				offers = append(offers, o)
			}
		}
	}
	d.meter.Spend(len(seats)/2 + d.hostCount() + 4*len(offers))
	slices.SortFunc(offers, func(a, b offer) int { return compareProducts(a.price, b.value, b.price, a.value) })
	for _, o := range offers {
		whole := min(o.copies, needed/o.value)
		if least, needed = plus(least, times(whole, o.price)), needed-whole*o.value; whole < o.copies {
			high, low := bits.Mul64(uint64(needed), uint64(o.price))
			part, rest := bits.Div64(high, low, uint64(o.value))
			least = plus(least, int64(part)+int64(oneIf(rest > 0)))
			break
		}
	}
	step = max(1, step)
	return sunk + (min(least, math.MaxInt64/2)+step-1)/step*step
}
