package allocate

import (
	"slices"

	"github.com/muster/muster/allocate/internal/engine"
	"github.com/muster/muster/allocate/internal/parallel"
)

// A census is what one look at each node shows. A large fleet does not fit the processor's cache,
// so each pass over it is dear, however little the pass does. Most nodes are free machines with at
// most a previous role, and the checks and the search for holders can leave those out.
type census struct {
	nodeNames []string
	// ranAs has for each node the index of its previous role, or None, or unlistedRole.
	ranAs []int32
	// notable lists the nodes that are malformed, are not free, have a taint or a capacity, list
	// seats, or ran as a role that is sticky or unlisted.
	notable []int32
	// listsSeats and listsCapacity say whether any node does, and unfolded whether [folded] changes a name.
	listsSeats, listsCapacity, unfolded bool
}

const unlistedRole = -2

// nodesPerSpan are enough to be worth a goroutine.
const nodesPerSpan = 4096

// atOnce does two things at the same time, unless the fleet is small.
func (m *model) atOnce(first, second func()) {
	if len(m.Nodes) >= nodesPerSpan {
		parallel.Do(first, second)
		return
	}
	first()
	second()
}

// takeCensus numbers the roles as the problem lists them.
func (p Problem) takeCensus() census {
	all := census{nodeNames: make([]string, len(p.Nodes)), ranAs: make([]int32, len(p.Nodes))}
	places, hasProfiles := make(map[string]int32, len(p.Roles)), p.hasProfiles()
	for r := range p.Roles {
		places[p.Roles[r].Name] = int32(r)
	}
	spans := parallel.Map(len(p.Nodes), nodesPerSpan, func(from, to int) (c census) {
		for i := from; i < to; i++ {
			node, ranAs := &p.Nodes[i], int32(engine.None)
			isNotable := !node.isOrdinary(hasProfiles)
			if node.Previous != "" {
				var listed bool
				if ranAs, listed = places[node.Previous]; !listed {
					ranAs = unlistedRole
				}
				isNotable = isNotable || !listed || p.Roles[ranAs].Sticky
			}
			all.nodeNames[i], all.ranAs[i] = node.Name, ranAs
			if isNotable {
				c.notable = append(c.notable, int32(i))
				c.listsSeats = c.listsSeats || len(node.Held)+len(node.Running) > 0
				c.listsCapacity = c.listsCapacity || node.Capacity.Len() > 0
			}
		}
		c.unfolded = slices.ContainsFunc(all.nodeNames[from:to], func(name string) bool { return !isFolded(name) })
		return c
	})
	for _, c := range spans {
		all.notable = append(all.notable, c.notable...)
		all.listsSeats, all.listsCapacity, all.unfolded = all.listsSeats || c.listsSeats, all.listsCapacity || c.listsCapacity, all.unfolded || c.unfolded
	}
	return all
}

// isOrdinary reports whether nothing but its previous role could make a node notable.
func (n *Node) isOrdinary(hasProfiles bool) bool {
	if n.HoldsProfile || hasProfiles {
		if name, _ := n.Labels.Get(ProfileLabel); name != "" {
			return false
		}
	}
	return n.Name != "" && !outOfRange(n.Cost) && n.Role == "" && !n.Unavailable && !n.Drain &&
		len(n.Taints)+len(n.Held)+len(n.Running)+n.Capacity.Len() == 0
}

// renumberPrevious turns the census's numbers for roles into their indexes.
func (m *model) renumberPrevious() {
	indexes := each(m.Roles, func(r Role) int32 { return m.named[r.Name].index })
	for i, r := range m.ranAs {
		if r >= 0 {
			m.ranAs[i] = indexes[r]
		}
	}
}

// previousOf returns [Node.Previous], mostly without a look at the node.
func (m *model) previousOf(node int32) string {
	switch r := m.ranAs[node]; r {
	case engine.None:
		return ""
	case unlistedRole:
		return m.Nodes[node].Previous
	default:
		return m.roles[r].Name
	}
}
