package engine

import (
	"cmp"
	"slices"
	"sort"

	"github.com/muster/muster/allocate/internal/flow"
)

// Even is the term that sums the squares of the members in each domain. Each further
// member of a domain costs more than the last, so a flow can carry it.
type Even struct {
	Scope
	// If Excess is set, the term instead sums the members past Allowed.
	Excess  bool
	Allowed int32
}

// value is that of one domain.
func (e *Even) value(members int64) int64 {
	if e.Excess {
		return max(0, members-int64(e.Allowed))
	}
	return members * members
}

func (e *Even) marginal(members int64) int64 { return e.value(members+1) - e.value(members) }

func (e *Even) changed(c *changing) measure { return &Even{c.scope(e.Scope), e.Excess, e.Allowed} }

func (e *Even) claim(c *claims) { c.priceLevel(e, &e.Scope, e.Excess, e.Allowed) }

func (e *Even) price(n *network, costs *flow.Costs) bool {
	return n.priceDomains(e, &e.Scope, costs, e.marginal)
}

// lowerBound pours the seats that the roles are owed into the emptiest domains, like water.
func (e *Even) lowerBound(n *network) (sum int64) {
	low, high := n.domainBounds(&e.Scope)
	owed := n.owedTogether(e.Roles) - high[None+1] // seats in no domain cost nothing
	// members returns those of a domain when the water stands at some height.
	members := func(domain int, height int64) int64 {
		held := int64(e.Held[int32(domain)])
		return min(max(height, held+low[domain+1]), held+high[domain+1])
	}
	domains := n.Keys[e.Key].Domains
	poured := func(height int64) (nodes int64) {
		for domain := range domains {
			nodes += members(domain, height) - int64(e.Held[int32(domain)])
		}
		n.meter.Spend(domains)
		return nodes
	}
	tallest := owed
	for _, held := range e.Held {
		tallest = max(tallest, owed+int64(held))
	}
	height := int64(sort.Search(int(max(tallest, 0)), func(h int) bool { return poured(int64(h)+1) > owed }))
	for domain := range domains {
		sum += e.value(members(domain, height))
	}
	return sum + max(0, owed-poured(height))*e.marginal(height)
}

// unownedSeats counts the seats that the roles of some even terms are owed together, and that the
// bound of no single term has counted. That happens in a tier that is short. Each costs at least one.
func (n *network) unownedSeats(terms []Term) (seats int64) {
	var roles []int32
	counted := map[int32]bool{}
	for _, term := range terms {
		e, isEven := term.(*Even)
		if !isEven || e.Excess || slices.ContainsFunc(e.Roles, func(r int32) bool { return counted[r] }) {
			continue
		}
		owed := n.owedTogether(e.Roles)
		if owed == n.sum(e.Roles, (*Role).most) {
			continue
		}
		low, high := n.domainBounds(&e.Scope)
		if high[None+1] > 0 {
			continue
		}
		for _, r := range e.Roles {
			roles, counted[r] = append(roles, r), true
		}
		var forced int64
		for _, inDomain := range low {
			forced += inDomain
		}
		seats -= max(owed, forced)
	}
	if roles == nil {
		return 0
	}
	return max(0, seats+n.owedTogether(roles))
}

// branch takes an allocation in the fullest domain where the plan has more than it must.
func (e *Even) branch(b *brancher) []choice {
	t := &b.gaugeOf(e).(*evenGauge).tally
	var fullest allocation
	for l := range b.unforced(e.Roles) {
		if fullest.seats == 0 || t.members(l.class) > t.members(fullest.class) {
			fullest = l
		}
	}
	if fullest.seats == 0 {
		return nil
	}
	fewer, not := b.fewerOrNot(fullest)
	return []choice{fewer, not}
}

type evenGauge struct {
	*Even
	tally
}

func (e *Even) gauge(s *state) (g gauge, sum int64) {
	for _, held := range e.Held {
		sum += e.value(int64(held))
	}
	gauge := &evenGauge{e, s.tally(&e.Scope)}
	if s.rooms != nil {
		enlist(s.ties, e.Roles, tie{Scope: &e.Scope, tally: &gauge.tally, levels: true, optional: true})
	}
	return gauge, sum
}

func (g *evenGauge) shift(_, class, by int32) int64 {
	held, before, after := g.add(class, by)
	return g.value(int64(held+after)) - g.value(int64(held+before))
}

func (e *Even) unit(*state) float64 { return float64(2 - oneIf(e.Excess)) }

// level moves one seat at a time from the fullest domain to the emptiest. Local search would get as far, but
// would move many running seats on its way, since those count only for a later objective.
func (e *Even) level(s *state, objective int, until int64) {
	t, classesOf := &s.trackerOf[e].gauge.(*evenGauge).tally, s.inDomain[e.Key]
	members := func(domain int32) int32 { held, added := t.in(domain); return held + added }
	byMembers := func(a, b int32) int { return int(members(a) - members(b)) }
	hasIdle := func(domain int32) bool { return slices.ContainsFunc(classesOf[domain], s.vacant.has) }
	var givers []int32
	for _, r := range e.Roles {
		for _, i := range s.ofRole[r] {
			givers = append(givers, t.domainOf[s.allocations[i].class])
		}
	}
	slices.Sort(givers)
	givers = slices.DeleteFunc(slices.Compact(givers), func(domain int32) bool { return domain == None })
	takers := those(upTo(len(classesOf)), hasIdle)
	s.meter.Spend(len(classesOf))
	for len(givers) > 0 && s.meter.Left(until) > 0 {
		s.journal = s.journal[:0]
		slices.SortStableFunc(takers, byMembers) // which is quick, as they are nearly in order
		s.meter.Spend(len(givers)/2 + len(takers))
		from := slices.MaxFunc(givers, byMembers)
		const mostTried = 8 // of the emptiest domains, for a rule may close some
		to := slices.IndexFunc(takers[:min(len(takers), mostTried)], func(to int32) bool {
			return e.marginal(int64(members(to))) < e.marginal(int64(members(from)-1)) && e.moveOne(s, objective, classesOf[from], classesOf[to])
		})
		if to < 0 {
			givers = slices.DeleteFunc(givers, func(domain int32) bool { return domain == from })
		} else if !hasIdle(takers[to]) {
			takers = slices.Delete(takers, to, to+1)
		}
	}
}

// moveOne takes the seat that is worth least where it is, of those whose move lowers an objective and harms nothing before it.
func (e *Even) moveOne(s *state, objective int, from, to []int32) bool {
	var seats []allocation
	for _, class := range from {
		for _, i := range s.ofClass[class] {
			if _, counts := slices.BinarySearch(e.Roles, s.allocations[i].role); counts {
				seats = append(seats, s.allocations[i])
			}
		}
	}
	worth := func(a allocation) int64 { return s.moveCost(a.role) * int64(oneIf(s.Previous[a.class] == a.role)) }
	slices.SortStableFunc(seats, func(a, b allocation) int { return cmp.Compare(worth(a), worth(b)) })
	idle, before := those(to, s.vacant.has), slices.Clone(s.value[:objective+1])
	s.meter.Spend(4*len(from) + len(to) + len(seats)*len(idle))
	for _, a := range seats {
		at := slices.IndexFunc(idle, func(class int32) bool { return s.canTake(a.role, class) })
		if at < 0 || worth(a) > 0 && s.tiers[a.role][Stay] != None {
			continue
		}
		mark := len(s.journal)
		s.shift(a.role, a.class, -1)
		s.shift(a.role, idle[at], 1)
		if s.valid() && slices.Compare(s.value[:objective+1], before) < 0 {
			return true
		}
		s.undo(mark)
	}
	return false
}
