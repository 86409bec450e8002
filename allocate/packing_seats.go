package allocate

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/amount"
)

// nodeSeats are those that a node has before a plan, each in order of role. A sticky role's are held.
// The holder of a profile that no role has holds a seat of the role "", since a role may have that profile's name.
type nodeSeats struct{ held, running []Seats }

func (r *role) shares() bool { return r != nil && r.Uses.Len() > 0 }

// findSeats does the work of findHolders and countHad again, for nodes that may have several seats.
func (m *model) findSeats() error {
	m.seats = make([]nodeSeats, len(m.Nodes))
	for _, r := range m.roles {
		r.holders, r.had = nil, len(r.Gone)
	}
	all := 0
	for _, i := range m.byName {
		node, own := &m.Nodes[i], &m.seats[i]
		held, running, runningCounts := m.seatsOf(i)
		for _, name := range slices.Sorted(maps.Keys(running)) {
			if own.running = append(own.running, Seats{name, running[name]}); m.named[name] != nil && runningCounts {
				m.named[name].had += running[name]
			}
			if all += running[name]; all > mostSeats {
				return tooManySeatsOn(node)
			}
		}
		state := int32(free)
		if node.Drain {
			state = unavailable
		}
		for _, name := range slices.Sorted(maps.Keys(held)) {
			r := m.named[name]
			if own.held, all = append(own.held, Seats{name, held[name]}), all+held[name]; all > mostSeats {
				return tooManySeatsOn(node)
			}
			if r == nil {
				state = leftAlone
				continue
			}
			if r.had += held[name]; !node.Unavailable {
				r.holders = append(r.holders, slices.Repeat([]int32{i}, held[name])...)
			}
			if !r.shares() {
				state = r.index
			}
		}
		if m.holds[i] = state; node.Unavailable {
			m.holds[i] = unavailable
		}
	}
	m.shareLostHolders()
	return nil
}

// seatsOf also reports whether the running seats count, which they do not beside a whole node's holder.
func (m *model) seatsOf(i int32) (held, running map[string]int, runningCounts bool) {
	node := &m.Nodes[i]
	held, running = node.HeldSeats(), node.RunningSeats()
	hold := func(name string, seats int) {
		if held == nil {
			held = map[string]int{}
		}
		if held[name] += seats; running[name] > seats {
			running[name] -= seats
		} else {
			delete(running, name)
		}
	}
	if role, profile := m.held(node); node.Drain && !node.Unavailable && role != "" && len(held) == 0 {
		hold(role, 1) // as the holder of a profile
	} else if profile != "" && !node.Unavailable {
		if state := m.holds[i]; state >= 0 {
			hold(m.roles[state].Name, 1)
		} else {
			hold(profile, 1) // which takes up a running seat of that name
			held = map[string]int{"": 1}
		}
	} else if profile != "" {
		return held, running, false
	}
	for name := range held {
		if !m.named[name].shares() {
			maps.DeleteFunc(running, func(name string, _ int) bool { return held[name] > 0 && !m.named[name].shares() && !node.Unavailable })
			return held, running, false
		}
	}
	profile := ""
	if len(held) == 0 {
		profile = m.heldProfile(node)
	}
	for name, seats := range running {
		if r := m.named[name]; r != nil && r.Sticky && !node.Drain && !node.Unavailable && (profile == "" || profile == r.Profile) {
			hold(name, seats)
		}
	}
	return held, running, true
}

// heldAmount returns what a node's holders use of a resource, in steps.
func (m *model) heldAmount(i int32, resource string) (steps int64) {
	for _, seats := range m.seats[i].held {
		if r := m.named[seats.Role]; r != nil {
			steps = addAmounts(steps, int64(seats.Count), amount.Floor(r.Uses.Get(resource)))
		}
	}
	return steps
}

// heldSeats counts those of listed roles on a node.
func (m *model) heldSeats(i int32) (count int) {
	for _, seats := range m.seats[i].held {
		count += seats.Count * oneIf(m.named[seats.Role] != nil)
	}
	return count
}
