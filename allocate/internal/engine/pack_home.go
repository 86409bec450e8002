package engine

import (
	"cmp"
	"slices"

	"github.com/muster/muster/allocate/internal/lp"
)

// comeHome undoes a repacking, but for the nodes that it closed. It brings back all running seats to the
// nodes that are in use, and packs the others around them. If that takes more nodes it closes some again,
// which moves far less than the first time.
func (k *packer) comeHome(e int, until int64) {
	if !k.mayGoOn(until) || k.isClosed(e) || k.hadFreshStart[k.order[e]] {
		return
	}
	saved, before, seats, locks := k.packing(), k.scoreUpTo(e+1), slices.Clone(k.added), slices.Clone(k.locked)
	price, spend := func(h *Host) int64 { return h.Price }, None
	if _, spends := k.termAt(k.Served).(Spend); spends {
		spend = slices.Index(k.order, k.Served)
	}
	roles := those(k.AllRoles(), func(r int32) bool { return !k.isRigid(r) })
	k.returnToOpenNodes(roles, seats)
	k.packAround(roles, seats, until)
	isShort := func() bool {
		return spend != None && k.valid() && slices.Equal(k.added, seats) && k.at(spend) < before[spend]
	}
	if isShort() {
		k.closeNodes(spend, price, before[spend], k.partOf(until, 1, 3))
	}
	// The last nodes are closed by setting free more and more of those that waste most.
	const firstShare = 256 // of the allocations, which is a few nodes in a hundred
	for freed := len(k.allocations)/firstShare + 1; isShort() && k.mayGoOn(until) && freed < len(k.allocations); freed *= 2 {
		k.attempt(spend, func() {
			k.clearMostWasteful(freed)
			for _, r := range roles {
				k.leaveAway(r)
			}
			k.packAround(roles, seats, until)
		})
	}
	k.hadFreshStart[k.order[e]] = k.rooms.seats > mostEnumerated
	if !k.valid() || slices.Compare(k.scoreUpTo(e+1), before) <= 0 {
		k.loadPacking(saved)
	}
	copy(k.locked, locks)
}

// packAround gives some roles so many seats again, and moves none that stays unless it must.
func (k *packer) packAround(roles, seats []int32, until int64) {
	price := func(h *Host) int64 { return h.Price }
	share := func() int64 { return k.partOf(until, 1, 4) }
	if len(roles) == len(seats) {
		if c := k.residue(slices.Repeat([]bool{true}, len(seats))).cutting(seats, price, func(int32) float64 { return leftOut }); c != nil {
			cutter := c.cutter()
			cutter.Relax(share(), func(cost float64, _ *lp.Prices) bool { return cost < negligibleCost })
			c.adopt(cutter.Dive(0, share(), nil), price, share())
			return
		}
	}
	if all(slices.SortedStableFunc(slices.Values(roles), k.largestFirst), func(r int32) bool { return k.pushAll(r, seats[r]-k.added[r]) }) {
		k.repair(share())
	}
}

// clearMostWasteful takes all seats from so many nodes, those that have most left of the scarcest resource.
func (k *packer) clearMostWasteful(nodes int) {
	r := k.rooms
	open, left := those(upTo(int(r.reached)), func(class int32) bool { return k.used[class] > 0 }), make([]float64, r.resources)
	for _, class := range open {
		for d, own := range r.leftOn(class) {
			left[d] += float64(own) / k.scale[d]
		}
	}
	scarcest := slices.Index(left, slices.Min(left))
	slices.SortStableFunc(open, func(a, b int32) int { return cmp.Compare(r.leftOn(b)[scarcest], r.leftOn(a)[scarcest]) })
	for _, class := range open[:min(nodes, len(open))] {
		k.lift(class)
	}
}

// returnToOpenNodes leaves some roles only seats that stay, and as many of those as the nodes in use have.
func (k *packer) returnToOpenNodes(roles, most []int32) {
	k.useAllBut(func(h *Host) int64 { return h.Price })
	isOpen := make([]bool, len(k.used))
	for _, class := range k.repairer.usable {
		isOpen[class] = true
	}
	for _, r := range roles {
		k.leaveAway(r)
	}
	for _, r := range roles {
		for _, home := range k.homesOf[r] {
			if isOpen[home.Class] {
				k.put(r, home.Class, min(most[r]-k.added[r], home.Seats-k.count(r, home.Class)))
			}
		}
	}
}
