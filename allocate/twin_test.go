package allocate_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/allocate"
	"github.com/muster/muster/profile"
)

// A twin tries every plan. It shares no code with the solver or the verifier.
type twin struct {
	roles   []allocate.Role // by priority, then name
	free    []allocate.Node
	members [][]allocate.Node
	added   []int

	kept, cost int64
	best       []int64
}

// bestScore returns the seats of each tier, the nodes kept, and minus the cost.
func bestScore(p allocate.Problem) []int64 {
	w := &twin{roles: slices.Clone(p.Roles), members: make([][]allocate.Node, len(p.Roles)), added: make([]int, len(p.Roles))}
	slices.SortFunc(w.roles, func(a, b allocate.Role) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), strings.Compare(a.Name, b.Name))
	})
	byProfile := map[string][]allocate.Node{}
	for _, node := range slices.SortedFunc(slices.Values(p.Nodes), func(a, b allocate.Node) int { return strings.Compare(a.Name, b.Name) }) {
		held, _ := node.Labels.Get("profile")
		switch r := slices.IndexFunc(w.roles, func(r allocate.Role) bool { return r.Name == node.Role }); {
		case node.Unavailable, node.Role != "" && r < 0:
		case r >= 0:
			w.members[r] = append(w.members[r], node)
		case held != "":
			byProfile[held] = append(byProfile[held], node)
		default:
			w.free = append(w.free, node)
		}
	}
	for held, nodes := range byProfile {
		w.share(held, nodes)
	}
	w.search(0)
	return w.best
}

func (w *twin) share(held string, nodes []allocate.Node) {
	var seats []int // a role for each holder
	last := -1
	for r, role := range w.roles {
		if role.Profile == held {
			seats, last = append(seats, slices.Repeat([]int{r}, max(0, role.Count-len(w.members[r])))...), r
		}
	}
	if last < 0 {
		return
	}
	seats = append(seats, slices.Repeat([]int{last}, len(nodes))...)[:len(nodes)]
	var rest []allocate.Node
	for _, node := range nodes {
		if s := slices.IndexFunc(seats, func(r int) bool { return w.roles[r].Name == node.Previous }); s >= 0 {
			w.members[seats[s]] = append(w.members[seats[s]], node)
			seats = slices.Delete(seats, s, s+1)
		} else {
			rest = append(rest, node)
		}
	}
	for i, node := range rest {
		w.members[seats[i]] = append(w.members[seats[i]], node)
	}
}

func (w *twin) search(i int) {
	if i == len(w.free) {
		if score, valid := w.score(); valid && (w.best == nil || slices.Compare(score, w.best) > 0) {
			w.best = score
		}
		return
	}
	w.search(i + 1)
	node := w.free[i]
	for r, role := range w.roles {
		cost, ok := w.mayTake(node, r)
		if !ok {
			continue
		}
		before := *w
		w.members[r], w.cost = append(w.members[r], node), w.cost+cost
		if w.added[r]++; node.Previous == role.Name {
			w.kept++
		}
		w.search(i + 1)
		w.added[r]--
		w.members[r], w.cost, w.kept = w.members[r][:len(w.members[r])-1], before.cost, before.kept
	}
}

func (w *twin) mayTake(node allocate.Node, r int) (cost int64, ok bool) {
	role, labels := w.roles[r], maps.Collect(node.Labels.All())
	mark := strings.ToLower(labels[role.Profile+"_profile"])
	if len(w.members[r]) >= role.Count || profile.Mismatches(role.Require, node.Machine()) != nil ||
		role.Profile != "" && mark != "1" && mark != "true" {
		return 0, false
	}
	for _, spread := range role.Spread {
		domain, labelled := labels[spread.By]
		beside := 0
		for _, member := range w.members[r] {
			if other, ok := member.Labels.Get(spread.By); ok && other == domain {
				beside++
			}
		}
		if !labelled || beside >= spread.Max {
			return 0, false
		}
	}
	for _, preference := range role.Prefer {
		if profile.Mismatches(preference.When, node.Machine()) == nil {
			cost -= preference.Weight
		}
	}
	var verdict allocate.Judgment
	if role.Judge != nil {
		verdict = role.Judge(node)
	}
	return cost + node.Cost + verdict.Cost, verdict.Refusal == ""
}

func (w *twin) score() (score []int64, valid bool) {
	var together []int64
	for r, role := range w.roles {
		filled := int64(min(role.Count, len(w.members[r])))
		switch {
		case role.Atomic && w.added[r] > 0 && len(w.members[r]) < role.Count:
			return nil, false
		case role.Atomic:
			score = append(score, filled)
		case together == nil:
			together = []int64{filled}
		default:
			together[0] += filled
		}
		if r+1 == len(w.roles) || w.roles[r+1].Priority != role.Priority {
			score, together = append(score, together...), nil
		}
	}
	return append(score, w.kept, -w.cost), true
}
