package engine

import (
	"cmp"
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/lp"
)

// A cutting is some seats and the nodes for them as a cutting-stock problem. Seats of one shape are
// merged, and so are nodes with the same room. It knows no rule but a role's limit per node. Its bins
// have vacancies for each shape, and the roles are then given to those as the rules allow.
type cutting struct {
	*residue
	items  []lp.Item
	stocks []lp.Stock
	// itemOf has that of each role or None, and stockOf that of each index of a host.
	itemOf, stockOf []int32
	hostsOf         [][]int
	seats           []int32 // that each role is to have
	// dearest is the price that the costs of stocks are shares of.
	dearest float64
}

// mostRows keeps a pivot below a millisecond.
const mostRows = 700

// cutting returns nil if the problem is too large. Each item has the penalty of its roles.
func (d *residue) cutting(seats []int32, price func(*Host) int64, penalty func(role int32) float64) *cutting {
	c := &cutting{residue: d, seats: seats, itemOf: slices.Repeat([]int32{None}, len(seats)), dearest: 1}
	type likeness struct {
		shape   int32
		penalty float64
		wide    int32 // one more than a role that is an item by itself
	}
	known, limits := map[likeness]int32{}, d.perNode()
	wide := d.widest(seats, limits)
	var examples []int32
	for r := range int32(len(seats)) {
		count, like := int64(seats[r]-d.fixed[r]), likeness{d.shape[r], penalty(r), (r + 1) * oneIf(slices.Contains(wide, r))}
		if count <= 0 {
			continue
		}
		if _, isKnown := known[like]; !isKnown {
			if len(c.items) == mostRows {
				return nil
			}
			known[like], examples = int32(len(c.items)), append(examples, r)
			c.items = append(c.items, lp.Item{Size: d.rooms.Uses[r], Penalty: like.penalty})
		}
		item := &c.items[known[like]]
		c.itemOf[r], item.Count, item.PerBin = known[like], item.Count+count, item.PerBin+min(count, int64(limits[r]))
	}
	if len(c.items) == 0 || !c.addStocks(examples, price) || lp.Rows(c.items, c.stocks) > mostRows {
		return nil
	}
	return c
}

// widest returns the roles that their limit per node spreads over a good part of the fleet. Merged with others,
// their seats would be given too few nodes. Each costs a row, and mending a few seats costs less than that.
func (d *residue) widest(seats, limits []int32) []int32 {
	const most, fleetShare, fewestNodes = 32, 100, 40
	nodes := func(r int32) int32 { return (seats[r] - d.fixed[r]) / limits[r] }
	wide := those(d.AllRoles(), func(r int32) bool { return nodes(r) >= max(fewestNodes, d.rooms.reached/fleetShare) })
	slices.SortStableFunc(wide, func(a, b int32) int { return cmp.Compare(nodes(b), nodes(a)) })
	return wide[:min(len(wide), most)]
}

func (c *cutting) addStocks(examples []int32, price func(*Host) int64) bool {
	const mostStocks = 4000
	known, reaches := map[string]int32{}, slices.CompactFunc(slices.SortedFunc(slices.Values(examples), func(a, b int32) int {
		return cmp.Compare(c.reach[a], c.reach[b])
	}), func(a, b int32) bool { return c.reach[a] == c.reach[b] })
	var name []byte
	for i := range c.hostCount() {
		host, room, copies := c.hostAt(i)
		cost := price(host) * int64(oneIf(i >= len(c.paid) || !c.paid[i]))
		// A tainted node may take the seats that run there, so for a bound it must take their shapes.
		takes := func(r int32) bool {
			return c.rooms.Tolerated[r].Has(host.Kind) || slices.ContainsFunc(host.Homes, func(h Home) bool { return c.reach[h.Role] == c.reach[r] })
		}
		name = appendNumbers(appendNumbers(name[:0], room), []int64{cost})
		for _, r := range reaches {
			name = append(name, byte(oneIf(takes(r))))
		}
		stock, isKnown := known[string(name)]
		if !isKnown {
			stock = int32(len(c.stocks))
			known[string(name)], c.hostsOf, c.dearest = stock, append(c.hostsOf, nil), max(c.dearest, float64(cost))
			c.stocks = append(c.stocks, lp.Stock{Room: room, Cost: float64(cost)})
			for _, r := range examples {
				c.stocks[stock].Takes = append(c.stocks[stock].Takes, takes(r))
			}
		}
		c.stocks[stock].Count += copies
		c.stockOf, c.hostsOf[stock] = append(c.stockOf, stock), append(c.hostsOf[stock], i)
		if c.meter.Spend(4 + len(reaches)); len(c.stocks) > mostStocks {
			return false
		}
	}
	for i := range c.stocks {
		c.stocks[i].Cost /= c.dearest
	}
	return true
}

func (c *cutting) stockAt(class int32) int32 {
	if c.rooms.isSlot(class) {
		return c.stockOf[len(c.rooms.Hosts)+int(c.rooms.entry(class))]
	}
	return c.stockOf[class]
}

// loose returns how many of an allocation's seats are to be packed.
func (c *cutting) loose(a allocation) int32 {
	return (a.seats - c.staying(a)*oneIf(c.isFixed[a.role])) * oneIf(c.itemOf[a.role] != None)
}

// patternOn returns that of a node in the present plan.
func (c *cutting) patternOn(class int32) (lots []lp.Lot) {
	for _, i := range c.ofClass[class] {
		a := c.allocations[i]
		if c.loose(a) == 0 {
			continue
		}
		at, found := slices.BinarySearchFunc(lots, c.itemOf[a.role], func(l lp.Lot, item int32) int { return cmp.Compare(l.Item, item) })
		if !found {
			lots = slices.Insert(lots, at, lp.Lot{Item: c.itemOf[a.role]})
		}
		lots[at].Count = min(lots[at].Count+int64(c.loose(a)), c.items[lots[at].Item].Count)
	}
	return lots
}

// cutter starts from the patterns of the present plan.
func (c *cutting) cutter() *lp.Cutter {
	const mostKnown = 2000
	var known []lp.Pattern
	for class := int32(0); class < c.rooms.reached; class += 1 + c.rooms.reached/mostKnown {
		if lots := c.patternOn(class); lots != nil {
			known = append(known, lp.Pattern{Stock: c.stockAt(class), Lots: lots})
		}
	}
	return lp.NewCutter(c.meter, c.items, c.stocks, known)
}

func (c *cutting) valuation(prices *lp.Prices) valuation {
	seat := func(r int32) int64 {
		if c.itemOf[r] == None {
			return 0
		}
		return prices.Item[c.itemOf[r]]
	}
	return valuation{seat, func(i int) int64 { return prices.Stock[c.stockOf[i]] }, None}
}

// leftOut is the penalty of a seat, in the dearest node's price. No seat costs more than one of those,
// while nodes are to spare.
const leftOut = 4

// negligibleCost is rounding noise in the linear program, whose costs are about 1.
const negligibleCost = 1e-3

// nearlyABin is what a dive keeps in hand below its aim, since each rounding costs some.
const nearlyABin = 0.9

// packByPatterns lowers what the nodes cost, and raises the bound on that.
func (k *packer) packByPatterns(e int, price func(*Host) int64, until int64) {
	d := k.residue(slices.Clone(k.locked))
	fewest, most := d.sizes(e)
	c := d.cutting(slices.Clone(k.added), price, func(int32) float64 { return leftOut })
	if c == nil {
		return
	}
	// The bound is for all plans only if they have the seats that are locked.
	isSure, rest := slices.Equal(d.fixed, k.residue(k.sureBefore(e)).fixed), int64(0)
	if _, isCost := k.termAt(k.order[e]).(Cost); isCost {
		rest = k.gainOfNodes() + d.leastSeatCost(fewest, most)
	}
	cutter, nothing := c.cutter(), d.priceOfCovering(c.valuation(&lp.Prices{Item: make([]int64, len(c.items)), Stock: make([]int64, len(c.stocks))}), fewest, price)
	least := d.leastPrice(k.added, price)
	cutter.Seed(min((until-k.meter.Steps())/4, c.leastEffort()))
	cutter.Relax(k.partOf(until, 2, 3), func(cost float64, prices *lp.Prices) bool {
		if prices != nil {
			least = max(least, d.priceOfCovering(c.valuation(prices), k.added, price))
		}
		if prices != nil && isSure {
			k.tighten(e, -d.priceOfCovering(c.valuation(prices), fewest, price)-rest)
		}
		return k.isClosed(e) || float64(cost*c.dearest) <= float64(least-nothing)+negligibleCost
	})
	// A dive that is quick is repeated. Otherwise local search makes more of the time.
	const fewestDives = 24
	var draw func(int) int
	quick := (until - k.meter.Steps()) / fewestDives
	for took := int64(0); !k.isClosed(e) && (draw == nil || took < quick && k.mayGoOn(until-2*took)); draw = k.below {
		start := k.meter.Steps()
		bins := cutter.Dive(float64(least-nothing)/c.dearest-nearlyABin, until, draw)
		if k.journal = k.journal[:0]; c.priceOf(bins)+nothing+rest < -k.at(e) {
			k.attempt(e, func() {
				c.adopt(bins, price, until+(until-k.meter.Steps())/2+grace)
			})
		}
		took = k.meter.Steps() - start + stepOverhead
		k.meter.Spend(stepOverhead + len(bins))
	}
}

// priceOf is exact, but for the rounding of its stocks' costs.
func (c *cutting) priceOf(bins []lp.Pattern) int64 {
	var cost float64
	for _, bin := range bins {
		cost += c.stocks[bin.Stock].Cost
	}
	return int64(math.Round(cost * c.dearest))
}

// fillByPatterns fills more of a tier's seats, and lowers the bound on those.
func (k *packer) fillByPatterns(e int, until int64) {
	tier := k.order[e]
	if k.hadFreshStart[tier] || k.Tiers[tier].Kind == Extra && !k.everyHost(func(h *Host) bool { return h.Price == 0 }) {
		return
	}
	d, seats := k.residue(slices.Clone(k.locked)), make([]int32, len(k.Roles))
	for r := range int32(len(seats)) {
		if seats[r] = k.owed(r, tier); k.owed(r, tier-1) == seats[r] {
			seats[r] = min(seats[r], k.added[r])
		}
	}
	const earlier = 100 // what a seat of an earlier tier is worth
	c := d.cutting(seats, func(*Host) int64 { return 0 }, func(r int32) float64 {
		return float64(1 + earlier*oneIf(k.owed(r, tier) == k.owed(r, tier-1)))
	})
	if k.hadFreshStart[tier] = c == nil || until-k.meter.Steps() >= c.leastEffort(); c == nil {
		return
	}
	// Its prices hold for plans that have no more of a role than it was given.
	isSure := slices.Equal(d.fixed, k.residue(k.sureBefore(e)).fixed) && all(k.AllRoles(), func(r int32) bool { return seats[r] == k.owed(r, tier) })
	cutter := c.cutter()
	cutter.Relax(k.partOf(until, 2, 3), func(cost float64, prices *lp.Prices) bool {
		if prices == nil {
			return cost < negligibleCost
		}
		if most := d.seatsWithin(c.valuation(prices), e, nil); isSure && most < k.full[tier] {
			k.tighten(e, most*int64(oneIf(!k.Tiers[tier].Atomic)))
		}
		return k.isClosed(e) || cost < negligibleCost
	})
	if !k.isClosed(e) {
		bins := cutter.Dive(0, until, nil)
		k.attempt(e, func() {
			mark := len(k.journal)
			k.clearLater(tier)
			c.assign(bins)
			k.mend(mark)
			for _, earlier := range k.order[:e+1] {
				if earlier < k.Served && k.valid() {
					k.serve(earlier)
				}
			}
		})
	}
}

// leastEffort is about what the linear program takes.
func (c *cutting) leastEffort() int64 {
	rows := int64(lp.Rows(c.items, c.stocks))
	return rows * rows * rows
}
