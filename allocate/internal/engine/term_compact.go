package engine

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// Compact is the term that counts the domains with a member. A domain's first member costs
// more than its next, so no flow can carry it.
type Compact struct{ Scope }

func (*Compact) price(*network, *flow.Costs) bool { return false }

func (c *Compact) changed(ch *changing) measure { return &Compact{ch.scope(c.Scope)} }

func (*Compact) confines() bool { return true }

// An opening is a domain that a branch of the search counts as used, whether or not the
// flow goes there. The plans that do not use it are left to the other branch.
type opening struct {
	term   *Compact
	domain int32
}

// lowerBound counts the domains that are used for certain, and then the largest others until
// the nodes that the roles are owed would fit.
func (c *Compact) lowerBound(n *network) (domains int64) {
	low, high := n.domainBounds(&c.Scope)
	owed := n.owedTogether(c.Roles) - high[None+1]
	var others []int64
	for domain := range int32(n.Keys[c.Key].Domains) {
		if c.Held[domain] > 0 || low[domain+1] > 0 || n.opened[opening{c, domain}] {
			domains++
			owed -= high[domain+1]
		} else if high[domain+1] > 0 {
			others = append(others, high[domain+1])
		}
	}
	slices.SortFunc(others, func(a, b int64) int { return cmp.Compare(b, a) })
	for ; owed > 0 && len(others) > 0; others = others[1:] {
		domains++
		owed -= others[0]
	}
	return domains
}

// branch takes the undecided domain with the fewest members: it is shut, or it counts.
func (c *Compact) branch(b *brancher) []choice {
	low, _ := b.domainBounds(&c.Scope)
	added, emptiest := b.gaugeOf(c).(*compactGauge).newSeatsIn, int32(None)
	for domain := range int32(b.Keys[c.Key].Domains) {
		undecided := added(domain) > 0 && c.Held[domain] == 0 && low[domain+1] == 0 && !b.opened[opening{c, domain}]
		if undecided && (emptiest == None || added(domain) < added(emptiest)) {
			emptiest = domain
		}
	}
	if emptiest == None {
		return nil
	}
	return []choice{
		func() bool { return b.shut(c.Roles, c.Key, is(emptiest)) },
		func() bool {
			b.opened[opening{c, emptiest}] = true
			b.onUndo(func() { delete(b.opened, opening{c, emptiest}) })
			return true
		},
	}
}

type compactGauge struct{ tally }

func (c *Compact) gauge(s *state) (gauge, int64) {
	g := &compactGauge{s.confinedTally(&c.Scope)}
	enlist(s.ties, c.Roles, tie{Scope: &c.Scope, tally: &g.tally, moves: byDomain{}, optional: true})
	return g, int64(len(c.Held))
}

func (g *compactGauge) shift(_, class, by int32) int64 {
	held, before, after := g.add(class, by)
	return int64(oneIf(held+after > 0) - oneIf(held+before > 0))
}
