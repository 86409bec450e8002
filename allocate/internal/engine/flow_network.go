package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A network is a problem as a flow. The pool sends one unit to every free node, through
// a role or else along the node's idle arc:
//
//	pool ─ tier ─> • ─ seats ─> root ─ domain ─> zone ─ domain ─> rack ─ offer ─> class
//	pool ─ idle ────────────────────────────────────────────────────────────────> class
//
// Class c is vertex c, and arc c is its idle arc. The part from a root to its offers is
// a tree. A tier with only one seat arc has no vertex: that arc is the tier's too.
type network struct {
	*Problem
	*flow.Network
	meter *flow.Meter
	pool  flow.Vertex
	// plenty is more than all nodes. A higher capacity would only make numbers large.
	plenty int32

	trees       []*tree
	treeOf      []*tree    // for each role
	levelsOf    [][]level  // for each role, its own limits, which a tree that defers them does not have
	tierArcs    []flow.Arc // for each tier; that of a tier of kind Stay leads nowhere
	seatsOfTier []int64    // how many of each tier's seats can be filled
	seatArcs    []*seatArc
	seatsOf     [][tierKinds]*seatArc // for each role; nil where it is in no tier of that kind
	junctions   []junction            // for each role
	homes       [][]home              // for each role that has claimed them

	// knownRoots, if set, has for each role nearly the potential that its root will have on the cost.
	knownRoots []int64

	// These are for a search.
	counts  *counts
	forcing []forcingRule
	opened  map[opening]bool // see term_compact.go
	memo    map[any]any      // what rules keep from one call to the next
}

// A seatArc carries the seats that some roles of one tree have in one tier.
type seatArc struct {
	arc   flow.Arc
	tier  int
	roles []int32
	seats int64 // all of theirs that can be filled
	// alike roles share the flow equally. Others are served in order.
	alike bool
}

// A purpose says how much a network must keep apart.
type purpose int

const (
	toSolve  purpose = iota // like roles share their arcs
	toTry                   // bounds may change, so every domain has an arc
	toBranch                // the search branches on single roles
)

// ErrTooManyPairs says that a network would have more arcs than [Problem.Pairs] allows.
var ErrTooManyPairs = errors.New("too many pairs of a role and a class")

// claims is what rules and terms ask of the network, for each role.
type claims struct {
	*Problem
	purpose   purpose
	objective int // the one whose terms are asking
	levels    [][]level
	// likeness is equal for roles with equal claims, and seatLikeness is the part of it
	// that concerns their seats.
	likeness, seatLikeness []string
	alone                  []bool // the role must have a tree to itself
	holding                []bool // its levels count holders
	counted                []bool // some rule or term counts it by domain
	homed                  []bool // it needs arcs of its own to where it runs; see flow_junction.go
	deferred               []bool // its limits are lazy; see flow_lazy.go
	favouring              []bool // it needs arcs of its own to the classes that it favours; see favours.go
}

func (p *Problem) claims(why purpose) *claims {
	roles := len(p.Roles)
	c := &claims{
		Problem: p, purpose: why, levels: make([][]level, roles), alone: slices.Repeat([]bool{why == toBranch}, roles),
		likeness: make([]string, roles), seatLikeness: make([]string, roles), counted: make([]bool, roles), homed: make([]bool, roles), deferred: make([]bool, roles),
		holding: make([]bool, roles), favouring: make([]bool, roles),
	}
	claim := func(m measure) {
		m.claim(c)
		if scope := m.scope(); scope != nil {
			for _, r := range scope.Roles {
				c.counted[r] = true
			}
		}
	}
	for _, rule := range p.Rules {
		claim(rule)
	}
	for c.objective = range p.Objectives {
		for _, term := range p.Objectives[c.objective] {
			claim(term)
		}
	}
	if p.has(Stay) {
		c.claimHomes()
	}
	return c
}

// level returns a role's level for a scope's key, for the caller to fill in. Roles can
// still share a tree if they all give the same likeness, and have no holders.
func (c *claims) level(role int32, scope *Scope, likeness ...any) *level {
	c.likeness[role] += fmt.Sprintln(scope.Key, likeness)
	c.holding[role] = c.holding[role] || len(scope.Held) > 0
	at := slices.IndexFunc(c.levels[role], func(l level) bool { return l.key == scope.Key })
	if at < 0 {
		at = len(c.levels[role])
		c.levels[role] = append(c.levels[role], level{key: scope.Key, everyDomain: c.purpose == toTry})
	}
	return &c.levels[role][at]
}

func newNetwork(meter *flow.Meter, p *Problem, c *claims) (*network, error) {
	n := &network{Problem: p, meter: meter, plenty: p.nodes() + 1, treeOf: make([]*tree, len(p.Roles)), memo: map[any]any{}}
	n.trees, n.levelsOf = c.shareTrees(), c.levels
	pairs := 0
	for _, t := range n.trees {
		for _, r := range t.roles {
			n.treeOf[r] = t
		}
		pairs += t.mostArcs(p)
	}
	if pairs > p.Pairs {
		return nil, ErrTooManyPairs
	}

	n.Network = flow.New(meter, len(p.Size)+len(p.Tiers)+3*len(p.Roles)+pairs)
	for range p.Size {
		n.AddVertex(false)
	}
	n.pool = n.AddSink()
	for class, size := range p.Size {
		// An arc into a class has room to spare, so that it is never part of a cut.
		n.AddArc(n.pool, flow.Vertex(class), size+1, size)
	}
	b := &treeBuilder{network: n}
	for _, t := range n.trees {
		b.build(t, c.purpose)
		if !meter.Spend(t.offers.Len()) {
			return nil, meter.Err()
		}
	}
	n.addJunctions(c)
	n.addSeats(c)
	n.addHomes(c)
	n.addBypasses(c)
	n.Finish()
	n.forcing = everything[forcingRule](p)
	for _, rule := range n.forcing {
		rule.force(n)
	}
	return n, meter.Err()
}

// shareTrees merges roles as classes merge nodes. Roles with the same offers and no
// levels share a root, whatever their seats. Roles with levels share a tree only if they
// are twins, equal in every way (see [tree.deal]), or if their limits are deferred.
func (c *claims) shareTrees() (trees []*tree) {
	type likeness struct {
		offers   *Offers
		claims   string
		deferred bool
		role     Role
		tiers    roleTiers
	}
	tiers, shared := c.tiersOfRoles(), make(map[likeness]*tree, len(c.Roles))
	for r, role := range c.Roles {
		like, twins := likeness{offers: role.Offers.shared(), claims: c.likeness[r], deferred: c.deferred[r]}, len(c.levels[r]) > 0 && !c.deferred[r]
		if twins {
			like.claims, like.role, like.tiers = c.likeness[r]+c.seatLikeness[r], role, tiers[r]
		}
		// The seats that stay must pass through the domains that count them.
		alone := c.alone[r] || (c.holding[r] || c.homed[r] && c.counted[r]) && !c.deferred[r]
		t := shared[like]
		if t == nil || alone {
			t = &tree{offers: c.offersOfTree(int32(r), alone), levels: c.levels[r], twins: twins, deferred: c.deferred[r]}
			if t.deferred {
				t.levels = withoutHolders(t.levels)
			}
			trees = append(trees, t)
		}
		if !alone {
			shared[like] = t
		}
		t.roles = append(t.roles, int32(r))
	}
	return trees
}

// offersOfTree spares a network the whole tree of a role that its holders fill.
func (c *claims) offersOfTree(role int32, alone bool) *Offers {
	if alone && c.purpose == toSolve && c.Roles[role].most() <= 0 {
		return noOffers
	}
	if alone {
		return c.Roles[role].Offers.spelledOut()
	}
	return c.Roles[role].Offers.shared()
}

func (n *network) addSeats(c *claims) {
	type likeness struct {
		tree   *tree
		claims string
		// An atomic role's extra seats are shut with the seats that it needs.
		refusedWith *seatArc
	}
	n.seatsOf = make([][tierKinds]*seatArc, len(n.Roles))
	for t, tier := range n.Tiers {
		first, shared := len(n.seatArcs), map[likeness]*seatArc{}
		for i := 0; i < len(tier.Roles) && tier.Kind != Stay; i++ {
			r := tier.Roles[i]
			like := likeness{tree: n.treeOf[r], claims: c.seatLikeness[r]}
			if needed := n.seatsOf[r][Needed]; tier.Kind == Extra && n.Tiers[needed.tier].Atomic {
				like.refusedWith = needed
			}
			if shared[like] == nil {
				shared[like] = &seatArc{tier: t, alike: like.tree.twins || like.claims != ""}
				n.seatArcs = append(n.seatArcs, shared[like])
			}
			s := shared[like]
			s.roles, s.seats = append(s.roles, r), s.seats+int64(n.reachable(r, tier.Kind))
			n.seatsOf[r][tier.Kind] = s
		}
		n.addTier(n.seatArcs[first:])
	}
}

// reachable returns how many of a role's seats of one kind some plan might fill.
func (n *network) reachable(role int32, kind TierKind) int32 {
	return n.Roles[role].filled(n.Roles[role].most(), kind)
}

func (n *network) addTier(arcs []*seatArc) {
	var seats int64
	for _, s := range arcs {
		seats += s.seats
	}
	n.seatsOfTier = append(n.seatsOfTier, seats)
	from := n.pool
	if len(arcs) != 1 {
		from = n.AddVertex(len(arcs) > 0)
		n.tierArcs = append(n.tierArcs, n.AddArc(n.pool, from, n.capacity(seats), 0))
	}
	for _, s := range arcs {
		s.arc = n.AddArc(from, n.entry(s.roles[0]), n.capacity(s.seats), 0)
	}
	if len(arcs) == 1 {
		n.tierArcs = append(n.tierArcs, arcs[0].arc)
	}
}

func (n *network) capacity(wanted int64) int32 { return int32(min(max(wanted, 0), int64(n.plenty))) }

// carriesAll reports whether the flow alone solves the problem.
func (n *network) carriesAll() bool {
	return !slices.ContainsFunc(n.Rules, func(rule Rule) bool { return !rule.carriedBy(n) }) &&
		!slices.ContainsFunc(slices.Concat(n.Objectives...), func(term Term) bool { return !term.price(n, nil) }) &&
		!slices.ContainsFunc(n.Tiers[n.Served:], func(t Tier) bool { return t.Atomic })
}

// offer returns the arc from a role to a class that it can take.
func (n *network) offer(role, class int32) flow.Arc {
	return n.treeOf[role].firstOffer + n.treeOf[role].offers.find(class)
}

// atLeast raises the lower bound of an arc. It reports false if that passes the upper one.
func (n *network) atLeast(a flow.Arc, least int32) bool {
	low, high := n.Bounds(a)
	if least > low && least <= high {
		n.SetBounds(a, least, high)
	}
	return least <= high
}

// atMost lowers the upper bound of an arc. It reports false if that passes the lower one.
func (n *network) atMost(a flow.Arc, most int32) bool {
	low, high := n.Bounds(a)
	if most < high && most >= low {
		n.SetBounds(a, low, most)
	}
	return most >= low
}

// owed returns how many new seats the lower bounds of seats and tiers give a role.
func (n *network) owed(role int32) (seats int32) {
	for _, kind := range seatKinds {
		s := n.seatsOf[role][kind]
		if s == nil {
			continue
		}
		own := int64(n.reachable(role, kind))
		onArc, _ := n.Bounds(s.arc)
		inTier, _ := n.Bounds(n.tierArcs[s.tier])
		// It gets at least what all the others together could not take.
		seats += int32(max(0, int64(onArc)-(s.seats-own), int64(inTier)-(n.seatsOfTier[s.tier]-own)))
	}
	return seats
}

// owedTogether is owed for several roles. It can be more than the sum, since a seat that their
// tier may leave empty is missed by only one of them.
func (n *network) owedTogether(roles []int32) int64 {
	if len(roles) == 1 {
		return int64(n.owed(roles[0]))
	}
	var each, together int64
	own := map[int]int64{}
	for _, r := range roles {
		each += int64(n.owed(r))
		for _, kind := range seatKinds {
			if s := n.seatsOf[r][kind]; s != nil {
				own[s.tier] += int64(n.reachable(r, kind))
			}
		}
	}
	for tier, seats := range own {
		inTier, _ := n.Bounds(n.tierArcs[tier])
		together += max(0, int64(inTier)-(n.seatsOfTier[tier]-seats))
	}
	return max(each, together)
}

// remember computes something once for each network.
func remember[T any](n *network, key any, compute func() T) T {
	if _, known := n.memo[key]; !known {
		n.memo[key] = compute()
	}
	return n.memo[key].(T)
}
