package engine

import "slices"

// Skew is the rule that a domain which gets a new seat has at most Max more members than the emptiest.
// A domain counts if one of its nodes, listed or bought, qualifies for one of the roles.
type Skew struct {
	Scope
	notInFlows
	Max int32
}

// A skewGauge keeps two histograms, so that a shift need not look at every domain.
type skewGauge struct {
	tally
	max    int32
	listed *domainSet
	rule   *Skew
	// counted has how many of the domains that count have each number of members, and grown the
	// same for those with a new seat.
	counted, grown histogram
}

// A histogram has the count of each number, from the lowest.
type histogram []bar

type bar struct{ number, count int32 }

func (h *histogram) add(number, count int32) {
	at, found := slices.BinarySearchFunc(*h, number, func(b bar, number int32) int { return int(b.number - number) })
	switch {
	case count == 0:
	case !found:
		*h = slices.Insert(*h, at, bar{number, count})
	case (*h)[at].count+count == 0:
		*h = slices.Delete(*h, at, at+1)
	default:
		(*h)[at].count += count
	}
}

func (k *Skew) gauge(s *state) (gauge, int64) {
	g := &skewGauge{tally: s.tally(&k.Scope), max: k.Max, listed: s.domainsOf(&k.Scope), rule: k}
	g.counted.add(0, g.listed.count)
	for domain, held := range k.Held {
		g.counted.add(0, -oneIf(g.counts(domain)))
		g.counted.add(held, oneIf(g.counts(domain)))
	}
	enlist(s.ties, k.Roles, tie{Scope: &k.Scope, tally: &g.tally, levels: true})
	enlist[blamer](s.blamers, k.Roles, g)
	if d := g.listed; len(s.rooms.Catalog) > 0 {
		if d.skews = append(d.skews, g); d.bought == nil {
			d.bought = map[int32]int32{}
			s.rooms.watchers = append(s.rooms.watchers, func(class, by int32) { d.buy(s, class, by) })
		}
	}
	return g, 0
}

// buy takes note of a node that is bought or given back. Only the first and last of a domain concern the skews.
func (d *domainSet) buy(s *state, class, by int32) {
	first := d.skews[0]
	domain := first.domainOf[class]
	if s.meter.Spend(2); !slices.ContainsFunc(first.rule.Roles, func(r int32) bool { return s.canTake(r, class) }) {
		return
	}
	counted := first.counts(domain)
	if d.bought[domain] += by; first.counts(domain) == counted {
		return
	}
	for _, g := range d.skews {
		was := g.reading()
		held, added := g.in(domain)
		g.counted.add(held+added, by)
		change := g.reading() - was
		s.trackerOf[g.rule].reading += change
		s.breach += change
	}
	s.meter.Spend(4 * len(d.skews))
}

func (g *skewGauge) counts(domain int32) bool {
	return int(domain) < len(g.listed.has) && g.listed.has[domain] || g.listed.bought[domain] > 0
}

// highest returns the most members that a domain with a new seat may have.
func (g *skewGauge) highest() int64 {
	if len(g.counted) == 0 {
		return unlimited
	}
	return int64(g.counted[0].number) + int64(g.max)
}

func (g *skewGauge) reading() (excess int64) {
	for i := len(g.grown) - 1; i >= 0 && int64(g.grown[i].number) > g.highest(); i-- {
		excess += (int64(g.grown[i].number) - g.highest()) * int64(g.grown[i].count)
	}
	return excess
}

func (g *skewGauge) shift(_, class, by int32) int64 {
	was, counts := g.reading(), oneIf(g.counts(g.domainOf[class]))
	held, before, after := g.add(class, by)
	g.counted.add(held+before, -counts)
	g.counted.add(held+after, counts)
	g.grown.add(held+before, -oneIf(before > 0))
	g.grown.add(held+after, oneIf(after > 0))
	return g.reading() - was
}

func (g *skewGauge) blames(_, class int32) bool { return int64(g.members(class)) > g.highest() }
