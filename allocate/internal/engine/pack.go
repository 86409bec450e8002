package engine

import (
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A packer is the search for a problem whose seats share nodes. It has the state, the gauges and the
// order of the other search, but no flow can see what fits on a node, so its bounds and moves are
// those of bin packing. Its state always has a valid plan, and each change is kept only if it is better.
//
// It loads the running seats, and makes one greedy round outside the budget. Then come rounds of growing
// effort. Each tries exhaustive search, and failing that works on every open element of the score:
//
//	a tier       first fit, overflow repair, preemption, column generation, then ruin and recreate
//	spend, cost  closing and replacing nodes, and column generation
//	kept         bringing running seats home, then hill climbing
//	balance      shedding what is above the line, then hill climbing
//	the others   hill climbing
type packer struct {
	*state
	random
	reporter reporter
	until    int64
	// order has the places in the state's score, in the order that they count. An element is an index in
	// this list. The two differ only because Spend counts before the tiers of extra seats.
	order []int
	// rounded is the place whose values are not exact, or None.
	rounded int
	// proved says that every plan has been tried.
	proved bool
	bounds map[int]knownBound
	// basis is the longest start of a bound. Others share it where they can, as there may be one for each role.
	basis score

	shapes
	homesOf  [][]Allocation // the running seats of each role
	running  []int32
	ties     [][]tie  // those that guide first fit
	rules    [][]Rule // see rulesOf
	fleet    *area
	fitter   fitter
	repairer repairer
	moves    *movesGauge // nil without a limit
	// locked says for each role whether its seats that stay may not move, for the element in hand.
	locked []bool
	// hadFreshStart has the places that have had their one turn at packing afresh, by column generation or by comeHome.
	hadFreshStart map[int]bool
}

// A knownBound holds for the plans whose score starts in some way.
type knownBound struct {
	start score
	most  int64
}

// A Packing has the new seats of each role, on classes that are each one node: first the hosts of
// a [Sharing], and then those that are bought.
type Packing struct {
	Plan Plan
	// Entries has the catalog's entry for each of the latter.
	Entries []int32
}

// A PackedSolution is a [Solution] for shared nodes. Its shortages are all cores.
type PackedSolution struct {
	Solution
	Entries []int32
	// Kept counts the running seats that stay, and MostKept is a bound on those of any valid plan
	// if there is a limit on moves.
	Kept, MostKept int64
}

// PackOptions adjusts [Pack].
type PackOptions struct {
	Steps int64
	// MaxMoves, if set, is how many fewer seats may stay than in the plan that keeps most. MoveSteps is
	// the budget for finding that.
	MaxMoves  *int
	MoveSteps int64
	Explain   bool
	// Progress is as in [Options]. Stop ends the budget, though not that of MoveSteps.
	Progress func(Solution)
	Stop     <-chan struct{}
}

// Pack is [Solve] for a problem with [Sharing]. Its error may also be ErrTooManySeats.
func Pack(meter *flow.Meter, p *Problem, o PackOptions) (s PackedSolution, err error) {
	if err := flow.CheckRange(p.dearest(), int(p.mostSeats())); err != nil {
		return s, err
	}
	if s, carried, err := packByFlow(meter, p, o); carried {
		return s, err
	}
	var start *Packing
	if o.MaxMoves != nil {
		p, start, s.MostKept = limitPackedMoves(meter, p, int64(*o.MaxMoves), o.MoveSteps)
	}
	meter.StopOn(o.Stop)
	k := newPacker(meter, p)
	k.reporter.to = o.Progress
	k.run(start, o.Steps)
	k.preferReachable(p, o.Steps/tieBreakShare)
	best := k.packing()
	s.Plan, s.Entries, s.Searched, s.Gap, s.ShareScale = best.Plan, best.Entries, true, k.gap(), k.shareScale()
	for _, a := range k.allocations {
		s.Kept += int64(k.staying(a))
	}
	if k.rooms.seats > k.rooms.MostSeats {
		return s, ErrTooManySeats
	}
	if o.Explain && !p.Completes(s.Plan) && meter.Err() == nil {
		s.Shortages = k.explain(p, o.Steps)
	}
	s.Short = len(s.Cores) > 0
	return s, meter.Err()
}

// limitPackedMoves is [LimitMoves] for shared nodes. It also returns a plan that obeys the rule, if it adds that.
func limitPackedMoves(meter *flow.Meter, p *Problem, moves, steps int64) (limited *Problem, start *Packing, mostKept int64) {
	k := newPacker(meter, p.keepingMost())
	k.run(nil, steps)
	kept := -k.value[0]
	if mostKept = kept; !k.isClosed(0) {
		mostKept = k.bound(0)
	}
	if kept <= moves {
		return p, nil, mostKept
	}
	return p.withRule(&MaxMoves{Least: kept - moves}), k.packing(), mostKept
}

func newPacker(meter *flow.Meter, p *Problem) *packer {
	exact, _, rounded := p.withAtomicRules().exactShares()
	each, rooms := exact.oneClassEach()
	k := &packer{
		state: newStateIn(rooms, meter, each), rounded: None, bounds: map[int]knownBound{}, hadFreshStart: map[int]bool{},
		homesOf: make([][]Allocation, len(p.Roles)), running: make([]int32, len(p.Roles)), locked: make([]bool, len(p.Roles)),
	}
	if rounded != None {
		k.rounded = p.Served + rounded
	}
	for place := range p.Served + len(p.Objectives) {
		k.order = append(k.order, place)
	}
	if _, spends := k.termAt(p.Served).(Spend); spends { // which comes before extra seats
		k.order = slices.Insert(slices.Delete(k.order, p.Served, p.Served+1), p.neededTiers(), p.Served)
	}
	for class, host := range rooms.Hosts {
		for _, home := range host.Homes {
			k.homesOf[home.Role] = append(k.homesOf[home.Role], Allocation{int32(class), home.Seats})
			k.running[home.Role] += home.Seats
		}
	}
	for _, rule := range everything[*MaxMoves](each) {
		k.moves = k.trackerOf[rule].gauge.(*movesGauge)
	}
	k.findShapes()
	k.prepareFirstFit()
	return k
}

// termAt returns the first of the objective in some place of the score, or nil.
func (k *packer) termAt(place int) Term {
	if at := place - k.Served; at >= 0 && at < len(k.Objectives) && len(k.Objectives[at]) > 0 {
		return k.Objectives[at][0]
	}
	return nil
}

func (k *packer) at(e int) int64 { return k.scoreAt(k.order[e]) }

// scoreUpTo returns the first so many elements.
func (k *packer) scoreUpTo(end int) score {
	s := make(score, end)
	for e := range s {
		s[e] = k.at(e)
	}
	k.meter.Spend(end / 8)
	return s
}

func (k *packer) staying(a allocation) int32 {
	return min(a.seats, k.rooms.hosts[a.class].running(a.role))
}

func (k *packer) left() int64 { return k.meter.Left(k.until) }

func (k *packer) mayGoOn(until int64) bool { return k.meter.Left(until) > 0 }

func (k *packer) packing() *Packing {
	return &Packing{k.plan(), slices.Clone(k.rooms.entries[:int(k.rooms.reached)-len(k.rooms.Hosts)])}
}

func (k *packer) loadPacking(p *Packing) {
	k.load(nil)
	for slot, entry := range p.Entries {
		k.rooms.assign(int32(len(k.rooms.Hosts)+slot), entry)
	}
	k.load(p.Plan)
}

// How the budget is shared out. A phase gets a part of what is left, so that those after it get some too.
// The parts, here and in the phases, were chosen on generated problems.
const (
	// looksPerSeat is the first round's effort for each seat: enough to settle an easy problem, and little
	// beside the default budget.
	looksPerSeat = 4000
	// An open element leaves one part in so many of the budget for those after it.
	laterPart = 4
)

// partOf returns the reading of the meter after a fraction of the steps that are left until another.
func (k *packer) partOf(until, numerator, denominator int64) int64 {
	return k.meter.Steps() + k.meter.Left(until)*numerator/denominator
}

func (k *packer) run(start *Packing, steps int64) {
	if start != nil {
		k.loadPacking(start)
	} else {
		k.loadRunning()
	}
	k.until = k.meter.Steps() + min(steps, math.MaxInt64/8)
	k.roundNoWorse(0)
	k.until = k.meter.Steps() + min(steps, math.MaxInt64/8) // a greedy plan is outside the budget
	first := looksPerSeat * (k.rooms.seats + int64(len(k.Roles)) + 1)
	for effort := first; k.mayGoOn(k.until) && k.firstOpen() != None && k.rooms.seats <= k.rooms.MostSeats; effort = min(effort, k.left()) * effortGrowth {
		before := k.meter.Steps()
		if k.enumerate(k.meter.Steps() + min(effort, k.left())); !k.proved {
			k.roundNoWorse(effort)
		}
		if wasIdle := k.meter.Steps()-before < effort/(effortGrowth*effortGrowth); wasIdle && effort > k.left() {
			break // it was offered the whole budget, and took less than the round before last was given
		}
	}
}

// roundNoWorse takes a round back if it has given up later seats in vain, and not found them all again.
func (k *packer) roundNoWorse(effort int64) {
	saved, before := k.packing(), k.scoreUpTo(len(k.order))
	if k.round(effort); slices.Compare(k.scoreUpTo(len(k.order)), before) < 0 {
		k.loadPacking(saved)
	}
}

// round works on each element in turn. An effort of 0 leaves it at the greedy means.
func (k *packer) round(effort int64) {
	isFirst := true // of those that are open
	for e := 0; e < len(k.order) && k.meter.Err() == nil; e++ {
		k.journal = k.journal[:0]
		place := k.order[e]
		if place < k.Served {
			if k.serve(place); k.at(e) == k.full[place] {
				continue
			}
		}
		// After an open element no bound is reported, so one is worth finding only if there is effort to save.
		if (isFirst || effort > 0 && k.left() > 0) && k.isClosed(e) {
			continue
		}
		k.report()
		k.lockFor(e)
		allowance := k.left()
		if !isFirst {
			allowance /= 2 // since its gain may not last
		} else if k.hasWorkAfter(e) {
			allowance -= allowance / laterPart
		}
		k.work(e, k.meter.Steps()+min(effort, allowance))
		isFirst = isFirst && k.isClosed(e)
	}
}

// hasWorkAfter reports false if all that follows an element is a cost that it settles.
func (k *packer) hasWorkAfter(e int) bool {
	_, isSpend := k.termAt(k.order[e]).(Spend)
	return e < len(k.order)-1 && (e < len(k.order)-2 || k.hasPreferences() || !k.costsNothing() && (!isSpend || !k.costIsSpend()))
}

func (k *packer) work(e int, until int64) {
	place := k.order[e]
	switch term := k.termAt(place).(type) {
	case nil:
		if place < k.Served {
			k.makeRoom(e, until)
		}
	case Spend:
		k.useFewer(e, func(h *Host) int64 { return h.Price }, until)
	case Cost:
		if !k.costsNothing() && !k.costIsSpend() {
			forNodes := until
			if k.hasPreferences() {
				forNodes = k.partOf(until, 1, 2)
			}
			k.useFewer(e, func(h *Host) int64 { return max(0, h.Cost) }, forNodes)
		}
		k.reshuffle(e, until)
	case *Kept:
		if k.mayGoOn(until) {
			k.comeHome(e, k.partOf(k.until, 2, 3)) // it has only one turn, so it takes from the whole budget
		}
		k.reshuffle(e, until)
	case *Balance:
		if k.mayGoOn(until) {
			term.level(k, e, k.partOf(until, 1, 2))
		}
		k.reshuffle(e, until)
	default:
		k.reshuffle(e, until)
	}
}

// attempt keeps a change if the plan is then valid, and better on the elements up to one.
func (k *packer) attempt(e int, change func()) bool {
	defer k.report()
	mark, before := len(k.journal), k.scoreUpTo(e+1)
	change()
	if k.valid() && slices.Compare(k.scoreUpTo(e+1), before) > 0 {
		return true
	}
	k.undo(mark)
	return false
}

// lockFor locks the seats that stay for the sake of the elements before one.
func (k *packer) lockFor(e int) {
	clear(k.locked)
	for _, place := range k.order[:e] {
		for _, r := range k.guarded(place) {
			k.locked[r] = true
		}
	}
	k.meter.Spend(e + len(k.locked)/16)
}

// guarded returns the roles whose staying seats count for a place of the score in the present plan.
func (k *packer) guarded(place int) []int32 {
	if kept, isKept := k.termAt(place).(*Kept); isKept {
		return kept.roles(k.Problem)
	}
	if place < k.Served && k.Tiers[place].Kind == Stay && k.scoreAt(place) > 0 {
		return k.Tiers[place].Roles
	}
	return nil
}

// movable returns how many of an allocation's seats are not locked.
func (k *packer) movable(a allocation) int32 {
	if k.locked[a.role] {
		return a.seats - k.staying(a)
	}
	return a.seats
}

func (k *packer) isClosed(e int) bool {
	place := k.order[e]
	return k.proved || place < k.Served && k.at(e) == k.full[place] || k.at(e) >= k.bound(e)
}

// bound holds for the plans that are as good as the present one on all earlier elements.
func (k *packer) bound(e int) int64 {
	k.meter.Spend(e / 4)
	if known, ok := k.bounds[e]; ok && k.startsWith(known.start) {
		return known.most
	}
	k.bounds[e] = knownBound{k.startBefore(e), k.ceiling(e)}
	return k.bounds[e].most
}

func (k *packer) startsWith(start score) bool {
	for e, value := range start {
		if k.at(e) != value {
			return false
		}
	}
	return true
}

// startBefore returns the elements before one, which the caller must not change.
func (k *packer) startBefore(e int) score {
	if !k.startsWith(k.basis[:min(e, len(k.basis))]) {
		k.basis = nil
	}
	for len(k.basis) < e {
		k.basis = append(k.basis, k.at(len(k.basis)))
	}
	return k.basis[:e]
}

func (k *packer) tighten(e int, most int64) {
	most = min(most, k.bound(e))
	k.bounds[e] = knownBound{k.bounds[e].start, most}
	k.report()
}

func (k *packer) firstOpen() int {
	for e := range k.order {
		if !k.isClosed(e) {
			return e
		}
	}
	return None
}

func (k *packer) gap() *Gap {
	open, rounded := k.firstOpen(), slices.Index(k.order, k.rounded)
	if rounded >= 0 && (open == None || open >= rounded) && !k.sizesAreSettled(rounded) {
		return &Gap{Tier: None, Objective: k.rounded - k.Served, Value: -k.at(rounded)} // rounding leaves no other bound that is sure
	}
	if open == None {
		return nil
	}
	return k.gapAt(k.order[open], k.bound(open))
}

func (k *packer) report() {
	k.reporter.report(k.state, func(e int) int { return k.order[e] }, func(start score) (int64, bool) {
		known, ok := k.bounds[len(start)]
		return known.most, ok && slices.Equal(known.start, start) && k.order[len(start)] != k.rounded
	})
}
