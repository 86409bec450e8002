package allocate

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/profile"
)

// A NodeSeats is what is up on one available node, as [Solve] reads it.
type NodeSeats struct {
	Node *Node
	// Held counts the seats that are never moved, those of sticky roles and profiles too. It has only
	// the problem's roles. Running counts the others, and may name a role that is no longer listed.
	Held, Running map[string]int
	// Closed is set if no seat may start there: the node is drained, or has a holder that fills it.
	Closed bool
	// Admits reports whether the node qualifies for a role, and the role tolerates its taints.
	Admits func(role string) bool `json:"-"`
}

// SeatsUp checks the problem, and returns what is up on each available node in order of name.
func SeatsUp(ctx context.Context, p Problem) ([]NodeSeats, error) {
	m, err := newCheckedModel(ctx, p)
	if err != nil {
		return nil, err
	}
	keys := make([][]string, len(m.roles))
	for _, r := range m.roles {
		keys[r.index] = r.neededKeys()
	}
	all := make([]NodeSeats, 0, len(m.Nodes))
	for _, i := range m.byName {
		if node := &m.Nodes[i]; !node.Unavailable {
			o := m.seatsUpOn(i)
			o.Admits = func(name string) bool {
				r := m.named[name]
				return r != nil && m.admitsNewSeat(r, keys[r.index], node)
			}
			all = append(all, o)
		}
	}
	return all, nil
}

func (m *model) seatsUpOn(i int32) NodeSeats {
	o := NodeSeats{Node: &m.Nodes[i]}
	var runningCounts bool
	if o.Held, o.Running, runningCounts = m.seatsOf(i); !runningCounts {
		o.Running = nil
	}
	for name := range o.Held {
		o.Closed = o.Closed || !m.named[name].shares()
	}
	isUnlisted := func(name string, _ int) bool { return m.named[name] == nil }
	if maps.DeleteFunc(o.Held, isUnlisted); o.Closed {
		// A seat of unknown size cannot be running beside one that takes the whole node.
		maps.DeleteFunc(o.Running, isUnlisted)
	}
	o.Closed = o.Closed || o.Node.Drain
	return o
}

func (m *model) admitsNewSeat(r *role, keys []string, node *Node) bool {
	machine := m.machine(node)
	meets := func(conditions []profile.Condition) bool {
		return !slices.ContainsFunc(conditions, func(c profile.Condition) bool { return !c.Met(machine) })
	}
	lacks := func(key string) bool { _, ok := m.Domain(node, key); return !ok }
	return meets(r.needs) && (len(r.AnyOf) == 0 || slices.ContainsFunc(r.AnyOf, meets)) && !slices.ContainsFunc(keys, lacks) &&
		toleratesAll(r, node.Taints) && (r.Judge == nil || r.Judge(*node).Refusal == "")
}
