package engine

import "slices"

// An Opening gives a role other offers, which include all that it has.
//
// Many roles can have the same opening: without its one condition, each request for a named host
// would take any node. So a role with no levels does not get arcs of its own. The network has a
// proxy instead, a role with those offers and no seats, and a trial moves the seats to that.
// A role with levels must keep its tree, so that gets an arc for each offer, shut until the trial.
type Opening struct {
	Role   int32
	Offers *Offers
}

type proxy struct {
	offers *Offers
	tier   int32
}

// prepareOpenings adds proxies to a problem, or widens its offers. It returns the openings of
// the second kind.
func (t *Trials) prepareOpenings(p *Problem, openings []Opening) (widened []Opening) {
	t.proxies = map[proxy]int32{}
	if len(openings) == 0 {
		return nil
	}
	levels := p.claims(toTry).levels
	tiers := p.tiersOfRoles()
	for i := range p.Tiers {
		p.Tiers[i].Roles = slices.Clip(p.Tiers[i].Roles)
	}
	for _, o := range openings {
		g := proxy{o.Offers, tiers[o.Role][Needed]}
		if len(levels[o.Role]) > 0 {
			classes := union(p.Roles[o.Role].Offers.Classes(), o.Offers.Classes())
			p.Roles[o.Role].Offers, widened = &Offers{classes: classes}, append(widened, o)
		} else if _, known := t.proxies[g]; !known {
			t.proxies[g] = int32(len(p.Roles))
			p.Roles = append(p.Roles, Role{Offers: o.Offers})
			p.Tiers[g.tier].Roles = append(p.Tiers[g.tier].Roles, t.proxies[g])
		}
	}
	return widened
}

// shutOpenings leaves widened roles only the offers that they have in a problem.
func (n *network) shutOpenings(p *Problem, widened []Opening) {
	for _, o := range widened {
		for _, class := range o.Offers.Classes() {
			if !p.Roles[o.Role].Offers.Has(class) {
				n.SetBounds(n.offer(o.Role, class), 0, 0)
			}
		}
	}
}

// proxyFor reports false for a role with levels.
func (t *Trials) proxyFor(o Opening) (role int32, has bool) {
	role = t.proxies[proxy{o.Offers, int32(t.n.seatsOf[o.Role][Needed].tier)}]
	return role, len(t.n.treeOf[o.Role].levels) == 0
}

func (t *Trials) open(o Opening) {
	n := t.n
	if proxy, has := t.proxyFor(o); has {
		seats := int64(n.reachable(o.Role, Needed))
		add(t, &n.seatsOf[o.Role][Needed].seats, -seats)
		add(t, &n.seatsOf[proxy][Needed].seats, seats)
		return
	}
	for _, class := range o.Offers.Classes() {
		n.SetBounds(n.offer(o.Role, class), 0, n.Size[class]+1)
	}
}

// mayGain reports false if an opening leads to no idle node, and no tier that is short has a
// later one to take nodes from.
func (t *Trials) mayGain(o Opening) bool {
	proxy, has := t.proxyFor(o)
	return !has || t.canDraw(t.n.treeOf[proxy].root) || remember(t.n, earlyShortageKey{}, func() bool {
		for tier, seats := range t.seats[:len(t.seats)-1] {
			if int64(seats) < t.n.seatsOfTier[tier] {
				return true
			}
		}
		return false
	})
}

type earlyShortageKey struct{}
