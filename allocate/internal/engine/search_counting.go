package engine

import (
	"maps"
	"slices"
)

// Counting bounds see what a flow does not. A flow could seat a gang by cutting it in two, give each
// role of a group the group's whole limit, or put two tenants in one rack. So each such rule says
// what its roles need of the domains, in units of its own, and the domains have only so many.

// A Count is one such argument: some roles Need more units than the Domains of a key Have.
type Count struct {
	Unit CountUnit
	Key  int32
	// Size is that of a piece.
	Size       int32
	Need, Have int64
	Domains    int
}

// A CountUnit is what a [Count] counts.
type CountUnit int

// The units.
const (
	SeatUnit   CountUnit = iota // seats, of which limits allow only so many in each domain
	DomainUnit                  // domains, of which each role must have its own
	PieceUnit                   // pieces of at least some size, which each lie in one domain
)

// A claimant is some roles that need units.
type claimant struct {
	roles []int32
	rules []Rule
	// owed is their new seats in the bounds that were last looked at, which was at that turn.
	owed, turn int64
}

// An inequality is a Count before it is known how many seats each claimant is owed.
type inequality struct {
	Count
	claimants []*claimant
	// units returns how many a claimant needs for so many seats.
	units func(c *claimant, seats int64) int64
}

func (q *inequality) need(seats func(*claimant) int64) (units int64) {
	for _, c := range q.claimants {
		units += q.units(c, seats(c))
	}
	return units
}

func asSeats(_ *claimant, seats int64) int64 { return seats }

// counts has the inequalities that a plan could break.
type counts struct {
	*Problem
	inequalities []*inequality
	turn         int64
}

// A counter gathers them from the rules.
type counter struct {
	*counts
	nodes map[domainsOf][]int32
	// all has every class, and supersets for each role's offers the lists that contain them.
	all       *Offers
	kinds     []*Offers
	supersets map[*Offers][]*Offers
	// These wait until all rules have been seen.
	pieces []Rule
	apart  []*Apart
}

func newCounts(p *Problem) *counts {
	c := &counter{counts: &counts{Problem: p}, nodes: map[domainsOf][]int32{}, supersets: map[*Offers][]*Offers{}}
	for _, rule := range p.Rules {
		rule.count(c)
	}
	c.countPieces()
	c.countOwnDomains()
	return c.counts
}

// add keeps an inequality if it could be broken at all.
func (c *counts) add(q *inequality) {
	if q.need(func(of *claimant) int64 { return c.sum(of.roles, (*Role).most) }) > q.Have {
		c.inequalities = append(c.inequalities, q)
	}
}

func (p *Problem) sum(roles []int32, seats func(*Role) int32) (sum int64) {
	for _, r := range roles {
		sum += int64(seats(&p.Roles[r]))
	}
	return sum
}

// refute reports whether the lower bounds of a network ask for more than some domains have.
func (c *counts) refute(n *network) bool {
	c.turn++
	owed := func(of *claimant) int64 {
		if of.turn != c.turn {
			of.owed, of.turn = n.owedTogether(of.roles), c.turn
			n.meter.Spend(4 * len(of.roles))
		}
		return of.owed
	}
	return slices.ContainsFunc(c.inequalities, func(q *inequality) bool {
		n.meter.Spend(len(q.claimants))
		return q.need(owed) > q.Have
	})
}

// feasible repairs the flow, and reports whether a valid plan might lie within the bounds.
func (n *network) feasible() bool {
	refutes := func(rule forcingRule) bool { return rule.refutes(n) }
	return n.Repair() && !n.counts.refute(n) && !slices.ContainsFunc(n.forcing, refutes) && n.meter.Err() == nil
}

// broken returns an inequality that the seats which roles need break, with as few claimants as do that, or nil.
func (c *counts) broken() *inequality {
	needs := func(of *claimant) int64 { return c.sum(of.roles, (*Role).needs) }
	var best *inequality
	for _, q := range c.inequalities {
		fewest := *q
		fewest.Need, fewest.claimants = q.need(needs), nil
		if fewest.Need <= q.Have {
			continue
		}
		for _, of := range slices.Backward(q.claimants) {
			if units := q.units(of, needs(of)); fewest.Need-units > q.Have {
				fewest.Need -= units
			} else {
				fewest.claimants = append(fewest.claimants, of)
			}
		}
		if best == nil || len(fewest.claimants) < len(best.claimants) {
			best = &fewest
		}
	}
	return best
}

// addCrossingCuts is for the limits that a network leaves out because their keys cross. It relaxes
// to each of those keys in turn, and keeps the cuts that it finds.
func (c *counts) addCrossingCuts(n *network) error {
	for _, key := range n.crossingKeys() {
		cuts, err := cutsPreferring(n.meter, c.Problem, c.AllRoles(), &key)
		if err != nil {
			return err
		}
		for _, cut := range cuts {
			c.add(&inequality{Count{Key: key, Have: c.capacity(cut)}, []*claimant{{roles: cut.Roles}}, asSeats})
		}
	}
	return nil
}

func (c *counter) nodesByDomain(on *Offers, key int32) []int32 {
	of := domainsOf{on, key}
	if c.nodes[of] == nil {
		c.nodes[of] = c.countNodes(key, on.Classes())
	}
	return c.nodes[of]
}

// containing returns lists of offers that contain all of a role's. A count is made for each, among
// the roles that have nothing else.
func (c *counter) containing(role int32) []*Offers {
	const mostCompared = 24 // comparing all pairs of lists takes time
	if c.all == nil {
		c.all = &Offers{}
		isOffered := make([]bool, len(c.Size))
		for _, m := range c.Rules {
			for i := 0; m.scope() != nil && i < len(m.scope().Roles); i++ {
				if offers := c.Roles[m.scope().Roles[i]].Offers; c.supersets[offers] == nil {
					c.supersets[offers], c.kinds = []*Offers{}, append(c.kinds, offers)
					for _, class := range offers.Classes() {
						isOffered[class] = true
					}
				}
			}
		}
		c.all.classes = slices.DeleteFunc(upTo(len(c.Size)), func(class int32) bool { return !isOffered[class] })
	}
	own := c.Roles[role].Offers
	if len(c.supersets[own]) == 0 {
		c.supersets[own] = []*Offers{own, c.all}
		for _, other := range c.kinds[:min(len(c.kinds), mostCompared)] {
			if other != own && !slices.ContainsFunc(own.Classes(), func(class int32) bool { return !other.Has(class) }) {
				c.supersets[own] = append(c.supersets[own], other)
			}
		}
	}
	return c.supersets[own]
}

// byOffers calls a function for each list of offers, with the claimants that have nothing else.
func (c *counter) byOffers(claimants []*claimant, count func(on *Offers, confined []*claimant)) {
	var lists []*Offers
	confined := map[*Offers][]*claimant{}
	for _, of := range claimants {
		for _, on := range c.containing(of.roles[0]) {
			if slices.ContainsFunc(of.roles[1:], func(r int32) bool { return !slices.Contains(c.containing(r), on) }) {
				continue
			}
			if confined[on] == nil {
				lists = append(lists, on)
			}
			confined[on] = append(confined[on], of)
		}
	}
	for _, on := range lists {
		count(on, confined[on])
	}
}

// countPieces is for the rules that make seats come in pieces. A domain of n nodes holds n/size
// pieces of some size, rounded down, and a larger piece counts as many times as the size goes into it.
// A piece in one rack is in one row too.
func (c *counter) countPieces() {
	byKey, around := map[int32][]Rule{}, map[int32][]int32{}
	for _, rule := range c.pieces {
		key := rule.scope().Key
		byKey[key] = append(byKey[key], rule)
		if _, known := around[key]; !known {
			around[key] = c.keysAround(key)
		}
	}
	for _, rule := range c.pieces {
		for _, wider := range around[rule.scope().Key] {
			byKey[wider] = append(byKey[wider], rule)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		rules := byKey[key]
		c.countPiecesOf(key, c.cut(rules, false))
		if slices.ContainsFunc(rules, func(rule Rule) bool { return len(rule.scope().Roles) > 1 }) {
			c.countPiecesOf(key, c.cut(rules, true))
		}
	}
}

// cut makes claimants that share no role. Each has one rule, and is one role unless groups are to be whole.
func (c *counter) cut(rules []Rule, wholeGroups bool) (claimants []*claimant) {
	taken := make([]bool, len(c.Roles))
	claim := func(rule Rule, roles []int32) {
		if !slices.ContainsFunc(roles, func(r int32) bool { return taken[r] }) {
			claimants = append(claimants, &claimant{roles: roles, rules: []Rule{rule}})
			for _, r := range roles {
				taken[r] = true
			}
		}
	}
	for _, rule := range rules {
		if roles := rule.scope().Roles; wholeGroups && len(roles) > 1 {
			claim(rule, roles)
		}
	}
	for _, rule := range rules {
		for i := range rule.scope().Roles {
			claim(rule, rule.scope().Roles[i:i+1])
		}
	}
	return claimants
}

func (c *counter) countPiecesOf(key int32, claimants []*claimant) {
	piece := func(of *claimant, seats int64) int64 { return int64(of.rules[0].piece(int32(min(seats, unlimited)))) }
	c.byOffers(claimants, func(on *Offers, confined []*claimant) {
		var sizes []int64
		for _, of := range confined {
			sizes = append(sizes, piece(of, c.sum(of.roles, (*Role).needs)), piece(of, c.sum(of.roles, (*Role).most)))
		}
		slices.Sort(sizes)
		for _, size := range slices.Compact(sizes) {
			if size <= 1 {
				continue
			}
			q := &inequality{Count: Count{Unit: PieceUnit, Key: key, Size: int32(size)}, claimants: confined}
			q.units = func(of *claimant, seats int64) int64 {
				if own := piece(of, seats); own >= size {
					return (seats + own - 1) / own * (own / size)
				}
				return 0
			}
			for _, nodes := range c.nodesByDomain(on, key) {
				q.Have, q.Domains = q.Have+int64(nodes)/size, q.Domains+int(oneIf(int64(nodes) >= size))
			}
			c.add(q)
		}
	})
}

// keysAround returns the keys whose domains hold all of one key's whole.
func (p *Problem) keysAround(inner int32) (keys []int32) {
	classes := slices.DeleteFunc(upTo(len(p.Size)), func(class int32) bool { return p.Keys[inner].Domain[class] == None })
	b := &treeBuilder{network: &network{Problem: p}}
	for key := range int32(len(p.Keys)) {
		outside := func(class int32) bool { return p.Keys[key].Domain[class] == None }
		if key != inner && !slices.ContainsFunc(classes, outside) && b.nests(key, inner, classes) {
			keys = append(keys, key)
		}
	}
	return keys
}
