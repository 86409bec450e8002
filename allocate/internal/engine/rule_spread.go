package engine

import "slices"

// Spread is the rule that a domain which gets a new seat has at most Max members.
//
// For one role it is the capacity of the domain's arc, so a flow carries it unless the
// role's keys cross. For several roles, each gets the whole limit in the network, and the
// search enforces the sum.
type Spread struct {
	Scope
	Max int32
}

func (s *Spread) changed(c *changing) measure { return &Spread{c.scope(s.Scope), s.Max} }

func (s *Spread) claim(c *claims) {
	for _, r := range s.Roles {
		c.level(r, &s.Scope, "at most", s.Max).limit(s.Max, s.Held)
	}
}

func (s *Spread) carriedBy(n *network) bool {
	return len(s.Roles) == 1 && n.treeOf[s.Roles[0]].level(s.Key) != nil
}

// presolve closes the domains that holders fill, and the seats beyond what all domains allow.
func (s *Spread) presolve(t *presolver) {
	for _, r := range s.Roles {
		if len(s.Held) > 0 {
			t.keepDomains(r, s.Key, func(domain int32) bool { return s.Held[domain] < s.Max })
		}
		var most int64
		for domain, nodes := range t.nodesByDomain(s.Key, r) {
			most += int64(min(nodes, max(0, s.Max-s.Held[int32(domain)])))
		}
		t.atMost(r, most)
	}
}

// count adds up the room that a group has in all domains, which its roles must share.
func (s *Spread) count(c *counter) {
	if len(s.Roles) == 1 {
		return
	}
	each := make([]*claimant, len(s.Roles))
	for i := range each {
		each[i] = &claimant{roles: s.Roles[i : i+1]}
	}
	c.byOffers(each, func(on *Offers, confined []*claimant) {
		all := &claimant{rules: []Rule{s}}
		for _, of := range confined {
			all.roles = append(all.roles, of.roles...)
		}
		q := &inequality{Count{Key: s.Key}, []*claimant{all}, asSeats}
		for domain, nodes := range c.nodesByDomain(on, s.Key) {
			if nodes > 0 {
				q.Have, q.Domains = q.Have+int64(min(nodes, max(0, s.Max-s.Held[int32(domain)]))), q.Domains+1
			}
		}
		c.add(q)
	})
}

// crossingKeys returns those of the limits on single roles that a network leaves out.
func (n *network) crossingKeys() (keys []int32) {
	const most = 4 // each takes a flow of its own
	for _, s := range everything[*Spread](n.Problem) {
		if len(s.Roles) == 1 && len(keys) < most && !s.carriedBy(n) && !slices.Contains(keys, s.Key) {
			keys = append(keys, s.Key)
		}
	}
	return keys
}

// branch takes an offer in a crowded domain: it has fewer nodes, or it keeps these and
// the others have only the room that is then left.
func (s *Spread) branch(b *brancher) []choice {
	g := b.gaugeOf(s).(*spreadGauge)
	for l := range b.unforced(s.Roles) {
		if !g.blames(l.role, l.class) {
			continue
		}
		fewer, not := b.fewerOrNot(l)
		domain := g.domainOf[l.class]
		return []choice{fewer, func() bool { return not() && b.shareRoom(&s.Scope, domain, max(0, s.Max-s.Held[domain])) }}
	}
	return nil
}

type spreadGauge struct {
	tally
	max int32
}

func (s *Spread) gauge(st *state) (gauge, int64) {
	g := &spreadGauge{st.tally(&s.Scope), s.Max}
	enlist[limiter](st.limiters, s.Roles, g)
	enlist[blamer](st.blamers, s.Roles, g)
	return g, 0
}

func (g *spreadGauge) shift(_, class, by int32) int64 {
	held, before, after := g.add(class, by)
	room := max(0, g.max-held)
	return int64(max(0, after-room) - max(0, before-room))
}

func (g *spreadGauge) room(_, class int32) int32 { return max(0, g.max-g.members(class)) }

func (g *spreadGauge) blames(_, class int32) bool { return g.members(class) > g.max }

// limitOf returns the scope of a limit on one role, or nil for any other rule.
func limitOf(rule Rule) *Scope {
	if s, isSpread := rule.(*Spread); isSpread && len(s.Roles) == 1 {
		return &s.Scope
	}
	return nil
}
