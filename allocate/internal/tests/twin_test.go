package tests

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/profile"
)

// A twin tries every plan. It shares no code with the solver or the verifier.
type twin struct {
	allocate.Problem
	roles    []allocate.Role  // by priority, then name
	subjects []allocate.Group // each role by itself, and then the groups
	free     []allocate.Node
	// These have a node for each seat of a role.
	holders, added map[string][]allocate.Node
	// occupied has the nodes with a seat, held or added.
	occupied []occupancy
	cost     int64
	had      map[string]int
	running  map[seat]int

	goals []goal
	plans []twinPlan // the valid ones
}

type twinPlan struct {
	// score has the value of each of the twin's goals, such that more is better.
	score []int64
	kept  int
	size  map[string]int
	// seats counts those that are not held, and protected those that the steps "stay" keep.
	seats, protected map[seat]int
}

type seat struct{ node, role string }

func newTwin(p allocate.Problem) *twin {
	w := &twin{Problem: p, roles: slices.Clone(p.Roles), holders: map[string][]allocate.Node{}, added: map[string][]allocate.Node{}}
	slices.SortFunc(w.roles, func(a, b allocate.Role) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), strings.Compare(a.Name, b.Name))
	})
	for _, r := range w.roles {
		w.subjects = append(w.subjects, allocate.Group{Name: r.Name, Roles: []string{r.Name}, Atomic: r.Atomic, Spread: r.Spread, Together: r.Together, Arrange: r.Arrange})
	}
	w.subjects = append(w.subjects, p.Groups...)
	w.findHolders()
	w.countHad()
	w.occupyHeld()
	w.search(0)
	if p.MaxMoves != nil {
		most := slices.MaxFunc(w.plans, func(a, b twinPlan) int { return a.kept - b.kept }).kept
		w.plans = slices.DeleteFunc(w.plans, func(plan twinPlan) bool { return most-plan.kept > *p.MaxMoves })
	}
	return w
}

// best returns the highest score among the plans that pass a test, or nil.
func (w *twin) best(passes func(twinPlan) bool) (best []int64) {
	for _, plan := range w.plans {
		if passes(plan) && (best == nil || slices.Compare(plan.score, best) > 0) {
			best = plan.score
		}
	}
	return best
}

func anyPlan(twinPlan) bool { return true }

// find returns the plan of a result, which has no score if it is not valid.
func (w *twin) find(result allocate.Result) twinPlan {
	seats := map[seat]int{}
	for _, a := range result.Assignments {
		for _, node := range a.Nodes {
			seats[seat{node, a.Role}]++
		}
		for _, node := range w.holders[a.Role] {
			seats[seat{node.Name, a.Role}]--
		}
	}
	maps.DeleteFunc(seats, func(_ seat, count int) bool { return count == 0 })
	seats = w.renumbered(seats)
	if at := slices.IndexFunc(w.plans, func(plan twinPlan) bool { return maps.Equal(plan.seats, seats) }); at >= 0 {
		return w.plans[at]
	}
	return twinPlan{}
}

func (w *twin) assignments(plan twinPlan) (list []allocate.Assignment) {
	for _, role := range w.roles {
		a := allocate.Assignment{Role: role.Name}
		for _, node := range w.holders[role.Name] {
			a.Nodes = append(a.Nodes, node.Name)
		}
		for at, count := range plan.seats {
			a.Nodes = append(a.Nodes, slices.Repeat([]string{at.node}, count*oneIf(at.role == role.Name))...)
		}
		slices.Sort(a.Nodes)
		list = append(list, a)
	}
	return list
}

// mostFilled returns the most seats of some roles that a plan fills, of those in which some seats stay.
func (w *twin) mostFilled(names []string, staying map[seat]int) (most int) {
	for _, plan := range w.plans {
		filled := 0
		for _, name := range names {
			filled += min(plan.size[name], w.role(name).Count)
		}
		for at, seats := range staying {
			if plan.seats[at] < seats {
				filled = 0
			}
		}
		most = max(most, filled)
	}
	return most
}

func (w *twin) role(name string) allocate.Role {
	if at := slices.IndexFunc(w.roles, func(r allocate.Role) bool { return r.Name == name }); at >= 0 {
		return w.roles[at]
	}
	return allocate.Role{}
}

func heldProfile(p allocate.Problem, node allocate.Node) string {
	if !node.HoldsProfile && !slices.ContainsFunc(p.Roles, func(r allocate.Role) bool { return r.Profile != "" }) {
		return ""
	}
	held, _ := node.Labels.Get("profile")
	return held
}

// claim returns the seats that a node holds and runs, or else the profile that it holds, available or not.
func (w *twin) claim(node allocate.Node) (held, running map[string]int, profile string) {
	listed := func(seats map[string]int, one string) map[string]int {
		all := map[string]int{}
		maps.Copy(all, seats)
		all[one]++
		maps.DeleteFunc(all, func(role string, count int) bool { return role == "" || count == 0 })
		return all
	}
	held, running = listed(node.Held, node.Role), listed(node.Running, node.Previous)
	if w.anyWhole(held) {
		return held, nil, ""
	}
	if len(held) == 0 {
		profile = heldProfile(w.Problem, node)
	}
	for _, name := range slices.Sorted(maps.Keys(running)) {
		switch role := w.role(name); {
		case !role.Sticky || profile != "" && profile != role.Profile:
		case !node.Drain:
			held[name] += running[name]
			delete(running, name)
		case profile != "" && len(held) == 0:
			if held[name], running[name] = 1, running[name]-1; running[name] == 0 {
				delete(running, name)
			}
		}
	}
	if profile != "" && len(held) == 0 {
		return nil, nil, profile
	}
	return held, running, ""
}

func (w *twin) anyWhole(seats map[string]int) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(seats)), func(name string) bool { return w.role(name).Uses.Len() == 0 })
}

func (w *twin) countHad() {
	w.had, w.running = map[string]int{}, map[seat]int{}
	lost := map[string]int{}
	for _, node := range w.Nodes {
		held, running, profile := w.claim(node)
		for role, seats := range running {
			w.had[role], w.running[seat{node.Name, role}] = w.had[role]+seats, seats
		}
		for role, seats := range held {
			w.had[role] += seats * oneIf(node.Unavailable)
		}
		lost[profile] += oneIf(node.Unavailable && profile != "")
	}
	for _, role := range w.roles {
		w.had[role.Name] += len(w.holders[role.Name]) + len(role.Gone)
		for ; lost[role.Profile] > 0 && w.had[role.Name] < role.Count; lost[role.Profile]-- {
			w.had[role.Name]++
		}
	}
}

func (w *twin) findHolders() {
	byProfile := map[string][]allocate.Node{}
	for _, node := range slices.SortedFunc(slices.Values(w.Nodes), func(a, b allocate.Node) int { return strings.Compare(a.Name, b.Name) }) {
		if node.Unavailable {
			continue
		}
		held, _, profile := w.claim(node)
		for role, seats := range held {
			w.holders[role] = append(w.holders[role], slices.Repeat([]allocate.Node{node}, seats)...)
		}
		if profile != "" {
			byProfile[profile] = append(byProfile[profile], node)
		} else if !node.Drain && !w.anyWhole(held) {
			w.free = append(w.free, node)
		}
	}
	for held, nodes := range byProfile {
		w.share(held, nodes)
	}
}

func (w *twin) share(held string, nodes []allocate.Node) {
	var seats []string // a role for each holder
	last := ""
	for _, role := range w.roles {
		if role.Profile == held {
			seats, last = append(seats, slices.Repeat([]string{role.Name}, max(0, role.Count-len(w.holders[role.Name])))...), role.Name
		}
	}
	seats = append(seats, slices.Repeat([]string{last}, len(nodes))...)[:len(nodes)]
	var rest []allocate.Node
	for _, node := range nodes {
		if s := slices.Index(seats, node.Previous); s >= 0 {
			w.holders[node.Previous] = append(w.holders[node.Previous], node)
			seats = slices.Delete(seats, s, s+1)
		} else {
			rest = append(rest, node)
		}
	}
	for i, node := range rest {
		w.holders[seats[i]] = append(w.holders[seats[i]], node)
	}
}

func (w *twin) size(role string) int { return len(w.holders[role]) + len(w.added[role]) }

func (w *twin) domain(node allocate.Node, key string) (domain string, ok bool) {
	path := []string{key}
	if at := slices.Index(w.Topology, key); at >= 0 {
		path = w.Topology[:at+1]
	}
	for _, label := range path {
		value, ok := node.Labels.Get(label)
		if !ok && label == "node" {
			value, ok = node.Name, true
		}
		if !ok {
			return "", false
		}
		domain += value + "\x00"
	}
	return domain, true
}

func (w *twin) tally(key string, roles []string, from ...map[string][]allocate.Node) map[string]int {
	counts := map[string]int{}
	for _, nodesOf := range from {
		for _, role := range roles {
			for _, node := range nodesOf[role] {
				if domain, ok := w.domain(node, key); ok {
					counts[domain]++
				}
			}
		}
	}
	return counts
}

// named gives a node the label that is its name.
func named(node allocate.Node) allocate.Node {
	if _, has := node.Labels.Get("node"); !has {
		node.Labels = node.Labels.With("node", node.Name)
	}
	return node
}

func tolerates(role allocate.Role, node allocate.Node) bool {
	return !slices.ContainsFunc(node.Taints, func(taint string) bool {
		return !slices.ContainsFunc(role.Tolerates, func(toleration string) bool {
			return toleration == "*" || toleration == taint || strings.HasPrefix(taint, toleration+"=")
		})
	})
}

// offer returns what a node costs with one seat of a role, and whether it qualifies, whatever its taints.
func (w *twin) offer(node allocate.Node, role allocate.Role) (cost int64, ok bool) {
	labelled := named(node)
	meets := func(all []profile.Condition) bool { return profile.Mismatches(all, labelled.Machine()) == nil }
	ok = meets(role.Require) && (len(role.AnyOf) == 0 || slices.ContainsFunc(role.AnyOf, meets))
	if mark, _ := node.Labels.Get(role.Profile + "_profile"); role.Profile != "" {
		ok = ok && (mark == "1" || strings.ToLower(mark) == "true")
	}
	for _, s := range w.subjects {
		keys := slices.Clone(s.Apart)
		for _, rule := range s.Spread {
			keys = append(keys, rule.By)
		}
		for _, rule := range s.Together {
			keys = append(keys, rule.By)
		}
		for _, key := range keys {
			_, has := w.domain(node, key)
			ok = ok && (has || !slices.Contains(s.Roles, role.Name))
		}
	}
	for _, preference := range role.Prefer {
		if meets(preference.When) {
			cost -= preference.Weight
		}
	}
	if ok && role.Judge != nil {
		verdict := role.Judge(node)
		ok = verdict.Refusal == ""
		cost += verdict.Cost
	}
	return cost + node.Cost, ok
}

// emptiest returns the fewest members in a domain that counts for a skew.
func (w *twin) emptiest(s allocate.Group, key string) int {
	nodes := slices.DeleteFunc(slices.Clone(w.Nodes), func(node allocate.Node) bool { return node.Unavailable || node.Drain })
	for _, o := range w.occupied {
		if o.isBought {
			nodes = append(nodes, o.node)
		}
	}
	members, fewest := w.tally(key, s.Roles, w.holders, w.added), math.MaxInt32
	for _, node := range nodes {
		for _, role := range s.Roles {
			if domain, _ := w.domain(node, key); members[domain] < fewest {
				if _, ok := w.offer(node, w.role(role)); ok {
					fewest = members[domain]
				}
			}
		}
	}
	return fewest
}

func (w *twin) breaks(s allocate.Group) bool {
	if !slices.ContainsFunc(s.Roles, func(role string) bool { return len(w.added[role]) > 0 }) {
		return false
	}
	broken := s.Atomic && slices.ContainsFunc(s.Roles, func(role string) bool { return w.size(role) < w.role(role).Count })
	whereAdded := func(key string, wrong func(domain string, members int) bool) {
		all := w.tally(key, s.Roles, w.holders, w.added)
		for domain := range w.tally(key, s.Roles, w.added) {
			broken = broken || wrong(domain, all[domain])
		}
	}
	for _, rule := range s.Spread {
		whereAdded(rule.By, func(_ string, members int) bool {
			return rule.Max != 0 && members > rule.Max || rule.Skew > 0 && members > rule.Skew && members > w.emptiest(s, rule.By)+rule.Skew
		})
	}
	for _, rule := range s.Together {
		whereAdded(rule.By, func(_ string, members int) bool {
			if rule.Size > 0 {
				return members%rule.Size != 0
			}
			return len(w.tally(rule.By, s.Roles, w.holders, w.added)) > 1
		})
	}
	for _, key := range s.Apart {
		whereAdded(key, func(domain string, members int) bool {
			return !slices.ContainsFunc(s.Roles, func(role string) bool { return w.tally(key, []string{role}, w.holders, w.added)[domain] == members })
		})
	}
	return broken
}
