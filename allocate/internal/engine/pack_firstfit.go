package engine

import (
	"cmp"
	"slices"
)

// First fit gives a role seats on shared nodes. It follows the role's ties from the outermost in, and
// within them takes the first nodes that have room.

// An area is the nodes of some domain, and the entries of the catalog whose nodes would be in it.
type area struct {
	hosts, entries []int32
	// fresh allows only one node, which is bought for it.
	fresh bool
	parts map[int32][]*area // by key
	// cursors has how many of the first nodes had no room for a shape, and places the index of each host.
	cursors map[cursorKey]cursor
	places  map[int32]int32
}

type cursorKey struct {
	shape  int32
	frugal bool
}

type cursor struct {
	gains  int64 // those of the rooms, at the time
	passed int32
}

// resume takes a cursor back to the first node that has since gained room for a role.
func (k *packer) resume(in *area, c cursor, role int32) cursor {
	r := k.rooms
	if r.gains-c.gains > int64(min(len(r.gainers), int(c.passed))) {
		return cursor{gains: r.gains}
	}
	for k.meter.Spend(int(r.gains - c.gains)); c.gains < r.gains; c.gains++ {
		class := r.gainers[c.gains%int64(len(r.gainers))]
		if fitting(r.Uses[role], r.leftOn(class), 1) == 0 {
			continue
		}
		if r.isSlot(class) {
			c.passed = min(c.passed, class+int32(len(in.hosts)-len(r.Hosts)))
			continue
		}
		if in.places == nil {
			in.places = make(map[int32]int32, len(in.hosts))
			for place, host := range in.hosts {
				in.places[host] = int32(place)
			}
		}
		if place, isIn := in.places[class]; isIn {
			c.passed = min(c.passed, place)
		}
	}
	return c
}

// A fitter is how first fit is to go about it.
type fitter struct {
	// frugal keeps off the empty nodes that have a price, and shuffled starts anywhere.
	frugal, shuffled bool
	// wanted is what the seats that are still to be placed use, for choosing what to buy.
	wanted []float64
	// turn moves on where a walk over domains starts.
	turn int
	// liked has for the offers of a role with preferences the fleet in their order.
	liked map[*Offers]*area
}

// prepareFirstFit puts first the nodes that cost nothing more, and then those with most room for their price.
func (k *packer) prepareFirstFit() {
	r := k.rooms
	k.fleet = &area{hosts: upTo(len(r.Hosts)), entries: upTo(len(r.Catalog))}
	dearness := make([]float64, len(r.Hosts))
	for i, host := range r.Hosts {
		dearness[i] = float64(cmp.Or(host.Price, host.Cost)*int64(oneIf(len(host.Homes) == 0))) / (k.volume(host.Room) + 1e-9)
	}
	slices.SortStableFunc(k.fleet.hosts, func(a, b int32) int { return cmp.Compare(dearness[a], dearness[b]) })
	k.fitter = fitter{wanted: make([]float64, r.resources), liked: map[*Offers]*area{}}
	k.ties = k.state.ties
	for role, ties := range k.ties {
		k.ties[role] = slices.DeleteFunc(ties, func(t tie) bool { return !t.indivisible && t.multiple == 0 && !t.levels && !t.optional })
	}
}

// fleetFor returns the nodes in the order that a role prefers them.
func (k *packer) fleetFor(role int32) *area {
	offers := k.Roles[role].Offers
	if offers.dearest == 0 {
		return k.fleet
	}
	if k.fitter.liked[offers] == nil {
		hosts := slices.DeleteFunc(slices.Clone(k.fleet.hosts), func(class int32) bool { return !k.canTake(role, class) })
		slices.SortStableFunc(hosts, func(a, b int32) int { return cmp.Compare(k.cost(role, a), k.cost(role, b)) })
		k.fitter.liked[offers] = &area{hosts: hosts, entries: k.fleet.entries}
		k.meter.Spend(8 * len(k.fleet.hosts))
	}
	return k.fitter.liked[offers]
}

// partsOf divides an area by a key. The nodes with no domain come last.
func (k *packer) partsOf(a *area, key int32) []*area {
	r := k.rooms
	if a.fresh {
		return []*area{a}
	}
	if a.parts[key] == nil {
		k.divide(a, key)
	}
	own := slices.DeleteFunc(slices.Clone(a.entries), func(entry int32) bool { return !r.Catalog[entry].OwnDomain[key] })
	if len(own) == 0 {
		return a.parts[key]
	}
	parts := slices.Clone(a.parts[key])
	for class := int32(len(r.Hosts)); class < r.reached; class++ {
		if _, has := slices.BinarySearch(own, r.entry(class)); has && k.used[class] > 0 {
			parts = append(parts, &area{hosts: []int32{class}})
		}
	}
	k.meter.Spend(len(parts))
	return append(parts, &area{entries: own, fresh: true})
}

func (k *packer) divide(a *area, key int32) {
	parts, byDomain := []*area{}, map[int32]*area{None: {}}
	part := func(domain int32) *area {
		if byDomain[domain] == nil {
			byDomain[domain] = &area{}
			parts = append(parts, byDomain[domain])
		}
		return byDomain[domain]
	}
	for _, class := range a.hosts {
		p := part(k.Keys[key].Domain[class])
		p.hosts = append(p.hosts, class)
	}
	for _, entry := range a.entries {
		if host := &k.rooms.Catalog[entry]; !host.OwnDomain[key] {
			p := part(k.rooms.kinds[key].Domain[host.Kind])
			p.entries = append(p.entries, entry)
		}
	}
	if none := byDomain[None]; len(none.hosts)+len(none.entries) > 0 {
		parts = append(parts, none)
	}
	if a.parts == nil {
		a.parts = map[int32][]*area{}
	}
	a.parts[key] = parts
	k.meter.Spend(2 * len(a.hosts))
}

// membersIn returns those of a tie in one part, and whether that is a domain which is there already.
func (k *packer) membersIn(t *tie, part *area) (members int32, isDomain bool) {
	domain := int32(None)
	if len(part.hosts) > 0 {
		domain = t.domainOf[part.hosts[0]]
	} else if !part.fresh {
		domain = k.rooms.kinds[t.Key].Domain[k.rooms.Catalog[part.entries[0]].Kind]
	}
	if domain == None {
		return 0, false
	}
	held, added := t.in(domain)
	return held + added, true
}

// place returns how many seats it found.
func (k *packer) place(role, seats int32, in *area, ties []tie) int32 {
	switch {
	case seats <= 0:
		return 0
	case len(ties) == 0:
		return k.firstFit(role, seats, in)
	}
	t, parts := &ties[0], k.partsOf(in, ties[0].Key)
	put := func(part *area, seats int32) int32 { return k.place(role, seats, part, ties[1:]) }
	switch {
	case t.levels:
		return k.placeLevel(t, parts, seats, put)
	case t.multiple > 0:
		return k.placeBlocks(t, parts, seats, put)
	}
	placed := k.placeWhole(t, parts, seats, put)
	for i := 0; i < len(parts) && placed < seats && t.optional; i++ {
		got := put(parts[i], seats-placed)
		if placed += got; got > 0 && parts[i].fresh {
			i--
		}
	}
	return placed
}

// rotated yields some parts, from one that moves on with each call.
func (k *packer) rotated(parts []*area, yield func(*area) bool) {
	start := k.fitter.turn
	if k.fitter.shuffled {
		start = k.below(max(1, len(parts)))
	}
	for i := range parts {
		if k.meter.Spend(1); !yield(parts[(start+i)%len(parts)]) {
			k.fitter.turn = start + i
			return
		}
	}
}

// placeWhole takes a domain that has members, or else the first that takes all the seats, or else most.
func (k *packer) placeWhole(t *tie, parts []*area, seats int32, put func(*area, int32) int32) (placed int32) {
	present := false
	for i := 0; i < len(parts) && placed < seats && k.hasMembers(t); i++ {
		if members, _ := k.membersIn(t, parts[i]); members > 0 {
			present, placed = true, placed+put(parts[i], seats-placed)
		}
	}
	if placed == seats || present && t.indivisible {
		return placed
	}
	var best *area
	var most int32
	k.rotated(parts, func(part *area) bool {
		if _, isDomain := k.membersIn(t, part); !isDomain && !part.fresh {
			return true
		}
		mark := len(k.journal)
		got := put(part, seats-placed)
		if got == seats-placed {
			placed, best = seats, nil
			return false
		}
		if k.undo(mark); got > most {
			best, most = part, got
		}
		return true
	})
	if best != nil {
		placed += put(best, seats-placed)
	}
	return placed
}

func (k *packer) hasMembers(t *tie) bool {
	return len(t.Held) > 0 || slices.ContainsFunc(t.Roles, func(r int32) bool { return k.added[r] > 0 })
}

// placeBlocks completes the blocks that are begun, and then adds whole ones.
func (k *packer) placeBlocks(t *tie, parts []*area, seats int32, put func(*area, int32) int32) (placed int32) {
	fill := func(part *area, most int32) (got int32) {
		members, _ := k.membersIn(t, part)
		whole := func(seats int32) int32 { return max(0, seats-(members+seats)%t.multiple) }
		for wanted := whole(most); wanted > 0; wanted = whole(got) {
			mark := len(k.journal)
			if got = put(part, wanted); got == whole(got) {
				return got
			}
			k.undo(mark)
		}
		return 0
	}
	for i := 0; i < len(parts) && k.hasMembers(t); i++ {
		if members, _ := k.membersIn(t, parts[i]); members%t.multiple > 0 {
			placed += fill(parts[i], min(seats-placed, t.multiple))
		}
	}
	k.rotated(parts, func(part *area) bool {
		for got := int32(1); got > 0; got *= oneIf(part.fresh) {
			got = fill(part, seats-placed)
			placed += got
		}
		return seats-placed >= t.multiple
	})
	return placed
}

// placeLevel pours the seats into the emptiest domains, like water.
func (k *packer) placeLevel(t *tie, parts []*area, seats int32, put func(*area, int32) int32) (placed int32) {
	var last []*area // no domain, or one that is yet to be bought
	for level, open := int32(0), parts; placed < seats && len(open) > 0 && k.meter.Err() == nil; {
		var next []*area
		lowest := int32(unlimited)
		k.rotated(open, func(part *area) bool {
			members, isDomain := k.membersIn(t, part)
			switch {
			case !isDomain:
				last = append(last, part)
				return true
			case members <= level && put(part, 1) == 0:
				return true
			case members <= level:
				placed, members = placed+1, members+1
			}
			next, lowest = append(next, part), min(lowest, members)
			return placed < seats
		})
		level, open = lowest, next
	}
	for _, part := range last {
		for got := int32(1); got > 0 && placed < seats; placed += got {
			// A skew is safest with one seat on each new node, and a wish is not worth buying for.
			got = put(part, max(1, (seats-placed)*oneIf(t.optional)))
		}
	}
	return placed
}

func (k *packer) firstFit(role, seats int32, in *area) (placed int32) {
	r, uses := k.rooms, k.rooms.Uses[role]
	seats = int32(min(int64(seats), max(0, r.MostSeats+1-r.seats)))
	nodes, start := int32(len(in.hosts)), int32(0)
	if len(in.entries) > 0 && !in.fresh {
		nodes += r.reached - int32(len(r.Hosts))
	}
	const fewestForCursor = 16
	hasCursor, key := nodes >= fewestForCursor && !k.fitter.shuffled, cursorKey{k.shape[role], k.fitter.frugal}
	var c cursor
	if hasCursor {
		c = k.resume(in, in.cursors[key], role)
	} else if k.fitter.shuffled && nodes > 0 {
		start = int32(k.below(int(nodes)))
	}
	first, i := c.passed, c.passed
	for ; i < nodes && placed < seats; i++ {
		class, isOpen := k.nodeOf(in, (start+i)%nodes)
		if !isOpen || fitting(uses, r.leftOn(class), 1) == 0 || !k.canTake(role, class) {
			c.passed += oneIf(c.passed == i)
		} else {
			placed += k.put(role, class, seats-placed)
		}
	}
	if k.meter.Spend(int(i-first) / 2); hasCursor {
		if in.cursors == nil {
			in.cursors = map[cursorKey]cursor{}
		}
		in.cursors[key] = c
	}
	for got := int32(1); got > 0 && placed < seats && !k.fitter.frugal; got *= oneIf(!in.fresh) {
		got = k.buyFor(role, seats-placed, in.entries)
		placed += got
	}
	return placed
}

// nodeOf counts an area's listed nodes, and then all slots. It reports whether first fit may use the node.
func (k *packer) nodeOf(in *area, i int32) (class int32, isOpen bool) {
	r := k.rooms
	if int(i) < len(in.hosts) {
		class = in.hosts[i]
		return class, !k.fitter.frugal || k.used[class] > 0 || r.hosts[class].Price == 0
	}
	class = i + int32(len(r.Hosts)-len(in.hosts))
	_, isIn := slices.BinarySearch(in.entries, r.entry(class))
	return class, isIn && k.used[class] > 0
}

// put gives a role up to so many seats on a node.
func (k *packer) put(role, class, seats int32) int32 {
	if seats = k.takes(role, class, seats); seats > 0 {
		k.shift(role, class, seats)
		for i, use := range k.rooms.Uses[role] {
			k.fitter.wanted[i] -= float64(float64(use) * float64(seats))
		}
	}
	return seats
}

// buyFor buys the node that is cheapest for the share that it holds of what is still wanted.
func (k *packer) buyFor(role, seats int32, entries []int32) int32 {
	r, best, least := k.rooms, int32(None), 0.0
	for _, entry := range entries {
		host := &r.Catalog[entry]
		if fitting(r.Uses[role], host.Room, 1) == 0 || r.bought[entry] >= host.Most || !r.Tolerated[role].Has(host.Kind) {
			continue
		}
		needed := 1.0 // nodes of this entry
		for i, wanted := range k.fitter.wanted {
			if host.Room[i] > 0 {
				needed = max(needed, wanted/float64(host.Room[i]))
			}
		}
		cost := float64(host.Price) * needed
		if k.fitter.shuffled {
			const noise = 0.25 // enough to vary the choice among entries of like value
			cost *= 1 + float64(noise*k.exponential())
		}
		if mark := len(k.journal); best == None || cost < least {
			if class := k.buy(entry); class != None && k.allowed(role, class) > 0 {
				best, least = entry, cost
			}
			k.undo(mark)
		}
	}
	if k.meter.Spend(2 * len(entries)); best == None {
		return 0
	}
	return k.put(role, k.buy(best), seats)
}
