package engine

import (
	"math"
	"slices"

	"github.com/muster/muster/allocate/internal/flow"
)

// A transport restates a problem in which all seats are of one size. Each host then holds a fixed
// number of them, whatever their roles, so this is the transportation problem and a flow solves it
// exactly. The "nodes" of its classes are the berths, which are those places for a seat.
type transport struct {
	Problem
	shared *Problem
	kinds  []int32        // of each class
	berths [][]Allocation // of each class, by host
}

// packByFlow reports false if a flow cannot solve the problem.
func packByFlow(meter *flow.Meter, p *Problem, o PackOptions) (s PackedSolution, carried bool, err error) {
	if o.MaxMoves != nil || !p.isTransport() {
		return s, false, nil
	}
	t := newTransport(p)
	if t == nil {
		return s, false, nil
	}
	solved, err := Solve(meter, &t.Problem, Options{Explain: o.Explain})
	if err != nil { // the search has other limits than a network
		return s, meter.Err() != nil, meter.Err()
	}
	var seats int64
	for r := range solved.Plan {
		seats += int64(solved.Plan.Seats(int32(r)))
	}
	if seats > p.Sharing.MostSeats {
		return s, true, ErrTooManySeats
	}
	s.Plan, s.Short, s.GainsByRepack = t.onHosts(solved.Plan), solved.Short, solved.GainsByRepack
	if solved.Staying != nil {
		s.Staying = t.onHosts(solved.Staying)
	}
	for _, cut := range solved.Cuts {
		s.Cores = append(s.Cores, t.core(cut, solved.Shortages))
	}
	return s, true, nil
}

// isTransport also requires that nothing depends on which hosts are in use, or on how full they are.
func (p *Problem) isTransport() bool {
	s := p.Sharing
	if len(p.Roles) == 0 || len(p.Rules)+len(s.Catalog) > 0 ||
		slices.ContainsFunc(s.Uses, func(uses []int64) bool { return !slices.Equal(uses, s.Uses[0]) }) ||
		slices.ContainsFunc(p.Tiers, func(t Tier) bool { return t.Atomic }) {
		return false
	}
	for _, term := range slices.Concat(p.Objectives...) {
		switch term.(type) {
		case Cost, *Kept, *Share:
		default:
			return false
		}
	}
	return !slices.ContainsFunc(s.Hosts, func(h Host) bool { return h.Cost != 0 })
}

// newTransport has a class for the berths of each kind that one role runs on, and one for those that
// are empty. It returns nil if some running seat has no berth that a new one could take, or if there is
// too much to count.
func newTransport(p *Problem) *transport {
	t := &transport{Problem: *p, shared: p}
	t.Sharing, t.Size, t.Previous = nil, nil, nil
	// One more than a plan can use, so that a class of this size is never what runs out.
	plenty := int32(p.mostSeats() + 1)
	classOf, total := map[[2]int32]int{}, int64(0)
	add := func(host, role, berths int32) {
		kind := p.Sharing.Hosts[host].Kind
		class, known := classOf[[2]int32{kind, role}]
		if !known {
			class, classOf[[2]int32{kind, role}] = len(t.Size), len(t.Size)
			t.Size, t.Previous, t.kinds, t.berths = append(t.Size, 0), append(t.Previous, role), append(t.kinds, kind), append(t.berths, nil)
		}
		if berths = min(berths, plenty-t.Size[class]); berths > 0 {
			t.Size[class], t.berths[class], total = t.Size[class]+berths, append(t.berths[class], Allocation{host, berths}), total+int64(berths)
		}
	}
	for h, host := range p.Sharing.Hosts {
		empty := fitting(p.Sharing.Uses[0], host.Room, unlimited)
		for _, home := range host.Homes {
			if empty -= home.Seats; empty < 0 || !p.Sharing.Tolerated[home.Role].Has(host.Kind) {
				return nil
			}
			add(int32(h), home.Role, home.Seats)
		}
		for _, misfit := range host.Misfits { // whose berths are free only once they have left
			if seats := min(misfit.Seats, empty); seats > 0 {
				add(int32(h), misfit.Role, seats)
				empty -= seats
			}
		}
		if empty > 0 {
			add(int32(h), None, empty)
		}
	}
	if total > math.MaxInt32/2 || !t.restateOffers() {
		return nil
	}
	t.Keys = make([]Key, len(p.Keys))
	for k, key := range p.Keys {
		t.Keys[k].Domains = key.Domains
		for _, kind := range t.kinds {
			t.Keys[k].Domain = append(t.Keys[k].Domain, key.Domain[kind])
		}
	}
	return t
}

// restateOffers reports false if there would be too many. Running seats split each kind by role, so
// many unlike roles could make far more offers than the search needs.
func (t *transport) restateOffers() bool {
	const mostAdded = 1 << 20
	restated, free, added := map[*Offers]*Offers{}, make([]int64, len(t.Size)), 0
	t.Roles = slices.Clone(t.Roles)
	for r, ofKinds := range t.shared.Sharing.Tolerated {
		if restated[ofKinds] == nil {
			offers := ofKinds.none()
			offers.own = free
			for class, kind := range t.kinds {
				if e := ofKinds.find(kind); e != None {
					offers.add(int32(class), ofKinds.costAt(int(e)))
				}
			}
			if restated[ofKinds], added = offers, added+offers.Len()-ofKinds.Len(); added > mostAdded {
				return false
			}
		}
		t.Roles[r].Offers = restated[ofKinds]
	}
	return true
}

// onHosts deals out the berths of each class in the order of ties, first to the seats that stay.
func (t *transport) onHosts(plan Plan) Plan {
	dealt, next, taken := make(Plan, len(plan)), make([]int, len(t.Size)), make([]int32, len(t.Size))
	for _, staying := range []bool{true, false} {
		for r, allocations := range plan {
			for _, a := range allocations {
				for a.Seats > 0 && staying == (t.Previous[a.Class] == int32(r)) {
					on := t.berths[a.Class][next[a.Class]]
					seats := min(a.Seats, on.Seats-taken[a.Class])
					dealt[r], a.Seats = append(dealt[r], Allocation{on.Class, seats}), a.Seats-seats
					if taken[a.Class] += seats; taken[a.Class] == on.Seats {
						next[a.Class], taken[a.Class] = next[a.Class]+1, 0
					}
				}
			}
		}
	}
	for r, allocations := range dealt {
		slices.SortFunc(allocations, func(a, b Allocation) int { return int(a.Class - b.Class) })
		dealt[r] = allocations[:0]
		for _, a := range allocations {
			if last := len(dealt[r]) - 1; last >= 0 && dealt[r][last].Class == a.Class {
				dealt[r][last].Seats += a.Seats
			} else {
				dealt[r] = append(dealt[r], a)
			}
		}
	}
	return dealt
}

// core states a minimum cut for shared nodes, with the resource that by itself allows its roles fewest seats.
func (t *transport) core(cut Cut, s Shortages) Core {
	core, sharing := Core{Roles: cut.Roles, Resource: None}, t.shared.Sharing
	isReached := make([]bool, len(t.shared.Size))
	for _, r := range cut.Roles {
		for _, kind := range sharing.Tolerated[r].Classes() {
			isReached[kind] = true
		}
	}
	var others int64 // the seats of other roles that stay on those kinds
	for r, allocations := range s.Staying {
		for _, a := range allocations {
			if isReached[t.kinds[a.Class]] && !slices.Contains(cut.Roles, int32(r)) {
				others += int64(a.Seats)
			}
		}
	}
	for class, kind := range t.kinds {
		core.Have += int64(t.Size[class] * oneIf(isReached[kind]))
	}
	core.Have -= others
	fewest := t.sum(cut.Roles, (*Role).needs) + others
	for i, use := range sharing.Uses[0] {
		seats, anyHost := int64(0), false
		for h := 0; h < len(sharing.Hosts) && use > 0; h++ {
			if host := &sharing.Hosts[h]; isReached[host.Kind] {
				seats, anyHost = plus(seats, host.Room[i]/use), true
			}
		}
		if anyHost && seats < fewest {
			core.Resource, fewest = i, seats
		}
	}
	return core
}
