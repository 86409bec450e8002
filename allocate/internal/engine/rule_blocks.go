package engine

// Blocks is the rule that a domain which gets a new seat has a multiple of Size members.
// Its scope is one role.
type Blocks struct {
	Scope
	Size int32
}

// whole returns the most new seats, up to some number, that leave a domain valid.
func (b *Blocks) whole(domain, nodes int32) int32 {
	return max(0, nodes-(b.Held[domain]+nodes)%b.Size)
}

// claim asks for arcs to branch on. A relaxation does without, so that like roles can share.
func (b *Blocks) claim(c *claims) {
	if c.purpose == toBranch {
		l := c.level(b.Roles[0], &b.Scope)
		l.everyDomain, l.branched = true, true
	}
}

func (b *Blocks) presolve(t *presolver) {
	r := b.Roles[0]
	nodes := t.nodesByDomain(b.Key, r)
	if len(b.Held) == 0 {
		t.keepLarge(r, b.Key, b.Roles, int64(b.Size))
		t.atMost(r, int64(b.whole(None, t.Roles[r].most())))
	}
	var most int64
	for domain := range nodes {
		most += int64(b.whole(int32(domain), nodes[domain]))
	}
	t.atMost(r, most)
}

func (b *Blocks) changed(c *changing) measure { return &Blocks{c.scope(b.Scope), b.Size} }

func (b *Blocks) count(c *counter) { c.pieces = append(c.pieces, b) }

func (b *Blocks) piece(int32) int32 { return b.Size * oneIf(len(b.Held) == 0) }

// branch rounds a domain's nodes up or down. Without an arc for the domain, it decides
// the domain's offers one at a time.
func (b *Blocks) branch(br *brancher) []choice {
	g, role := br.gaugeOf(b).(*blocksGauge), b.Roles[0]
	domain := int32(0)
	for g.reading(g.in(domain)) == 0 {
		domain++
	}
	if l := br.treeOf[role].level(b.Key); l != nil {
		held, added := g.in(domain)
		above := added + b.Size - (held+added)%b.Size
		for _, d := range l.arcs {
			if d.domain == domain {
				return []choice{
					func() bool { return br.atLeast(d.arc, above) },
					func() bool { return br.atMost(d.arc, b.whole(domain, added)) },
				}
			}
		}
	}
	for _, class := range br.Roles[role].Offers.Classes() {
		arc := br.offer(role, class)
		if low, high := br.Bounds(arc); low < high && g.domainOf[class] == domain {
			nodes := br.seen.count(role, class)
			return []choice{
				func() bool { return br.atLeast(arc, nodes+1) },
				func() bool { return br.atMost(arc, nodes-1) },
				func() bool { return br.atLeast(arc, nodes) && br.atMost(arc, nodes) },
			}
		}
	}
	return nil
}

type blocksGauge struct {
	tally
	size int32
}

func (b *Blocks) gauge(s *state) (gauge, int64) {
	g := &blocksGauge{s.tally(&b.Scope), b.Size}
	enlist(s.ties, b.Roles, tie{Scope: &b.Scope, tally: &g.tally, moves: blockMoves{}, multiple: b.Size})
	enlist[blamer](s.blamers, b.Roles, g)
	return g, 0
}

// reading is the fewest nodes to add or take away, and a little for being broken at all.
func (g *blocksGauge) reading(held, added int32) int64 {
	over := (held + added) % g.size
	off := min(over, g.size-over, added)
	return int64(off + oneIf(off > 0))
}

func (g *blocksGauge) shift(_, class, by int32) int64 {
	held, before, after := g.add(class, by)
	return g.reading(held, after) - g.reading(held, before)
}

func (g *blocksGauge) blames(_, class int32) bool { return g.members(class)%g.size != 0 }

// blockMoves move whole blocks.
type blockMoves struct{}

// percentOneBlock is how often a move that wants no number of seats takes one block, and not all in the domain.
const percentOneBlock = 50

// place fills the tightest domains first, to leave the others whole.
func (blockMoves) place(p *placer, r request, ties []tie, sites []site) int32 {
	return p.placeParts(r, ties, sites, func(s *site, _ int32) int64 { return s.fit(1) })
}

func (blockMoves) lift(a *annealer, t *tie, from allocation, wanted int32) lot {
	limit := int32(unlimited)
	if wanted > 0 || a.percent(percentOneBlock) {
		limit = (max(wanted, 1) + t.multiple - 1) / t.multiple * t.multiple
	}
	return lot{role: from.role, seats: a.clearDomain(from, t, limit), key: t.Key}
}

func (blockMoves) grow(t *tie, l lot, class int32) lot {
	l.seats, l.key = t.multiple-t.members(class)%t.multiple, t.Key
	return l
}
