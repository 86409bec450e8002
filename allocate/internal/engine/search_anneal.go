package engine

// An annealer improves a plan by simulated annealing. It wants a plan without violation: no class
// is overfilled, no rule is broken, and the score does not fall below a floor. With that, it
// wants the next element of the score, its goal, to be high.
//
// Tight fleets leave no path from one valid plan to a better one through valid plans alone.
// So the search oscillates between two sides:
//
//	feasible    A step is kept if it leaves the goal about as good. A step that improves
//	            the goal is kept even if it causes some violation, and begins an excursion.
//	infeasible  Steps start where the violation is, and aim to repair it. Giving up what the
//	            excursion gained counts as violation too. If the plan is not valid again
//	            after some steps, the excursion is taken back.
//
// An excursion touches little beyond where it began, so it costs the same in a fleet of any size.
type annealer struct {
	*placer
	repacker
	units []float64 // a typical change in each objective

	floorScore     score
	overflowWeight int64
	seatWeight     int64
	slack          []bool  // for each tier, whether its floor leaves seats empty
	goalRoles      []int32 // the roles that the goal depends on
	lots           []lot
	trades         []trade
	only           [1]int32
	// report is called whenever the plan is the best that it has seen.
	report func()
}

// The temperatures. A step may add so much violation, or lose so much of the goal, half of the time;
// twice as much a quarter of the time; and so on.
const (
	repairTemperature    = 0.25 // violation, in seats; low, so that a repair mostly descends
	excursionTemperature = 3    // violation, for a step that improves the goal; about one gang's worth
	goalTemperature      = 0.12 // of the goal, in its units; it falls to zero as the effort is spent
)

// What these count as, in seats of violation. A broken rule is in one place and can be sought out.
// An empty seat or a worse objective cannot, so it is no fair trade for one.
const (
	lostGain       = 4 // giving up what an excursion gained
	emptySeat      = 4
	worseObjective = 32
)

const (
	// shortestExcursion is in steps. Each doubling is half as likely, up to mostDoublings.
	shortestExcursion, mostDoublings = 40, 8
	// longestChain bounds the moves of one step.
	longestChain = 3
	// stepOverhead is what the meter is charged for a step besides its moves.
	stepOverhead = 12
)

func newAnnealer(s *state) *annealer {
	a := &annealer{placer: newPlacer(s), slack: make([]bool, len(s.Tiers))}
	for _, objective := range s.Objectives {
		unit := 1.0
		if len(objective) > 0 {
			unit = objective[0].unit(s)
		}
		a.units = append(a.units, unit)
	}
	return a
}

// aim sets the floor. The tiers up to last, and those alone, are worth more seats.
func (a *annealer) aim(floor score, last int) {
	a.floorScore, a.shortfall, a.overflowWeight, a.seatWeight = floor, 0, 1, emptySeat
	for t := range a.Tiers {
		a.floor[t] = 0
		if t < min(a.Served, len(floor)) {
			a.floor[t] = floor[t]
		}
		a.shortfall += a.inSeats(int32(t), a.floor[t]-a.filled[t])
		a.slack[t] = a.floor[t] < a.full[t]
	}
	forced := a.isForced()
	for r := range int32(len(a.Roles)) {
		t := a.tiers[r].firstOfSeats()
		if int(t) > last {
			t = a.tiers[r].first()
		}
		if int(t) <= last && int(t) < a.Served {
			a.wanted[r] = !a.Tiers[t].Atomic || !a.slack[t]
		} else {
			a.wanted[r] = forced || last >= a.Served
		}
		a.growable.put(r, a.wanted[r] && a.added[r] < a.Roles[r].most())
	}
	a.goalRoles = a.goalRoles[:0]
	switch k := len(floor); {
	case k < a.Served && a.Tiers[k].Kind == Stay:
		a.goalRoles = append(a.goalRoles, a.Tiers[k].Roles...)
	case k >= a.Served && k-a.Served < len(a.Objectives):
		for _, term := range a.Objectives[k-a.Served] {
			a.goalRoles = append(a.goalRoles, term.roles(a.Problem)...)
		}
	}
	a.meter.Spend(4 * len(a.Roles))
}

// unit is how much moving one seat typically changes an element of the score.
func (a *annealer) unit(k int) float64 {
	if k < a.Served {
		return float64(a.seatUnit[k])
	}
	return a.units[k-a.Served]
}

// behind turns a shortfall in one element of the score into about so many seats. That in an
// objective is at least half a seat, however small it is.
func (a *annealer) behind(k int, wanted int64) float64 {
	short := float64(max(0, wanted-a.scoreAt(k))) / a.unit(k)
	if k < a.Served || short == 0 {
		return short
	}
	return (1 + short) / 2
}

func (a *annealer) violation() float64 {
	violation := float64(a.overflowWeight*a.overflow + a.breach + a.seatWeight*a.shortfall)
	for k := a.Served; k < len(a.floorScore); k++ {
		violation += float64(worseObjective * a.behind(k, a.floorScore[k]))
	}
	return violation
}

// step makes a move, and then a few more to make room for it, until the plan is acceptable.
// If it never is, step takes them all back.
func (a *annealer) step(infeasible bool, acceptable func() bool) {
	mark := len(a.journal)
	a.meter.Spend(stepOverhead)
	a.begin(infeasible)
	for moves := a.below(longestChain); len(a.journal) > mark && !acceptable(); moves-- {
		if moves == 0 || !a.makeRoom(mark) {
			a.undo(mark)
		}
	}
}

// descend takes steps to lower some measure of violation, until it is zero or so many are taken.
//
// The conversions to float64 keep a processor from fusing a product with a sum, which would
// round differently, and so could change the plan from one machine to another.
func (a *annealer) descend(violation func() float64, steps int, until int64) bool {
	var allowed float64
	acceptable := func() bool { return violation() <= allowed }
	for now := violation(); now > 0; now = violation() {
		if steps == 0 || a.meter.Left(until) == 0 {
			return false
		}
		steps--
		allowed = now + float64(repairTemperature*a.exponential())
		a.step(true, acceptable)
	}
	return true
}

// repair tries to make the plan valid and no worse than a floor, until the meter shows so much.
func (a *annealer) repair(floor score, until int64) {
	const stepsPerJournal = 1000 // which is then forgotten, so that it takes little memory
	a.aim(floor, len(floor)-1)
	if len(floor) > a.Served && a.overflow == 0 {
		// Under a floor on objectives, few moves can bring an overflow back to its hole. An empty
		// seat is worse still: other moves soon spend what it saved, and it cannot be filled again.
		a.overflowWeight, a.seatWeight = emptySeat, worseObjective
	}
	for a.meter.Left(until) > 0 {
		a.journal = a.journal[:0]
		if a.descend(a.violation, stepsPerJournal, until) {
			break
		}
	}
}

// improve raises element k of a valid plan's score, until it is at its bound or the meter
// shows so much. It leaves the best plan that it saw.
func (a *annealer) improve(k int, bound, until int64) {
	const longestDrift = 1 << 16 // shifts away from the best plan, after which it goes back there
	a.aim(a.score()[:k], k)
	var before, aim, repacking int64 // the last counts the steps that repacking has taken
	compacting := a.isCompacting(k)
	var luck float64
	start, unit := a.meter.Steps(), a.unit(k)
	acceptable := func() bool {
		gain, violation := float64(a.scoreAt(k)-before)/unit, a.violation()
		switch {
		case violation == 0:
			cooling := float64(until-a.meter.Steps()) / float64(until-start)
			return -gain <= goalTemperature*cooling*luck
		case gain > 0:
			return violation <= float64(excursionTemperature*luck)
		}
		return gain == 0 && violation <= float64(repairTemperature*luck)
	}
	violation := func() float64 { return a.violation() + float64(lostGain*a.behind(k, aim)) }

	// The journal leads back to the best plan.
	a.journal = a.journal[:0]
	for best := a.scoreAt(k); best < bound && a.meter.Left(until) > 0; {
		mark := len(a.journal)
		before, luck = a.scoreAt(k), a.exponential()
		from := a.meter.Steps()
		repacks, length := compacting && 100*repacking < percentRepacking*(from-start), shortestExcursion
		if repacks {
			length = shortestRepair
			a.tryRepack(k)
		} else {
			a.step(false, acceptable)
		}
		if a.violation() > 0 {
			aim = min(a.scoreAt(k), before+1)
			if !a.descend(violation, length<<min(int(a.exponential()), mostDoublings), until) {
				a.undo(mark)
			}
		}
		repacking += (a.meter.Steps() - from) * int64(oneIf(repacks))
		if a.scoreAt(k) >= best {
			best, a.journal = a.scoreAt(k), a.journal[:0]
			a.report()
		} else if len(a.journal) > longestDrift {
			a.undo(0)
		}
	}
	a.undo(0)
}
