package engine

import (
	"cmp"
	"slices"
)

// A placer gives a role seats greedily. It follows the role's ties from the outermost in,
// and at each takes the tightest domain that has enough: best fit. It builds first plans, and puts
// down what the local search has picked up.
type placer struct {
	*state
	random
	// harm, if set, says how much it costs to push a seat out of a class.
	harm func(class int32) int64

	// These are stacks, since placing is recursive.
	sites   []site
	classes []int32
	siteOf  []int32 // for each domain, its index in a survey, plus one
}

// A site is what one domain offers a role. The compiler keeps a struct in registers only if it has
// at most four fields, so the counts have one of their own.
type site struct {
	domain, example int32
	vacancies
}

type vacancies struct {
	idle  int32 // seats that the role could take as things are
	all   int32 // and those that it could push others out of
	homes int32 // idle ones where it runs
}

// A request asks for seats among some classes.
type request struct {
	role, seats int32
	among       []int32
	// first, unless None, is a class whose domains are tried before all others.
	first int32
	// push lets the role take nodes that are in use, if too few are idle.
	push bool
}

func newPlacer(s *state) *placer { return &placer{state: s, siteOf: make([]int32, len(s.zeros)+1)} }

// anywhere places so many seats of a role among all of its offers.
func (p *placer) anywhere(role, seats int32, push bool) {
	p.place(request{role, seats, p.Roles[role].Offers.Classes(), None, push}, p.ties[role])
}

// place returns how many seats it found.
func (p *placer) place(r request, ties []tie) int32 {
	if r.seats <= 0 {
		return 0
	}
	if len(ties) == 0 || len(r.among) == 1 && r.push {
		return p.takeSeats(r)
	}
	start := len(p.sites)
	placed := ties[0].moves.place(p, r, ties, p.survey(r, ties))
	p.sites = p.sites[:start]
	return placed
}

// survey lists the domains of the first tie. If an inner tie asks for blocks, it counts
// only the seats that make up whole ones.
func (p *placer) survey(r request, ties []tie) []site {
	start := len(p.sites)
	for _, class := range r.among {
		if room := p.room(r.role, class); room > 0 {
			idle, all := min(room, p.idle(class)), p.Size[class]-p.count(r.role, class)
			p.sites = append(p.sites, site{None, class, vacancies{idle, min(room, all), idle * oneIf(p.Previous[class] == r.role)}})
		}
	}
	p.meter.Spend(3 * len(r.among))
	for i := len(ties) - 1; i >= 0; i-- {
		if i == 0 || ties[i].multiple > 0 {
			p.mergeSites(start, &ties[i])
		}
	}
	return p.sites[start:]
}

func (p *placer) mergeSites(start int, t *tie) {
	merged := p.sites[start:start]
	for _, s := range p.sites[start:] {
		s.domain = t.domainOf[s.example]
		if at := p.siteOf[s.domain+1]; at > 0 {
			into := &merged[at-1]
			into.idle, into.all, into.homes = into.idle+s.idle, into.all+s.all, into.homes+s.homes
			continue
		}
		merged = append(merged, s)
		p.siteOf[s.domain+1] = int32(len(merged))
	}
	for i := range merged {
		s := &merged[i]
		p.siteOf[s.domain+1] = 0
		s.idle, s.all = t.roundDown(s.example, s.idle), t.roundDown(s.example, s.all)
	}
	p.sites = p.sites[:start+len(merged)]
}

// best returns the site with the highest rank above zero, or nil. Ties go to any of them.
func (p *placer) best(sites []site, rank func(*site) int64) (best *site) {
	var highest int64
	offset := p.below(max(1, len(sites)))
	for _, part := range [...][]site{sites[offset:], sites[:offset]} {
		for i := range part {
			if r := rank(&part[i]); r > highest {
				best, highest = &part[i], r
			}
		}
	}
	p.meter.Spend(len(sites))
	return best
}

// Ranks for best. Each outweighs any number of seats, and all those before it.
const (
	rankFits    = 1 << 32
	rankPresent = 1 << 34
	rankHome    = 1 << 36 // for each seat that stays
	rankFirst   = 1 << 62
)

// fit ranks the tightest of the sites that have enough above the roomiest of those that do not.
// Of the former, those where more seats stay come first.
func (s *site) fit(wanted int32) int64 {
	if s.idle >= wanted {
		return 2*rankFits - int64(s.idle) + rankHome*int64(min(s.homes, 1<<24))
	}
	return int64(s.idle)
}

// placeParts divides a request among domains, in the order of a rank. It pushes last.
func (p *placer) placeParts(r request, ties []tie, sites []site, rank func(s *site, wanted int32) int64) (placed int32) {
	t, least := &ties[0], int32(1)
	for _, inner := range ties {
		least = max(least, inner.multiple)
	}
	take := func(s *site, seats int32, push bool) {
		seats = t.roundDown(s.example, min(seats, r.seats-placed))
		got := p.placeIn(r, ties, s, seats, push)
		placed += got
		s.idle, s.all = 0, (s.all-got)*oneIf(got > 0)
	}
	if r.first != None {
		if at := slices.IndexFunc(sites, func(s site) bool { return s.domain == t.domainOf[r.first] }); at >= 0 {
			take(&sites[at], max(sites[at].idle, least*oneIf(r.push)), r.push)
		}
	}
	for placed < r.seats {
		s := p.best(sites, func(s *site) int64 { return rank(s, r.seats-placed) })
		if s == nil {
			break
		}
		take(s, s.idle, false)
	}
	for placed < r.seats && r.push {
		s := p.best(sites, func(s *site) int64 { return int64(oneIf(s.all > 0) * (1 + oneIf(t.members(s.example) > 0))) })
		if s == nil {
			break
		}
		take(s, s.all, true)
	}
	return placed
}

// placeIn goes on with the inner ties, within one site.
func (p *placer) placeIn(r request, ties []tie, s *site, seats int32, push bool) int32 {
	start, domainOf := len(p.classes), ties[0].domainOf
	among := r.among
	if s.domain != None && len(among) == p.Roles[r.role].Offers.Len() {
		among = p.inDomain[ties[0].Key][s.domain] // which is shorter, and as good
	}
	for _, class := range among {
		if domainOf[class] == s.domain {
			p.classes = append(p.classes, class)
		}
	}
	r.seats, r.among, r.push = seats, p.classes[start:], push
	placed := p.place(r, ties[1:])
	p.classes = p.classes[:start]
	return placed
}

// takeSeats is the innermost step, where no tie is left.
func (p *placer) takeSeats(r request) (placed int32) {
	take := func(class, available int32) {
		if seats := min(r.seats-placed, available, p.room(r.role, class)); seats > 0 {
			p.shift(r.role, class, seats)
			placed += seats
		}
	}
	start := len(p.classes)
	if len(r.among) > 1 || !r.push {
		idle := p.idleInOrder(r)
		for i := 0; i < len(idle) && placed < r.seats; i++ {
			take(idle[i], p.idle(idle[i]))
		}
	}
	if r.push && len(r.among) > 0 && placed < r.seats {
		among, offset := r.among, max(0, slices.Index(r.among, r.first))
		if p.harm != nil {
			among, offset = p.leastHarmFirst(among), 0
		}
		for i := 0; i < len(among) && placed < r.seats; i++ {
			class := among[(i+offset)%len(among)]
			take(class, p.Size[class]-p.count(r.role, class))
		}
	}
	p.classes = p.classes[:start]
	return placed
}

// idleInOrder puts on the stack the classes that have an idle node for a role: the request's first,
// then those where the role runs, those where no other does, and the cheapest.
func (p *placer) idleInOrder(r request) []int32 {
	start := len(p.classes)
	for _, class := range r.among {
		if p.idle(class) > 0 && p.canTake(r.role, class) {
			p.classes = append(p.classes, class)
		}
	}
	claim := func(class int32) int32 {
		return 4*oneIf(class == r.first) + 2*oneIf(p.Previous[class] == r.role) + oneIf(p.Previous[class] == None)
	}
	idle := p.classes[start:]
	slices.SortStableFunc(idle, func(a, b int32) int {
		if order := cmp.Compare(claim(b), claim(a)); order != 0 {
			return order
		}
		return cmp.Compare(p.cost(r.role, a), p.cost(r.role, b))
	})
	p.meter.Spend(len(r.among) + 8*len(idle))
	return idle
}

// fillGreedily gives a tier of seats what idle nodes it can have without breaking a rule.
func (s *search) fillGreedily(tier int) {
	b, t := s.best, s.Tiers[tier]
	b.journal = b.journal[:0]
	for _, r := range t.Roles {
		mark := len(b.journal)
		s.annealer.anywhere(r, b.lacking(r, t.Kind), false)
		if !t.Atomic && !b.valid() {
			b.undo(mark)
		}
	}
	if !b.valid() {
		b.undo(0)
	}
}

// lacking returns how many seats fill a role's of one kind. It is 0 for the extra seats of a role
// that is not complete.
func (s *state) lacking(r int32, kind TierKind) int32 {
	role := &s.Roles[r]
	if kind == Extra && s.added[r] < role.needs() {
		return 0
	}
	_, members := role.span(kind)
	return max(0, min(role.most(), members-role.Held)-s.added[r])
}
