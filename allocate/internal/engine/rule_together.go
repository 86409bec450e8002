package engine

import "slices"

// Together is the rule that all members are in one domain, if there is any new one.
type Together struct{ Scope }

// presolve keeps the roles to the domain of their holders, and an atomic tier to the
// domains that could hold it.
func (g *Together) presolve(t *presolver) {
	if len(g.Held) > 0 {
		for _, r := range g.Roles {
			t.keepDomains(r, g.Key, func(domain int32) bool { return len(g.Held) == 1 && g.Held[domain] > 0 })
		}
	}
	for _, r := range g.Roles {
		unit := t.atomicWith(r, g.Roles)
		var needed int64
		for _, other := range unit {
			needed += int64(t.Roles[other].needs())
		}
		if needed > 1 {
			t.keepLarge(r, g.Key, unit, needed)
		}
		t.atMost(r, int64(slices.Max(append(slices.Clone(t.nodesByDomain(g.Key, r)), 0))))
	}
}

func (g *Together) piece(owed int32) int32 { return owed }

func (g *Together) changed(c *changing) measure { return &Together{c.scope(g.Scope)} }

func (g *Together) count(c *counter) { c.pieces = append(c.pieces, g) }

func (*Together) confines() bool { return true }

func (*Together) likeness() string { return "together" }

// branch takes the domain with most of the plan's nodes: all go there, or none does.
func (g *Together) branch(b *brancher) []choice {
	added, domain := b.gaugeOf(g).(*togetherGauge).newSeatsIn, int32(0)
	for other := range int32(b.Keys[g.Key].Domains) {
		if added(other) > added(domain) {
			domain = other
		}
	}
	if shut := g.tooSmall(b); shut != nil {
		return []choice{shut}
	}
	roles, domains := b.alike(g, domain)
	return []choice{
		func() bool { return b.shut(g.Roles, g.Key, func(d int32) bool { return d != domain }) },
		func() bool { return b.shut(roles, g.Key, func(d int32) bool { return slices.Contains(domains, d) }) },
	}
}

// tooSmall returns a choice that shuts the domains which no longer have room for what
// the roles are owed, or nil if the plan uses none of those.
func (g *Together) tooSmall(b *brancher) choice {
	_, high := b.domainBounds(&g.Scope)
	owed := b.owedTogether(g.Roles)
	small := func(domain int32) bool { return high[domain+1] < owed }
	gauge := b.gaugeOf(g).(*togetherGauge)
	for domain := range int32(b.Keys[g.Key].Domains) {
		if small(domain) && gauge.newSeatsIn(domain) > 0 {
			return func() bool { return b.shut(g.Roles, g.Key, small) }
		}
	}
	return nil
}

type togetherGauge struct {
	tally
	domains, seats int32 // those with a member, and the new seats
}

func (g *Together) gauge(s *state) (gauge, int64) {
	gauge := &togetherGauge{tally: s.confinedTally(&g.Scope), domains: int32(len(g.Held))}
	enlist(s.ties, g.Roles, tie{Scope: &g.Scope, tally: &gauge.tally, moves: gangMoves{}, indivisible: true})
	enlist[limiter](s.limiters, g.Roles, gauge)
	enlist[blamer](s.blamers, g.Roles, gauge)
	return gauge, 0
}

// strayWeight is what a gauge reads for each domain too many. The moves of the local
// search keep domains whole, so it need only be more than a swap can gain.
const strayWeight = 8

func (g *togetherGauge) reading() int64 {
	return int64(strayWeight * (g.domains - 1) * oneIf(g.seats > 0))
}

func (g *togetherGauge) shift(_, class, by int32) int64 {
	was := g.reading()
	held, before, after := g.add(class, by)
	g.domains += oneIf(held+after > 0) - oneIf(held+before > 0)
	g.seats += after - before
	return g.reading() - was
}

func (g *togetherGauge) room(_, class int32) int32 {
	return unlimited * oneIf(g.domains == 0 || g.members(class) > 0)
}

func (g *togetherGauge) blames(_, _ int32) bool { return g.domains > 1 }

// gangMoves put all seats in one domain. Its tie is indivisible, so the annealer lifts them all itself.
type gangMoves struct{ byDomain }

func (gangMoves) place(p *placer, r request, ties []tie, sites []site) int32 {
	t, wanted := &ties[0], r.seats
	for _, other := range t.Roles {
		if other != r.role { // leave room for the rest of a group
			wanted += min(max(0, p.Roles[other].needs()-p.added[other]), unlimited/2-wanted)
		}
	}
	s := p.best(sites, func(s *site) int64 {
		switch {
		case r.first != None && s.domain == t.domainOf[r.first] && s.all >= r.seats:
			return rankFirst
		case r.push && s.all >= r.seats:
			return s.fit(wanted) + rankFits
		}
		return s.fit(wanted)
	})
	if s == nil {
		return 0
	}
	return p.placeIn(r, ties, s, r.seats, r.push)
}
