package engine

import (
	"fmt"
	"slices"
)

// Apart is the rule that a domain where one of the roles gets a new seat has no member
// of the others.
type Apart struct {
	Scope
	// Each has the scope of each role by itself, in the same order.
	Each []Scope
}

// presolve keeps each role out of the domains where another has a holder.
func (a *Apart) presolve(t *presolver) {
	if len(a.Held) == 0 {
		return
	}
	for i, r := range a.Roles {
		t.keepDomains(r, a.Key, func(domain int32) bool { return a.Held[domain] == a.Each[i].Held[domain] })
	}
}

func (a *Apart) changed(c *changing) measure {
	after := &Apart{Scope: c.scope(a.Scope)}
	for _, scope := range a.Each {
		after.Each = append(after.Each, c.scope(scope))
	}
	return after
}

func (*Apart) confines() bool { return true }

func (a *Apart) count(c *counter) { c.apart = append(c.apart, a) }

// countOwnDomains takes each clique of roles that must all be apart by one key, whether one rule
// says so or several. Each role needs domains of its own, as many as hold its seats.
func (c *counter) countOwnDomains() {
	rulesOf := make([][]*Apart, len(c.Roles))
	for _, a := range c.apart {
		enlist(rulesOf, a.Roles, a)
	}
	seen := map[string]bool{}
	for _, a := range c.apart {
		clique := a.grownToClique(rulesOf)
		if name := fmt.Sprint(a.Key, clique); !seen[name] {
			seen[name] = true
			c.countClique(a.Key, clique, rulesOf)
		}
	}
}

// grownToClique adds to the rule's roles each that is apart from them all.
func (a *Apart) grownToClique(rulesOf [][]*Apart) []int32 {
	const mostCandidates = 256 // each is compared with all members
	areApart := func(r, other int32) bool {
		return slices.ContainsFunc(rulesOf[r], func(rule *Apart) bool {
			_, both := slices.BinarySearch(rule.Roles, other)
			return both && rule.Key == a.Key
		})
	}
	clique, tried := slices.Clone(a.Roles), 0
	for _, rule := range rulesOf[a.Roles[0]] {
		for i := 0; i < len(rule.Roles) && rule != a && tried < mostCandidates; i, tried = i+1, tried+1 {
			r := rule.Roles[i]
			if !slices.ContainsFunc(clique, func(member int32) bool { return member == r || !areApart(r, member) }) {
				clique = append(clique, r)
			}
		}
	}
	slices.Sort(clique)
	return clique
}

func (c *counter) countClique(key int32, clique []int32, rulesOf [][]*Apart) {
	var claimants []*claimant
	taken := map[int32]bool{}       // the domains that have a holder
	atHand := map[*claimant]int64{} // the nodes in a role's own such domains
	for i, r := range clique {
		of := &claimant{roles: clique[i : i+1]}
		for _, rule := range rulesOf[r] {
			if rule.Key == key {
				of.rules = append(of.rules, rule)
			}
		}
		own := of.rules[0].(*Apart)
		at, _ := slices.BinarySearch(own.Roles, r)
		for domain := range own.Each[at].Held {
			taken[domain] = true
			atHand[of] += int64(c.nodesByDomain(c.Roles[r].Offers, key)[domain])
		}
		claimants = append(claimants, of)
	}
	c.byOffers(claimants, func(on *Offers, confined []*claimant) {
		// holds has how many nodes the largest domain has, the largest two, and so on.
		var holds []int64
		for domain, nodes := range c.nodesByDomain(on, key) {
			if nodes > 0 && !taken[int32(domain)] {
				holds = append(holds, int64(nodes))
			}
		}
		slices.Sort(holds)
		slices.Reverse(holds)
		for i := 1; i < len(holds); i++ {
			holds[i] += holds[i-1]
		}
		c.add(&inequality{Count{Unit: DomainUnit, Key: key, Have: int64(len(holds)), Domains: len(holds)}, confined, func(of *claimant, seats int64) int64 {
			if seats <= atHand[of] {
				return 0
			}
			last, _ := slices.BinarySearch(holds, seats-atHand[of])
			return int64(last + 1)
		}})
	})
}

// branch takes the role with most nodes in a shared domain: it has the domain to itself,
// or stays out.
func (a *Apart) branch(b *brancher) []choice {
	g := b.gaugeOf(a).(*apartGauge)
	domain := int32(0)
	for mixing(g.present.membersIn(domain), g.newSeatsIn(domain)) == 0 {
		domain++
	}
	largest := 0
	for i := range a.Roles {
		if g.each[i].newSeatsIn(domain) > g.each[largest].newSeatsIn(domain) {
			largest = i
		}
	}
	others := slices.Delete(slices.Clone(a.Roles), largest, largest+1)
	_, domains := b.alike(a, domain)
	return []choice{
		func() bool {
			return a.Held[domain] == a.Each[largest].Held[domain] && b.shut(others, a.Key, is(domain))
		},
		func() bool {
			return b.shut(a.Roles[largest:largest+1], a.Key, func(d int32) bool { return slices.Contains(domains, d) })
		},
	}
}

type apartGauge struct {
	tally
	roles   []int32
	each    []tally
	present tally // of the roles with a member
}

func (a *Apart) gauge(s *state) (gauge, int64) {
	g := &apartGauge{tally: s.tally(&a.Scope), roles: a.Roles, each: make([]tally, len(a.Roles))}
	holding := Scope{Key: a.Key}
	if len(a.Held) > 0 {
		holding.Held = map[int32]int32{}
	}
	for i := range a.Each {
		g.each[i] = s.tally(&a.Each[i])
		for domain := range a.Each[i].Held {
			holding.Held[domain]++
		}
		enlist(s.ties, a.Each[i].Roles, tie{Scope: &a.Each[i], tally: &g.each[i], moves: tenantMoves{}})
	}
	g.present = s.tally(&holding)
	enlist[limiter](s.limiters, a.Roles, g)
	enlist[blamer](s.blamers, a.Roles, g)
	return g, 0
}

func mixing(roles, added int32) int64 { return int64(strayWeight * (roles - 1) * oneIf(added > 0)) }

func (g *apartGauge) of(role int32) *tally {
	i := int(role - g.roles[0]) // which is right if they are consecutive, as they often are
	if i >= len(g.roles) || g.roles[i] != role {
		i, _ = slices.BinarySearch(g.roles, role)
	}
	return &g.each[i]
}

func (g *apartGauge) shift(role, class, by int32) int64 {
	_, allBefore, allAfter := g.add(class, by)
	held, before, after := g.of(role).add(class, by)
	if before > 0 && after > 0 { // so no role has come or gone
		return 0
	}
	holding, rolesBefore, rolesAfter := g.present.add(class, oneIf(held+after > 0)-oneIf(held+before > 0))
	return mixing(holding+rolesAfter, allAfter) - mixing(holding+rolesBefore, allBefore)
}

func (g *apartGauge) room(role, class int32) int32 {
	members := g.members(class)
	return unlimited * oneIf(members == 0 || members == g.of(role).members(class))
}

func (g *apartGauge) blames(_, class int32) bool { return g.present.members(class) > 1 }

// tenantMoves move a role a whole domain at a time, since what it leaves idle there no other can use.
type tenantMoves struct{ byDomain }

const (
	percentFill    = 90 // a role whose size may vary takes all that its new domain has
	percentOneMore = 65 // another domain is thrown into a swap
)

func (m tenantMoves) lift(a *annealer, t *tie, from allocation, wanted int32) lot {
	l := m.byDomain.lift(a, t, from, wanted)
	l.fills = (a.isElastic(from.role) || a.tiers[from.role][Extra] != None) && a.percent(percentFill)
	return l
}

func (tenantMoves) grow(t *tie, l lot, _ int32) lot {
	l.key, l.fills = t.Key, true
	return l
}

// A trade is a domain that one role has left for another to fill.
type trade struct {
	lot
	class int32
}

// tradeMoreDomains lets two roles that swap domains of their own add more domains to the deal. Where
// each is near its count or its max, only such a trade as two small racks for a large one is valid.
// The first role has so many of the lots.
func (a *annealer) tradeMoreDomains(first int) []trade {
	a.trades = a.trades[:0]
	if first != 1 || len(a.lots) != 2 || !a.lots[0].fills || !a.lots[1].fills {
		return nil
	}
	for a.percent(percentOneMore) {
		side := a.below(2)
		giver, taker := a.lots[side], a.lots[1-side]
		if len(a.ofRole[giver.role]) == 0 {
			break
		}
		given := a.allocations[a.pick(a.ofRole[giver.role])]
		if t := a.crossedTie(given, None); t != nil && a.canTake(taker.role, given.class) {
			a.clearDomain(given, t, unlimited)
			a.trades = append(a.trades, trade{taker, given.class})
		}
	}
	return a.trades
}
