package engine

import (
	"math"
	"slices"
)

// None stands for no role, class, key, domain or tier.
const None = -1

// A Problem refers to classes, roles and keys by their indexes. The engine never
// changes one.
type Problem struct {
	// Size is the number of nodes in each class, and Previous the role that runs on them or None.
	Size, Previous []int32
	Keys           []Key
	Roles          []Role
	// MoveCost has for each role what a seat that stays is worth. Nil is 1 for all.
	MoveCost []int64
	// Leeway, if set, has that of each role, and asks for a plan that the running seats can reach.
	Leeway []Leeway
	// Tiers has every seat once, besides those of kind Stay. The first Served are filled in order.
	// The seats of the others count for nothing, and are taken only for the sake of a rule or an objective.
	Tiers  []Tier
	Served int

	Rules      []Rule
	Objectives []Objective
	// Pairs is the most arcs that a network may have between roles and classes.
	Pairs int
	// Sharing, if set, makes it a problem for [Pack].
	Sharing *Sharing

	// preferred, if set, is the key whose levels a tree keeps where keys cross.
	preferred *int32
}

// A Key divides the fleet into domains, such as racks.
type Key struct {
	// Domain has that of each class, or None.
	Domain  []int32
	Domains int
}

// A Role has Held members already, which are in no class. It needs Count members and
// takes up to Max. The seats that the plan gives it are called new, even those that stay.
type Role struct {
	Held, Count, Max int32
	// Had is how many of its members are in its tier of kind Refill. It is at most Count.
	Had    int32
	Offers *Offers

	// unreachable is how many of its last seats a rule has shown that no plan can fill.
	unreachable int32
}

// A Tier is seats of some roles that matter equally.
type Tier struct {
	Roles []int32
	Kind  TierKind
	// Atomic gives the roles no new seat unless all of the tier's are filled. Of a tier of kind
	// Stay it says only that the tier counts for nothing unless all of them stay.
	Atomic bool
}

// A TierKind says which of its roles' seats a tier has. Each role is in one tier of kind Needed, and
// at most one of each other kind. They come in the order Stay, Refill, Needed, Extra.
type TierKind int8

// The kinds of tier.
const (
	Needed TierKind = iota // up to Count, apart from the next
	Refill                 // up to Had
	Extra                  // past Count
	Stay                   // those that stay where they run, each worth its MoveCost; see tiers_stay.go
	tierKinds
)

// seatKinds are the kinds that divide a role's seats, in the order that those are filled.
var seatKinds = [...]TierKind{Refill, Needed, Extra}

// span returns the members that a role has before and after its seats of one kind are filled.
func (r *Role) span(kind TierKind) (before, after int32) {
	switch kind {
	case Refill:
		return r.Held, max(r.Held, r.Had)
	case Extra:
		return max(r.Held, r.Count), max(r.Held, r.Max)
	}
	return max(r.Held, r.Had), max(r.Held, r.Count)
}

func (r *Role) seats(kind TierKind) int32 {
	before, after := r.span(kind)
	return after - before
}

// needs returns how many new seats make the role complete.
func (r *Role) needs() int32 { return max(0, r.Count-r.Held) }

// most returns how many new seats the role can have.
func (r *Role) most() int32 { return max(0, r.Max-r.Held) - r.unreachable }

// filled returns how many seats of one kind are among so many new ones.
func (r *Role) filled(added int32, kind TierKind) int32 {
	before, after := r.span(kind)
	return min(max(0, added-(before-r.Held)), after-before)
}

func (p *Problem) moveCost(role int32) int64 {
	if p.MoveCost == nil {
		return 1
	}
	return p.MoveCost[role]
}

// seats returns the value of a tier that is full.
func (p *Problem) seats(tier int) (seats int64) {
	t := p.Tiers[tier]
	for _, r := range t.Roles {
		if t.Kind == Stay {
			seats += int64(p.Roles[r].needs()) * p.stayWorth(tier, r)
		} else {
			seats += int64(p.Roles[r].seats(t.Kind))
		}
	}
	return seats
}

// roleTiers has the tier of each kind that a role is in, or None.
type roleTiers [tierKinds]int32

// first returns the earliest of them.
func (t *roleTiers) first() int32 {
	if t[Stay] != None {
		return t[Stay]
	}
	return t.firstOfSeats()
}

func (t *roleTiers) firstOfSeats() int32 {
	if t[Refill] != None {
		return t[Refill]
	}
	return t[Needed]
}

func (p *Problem) tiersOfRoles() []roleTiers {
	tiers := slices.Repeat([]roleTiers{{None, None, None, None}}, len(p.Roles))
	for t, tier := range p.Tiers {
		for _, r := range tier.Roles {
			tiers[r][tier.Kind] = int32(t)
		}
	}
	return tiers
}

// has reports whether some role is in a tier of one kind.
func (p *Problem) has(kind TierKind) bool {
	return slices.ContainsFunc(p.Tiers, func(t Tier) bool { return t.Kind == kind && len(t.Roles) > 0 })
}

// neededTiers counts the served tiers that come before any extra seat.
func (p *Problem) neededTiers() int {
	if extra := slices.IndexFunc(p.Tiers[:p.Served], func(t Tier) bool { return t.Kind == Extra }); extra >= 0 {
		return extra
	}
	return p.Served
}

func (p *Problem) nodes() (nodes int32) {
	for _, size := range p.Size {
		nodes += size
	}
	return nodes
}

func (p *Problem) nodesIn(classes []int32) (nodes int32) {
	for _, class := range classes {
		nodes += p.Size[class]
	}
	return nodes
}

// classesInUse leaves out those that a [Change] has emptied.
func (p *Problem) classesInUse() (classes int) {
	for _, size := range p.Size {
		classes += int(oneIf(size > 0))
	}
	return classes
}

// AllRoles returns their indexes.
func (p *Problem) AllRoles() []int32 { return upTo(len(p.Roles)) }

// A Plan has the new seats of each role.
type Plan [][]Allocation

// An Allocation is some seats in one class.
type Allocation struct{ Class, Seats int32 }

// Seats counts the new ones of a role.
func (p Plan) Seats(role int32) (seats int32) {
	for _, a := range p[role] {
		seats += a.Seats
	}
	return seats
}

// Idle counts in each class the nodes that a plan does not use.
func (p *Problem) Idle(plan Plan) []int32 {
	idle := slices.Clone(p.Size)
	for _, allocations := range plan {
		for _, a := range allocations {
			idle[a.Class] -= a.Seats
		}
	}
	return idle
}

// Missing counts the seats that a role needs, and that a plan leaves empty.
func (p *Problem) Missing(plan Plan, role int32) int32 {
	return max(0, p.Roles[role].needs()-plan.Seats(role))
}

// Spare returns how many more nodes there are than the roles need.
func (p *Problem) Spare() int64 { return int64(p.nodes()) - p.sum(p.AllRoles(), (*Role).needs) }

// Completes reports whether a plan gives every role the seats that it needs.
func (p *Problem) Completes(plan Plan) bool {
	return plan != nil && !slices.ContainsFunc(p.AllRoles(), func(r int32) bool { return p.Missing(plan, r) > 0 })
}

// A score has the value of each served tier, and then minus that of each objective. Of two
// scores the one that is higher at the first difference is better.
type score []int64

// unlimited is more room than any fleet can use.
const unlimited = math.MaxInt32
