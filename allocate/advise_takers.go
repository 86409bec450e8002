package allocate

import (
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/profile"
)

// takers counts for each node, free or not, the roles of one shortage that it fits.
type takers struct {
	*compiled
	of    []int
	nodes []int32 // those with a taker, in order of name

	place     []int32 // of each node in that order
	unclassed []int32
}

func (c *compiled) newTakers() *takers {
	t := &takers{compiled: c, of: make([]int, len(c.Nodes)), place: make([]int32, len(c.Nodes))}
	for place, i := range c.byName {
		t.place[i] = int32(place)
		if c.holds[i] != free || c.CheckOnly {
			t.unclassed = append(t.unclassed, i)
		}
	}
	return t
}

// count forgets the last shortage. It ends early if the meter does.
func (t *takers) count(group []*role) {
	for _, i := range t.nodes {
		t.of[i] = 0
	}
	t.nodes = t.nodes[:0]
	for _, like := range t.likeRoles(group) {
		r := like[0]
		for _, class := range t.offers(r.index).Classes() {
			for _, i := range t.classes.Members(class) {
				t.add(i, len(like))
			}
		}
		for _, i := range t.unclassed {
			if t.meetsRequired(r, &t.Nodes[i]) && t.miss(r, i).fits() {
				t.add(i, len(like))
			}
		}
		if !t.meter.Spend(len(t.nodes) + len(t.unclassed)) {
			break
		}
	}
	slices.SortFunc(t.nodes, func(i, j int32) int { return int(t.place[i] - t.place[j]) })
}

func (t *takers) add(node int32, roles int) {
	if t.of[node] == 0 {
		t.nodes = append(t.nodes, node)
	}
	t.of[node] += roles
}

// likeRoles sorts roles into sets that the same nodes fit. One with a profile is like no other,
// since its own holders need not be candidates.
func (c *compiled) likeRoles(roles []*role) (sets [][]*role) {
	setOf := map[*engine.Offers]int{}
	for _, r := range roles {
		at, seen := setOf[c.offers(r.index)]
		if !seen || r.Profile != "" {
			at, sets = len(sets), append(sets, nil)
		}
		if r.Profile == "" {
			setOf[c.offers(r.index)] = at
		}
		sets[at] = append(sets[at], r)
	}
	return sets
}

// meetsRequired rules out most nodes that miss a role, without the work of saying why.
func (m *model) meetsRequired(r *role, node *Node) bool {
	machine := m.machine(node)
	return !slices.ContainsFunc(r.Require, func(c profile.Condition) bool { return !c.Met(machine) })
}
