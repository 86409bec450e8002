package engine

import "slices"

// An enumerator tries every plan of a small problem on shared nodes, one role after another. It
// skips those that cannot beat the best, and those that differ from another only by two like nodes or roles.
type enumerator struct {
	*packer
	until int64
	roles []int32 // those that have seats to place
	// closing has for each of those the rules that no later one can mend.
	closing [][]*tracker
	// twin has for each listed node an earlier one that is just like it, or None.
	twin []int32
	// twinRole has for each of the roles an earlier one that is just like it, or None.
	twinRole []int32
	// cheapest has the least that a seat of each role can cost, if that is below zero.
	cheapest []int64
	nodeGain int64

	best      score
	bestFound *Packing
}

// mostEnumerated is the seats beyond which there is no hope of trying every plan.
const mostEnumerated = 40

// fewHosts is the nodes on which even many seats lie in few ways.
const fewHosts = 8

// enumerate proves the plan best, or finds one that is, if that takes no longer than until the meter shows so much.
func (k *packer) enumerate(until int64) {
	open := k.firstOpen()
	if open == None {
		return
	}
	k.proved = k.enumerateAround(k.sureBefore(open), until)
}

// enumerateAround leaves alone the seats that stay of some roles. It reports whether it has tried all else.
func (k *packer) enumerateAround(fixed []bool, until int64) bool {
	d, seats := k.residue(fixed), int64(0)
	if k.rooms.seats-sumOf(d.fixed) > 2*mostEnumerated && len(k.rooms.Hosts) > fewHosts {
		return false
	}
	n := &enumerator{packer: k, until: until, best: k.scoreUpTo(len(k.order)), nodeGain: k.gainOfNodes()}
	for r := range int32(len(k.Roles)) {
		if k.Roles[r].most() > d.fixed[r] && len(n.roles) <= mostEnumerated {
			most, _ := d.alone(r, false)
			n.roles, seats = append(n.roles, r), seats+int64(most-d.fixed[r])
		}
	}
	if len(n.roles) > mostEnumerated || seats > 2*mostEnumerated && len(k.rooms.Hosts) > fewHosts {
		return false
	}
	n.bestFound = k.packing()
	for _, r := range n.roles {
		k.takeFrom(r, func(a allocation) int32 { return a.seats - k.staying(a)*oneIf(fixed[r]) })
	}
	n.prepare()
	n.explore(0, 0, 0)
	k.loadPacking(n.bestFound)
	return k.mayGoOn(until)
}

func (n *enumerator) prepare() {
	n.closing, n.cheapest = make([][]*tracker, len(n.roles)), make([]int64, len(n.roles))
	for _, rule := range n.Rules {
		roles := rule.roles(n.Problem)
		_, isSkew := rule.(*Skew)
		for i, r := range slices.Backward(n.roles) {
			// What is bought later may change which domains a skew counts, though only for the worse.
			if slices.Contains(roles, r) && (!isSkew || len(n.rooms.Catalog) == 0) {
				n.closing[i] = append(n.closing[i], n.trackerOf[rule])
				break
			}
		}
	}
	for i, r := range n.roles {
		n.cheapest[i] = min(0, n.Roles[r].Offers.cheapest())
	}
	n.findTwins()
	for i, r := range n.roles {
		twin := int32(None)
		for _, earlier := range n.roles[:i] {
			if n.areAlike(earlier, r) {
				twin = earlier
			}
		}
		n.twinRole = append(n.twinRole, twin)
	}
}

// areAlike holds for roles that have no seat yet, and that every rule and term counts both or neither of.
func (n *enumerator) areAlike(a, b int32) bool {
	return n.Roles[a] == n.Roles[b] && n.Roles[a].Held+n.running[a]+n.running[b] == 0 && n.tiers[a] == n.tiers[b] && n.shape[a] == n.shape[b] &&
		slices.Equal(n.trackers[a], n.trackers[b]) && (n.Leeway == nil || n.Leeway[a] == n.Leeway[b])
}

// firstFor returns the first class to try for one of the roles: its twin's first listed node. Read as a matrix of
// roles by nodes, some best plan has both its like rows and its like columns in falling order, so this
// agrees with the order in which like nodes are opened.
func (n *enumerator) firstFor(at int) int32 {
	if at == len(n.roles) || n.twinRole[at] == None {
		return 0
	}
	first := int32(len(n.rooms.Hosts))
	for _, i := range n.ofRole[n.twinRole[at]] {
		first = min(first, n.allocations[i].class)
	}
	return first
}

// findTwins takes nodes to be alike if they are in the same domains, or each in one of its own with no holder.
func (n *enumerator) findTwins() {
	r := n.rooms
	isShared := make([]map[int32]bool, len(n.Keys))
	for key := range isShared {
		isShared[key] = map[int32]bool{None: true}
		for _, entry := range r.Catalog {
			isShared[key][r.kinds[key].Domain[entry.Kind]] = true
		}
	}
	for _, m := range n.scoped() {
		for domain := range m.scope().Held {
			isShared[m.scope().Key][domain] = true
		}
	}
	last := map[string]int32{}
	for class := range int32(len(r.Hosts)) {
		host := &r.Hosts[class]
		name := appendNumbers(nil, slices.Concat(host.Room, host.Slack, []int64{host.Price, host.Cost, int64(class+1) * int64(oneIf(len(host.Homes) > 0))}))
		for key := range n.Keys {
			domain := n.Keys[key].Domain[class]
			if !isShared[key][domain] && len(n.inDomain[key][domain]) == 1 {
				domain = None - 1
			}
			name = appendNumbers(name, []int32{domain})
		}
		for _, role := range n.AllRoles() {
			canTake := n.canTake(role, class)
			if name = append(name, byte(oneIf(canTake)+oneIf(r.Tolerated[role].Has(host.Kind)))); canTake {
				name = appendNumbers(name, []int64{n.cost(role, class)})
			}
		}
		n.twin = append(n.twin, last[string(name)]-1)
		last[string(name)] = class + 1
		n.meter.Spend(len(name))
	}
}

// explore gives one of the roles more seats from some class on, or from some entry of the catalog on.
func (n *enumerator) explore(at int, from, entry int32) {
	if !n.mayGoOn(n.until) || !n.mayBeBetter(at) {
		return
	}
	if at == len(n.roles) {
		if n.valid() {
			n.best, n.bestFound = n.scoreUpTo(len(n.order)), n.packing()
		}
		return
	}
	r, role := n.rooms, n.roles[at]
	try := func(class, next, entry int32) {
		for seats := n.takes(role, class, n.Roles[role].most()-n.added[role]); seats > 0 && n.mayGoOn(n.until); seats-- {
			mark := len(n.journal)
			n.shift(role, class, seats)
			n.explore(at, next, entry)
			n.undo(mark)
		}
	}
	for class := from; class < r.reached && n.added[role] < n.Roles[role].most(); class++ {
		if n.meter.Spend(1); n.used[class] > 0 || !r.isSlot(class) && (n.twin[class] == None || n.used[n.twin[class]] > 0) {
			try(class, class+1, 0)
		}
	}
	for ; int(entry) < len(r.Catalog) && n.added[role] < n.Roles[role].most(); entry++ {
		mark := len(n.journal)
		if class := n.buy(entry); class != None {
			try(class, unlimited, entry)
		}
		n.undo(mark)
	}
	if !slices.ContainsFunc(n.closing[at], func(t *tracker) bool { return t.reading > 0 }) {
		n.explore(at+1, n.firstFor(at+1), 0)
	}
}

// mayBeBetter compares the best score with one that no plan from here exceeds.
func (n *enumerator) mayBeBetter(at int) bool {
	for e, place := range n.order {
		if most := n.atBest(place, at); most != n.best[e] {
			return most > n.best[e]
		}
	}
	return false
}

// atBest relies on every term but Kept and Cost only growing with more seats.
func (n *enumerator) atBest(place, at int) (most int64) {
	rest := n.roles[at:]
	n.meter.Spend(1 + len(rest)/2)
	couldStay := func(r int32) int64 { return int64(min(n.Roles[r].most()-n.added[r], n.running[r]-n.stays(r))) }
	if place < n.Served {
		t := &n.Tiers[place]
		most = n.filled[place]
		for _, r := range rest {
			switch role := &n.Roles[r]; {
			case int(n.tiers[r][t.Kind]) != place:
			case t.Kind == Stay:
				most += couldStay(r) * n.stayWorth(place, r)
			default:
				most += int64(role.seats(t.Kind) - role.filled(n.added[r], t.Kind))
			}
		}
		return most * int64(oneIf(!t.Atomic || most >= n.full[place]))
	}
	most = n.scoreAt(place)
	switch term := n.termAt(place).(type) {
	case *Kept:
		for _, r := range rest {
			if _, counts := slices.BinarySearch(term.Roles, r); counts || term.Roles == nil {
				most += couldStay(r) * term.worth(n.Problem, r)
			}
		}
	case Cost:
		for i, r := range rest {
			most -= n.cheapest[at+i] * min(int64(n.Roles[r].most()-n.added[r]), n.rooms.MostSeats)
		}
		most -= n.nodeGain * int64(oneIf(len(rest) > 0))
	}
	return most
}
