package engine

import (
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A state is a plan that can be changed an allocation at a time, and taken back. It may break
// rules and use more nodes than a class has, and it always knows by how much.
type state struct {
	*Problem
	meter *flow.Meter
	rooms *rooms // nil, unless each class is one node that seats share
	// stayed is how many more seats stay since the last shift, for gauges to read.
	stayed int32

	allocations     []allocation
	ofRole, ofClass [][]int32 // indexes in allocations
	added           []int32   // each role's new seats
	used            []int32   // of each class
	journal         []shift

	filled   []int64 // of each tier
	value    []int64 // of each objective
	overflow int64   // seats on nodes that do not exist
	breach   int64   // the sum of the rules' gauges, and of seats past a role's most

	// These have a list for each role. Gauges add themselves to the last three.
	trackers  [][]*tracker
	limiters  [][]limiter
	blamers   [][]blamer
	ties      [][]tie
	trackerOf map[measure]*tracker

	// What follows steers the local search.
	floor     []int64 // the value that each tier must keep
	shortfall int64   // below those, in seats
	wanted    []bool  // for each role, whether another seat could help
	growable  set     // the wanted roles that could take one
	vacant    set     // the classes with an idle node
	conflicts set     // classes where a fault arose, which may have been mended since

	tiers    []roleTiers
	extents  []extent     // of each role
	full     []int64      // the value of each tier when it is full
	seatUnit []int64      // the least that a seat is worth to each tier
	homes    [][]int32    // the classes where each role runs and could stay
	offersOf []offerTable // for each role
	inDomain [][][]int32  // the classes of each key's domains
	zeros    []int32
}

// An extent has what each shift needs to know of its role, in one line of the cache.
type extent struct {
	most, inTiers int32
	tiers         [len(seatKinds)]tierSpan
}

// A tierSpan says which of a role's new seats, counted from one, a tier has: those after from, up to to.
type tierSpan struct{ tier, from, to int32 }

type allocation struct {
	role, class, seats int32
	listing            // a struct of its own, for the same reason as in a [site]
}

// A listing is where ofRole and ofClass have an allocation.
type listing struct{ inRole, inClass int32 }

// A shift without a role is the sale of a node; see [state.buy].
type shift struct{ role, class, by int32 }

// A tracker is a gauge with its reading, and the sum that it is part of.
type tracker struct {
	gauge
	reading int64
	sum     *int64
}

// A limiter is a gauge that knows how many more seats in a class a role may take.
type limiter interface{ room(role, class int32) int32 }

// A blamer is a gauge that knows whether a role's seats in a class help to break its rule.
type blamer interface{ blames(role, class int32) bool }

// enlist adds a gauge or a tie to the lists of some roles.
func enlist[T any](lists [][]T, roles []int32, item T) {
	for _, r := range roles {
		lists[r] = append(lists[r], item)
	}
}

func newState(meter *flow.Meter, p *Problem) *state { return newStateIn(nil, meter, p) }

func newStateIn(rooms *rooms, meter *flow.Meter, p *Problem) *state {
	roles, classes := len(p.Roles), len(p.Size)
	s := &state{
		Problem: p, meter: meter, rooms: rooms, ofRole: make([][]int32, roles), ofClass: make([][]int32, classes),
		added: make([]int32, roles), used: make([]int32, classes), filled: make([]int64, len(p.Tiers)), value: make([]int64, len(p.Objectives)),
		trackers: make([][]*tracker, roles), trackerOf: map[measure]*tracker{},
		limiters: make([][]limiter, roles), blamers: make([][]blamer, roles), ties: make([][]tie, roles),
		floor: make([]int64, len(p.Tiers)), wanted: make([]bool, roles), growable: newSet(roles), vacant: newSet(classes), conflicts: newSet(classes),
	}
	s.indexTiers()
	s.indexClasses()
	s.indexOffers()
	for _, rule := range p.Rules {
		s.track(rule, &s.breach)
	}
	for k, objective := range p.Objectives {
		for _, term := range objective {
			s.track(term, &s.value[k])
		}
	}
	for _, ties := range s.ties {
		slices.SortStableFunc(ties, s.outermostFirst)
	}
	meter.Spend(16 * (roles + p.classesInUse()))
	return s
}

func (s *state) indexTiers() {
	s.tiers, s.extents = s.tiersOfRoles(), make([]extent, len(s.Roles))
	for r := range int32(len(s.Roles)) {
		s.extents[r] = s.extentOf(r)
	}
	for t, tier := range s.Tiers {
		unit := int64(1)
		if tier.Kind == Stay && !tier.Atomic && len(tier.Roles) > 0 {
			unit = int64(s.keptIn(t).unit(s))
		}
		s.full, s.seatUnit = append(s.full, s.seats(t)), append(s.seatUnit, unit)
	}
}

// changeRole is the only way to change a role once it has a state, which must have its own list of them.
func (s *state) changeRole(r int32, change func(*Role)) {
	change(&s.Roles[r])
	s.extents[r] = s.extentOf(r)
}

func (s *state) extentOf(r int32) extent {
	role := &s.Roles[r]
	e := extent{most: role.most()}
	for _, kind := range seatKinds {
		if before, after := role.span(kind); s.tiers[r][kind] != None {
			e.tiers[e.inTiers] = tierSpan{s.tiers[r][kind], before - role.Held, after - role.Held}
			e.inTiers++
		}
	}
	return e
}

func (s *state) indexClasses() {
	s.homes = make([][]int32, len(s.Roles))
	for class := range int32(len(s.Size)) {
		s.vacant.put(class, s.Size[class] > 0)
		if s.isHome(class) {
			s.homes[s.Previous[class]] = append(s.homes[s.Previous[class]], class)
		}
	}
	for _, key := range s.Keys {
		classes := make([][]int32, key.Domains)
		for class, domain := range key.Domain {
			if domain != None && s.Size[class] > 0 {
				classes[domain] = append(classes[domain], int32(class))
			}
		}
		s.inDomain = append(s.inDomain, classes)
		s.zeros = make([]int32, max(len(s.zeros), key.Domains))
	}
}

func (s *state) track(m measure, sum *int64) {
	t := &tracker{sum: sum}
	t.gauge, t.reading = m.gauge(s)
	*sum += t.reading
	s.trackerOf[m] = t
	enlist(s.trackers, m.roles(s.Problem), t)
}

func (s *state) idle(class int32) int32 { return max(0, s.Size[class]-s.used[class]) }

func (s *state) find(role, class int32) int32 {
	shorter := s.ofClass[class]
	if len(s.ofRole[role]) < len(shorter) {
		shorter = s.ofRole[role]
	}
	for _, i := range shorter {
		if a := &s.allocations[i]; a.role == role && a.class == class {
			return i
		}
	}
	return None
}

func (s *state) count(role, class int32) int32 {
	if i := s.find(role, class); i != None {
		return s.allocations[i].seats
	}
	return 0
}

// room returns how many more seats in a class the rules let a role take.
func (s *state) room(role, class int32) int32 {
	if !s.canTake(role, class) {
		return 0
	}
	room := int32(unlimited)
	for _, l := range s.limiters[role] {
		room = min(room, l.room(role, class))
	}
	return room
}

func (s *state) blamed(role, class int32) bool {
	return s.breach > 0 && slices.ContainsFunc(s.blamers[role], func(b blamer) bool { return b.blames(role, class) })
}

// shift gives a role more or fewer seats in a class, which must be among its offers.
func (s *state) shift(role, class, by int32) {
	s.journal = append(s.journal, shift{role, class, by})
	s.apply(role, class, by)
}

// undo takes back all shifts since the journal had some length.
func (s *state) undo(mark int) {
	for i := len(s.journal) - 1; i >= mark; i-- {
		if was := s.journal[i]; was.role == None {
			s.rooms.assign(was.class, was.by)
		} else {
			s.apply(was.role, was.class, -was.by)
		}
	}
	s.journal = s.journal[:mark]
}

func (s *state) apply(role, class, by int32) {
	s.meter.Spend(4 + len(s.trackers[role]))
	faults := s.overflow + s.breach
	if seats := s.resize(role, class, by); s.rooms != nil {
		s.share(role, class, by, seats)
	} else {
		s.use(class, by)
		s.stayed = by * oneIf(s.Previous[class] == role)
	}

	e, before := &s.extents[role], s.added[role]
	after := before + by
	s.added[role] = after
	s.breach += int64(max(after, e.most) - max(before, e.most))
	s.growable.put(role, after < e.most && s.wanted[role])
	for _, t := range e.tiers[:e.inTiers] {
		s.fill(t.tier, int64(min(max(after, t.from), t.to)-min(max(before, t.from), t.to)))
	}
	if s.stayed != 0 && s.tiers[role][Stay] != None {
		tier := s.tiers[role][Stay]
		s.fill(tier, int64(s.stayed)*s.stayWorth(int(tier), role))
	}

	for _, t := range s.trackers[role] {
		change := t.shift(role, class, by)
		t.reading += change
		*t.sum += change
	}
	if s.overflow+s.breach > faults || s.used[class] > s.Size[class] {
		s.conflicts.put(class, true)
	}
}

// use counts nodes of a class as used, whether or not a role has them.
func (s *state) use(class, nodes int32) {
	s.overflow -= int64(max(0, s.used[class]-s.Size[class]))
	s.used[class] += nodes
	s.overflow += int64(max(0, s.used[class]-s.Size[class]))
	s.vacant.put(class, s.used[class] < s.Size[class])
}

func (s *state) fill(tier int32, by int64) {
	lacked := s.floor[tier] - s.filled[tier]
	s.filled[tier] += by
	s.shortfall += s.inSeats(tier, lacked-by) - s.inSeats(tier, lacked)
}

// inSeats returns how many seats a tier needs to gain some value.
func (s *state) inSeats(tier int32, lacking int64) int64 {
	if unit := s.seatUnit[tier]; unit > 1 {
		lacking = (lacking + unit - 1) / unit
	}
	return max(0, lacking)
}

// resize keeps the list of allocations free of gaps, so that one can be drawn at random. It returns
// the seats that the role then has in the class.
func (s *state) resize(role, class, by int32) int32 {
	i := s.find(role, class)
	if i == None {
		i = int32(len(s.allocations))
		s.allocations = append(s.allocations, allocation{role, class, by, listing{int32(len(s.ofRole[role])), int32(len(s.ofClass[class]))}})
		s.ofRole[role], s.ofClass[class] = append(s.ofRole[role], i), append(s.ofClass[class], i)
		return by
	}
	s.allocations[i].seats += by
	if s.allocations[i].seats > 0 {
		return s.allocations[i].seats
	}
	gone := s.allocations[i]
	s.allocations[swapOut(&s.ofRole[role], gone.inRole)].inRole = gone.inRole
	s.allocations[swapOut(&s.ofClass[class], gone.inClass)].inClass = gone.inClass
	if moved := swapOut(&s.allocations, i); int(i) < len(s.allocations) {
		s.ofRole[moved.role][moved.inRole], s.ofClass[moved.class][moved.inClass] = i, i
	}
	return 0
}

// load replaces the plan, and forgets the journal.
func (s *state) load(plan Plan) {
	for r := range int32(len(s.Roles)) {
		s.clear(r)
	}
	for r, allocations := range plan {
		for _, a := range allocations {
			s.apply(int32(r), a.Class, a.Seats)
		}
	}
	s.journal = s.journal[:0]
}

func (s *state) plan() Plan {
	plan, all := make(Plan, len(s.Roles)), make([]Allocation, 0, len(s.allocations))
	for r, allocations := range s.ofRole {
		start := len(all)
		for _, i := range allocations {
			all = append(all, Allocation{s.allocations[i].class, s.allocations[i].seats})
		}
		plan[r] = slices.Clip(all[start:])
	}
	s.meter.Spend(len(s.allocations) + len(s.Roles))
	return plan
}

func (s *state) valid() bool { return s.overflow == 0 && s.breach == 0 }

// scoreAt returns one element of the score.
func (s *state) scoreAt(k int) int64 {
	if k >= s.Served {
		return -s.value[k-s.Served]
	}
	if tier := &s.Tiers[k]; tier.Kind == Stay && tier.Atomic && s.filled[k] < s.full[k] {
		return 0
	}
	return s.filled[k]
}

func (s *state) score() score {
	all := make(score, s.Served+len(s.Objectives))
	for k := range all {
		all[k] = s.scoreAt(k)
	}
	return all
}
