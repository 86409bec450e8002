package engine

import (
	"cmp"
	"slices"
)

// Lowering what the nodes in use cost, by closing some and replacing others.

// useFewer lowers what the nodes in use cost at some prices.
func (k *packer) useFewer(e int, price func(*Host) int64, until int64) {
	place := k.order[e]
	if _, isSpend := k.termAt(place).(Spend); isSpend && k.has(Extra) {
		k.clearLater(k.neededTiers() - 1)
		defer func() {
			for tier := k.neededTiers(); tier < k.Served; tier++ {
				k.serve(tier)
			}
		}()
	}
	if k.moves != nil && k.mayGoOn(until) {
		k.drainByFewestMoves(e, price, k.partOf(k.until, 1, 2))
	}
	k.downsize(e, price)
	if !k.mayGoOn(until) {
		return
	}
	// Local search settles the easy problems before the linear program could.
	const firstShare = 16
	if !k.hadFreshStart[place] {
		k.closeNodes(e, price, 0, k.meter.Steps()+min(until-k.meter.Steps(), k.left()/firstShare))
	}
	if !k.hadFreshStart[place] && !k.isClosed(e) && k.moves == nil {
		// A small problem gets a turn in each round instead, since enumeration is likelier to end it.
		forPatterns := until
		if k.hadFreshStart[place] = k.rooms.seats > mostEnumerated; k.hadFreshStart[place] {
			forPatterns = k.partOf(k.until, 3, 4)
		}
		k.packByPatterns(e, price, forPatterns)
		k.downsize(e, price)
	}
	k.closeNodes(e, price, 0, until)
}

// downsize replaces each node by the cheapest that takes all of its seats.
func (k *packer) downsize(e int, price func(*Host) int64) {
	r := k.rooms
	spares := k.spares(price)
	for class := int32(0); class < r.reached && k.mayGoOn(k.until+grace); class++ {
		if k.used[class] == 0 {
			continue
		}
		load := slices.Clone(r.hosts[class].Room)
		for i, left := range r.leftOn(class) {
			load[i] -= left
		}
		for _, s := range spares {
			if k.meter.Spend(1); price(s.host) >= price(r.hosts[class]) {
				break
			}
			if fitting(load, s.host.Room, 1) > 0 && k.attempt(e, func() { k.moveAll(class, k.open(s)) }) {
				break
			}
		}
		k.journal = k.journal[:0]
	}
}

// A spare is some nodes of one price and room that have no seat: listed ones, or those of an entry.
type spare struct {
	host    *Host
	classes []int32
	entry   int32
}

// spares returns those that have a price, the cheapest first.
func (k *packer) spares(price func(*Host) int64) (spares []*spare) {
	r, alike := k.rooms, map[string]*spare{}
	var name []byte
	for class := range int32(len(r.Hosts)) {
		if host := &r.Hosts[class]; k.used[class] == 0 && price(host) > 0 {
			if name = appendNumbers(appendNumbers(name[:0], host.Room), []int64{price(host)}); alike[string(name)] == nil {
				alike[string(name)] = &spare{host: host, entry: None}
				spares = append(spares, alike[string(name)])
			}
			alike[string(name)].classes = append(alike[string(name)].classes, class)
		}
	}
	for entry := range r.Catalog {
		spares = append(spares, &spare{host: &r.Catalog[entry], entry: int32(entry)})
	}
	slices.SortStableFunc(spares, func(a, b *spare) int { return cmp.Compare(price(a.host), price(b.host)) })
	k.meter.Spend(len(r.Hosts) + 4*len(spares))
	return spares
}

// open returns one of a spare's nodes that still has no seat, or None.
func (k *packer) open(s *spare) int32 {
	if s.entry != None {
		return k.buy(s.entry)
	}
	for len(s.classes) > 0 {
		at := int32(k.below(len(s.classes)))
		if k.used[s.classes[at]] == 0 {
			return s.classes[at]
		}
		swapOut(&s.classes, at)
	}
	return None
}

// lift takes all seats from a node, or none if one of them is locked.
func (k *packer) lift(class int32) (lifted []allocation, ok bool) {
	for _, i := range k.ofClass[class] {
		if lifted = append(lifted, k.allocations[i]); k.movable(k.allocations[i]) < k.allocations[i].seats {
			return nil, false
		}
	}
	for _, a := range lifted {
		k.shift(a.role, class, -a.seats)
	}
	return lifted, true
}

func (k *packer) moveAll(from, to int32) {
	if to == None {
		return
	}
	lifted, _ := k.lift(from)
	for _, a := range lifted {
		k.put(a.role, to, a.seats)
	}
}

// An exchange closes one or two nodes, and may open another for less.
type exchange struct {
	closing [2]int32
	opening *spare
}

// closeNodes tries one exchange after another, each with a repair. Those get more effort the more of them fail.
// It stops if the element has a value that is enough.
func (k *packer) closeNodes(e int, price func(*Host) int64, enough, until int64) {
	const leastEffort, failuresPerDoubling, mostDoublings = 20_000, 6, 24
	// A large fleet goes on with a list that is a little stale, until one node in so many has changed.
	const staleShare = 64
	var c *closer
	for failures := 0; k.mayGoOn(until) && !k.isClosed(e) && (k.at(e) < enough || enough == 0); {
		if k.journal = k.journal[:0]; c == nil {
			c = k.newCloser(price)
		}
		x, found := c.choose()
		if !found {
			k.reshuffle(e, min(until, k.meter.Steps()+leastEffort<<min(failures, mostDoublings)))
			c, failures = nil, failures+1
			continue
		}
		doublings := min(mostDoublings, failures/failuresPerDoubling)
		if x.opening == nil && c.isUniform {
			doublings = min(mostDoublings, failures) // one is as good as another, so only effort tells
		}
		if k.attempt(e, func() { c.try(x, min(until, k.meter.Steps()+int64(leastEffort)<<doublings)) }) {
			failures = failures * 3 / 4 // the next will be nearly as hard
			if c.successes++; c.successes > len(c.open)/staleShare {
				c = nil
			} else {
				c.note(x)
			}
		} else {
			failures++
		}
	}
}

// A closer chooses exchanges.
type closer struct {
	*packer
	price     func(*Host) int64
	open      []int32 // the nodes that have a price and a seat
	spares    []*spare
	slack     []float64 // of all usable nodes, in each resource
	isUniform bool
	successes int
}

func (k *packer) newCloser(price func(*Host) int64) *closer {
	c := &closer{packer: k, price: price, spares: k.spares(price), slack: make([]float64, k.rooms.resources), isUniform: true}
	k.useAllBut(price)
	for _, class := range k.repairer.usable {
		for d, left := range k.rooms.leftOn(class) {
			c.slack[d] += float64(left)
		}
		if host := k.rooms.hosts[class]; price(host) > 0 {
			c.open = append(c.open, class)
			c.isUniform = c.isUniform && price(host) == price(k.rooms.hosts[c.open[0]])
		}
	}
	k.meter.Spend(len(k.repairer.usable))
	return c
}

// note takes an exchange that was made into account.
func (c *closer) note(x exchange) {
	for d := range c.slack {
		c.slack[d] = c.slackAfter(x, d)
	}
}

func (c *closer) slackAfter(x exchange, d int) float64 {
	slack := c.slack[d]
	for _, class := range x.closing {
		if class != None {
			slack -= float64(c.rooms.hosts[class].Room[d])
		}
	}
	if x.opening != nil {
		slack += float64(x.opening.host.Room[d])
	}
	return slack
}

// choose draws some exchanges, and takes the one that saves most for the room that it gives up and the
// seats that it unsettles.
func (c *closer) choose() (best exchange, found bool) {
	const draws, mostDraws = 40, 2000
	const percentPairs, percentReplaced = 40, 70 // of the draws: two nodes close, or one does and a cheaper opens
	r, highest := c.rooms, 0.0
	for i := 0; len(c.open) > 0 && (i < draws || !found && i < mostDraws); i++ {
		x := exchange{closing: [2]int32{c.pick(c.open), None}}
		if second := c.pick(c.open); len(c.spares) > 0 && second != x.closing[0] && c.percent(percentPairs) {
			x.closing[1] = second
		}
		var saving, load, loss float64
		for _, class := range x.closing {
			if class != None {
				saving += float64(c.price(r.hosts[class]) * int64(oneIf(c.used[class] > 0)))
				load += c.volumeOn(class)
			}
		}
		cheaper, _ := slices.BinarySearchFunc(c.spares, saving, func(s *spare, saving float64) int { return cmp.Compare(float64(c.price(s.host)), saving) })
		if cheaper > 0 && (x.closing[1] != None || c.percent(percentReplaced)) {
			x.opening = c.spares[cheaper-1-c.below(1+c.below(cheaper))]
			saving -= float64(c.price(x.opening.host))
		}
		fits := saving > 0 && c.used[x.closing[0]] > 0
		for d, slack := range c.slack {
			after := c.slackAfter(x, d)
			fits, loss = fits && after >= 0, max(loss, (slack-after)/(slack+1))
		}
		if worth := saving / (loss + load/float64(len(c.open)) + 1e-9); fits && worth > highest {
			best, found, highest = x, true, worth
		}
		c.meter.Spend(4 + 2*r.resources)
	}
	return best, found
}

func (c *closer) try(x exchange, until int64) {
	m, opened := &c.repairer, int32(None)
	if x.opening != nil {
		opened = c.packer.open(x.opening)
	}
	var lifted []allocation
	for _, class := range x.closing {
		if class != None {
			own, ok := c.lift(class)
			if lifted = append(lifted, own...); !ok {
				return
			}
		}
	}
	c.useAllBut(c.price)
	slices.SortStableFunc(lifted, func(a, b allocation) int { return c.largestFirst(a.role, b.role) })
	if opened != None {
		m.usable = append(m.usable, opened)
		for i := range lifted {
			lifted[i].seats -= c.put(lifted[i].role, opened, lifted[i].seats)
		}
	}
	if !slices.ContainsFunc(lifted, func(a allocation) bool { return !c.pushAll(a.role, a.seats) }) {
		c.repair(until)
	}
}
