package engine

import "github.com/muster/muster/allocate/internal/flow"

// Waits is the term that counts the nodes on which new seats can start only once a running one has stopped.
type Waits struct {
	unscoped
	neverBranched
}

func (w Waits) changed(*changing) measure { return w }

func (Waits) claim(c *claims) { c.claimHomes() }

func (Waits) price(n *network, costs *flow.Costs) bool {
	if costs == nil {
		return true
	}
	for _, t := range n.trees {
		for e, class := range t.offers.Classes() {
			n.linear(costs)[t.firstOffer+int32(e)] = int64(oneIf(n.Previous[class] != None))
		}
	}
	for _, homes := range n.homes {
		for _, h := range homes {
			n.linear(costs)[h.arc] = 0
		}
	}
	return true
}

type waitsGauge struct {
	plan *state
	// room has that of each listed node beside its running seats, less what those that arrive use.
	room [][]int64
}

func (Waits) gauge(s *state) (gauge, int64) {
	g := waitsGauge{plan: s}
	for class := 0; s.rooms != nil && class < len(s.rooms.Hosts); class++ {
		g.room = append(g.room, s.roomToday(int32(class)))
	}
	return g, 0
}

func (g waitsGauge) shift(role, class, by int32) int64 {
	s, arrived := g.plan, int64(by-g.plan.stayed)
	if s.rooms == nil {
		return arrived * int64(oneIf(s.Previous[class] != None))
	}
	if s.rooms.isSlot(class) {
		return 0
	}
	var before, after int64 // negative if any resource is
	for i, use := range s.rooms.Uses[role] {
		before |= g.room[class][i]
		g.room[class][i] -= use * arrived
		after |= g.room[class][i]
	}
	return int64(oneIf(after < 0) - oneIf(before < 0))
}
