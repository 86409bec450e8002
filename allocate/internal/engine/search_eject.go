package engine

import (
	"cmp"
	"slices"
)

// An ejection chain gives seats to a role of a replan for which too few nodes are idle. The role
// pushes out the seats that are cheapest to disturb, and those look for idle nodes in turn. The
// annealer could find such plans too, but it would move much else on the way.

const (
	// startsTried is how many domains a gang tries, those where it would do least harm.
	startsTried = 12
	// forbidden is the harm of pushing out a seat that an earlier tier keeps.
	forbidden = 1 << 60
	// tierHarm makes a seat that an earlier tier rewards dearer than any number of later ones.
	tierHarm = 1 << 32
)

// eject works on a tier of seats until the meter shows so much.
func (s *search) eject(tier int, until int64) {
	t := s.Tiers[tier]
	s.annealer.harm = func(class int32) int64 { return s.harmOfPushing(tier, class) }
	defer func() { s.annealer.harm = nil }()
	if t.Atomic {
		s.ejectFor(tier, t.Roles, until)
		return
	}
	for i, r := range t.Roles {
		for gains := true; gains && s.best.lacking(r, t.Kind) > 0; {
			gains = s.ejectFor(tier, t.Roles[i:i+1], until)
		}
	}
}

// harmOfPushing is that of the occupant of a class that is cheapest to move for the sake of a tier.
func (s *search) harmOfPushing(tier int, class int32) (least int64) {
	least = forbidden
	for _, i := range s.best.ofClass[class] {
		least = min(least, s.harmTo(tier, s.best.allocations[i].role, class))
	}
	return least
}

func (s *search) harmTo(tier int, role, class int32) int64 {
	b, moved := s.best, int32(1)
	for _, t := range b.ties[role] {
		moved = max(moved, t.multiple, b.added[role]*oneIf(t.indivisible))
	}
	harm, stay := min(int64(moved)*s.moveCost(role), tierHarm-1), int(b.tiers[role][Stay])
	switch {
	case s.Previous[class] != role:
		return int64(moved) - 1
	case stay == None || stay >= s.Served || b.scoreAt(stay) == 0:
		return harm
	case stay < tier:
		return forbidden
	}
	return harm + tierHarm*int64(s.Served-stay)
}

// leastHarmFirst puts on the stack those of some classes that may be pushed into.
func (p *placer) leastHarmFirst(among []int32) []int32 {
	type harmful struct {
		class int32
		harm  int64
	}
	var list []harmful
	for _, class := range among {
		if harm := p.harm(class); harm < forbidden {
			list = append(list, harmful{class, harm})
		}
	}
	slices.SortStableFunc(list, func(a, b harmful) int { return cmp.Compare(a.harm, b.harm) })
	p.meter.Spend(len(among) + 8*len(list))
	start := len(p.classes)
	for _, h := range list {
		p.classes = append(p.classes, h.class)
	}
	return p.classes[start:]
}

// ejectFor tries each start for some roles, keeps the best outcome, and reports whether that raised the tier.
func (s *search) ejectFor(tier int, roles []int32, until int64) bool {
	if s.meter.Left(until) == 0 {
		return false
	}
	b := s.best
	best, before := b.score(), b.scoreAt(tier)
	var shifts []shift
	for _, start := range s.starts(tier, roles) {
		b.journal = b.journal[:0]
		s.push(tier, roles, start)
		if now := b.score(); b.valid() && slices.Compare(now, best) > 0 {
			best, shifts = now, slices.Clone(b.journal)
		}
		if b.undo(0); !s.meter.Spend(len(best)) || s.meter.Left(until) == 0 {
			break
		}
	}
	for _, again := range shifts {
		b.apply(again.role, again.class, again.by)
	}
	return b.scoreAt(tier) > before
}

// starts returns a class in each of the domains where some roles would do least harm, or just None
// if nothing ties them to a domain.
func (s *search) starts(tier int, roles []int32) []int32 {
	b := s.best
	lead := slices.MaxFunc(roles, func(x, y int32) int { return cmp.Compare(s.Roles[x].needs(), s.Roles[y].needs()) })
	at := slices.IndexFunc(b.ties[lead], func(t tie) bool { return t.indivisible || t.multiple > 0 })
	if at < 0 {
		return []int32{None}
	}
	t, wanted := &b.ties[lead][at], b.ties[lead][at].multiple
	for i := 0; i < len(roles) && t.indivisible; i++ {
		if _, tied := slices.BinarySearch(t.Roles, roles[i]); tied {
			wanted += b.added[roles[i]] + b.lacking(roles[i], s.Tiers[tier].Kind)
		}
	}
	type start struct {
		class int32
		harm  float64
	}
	var starts []start
	for _, classes := range b.inDomain[t.Key] {
		if harm, enough := s.harmIn(classes, lead, wanted); enough {
			starts = append(starts, start{classes[0], harm})
		}
	}
	slices.SortStableFunc(starts, func(x, y start) int { return cmp.Compare(x.harm, y.harm) })
	var classes []int32
	for _, start := range starts[:min(len(starts), startsTried)] {
		classes = append(classes, start.class)
	}
	return classes
}

// harmIn sums the harm of taking so many seats among some classes, less one for each that stays.
func (s *search) harmIn(classes []int32, role, wanted int32) (harm float64, enough bool) {
	b, p := s.best, s.annealer.placer
	start := len(p.classes)
	for _, class := range classes {
		if b.canTake(role, class) {
			free := b.idle(class) + b.count(role, class)
			wanted, harm = wanted-free, harm-float64(free*oneIf(s.Previous[class] == role))
			p.classes = append(p.classes, class)
		}
	}
	for _, class := range p.leastHarmFirst(p.classes[start:]) {
		seats := max(0, min(wanted, b.used[class]-b.count(role, class)))
		wanted, harm = wanted-seats, harm+float64(float64(seats)*float64(p.harm(class)))
	}
	p.classes = p.classes[:start]
	return harm, wanted <= 0 && len(classes) > 0
}

// push places some roles, and then finds other nodes for the seats that they pushed out.
func (s *search) push(tier int, roles []int32, start int32) {
	b := s.best
	for _, r := range roles {
		if t := b.ties[r]; start != None && len(t) > 0 && t[0].indivisible {
			b.clearWhere(r, func(class int32) bool { return t[0].domainOf[class] != t[0].domainOf[start] })
		}
	}
	for _, r := range roles {
		s.annealer.place(request{r, b.lacking(r, s.Tiers[tier].Kind), s.Roles[r].Offers.Classes(), start, true}, b.ties[r])
	}
	had := map[int32]int32{}
	var victims []int32
	for _, pushed := range slices.Clone(b.journal) {
		for b.used[pushed.class] > b.Size[pushed.class] {
			victim := slices.MinFunc(b.ofClass[pushed.class], func(i, j int32) int {
				harm := func(a allocation) int64 {
					return s.harmTo(tier, a.role, a.class) + forbidden*int64(oneIf(slices.Contains(roles, a.role)))
				}
				return cmp.Compare(harm(b.allocations[i]), harm(b.allocations[j]))
			})
			r := b.allocations[victim].role
			if _, known := had[r]; !known {
				had[r], victims = b.added[r], append(victims, r)
			}
			b.shift(r, pushed.class, -1)
		}
	}
	slices.SortStableFunc(victims, func(x, y int32) int { return cmp.Compare(b.tiers[x].first(), b.tiers[y].first()) })
	for _, r := range victims {
		s.resettle(tier, r, had[r])
	}
}

// resettle gives a role that was pushed out its seats back on idle nodes, or else makes it valid without them.
func (s *search) resettle(tier int, role, seats int32) {
	b, p := s.best, s.annealer.placer
	onIdleNodes := func(r, seats int32) {
		p.place(request{r, seats - b.added[r], slices.Clone(b.vacant.items), None, false}, b.ties[r])
	}
	onIdleNodes(role, seats)
	own := s.Tiers[b.tiers[role][Needed]]
	// Its other seats move too only if it must be whole, or if it counts for more than the tier.
	if b.added[role] < seats && (own.Atomic || int(b.tiers[role].firstOfSeats()) <= tier) {
		movers := []int32{role}
		if t := b.ties[role]; len(t) > 0 && t[0].indivisible {
			movers = t[0].Roles
		}
		sizes := make([]int32, len(movers))
		for i, r := range movers {
			sizes[i] = max(b.clear(r), seats*oneIf(r == role))
		}
		for i, r := range movers {
			onIdleNodes(r, sizes[i])
		}
	}
	b.trimBlamed(role)
	for i := 0; i < len(own.Roles) && own.Atomic; i++ {
		b.dropShortUnit(own.Roles[i])
	}
}
