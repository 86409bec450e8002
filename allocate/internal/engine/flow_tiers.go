package engine

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A Cut is a group of roles that compete for the same nodes, and are short of them. Each
// node that could take one of the roles is in one of Classes, or behind one of that
// role's Limits.
type Cut struct {
	Roles, Classes []int32
	Limits         []Limit
}

// A Limit is a domain with more Nodes for a role than it has Room for.
type Limit struct{ Role, Key, Domain, Room, Nodes int32 }

// capacity returns how many new seats a cut allows its roles.
func (p *Problem) capacity(cut Cut) int64 {
	seats := int64(p.nodesIn(cut.Classes))
	for _, l := range cut.Limits {
		seats += int64(l.Room)
	}
	return seats
}

// A seating is the outcome of filling the tiers.
type seating struct {
	refused []bool // for each tier
	// served has the tiers that are frozen until keepSeats, and scarce the vertices from which
	// those wanted more flow than there was. scarceFor has the first such tier for each.
	served    []servedTier
	scarce    []flow.Vertex
	scarceFor []int

	cuts []Cut // of the seats that roles need, unless seats must stay

	// The rest is for a proof.
	stepwise       bool
	refusals       []Refusal
	tierPotentials map[flow.Vertex][]TierWorth
}

// A servedTier has the bounds that its arc had before.
type servedTier struct {
	tier      int
	low, high int32
}

func (n *network) newSeating() *seating {
	return &seating{refused: make([]bool, len(n.Tiers)), stepwise: n.has(Stay) || n.has(Refill), tierPotentials: map[flow.Vertex][]TierWorth{}}
}

// weight is what a seat of a tier is worth. Only the order matters.
func (n *network) weight(tier int) int64 { return int64(n.Served - tier) }

// fillSeats serves one tier after another, from whatever flow there is. A later tier may
// move an earlier one's nodes about, but cannot take a seat from it. The sets of seats
// that can be filled together form a matroid, so serving them in order is exact.
func (n *network) fillSeats(prove bool) *seating {
	s, needed := n.newSeating(), n.neededTiers()
	for tier := range needed {
		n.serve(s, tier, prove)
	}
	if !n.has(Stay) {
		n.findCuts(s, needed)
	}
	for tier := needed; tier < n.Served; tier++ {
		n.serve(s, tier, prove)
	}
	n.Reopen()
	return s
}

func (n *network) serve(s *seating, tier int, prove bool) {
	if n.Tiers[tier].Kind == Stay {
		n.serveStay(s, tier, prove)
		return
	}
	arc := n.tierArcs[tier]
	var cut []flow.Vertex
	if n.Tiers[tier].Atomic {
		s.refused[tier] = !n.Try(func() bool {
			cut = n.Raise(arc)
			complete := int64(n.Flow(arc)) == n.seats(tier)
			if !complete && prove {
				s.refusals = append(s.refusals, n.refusal(s, tier, cut))
			}
			return complete
		})
	} else {
		cut = n.Raise(arc)
	}
	if s.refused[tier] {
		n.refuse(tier)
		n.Repair()
		return
	}
	low, high := n.Bounds(arc)
	n.Freeze(arc)
	n.Close(cut)
	s.served, s.scarce = append(s.served, servedTier{tier, low, high}), append(s.scarce, cut...)
	s.scarceFor = append(s.scarceFor, slices.Repeat([]int{tier}, len(cut))...)
	if prove && s.stepwise {
		s.noteCut(tier, cut)
	}
}

// refuse shuts an atomic tier, and takes away its roles' extra seats. It reports false if
// a lower bound forbids that.
func (n *network) refuse(tier int) bool {
	if !n.atMost(n.tierArcs[tier], 0) {
		return false
	}
	for _, r := range n.Tiers[tier].Roles {
		if s := n.seatsOf[r][Extra]; s != nil && !n.atMost(s.arc, 0) {
			return false
		}
	}
	return true
}

func (n *network) refusal(s *seating, tier int, cut []flow.Vertex) Refusal {
	if s.stepwise {
		return n.refusalByPrices(tier, cut)
	}
	return Refusal{Tier: tier, Cuts: n.cuts(slices.Concat(s.scarce, cut), func(t int) bool { return t <= tier && !s.refused[t] })}
}

// findCuts lets the refused tiers compete for every node that they could have had, since
// a shortage speaks of the hardware.
func (n *network) findCuts(s *seating, needed int) {
	n.Try(func() bool {
		var arcs []flow.Arc
		for tier := range needed {
			if s.refused[tier] {
				n.SetBounds(n.tierArcs[tier], 0, n.capacity(n.seatsOfTier[tier]))
				arcs = append(arcs, n.tierArcs[tier])
			}
		}
		s.cuts = n.cuts(slices.Concat(s.scarce, n.Raise(arcs...)), func(t int) bool { return t < needed })
		return false
	})
}

// cuts splits one side of a minimum cut into the groups that share nodes. It lists only
// roles that need a node in a tier that counts.
func (n *network) cuts(side []flow.Vertex, counts func(tier int) bool) []Cut {
	if len(side) == 0 {
		return nil
	}
	inside := make([]bool, n.Vertices())
	for _, v := range side {
		inside[v] = true
	}
	// A class joins the first role that reaches it, and later roles join that one.
	groups, claimedBy := flow.NewGroups(len(n.Roles)), slices.Repeat([]int32{None}, len(n.Size))
	var short []int32
	for _, t := range n.trees {
		if !inside[t.root] {
			continue
		}
		start := len(short)
		for _, r := range t.roles {
			if n.Roles[r].needs() > 0 && counts(n.seatsOf[r][Needed].tier) {
				short = append(short, r)
			}
		}
		if len(short) > start && n.claimClasses(t, short[start], inside, claimedBy, groups) {
			for _, r := range short[start:] {
				groups.Join(short[start], r)
			}
		}
	}

	var list []Cut
	place := make([]int, len(n.Roles)) // in list, plus one
	slices.Sort(short)
	for _, r := range short {
		group := groups.First(r)
		if place[group] == 0 {
			list = append(list, Cut{})
			place[group] = len(list)
		}
		cut := &list[place[group]-1]
		cut.Roles, cut.Limits = append(cut.Roles, r), n.appendLimits(cut.Limits, r, inside)
	}
	for class, r := range claimedBy {
		if r != None {
			cut := &list[place[groups.First(r)]-1]
			cut.Classes = append(cut.Classes, int32(class))
		}
	}
	return list
}

// claimClasses reports whether a tree reaches any node inside the cut.
func (n *network) claimClasses(t *tree, role int32, inside []bool, claimedBy []int32, groups flow.Groups) (reaches bool) {
	classes := cmp.Or(t.offers.whole, t.offers).Classes()
	for e, class := range classes {
		tail := t.root
		if len(t.levels) > 0 {
			tail, _ = n.Ends(t.firstOffer + int32(e))
		}
		if !inside[tail] {
			continue
		}
		if idle, _ := n.Bounds(class); idle == n.Size[class] {
			continue // a trial has taken all of its nodes away
		}
		reaches = true
		if claimedBy[class] == None {
			claimedBy[class] = role
		}
		groups.Join(claimedBy[class], role)
	}
	n.meter.Spend(len(classes))
	return reaches
}

func (n *network) appendLimits(limits []Limit, role int32, inside []bool) []Limit {
	for _, l := range n.treeOf[role].levels {
		for _, d := range l.arcs {
			if tail, head := n.Ends(d.arc); inside[tail] && !inside[head] {
				if n.treeOf[role].deferred {
					d.slack = int64(levelOf(n.levelsOf[role], l.key).slack(d.domain))
				}
				limits = append(limits, Limit{role, l.key, d.domain, int32(max(0, d.slack)), d.nodes})
			}
		}
	}
	return limits
}

// keepSeats lets the roles of one tier trade seats, and freezes all that could cost a tier
// one. It returns the potentials that prove the seating: a vertex is worth the weight of
// the first tier that wanted more from it.
func (n *network) keepSeats(s *seating) []int64 {
	potential := make([]int64, n.Vertices())
	for i, v := range s.scarce {
		potential[v] = -n.weight(s.scarceFor[i])
	}
	if len(s.scarce) > 0 {
		n.KeepCheapest(nil, potential)
	}
	isFull := map[int]bool{}
	for _, served := range s.served {
		arc := n.tierArcs[served.tier]
		if n.ReducedCost(arc, -n.weight(served.tier), potential) == 0 {
			n.SetBounds(arc, served.low, served.high)
		}
		isFull[served.tier] = int64(n.Flow(arc)) == n.seatsOfTier[served.tier]
	}
	// A full tier has nothing to trade, and open arcs would only give later objectives work.
	for _, seats := range n.seatArcs {
		if isFull[seats.tier] {
			n.Freeze(seats.arc)
		}
	}
	s.served, s.scarce, s.scarceFor = nil, nil, nil
	return potential
}
