package tests

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate"
)

// A goal names an objective as an Undecided does.
type goal struct {
	objective allocate.Objective
	priority  int64
	name      string
	term      int
}

// shareScale is a multiple of every share that is drawn.
const shareScale = 999_000

// A scorer lists the goals of the twin's present plan in order, with their values.
type scorer struct {
	*twin
	twinPlan
	order   []goal
	stays   map[string]int
	staying map[seat]int
}

func (w *twin) plan() twinPlan {
	s := &scorer{twin: w, stays: map[string]int{}, staying: map[seat]int{}}
	s.twinPlan = twinPlan{size: map[string]int{}, seats: map[seat]int{}, protected: map[seat]int{}}
	var shares, worth int64
	var priorities []int64
	for _, role := range w.roles {
		s.twinPlan.size[role.Name] = w.size(role.Name)
		for _, node := range w.added[role.Name] {
			at := seat{node.Name, role.Name}
			if s.seats[at]++; s.seats[at] <= w.running[at] {
				s.stays[role.Name]++
				s.staying[at]++
				s.kept, worth = s.kept+1, worth+max(1, role.MoveCost)
			}
		}
		if members := int64(w.size(role.Name)); role.Share > 0 {
			shares += members * members * shareScale / int64(role.Share)
		}
		priorities = slices.Compact(append(priorities, role.Priority))
	}
	for _, priority := range priorities {
		s.addSeats(priority)
	}
	s.add(goal{objective: allocate.SpendObjective}, -w.spend())
	for _, priority := range priorities {
		s.add(goal{objective: allocate.ExtraObjective, priority: priority}, w.sum(w.peers(priority), func(r allocate.Role) int {
			return max(0, min(r.Max, w.size(r.Name))-r.Count)
		}))
	}
	s.add(goal{objective: allocate.ShareObjective}, -shares)
	if w.Rebalance {
		s.addArranged()
	}
	s.add(goal{objective: allocate.KeptObjective}, worth)
	if !w.Rebalance {
		s.addArranged()
	}
	s.add(goal{objective: allocate.CostObjective}, -w.cost)
	w.goals = s.order
	return s.twinPlan
}

func (s *scorer) add(g goal, value int64) {
	s.order, s.score = append(s.order, g), append(s.score, value)
}

func (w *twin) sum(names []string, value func(allocate.Role) int) (sum int64) {
	for _, name := range names {
		sum += int64(value(w.role(name)))
	}
	return sum
}

// each returns 1 if a test holds for all of some roles, or else 0.
func (w *twin) each(names []string, holds func(allocate.Role) bool) int64 {
	if slices.ContainsFunc(names, func(name string) bool { return !holds(w.role(name)) }) {
		return 0
	}
	return 1
}

func (w *twin) peers(priority int64) (names []string) {
	for _, role := range w.roles {
		if role.Priority == priority {
			names = append(names, role.Name)
		}
	}
	return names
}

// split returns the atomic units of a priority in order of name, and its other roles.
func (w *twin) split(priority int64) (units []allocate.Group, loose []string) {
	loose = w.peers(priority)
	for _, s := range slices.Backward(w.subjects) { // groups first
		if s.Atomic && slices.Contains(loose, s.Roles[0]) {
			units = append(units, s)
			loose = slices.DeleteFunc(loose, func(name string) bool { return slices.Contains(s.Roles, name) })
		}
	}
	slices.SortFunc(units, func(a, b allocate.Group) int { return cmp.Compare(a.Name, b.Name) })
	return units, loose
}

func repacks(p allocate.Problem) bool {
	return p.Repack || p.Rebalance || p.Consolidate || p.MaxMoves != nil
}

func (s *scorer) addSeats(priority int64) {
	w := s.twin
	units, loose := w.split(priority)
	if !repacks(w.Problem) {
		s.addStays(priority, units, loose)
	}
	addUnits := func(ran int64) {
		for _, unit := range units {
			if w.each(unit.Roles, func(r allocate.Role) bool { return w.had[r.Name] >= r.Count }) == ran {
				s.add(goal{allocate.AtomicObjective, priority, unit.Name, 0}, w.each(unit.Roles, func(r allocate.Role) bool { return w.size(r.Name) >= r.Count }))
			}
		}
	}
	addUnits(1)
	s.add(goal{allocate.RefillObjective, priority, "", 0}, w.sum(loose, func(r allocate.Role) int { return min(w.size(r.Name), w.had[r.Name], r.Count) }))
	addUnits(0)
	s.add(goal{allocate.SeatsObjective, priority, "", 0}, w.sum(w.peers(priority), func(r allocate.Role) int { return min(w.size(r.Name), r.Count) }))
}

func (s *scorer) addStays(priority int64, units []allocate.Group, loose []string) {
	isRigid := func(r allocate.Role) bool { return r.Max <= r.Count }
	rigid := slices.DeleteFunc(slices.Clone(loose), func(name string) bool { return !isRigid(s.role(name)) })
	protected := rigid
	for _, unit := range units {
		if s.each(unit.Roles, isRigid) == 0 {
			continue
		}
		whole := s.each(unit.Roles, func(r allocate.Role) bool { return len(s.holders[r.Name])+s.stays[r.Name] >= r.Count })
		if s.add(goal{allocate.StayObjective, priority, unit.Name, 0}, whole); whole == 1 {
			protected = slices.Concat(protected, unit.Roles)
		}
	}
	s.add(goal{allocate.StayObjective, priority, "", 0}, s.sum(rigid, func(r allocate.Role) int { return s.stays[r.Name] * int(max(1, r.MoveCost)) }))
	for at, seats := range s.staying {
		if slices.Contains(protected, at.role) {
			s.protected[at] = seats
		}
	}
}

func (s *scorer) addArranged() {
	kinds := []allocate.Objective{allocate.UnlabelledObjective, allocate.CompactObjective, allocate.UnlabelledObjective, allocate.EvenObjective}
	for i, value := range s.arranged() {
		s.add(goal{objective: kinds[i%4], term: i/4 + 1}, value)
	}
	for place, term := range s.Balance {
		s.add(goal{objective: allocate.BalanceObjective, name: term.Resource, term: place + 1}, -s.aboveLine(term))
	}
}

// arranged has four values for each place: the strays and the measure of compact terms, and those of even ones.
func (w *twin) arranged() (scores []int64) {
	for _, s := range w.subjects {
		for place, term := range s.Arrange {
			scores = append(scores, make([]int64, max(0, 4*place+4-len(scores)))...)
			own, key := scores[4*place:], term.Even+term.Compact
			if term.Even != "" {
				own = own[2:]
			}
			own[0] -= w.sum(s.Roles, func(r allocate.Role) int { return len(w.added[r.Name]) })
			for _, added := range w.tally(key, s.Roles, w.added) {
				own[0] += int64(added)
			}
			for _, members := range w.tally(key, s.Roles, w.holders, w.added) {
				if term.Even != "" {
					own[1] -= int64(members * members)
				} else {
					own[1]--
				}
			}
		}
	}
	return scores
}
